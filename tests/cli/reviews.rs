//! `uttt analyze --record FILE --game all`.

use serde_json::{Value, json};
use uttt_game::{Game, Rules};

use crate::sandbox::{Sandbox, Signal};

const REVIEW: &str = "analyze --record games.txt --player champion@50 --solver-nodes 20000";

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

#[test]
fn every_game_is_reviewed_as_it_is_alone_and_the_summaries_add_up() {
    let sandbox = Sandbox::new();
    sandbox.run("gauntlet champion@50 --against randy --games 4 --out .").ok();
    let all = sandbox.run(&format!("{REVIEW} --game all --json")).json();
    let games = list(&all["games"]);
    assert_eq!(games.len(), 4);
    assert_eq!(games[2], sandbox.run(&format!("{REVIEW} --game 3 --json")).json());

    let summary = |name: &str| list(&all["players"]).iter().find(|each| each["player"] == name).unwrap();
    assert_eq!((&summary("randy")["losses"], &summary("champion@50")["wins"]), (&json!(4), &json!(4)));
    assert!(summary("randy")["points_lost"].as_f64() > summary("champion@50")["points_lost"].as_f64());
    // The gauntlet imposed the first four moves.
    for (phase, numbers) in [("opening", 5..=20), ("middlegame", 21..=40), ("endgame", 41..=81)] {
        let own_moves = games.iter().flat_map(|game| {
            let side = if game["x"] == "randy" { "X" } else { "O" };
            list(&game["moves"]).iter().filter(move |judged| judged["side"] == side)
        });
        let moves =
            Vec::from_iter(own_moves.filter(|judged| numbers.contains(&judged["number"].as_u64().unwrap())));
        let points: f64 = moves.iter().map(|judged| judged["points_lost"].as_f64().unwrap()).sum();
        let stated = &summary("randy")["phases"][phase];
        assert_eq!(stated["moves"], moves.len());
        assert_eq!(
            stated["turning_points"],
            moves.iter().filter(|judged| judged["turning_point"] == true).count()
        );
        assert!((stated["points_lost"].as_f64().unwrap() - points).abs() < 1e-5);
    }
    sandbox.run(&format!("{REVIEW} --game ALL")).ok().prints("Game 4 of 4").prints("middlegame");
}

#[test]
fn a_blunder_costs_the_difference_of_the_proven_values() {
    let sandbox = Sandbox::new();
    sandbox.run("suite --positions 20 --open-cells 12 --out s.tsv").ok();
    let suite = uttt_arena::parse_suite(&sandbox.text("s.tsv"), Rules::Standard.into()).unwrap();
    let problem = suite.problems.iter().find(|problem| problem.value == uttt_game::Verdict::Draw).unwrap();
    let position = problem.game.position();
    let blunder = position.legal_moves().find(|mv| !problem.best_moves.contains(mv)).unwrap();
    sandbox.write("games.txt", format!("rules: standard\nstart: {position}\nmoves: {blunder}\n"));
    let all = sandbox.run(&format!("{REVIEW} --game all --json")).json();
    let mover = &all["players"][position.side_to_move().index()];
    assert_eq!(mover["player"], format!("unnamed {}", position.side_to_move()));
    assert_eq!((&mover["points_lost"], &mover["turning_points"]), (&json!(0.5), &json!(1)));
}

#[test]
fn replays_are_summed_up_with_their_forfeits() {
    let sandbox = Sandbox::new();
    let replay = json!({
        "frames": [{ "agentId": 1, "stdout": "4 4\n" }, { "agentId": 0, "summary": "$0 timeout!" }],
        "agents": [{ "index": 0, "codingamer": { "pseudo": "slow" } }, { "index": 1, "codingamer": { "pseudo": "quick" } }],
        "ranks": [1, 0],
    });
    sandbox.write("games.txt", json!([replay, replay]).to_string());
    let all = sandbox.run(&format!("{REVIEW} --game all --json")).json();
    assert_eq!(all["games"][1]["rules"], "codingame");
    let figures = |summary: &Value| json!(["player", "wins", "forfeits", "moves"].map(|key| &summary[key]));
    assert_eq!(figures(&all["players"][0]), json!(["quick", 2, 0, 2]));
    assert_eq!(figures(&all["players"][1]), json!(["slow", 0, 2, 0]));
    sandbox.run(&format!("{REVIEW} --game all --rules standard")).ok().logs("states codingame rules");
}

#[test]
fn each_game_has_its_own_rules_and_a_file_needs_a_game() {
    let sandbox = Sandbox::new();
    let record = |rules| uttt_game::Record::new(Game::parse(rules, "e5 d4").unwrap()).to_string();
    sandbox.write("games.txt", Rules::ALL.map(record).concat());
    let all = sandbox.run(&format!("{REVIEW} --game all --json")).json();
    assert_eq!(all["games"][0], sandbox.run(&format!("{REVIEW} --game 1 --json")).json());
    assert_eq!(all["games"][1], sandbox.run(&format!("{REVIEW} --game 2 --json")).json());
    sandbox.run(&format!("{REVIEW} --game 0")).fails(2, "or `all`");
    sandbox.write("games.txt", "");
    sandbox.run(&format!("{REVIEW} --game all")).fails(1, "holds no game");
}

#[test]
#[cfg_attr(not(unix), ignore = "it needs Unix")]
fn ctrl_c_is_reported_with_the_games_that_were_reviewed() {
    let sandbox = Sandbox::new();
    sandbox.write("games.txt", "uttt-record: 1\nmoves: e5 d4\n".repeat(10_000));
    let mut review = sandbox.start("analyze --record games.txt --game all --player champion@2000").converse();
    review.ask("", "Game 1 of");
    review.running.send_signal(Signal::Int);
    review.ask("", "unnamed O");
    review.running.wait().fails(1, "of 10000 games were reviewed");
}
