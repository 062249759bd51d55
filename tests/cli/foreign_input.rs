//! Games, openings, suites, clocks and players in the forms that other tools use.

use serde_json::json;

use crate::sandbox::{Sandbox, tag_values};
use crate::server::Server;

#[test]
fn a_game_in_another_form_is_the_same_wherever_it_is_read() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, "");
    let position = |moves: &str| {
        sandbox.run(&format!("analyze --player randy --moves '{moves}' --json")).json()["position"].take()
    };
    for text in [
        "1. e5 d4\n2. b2 f6",
        "[X \"First\"]\n1. e5 d4 2. b2 f6 *",
        "4 4\n3 3\n1 1\n5 5",
        "https://uttt.ai/init?actions=x40o36x4o44",
    ] {
        assert_eq!(position(text), position("e5 d4 b2 f6"));
        sandbox.write("game.txt", text);
        assert_eq!(
            sandbox.run("analyze --record game.txt --player champion@1 --json").json()["moves"][3]["move"],
            "f6"
        );
        let review = server.post("/api/review", json!({ "record": text })).json();
        assert!(review["record"].as_str().unwrap().ends_with("moves: e5 d4 b2 f6\n"));
    }
}

#[test]
fn openings_and_clocks_read_as_other_referees_write_them() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "book.txt",
        "startpos\nstartpos moves e5 d4\n9/9/9/5x3/9/9/9/9/9 o 2\t# aside\n9/9/9/9/4x4/9/9/9/9 o 4,\n",
    );
    sandbox.run("gauntlet greedy@10+0.1 greedy@1:00+1 --against randy@0s+5ms --margin 9s --openings book.txt --games 8 --out m").ok();
    let records = sandbox.text("m/games.txt");
    assert_eq!((tag_values(&records, "result").len(), tag_values(&records, "start").len()), (16, 8));
}

#[test]
fn a_codingame_turn_that_offers_no_moves_is_worked_out() {
    let ended = Sandbox::new().run_with_input("engine champion@50 --protocol codingame", "3 5\n0\n").ok();
    assert_eq!(uttt_arena::protocol::codingame::parse_move(&ended.out).unwrap().board(), 2);
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn a_program_that_is_named_as_a_player_is_told_about_the_protocols() {
    let sandbox = Sandbox::new();
    sandbox.write_program("bot", "exit");
    sandbox.run("gauntlet ./bot@5ms").fails(1, "`ugi:./bot` or `codingame:./bot`");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn each_query_gets_a_response_and_an_engine_is_ready_before_its_first_game() {
    let sandbox = Sandbox::new();
    let input = "position startpos moves e5 a1\nquery gameover\nquery p1turn\nquery result\nquery\n";
    let ended = sandbox.run_with_input("engine randy", input).ok();
    assert_eq!(
        Vec::from_iter(ended.out.lines().filter_map(|line| line.strip_prefix("response "))),
        ["false", "false", "none", "none"]
    );
    sandbox.write("bot.sh", "tee heard | \"$UTTT\" engine randy");
    sandbox.run("analyze --player 'ugi:sh bot.sh@1'").ok();
    assert!(sandbox.text("heard").find("isready") < sandbox.text("heard").find("uginewgame"));
}

#[test]
fn a_file_of_bare_games_has_each_of_them_and_json_is_no_game() {
    let sandbox = Sandbox::with_inputs();
    let review = |text: &str| {
        sandbox.write("games.txt", text);
        sandbox.run("analyze --record games.txt --player champion@1 --solver-nodes 0")
    };
    review("{\"foo\": 1}").fails(1, "is not a CodinGame replay");
    review("[]").fails(1, "holds no game");
    review("e5 d4 b2\ne5 d6\n\na1 b2 e5\n").ok().prints("Game 3 of 3");
    review("e5 d4 b2\ne5 f4 a1\na1 b2\n").fails(1, "line 2: move 3");
    review("e5 d4\nb2 f6\nh8 a1\n").fails(1, "move 6");
    review(&sandbox.text("game-arena.txt").repeat(2)).ok().prints("Game 2 of 2");
}

#[test]
fn a_game_that_is_written_board_by_board_is_spelled_out_in_our_form() {
    let sandbox = Sandbox::with_inputs();
    for line in sandbox.text("board-by-board.txt").lines() {
        let (flag, ours) = if line.contains('/') {
            ("position", "9/x8/9/3o5/2o1x4/9/9/9/9 x 5")
        } else {
            ("moves", "e5 d4 a2 c5")
        };
        sandbox.run(&format!("analyze --{flag} '{line}'")).fails(2, "board by board").logs(ours);
    }
}
