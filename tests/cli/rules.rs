//! Which rules a command plays by: the flag, else the input's own, else the models' if they agree, else standard.

use serde_json::json;
use uttt_bot::{Bot, Game, Limit, Position, Rules};

use crate::sandbox::{Sandbox, tag_values};
use crate::server::Server;

const REVIEW: &str = "analyze --player champion@20 --solver-nodes 100000 --json --record";

#[test]
fn a_game_in_the_arenas_form_has_its_rules_and_one_that_says_nothing_is_asked_about() {
    let sandbox = Sandbox::with_inputs();
    let review = sandbox.run(&format!("{REVIEW} game-arena.txt")).json();
    assert_eq!((&review["rules"], &review["result"]), (&json!("codingame"), &json!("x")));
    assert_eq!(sandbox.run(&format!("{REVIEW} game-arena.txt --rules standard")).json()["result"], "draw");

    let moves = Game::parse(Rules::Standard, &sandbox.text("game-arena.txt")).unwrap().notation();
    sandbox.write("plain.txt", &moves);
    sandbox.run(&format!("{REVIEW} plain.txt")).fails(1, "--rules");
    sandbox.run(&format!("solve --moves '{moves}'")).fails(2, "X wins on boards");
    sandbox.write("scored.txt", format!("{moves} 1-0"));
    assert_eq!(sandbox.run(&format!("{REVIEW} scored.txt")).json()["rules"], "codingame");
    sandbox.write("stated.txt", "rules: standard\nmoves: e5 d4");
    let overruled =
        sandbox.run(&format!("{REVIEW} stated.txt --rules codingame")).logs("states standard rules");
    assert_eq!(overruled.json()["rules"], "codingame");
}

#[test]
fn with_no_flag_the_rules_are_those_that_the_models_agree_on() {
    let sandbox = Sandbox::with_inputs();
    let gauntlet = |players: &str| sandbox.run(&format!("gauntlet {players} --games 2 --json"));
    assert_eq!(gauntlet("codingame.uttt@2 --against champion@2").json()["rules"], "codingame");
    let mixed = gauntlet("codingame.uttt@2 --against standard.uttt@2").logs("trained for codingame rules");
    assert_eq!(mixed.json()["rules"], "standard");
    sandbox.run("tune codingame.uttt@20 --vary exploration --games 2").ok().logs("--rules codingame");
    sandbox
        .run("tune codingame.uttt@20 --vary exploration --games 2 --rules standard")
        .ok()
        .logs("trained for");
    sandbox.run_with_input("play codingame.uttt@2 --record game.txt", "e5\nquit\n").ok();
    assert_eq!(tag_values(&sandbox.text("game.txt"), "rules"), ["codingame"]);
    sandbox.run_with_input("engine codingame.uttt", "ugi\n").ok().prints("combo default codingame");
}

#[test]
fn a_book_is_built_for_the_rules_that_are_asked_for() {
    let sandbox = Sandbox::with_inputs();
    sandbox.run("book standard.uttt@20 --positions 2 --rules codingame").ok().logs("trained for standard");
    let book = sandbox.text("standard.book");
    sandbox.write("standard.book", format!("{}\na1\n", book.lines().next().unwrap()));
    let opens = |rules: &str| {
        sandbox.run(&format!("analyze --player standard.uttt@20,book=on --rules {rules} --json")).json()["best_move"].take()
    };
    assert!(opens("codingame") == "a1" && opens("standard") != "a1");
}

#[test]
fn the_server_and_the_library_tell_of_a_model_under_other_rules() {
    let sandbox = Sandbox::with_inputs();
    let server = Server::start(&sandbox, "codingame.uttt");
    let own = server.post("/api/move", json!({ "opponent": "codingame.uttt@2" })).json();
    assert_eq!((&own["rules"], &own["warning"]), (&json!("codingame"), &json!(null)));
    let other =
        server.post("/api/move", json!({ "opponent": "codingame.uttt@2", "rules": "standard" })).json();
    assert!(other["warning"].as_str().unwrap().contains("trained for codingame"));

    let mut game = json!({ "x": { "kind": "human" }, "o": { "kind": "bot", "opponent": "codingame.uttt" } });
    assert_eq!(server.post("/api/games", game.clone()).json()["game"]["rules"], "codingame");
    game["rules"] = "standard".into();
    assert!(server.post("/api/games", game).json()["game"]["warning"].is_string());

    let mut bot = Bot::load(sandbox.path("codingame.uttt")).unwrap();
    let clashes =
        Rules::ALL.map(|rules| bot.analyze(&Position::new(rules), Limit::Nodes(2)).unwrap().rules_clash);
    assert_eq!((bot.rules(), clashes.map(|clash| clash.is_some())), (Rules::Codingame, [true, false]));
}

#[test]
fn a_suite_is_scored_under_its_own_rules_alone() {
    let sandbox = Sandbox::with_inputs();
    let ours = include_str!("../../crates/search/tests/data/endgames.tsv");
    let unstated = ours.replace("\trules", "").replace("\tstandard", "");
    let titled = format!("# Rules: Standard\n{}", sandbox.text("win-in-two.tsv"));
    for suite in [ours, &unstated, &titled] {
        sandbox.write("suite.tsv", suite);
        sandbox.run("analyze --suite suite.tsv --rules codingame").fails(1, "for standard rules");
        assert_eq!(
            sandbox.run("analyze --suite suite.tsv --player codingame.uttt@1 --json").json()["rules"],
            "standard"
        );
    }
}
