//! `uttt engine`: our side of both protocols.

use uttt_bot::{Game, Outcome, Rules, Side};

use crate::sandbox::Sandbox;

/// The commands that cutegames sends, in its order.
#[test]
fn a_referee_that_knows_no_rules_can_run_a_game() {
    let sandbox = Sandbox::new();
    let mut engine = sandbox.start("engine champion").converse();
    assert_eq!(engine.ask("ugi", "ugiok"), "ugiok");
    engine.ask("setoption name hash value 128\nisready", "readyok");
    engine.ask("uginewgame\nisready", "readyok");
    let mut limits =
        ["nodes 50", "depth 2", "movetime 2", "p1time 99 p2time 99 p1inc 1 p2inc 1"].into_iter().cycle();
    let mut game = Game::new(Rules::Standard);
    loop {
        let moves =
            if game.moves().is_empty() { String::new() } else { format!(" moves {}", game.notation()) };
        let mut query =
            |what: &str| engine.ask(&format!("position startpos{moves}\nquery {what}"), "response");
        let position = *game.position();
        assert_eq!(query("gameover"), format!("response {}", position.is_over()));
        assert_eq!(query("p1turn"), format!("response {}", position.side_to_move() == Side::X));
        let result = match position.outcome() {
            Some(Outcome::Win(Side::X)) => "p1win",
            Some(Outcome::Win(Side::O)) => "p2win",
            Some(Outcome::Draw) => "draw",
            None => "none",
        };
        assert_eq!(query("result"), format!("response {result}"));
        if position.is_over() {
            break;
        }
        let answer = engine.ask(&format!("go {}", limits.next().unwrap()), "bestmove");
        game.play(answer.strip_prefix("bestmove ").unwrap().parse().unwrap()).unwrap();
    }
    engine.running.send("stop\nquit\n");
    engine.running.wait().ok();
}

#[test]
fn an_endless_search_reports_and_answers_stop() {
    let sandbox = Sandbox::new();
    for player in ["champion", "rollout", "jardinero"] {
        let mut engine = sandbox.start(&format!("engine {player}")).converse();
        assert!(engine.ask("position startpos moves e5\ngo infinite", "info").contains(" pv "));
        engine.ask("isready", "readyok");
        assert_eq!(engine.ask("stop", "bestmove").len(), "bestmove d4".len());
    }
}

#[test]
fn bad_commands_are_answered_and_the_engine_goes_on() {
    let input = "dance\nposition startpos moves e5 a1\ngo nodes 5\nposition startpos moves E5\r\ngo nodes x\ngo nodes 5\n";
    let ended = Sandbox::new().run_with_input("engine champion", input).ok();
    let ended = ended.prints("error: unknown command").prints("a1 is illegal").prints("needs a whole number");
    let answers: Vec<&str> = ended.out.lines().filter_map(|line| line.strip_prefix("bestmove ")).collect();
    assert_eq!(answers[..2], ["0000", "0000"]);
    Game::parse(Rules::Standard, &format!("e5 {}", answers[2])).unwrap();
}

#[test]
fn codingame_turns_are_answered_and_a_forced_opening_is_obeyed() {
    let sandbox = Sandbox::new();
    let command = "engine champion@100 --protocol codingame";
    let ended = sandbox.run_with_input(command, "-1 -1\r\n1\r\n0 1\r\n0 3\r\n2\r\n2 2\r\n1 1\r\n").ok();
    assert!(["0 1\n2 2\n", "0 1\n1 1\n"].contains(&ended.out.as_str()), "{ended:?}");
    sandbox.run_with_input(command, "9 9\n").fails(1, "expected a row and a column");
    sandbox.run_with_input(command, "4 4\n8\n3 3\n").fails(1, "in the middle of a turn");
}

#[test]
fn searchmoves_may_stand_before_a_limit_or_after_it() {
    let sandbox = Sandbox::new();
    let mut engine = sandbox.start("engine champion").converse();
    assert_eq!(engine.ask("go searchmoves a1 nodes 50", "bestmove"), "bestmove a1");
    assert_eq!(engine.ask("go movetime 5 searchmoves B1", "bestmove"), "bestmove b1");
    let refusal = engine.ask("position startpos moves e5\ngo searchmoves a1", "info string");
    assert!(refusal.contains("a1 is illegal"), "{refusal}");
}
