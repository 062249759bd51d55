//! Files that a release wrote must open, whole, in every later one. These tests and their files do not change.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::server::{Server, Ticket};

/// A sandbox with the files of `tests/data/format-NUMBER`.
fn fixtures(number: u32) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.copy(&format!("{}/tests/data/format-{number}", env!("CARGO_MANIFEST_DIR")), ".");
    sandbox
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 2e-3, "{value} is not {expected}");
}

#[test]
fn a_model_keeps_its_opinion() {
    let analysis =
        fixtures(1).run("analyze --rules codingame --moves 'e5 d4' --player quick.uttt@1 --json").json();
    assert_eq!(analysis["best_move"], "a1");
    assert_near(&analysis["wdl"][0], 0.6058);
    assert_near(&analysis["moves"][0]["prior"], 0.9979);
}

#[test]
fn a_runs_checkpoint_plays_and_its_metrics_are_charted() {
    let sandbox = fixtures(1);
    let analyze = |player: &str| sandbox.run(&format!("analyze --player {player}@1 --json")).json();
    assert_eq!(analyze("run/checkpoints/gen-000003.ckpt"), analyze("run"));
    sandbox.run("report run --out report.html").ok();
    assert!(sandbox.text("report.html").contains(r#"<td class="generation">3</td>"#));
}

/// The next losses depend on the checkpoint's weights and optimiser, and on every file of games.
#[cfg(feature = "train")]
#[test]
fn a_run_goes_on_from_where_it_was() {
    let sandbox = fixtures(1);
    let ended = sandbox.run("train --run run --set generations=5").ok().logs("after generation 3");
    assert_eq!(ended.log.matches("warning").count(), 1, "{ended:?}");
    let rows = crate::runs::metrics(&sandbox, "run");
    assert_eq!((rows.len(), &rows[3]["samples"]), (5, &json!(1472)));
    assert_near(&rows[3]["policy_loss"], 1.8663);
    assert_near(&rows[3]["value_loss"], 0.6463);
}

#[test]
fn a_gauntlet_resumes_with_all_its_games() {
    let sandbox = fixtures(1);
    let ended = sandbox.run("gauntlet greedy --against randy --games 6 --out gauntlet --json");
    assert_eq!(ended.logs("4 of 6 games are already played").json()["pairings"][0]["distinct_games"], 6);
}

#[test]
fn a_record_keeps_every_line() {
    let sandbox = fixtures(1);
    let server = Server::start(&sandbox, "");
    let record = sandbox.text("records.txt");
    assert_eq!(server.post("/api/review", json!({ "record": record })).json()["record"], record);
}

#[test]
fn a_servers_games_go_on() {
    let sandbox = fixtures(1);
    let server = Server::start(&sandbox, "--db games.sqlite");
    let ticket = Ticket {
        route: "/api/games/54f05c84faa6df45".into(),
        token: "7e3ec87dd2ebe9acf211888e85479dc7".into(),
    };
    let game = server.act(&ticket, "moves", json!({ "move": "b2" })).json();
    let kept = json!([
        game["rules"],
        game["moves"],
        game["x"]["name"],
        game["o"]["name"],
        game["clock"]["increment"]
    ]);
    assert_eq!(kept, json!(["codingame", ["e5", "d4", "b2"], "Crosses", "Noughts", 2.0]));
    let game = server.get("/api/games/6820bae782b9db57").json();
    let kept = json!([game["moves"], game["x"]["opponent"], game["ending"]["reason"]]);
    assert_eq!(kept, json!([["b8"], "greedy", "aborted"]));
}

#[test]
fn a_servers_game_of_version_2_goes_on_with_its_own_copy_of_a_model() {
    let sandbox = fixtures(2);
    let server = Server::start(&sandbox, "--db games.sqlite");
    let ticket = Ticket {
        route: "/api/games/1675725f613603d6".into(),
        token: "4a80a784d64851e886740fb6a8d3d6f6".into(),
    };
    server.act(&ticket, "moves", json!({ "move": "e5" })).json();
    let game = server.wait_for(&ticket, |game| game["moves"][1].is_string());
    assert_eq!(json!([game["moves"], game["o"]["opponent"]]), json!([["e5", "d4"], "run@1:3"]));
}

#[test]
fn a_gauntlets_records_keep_their_checksums() {
    let sandbox = fixtures(2);
    sandbox
        .run("gauntlet greedy --against randy --games 4 --out gauntlet")
        .ok()
        .logs("2 of 4 games are already played");
}

#[cfg(feature = "train")]
#[test]
fn a_run_goes_on_with_version_2_of_the_optimisers_state() {
    let sandbox = fixtures(2);
    sandbox.run("train --run run --set generations=6").ok().logs("after generation 4");
    let row = &crate::runs::metrics(&sandbox, "run")[4];
    assert_near(&row["policy_loss"], 1.8434);
    assert_near(&row["value_loss"], 0.6788);
}

#[test]
fn a_released_run_is_rated_and_linked() {
    let report = fixtures(1).run("report run --play --games 2 --json").json();
    assert_eq!(report["runs"][0]["status"], "finished");
    assert!(report["runs"][0]["ratings"][0]["elo"].is_f64(), "{report}");
}

#[test]
fn a_forks_parent_and_linking_games_keep_their_meaning() {
    let sandbox = fixtures(2);
    let run = &sandbox.run("report fork --json").json()["runs"][0];
    assert_eq!(run["parent"]["generation"], 3);
    assert_near(&run["ratings"].as_array().unwrap().last().unwrap()["elo"], -236.719);
}

#[test]
fn a_model_of_cells_1_keeps_its_opinion() {
    let analysis = fixtures(2).run("analyze --moves 'e5 d4' --player cells.uttt@1 --json").json();
    assert_eq!(analysis["best_move"], "b2");
    assert_near(&analysis["wdl"][0], 0.8551);
    assert_near(&analysis["moves"][0]["prior"], 0.2651);
}

#[test]
fn games_of_version_2_keep_their_moves_scores_and_those_of_version_1_have_none() {
    let scored_moves = |sandbox: Sandbox, file: &str| {
        let games = uttt_selfplay::Shard::load(&sandbox.path(file)).unwrap().games;
        let steps = games.iter().flat_map(|game| &game.steps);
        (games.len(), steps.flat_map(|step| uttt_selfplay::score_targets(&step.scores)).flatten().count())
    };
    assert_eq!(scored_moves(fixtures(1), "run/games/gen-000001.games"), (8, 0));
    assert_eq!(scored_moves(fixtures(2), "self-play.games"), (8, 2407));
}

#[cfg(feature = "train")]
#[test]
fn a_run_of_cells_1_goes_on_from_its_checkpoint() {
    let sandbox = fixtures(3);
    sandbox.run("train --run run --set generations=4").ok().logs("after generation 2");
    let row = &crate::runs::metrics(&sandbox, "run")[2];
    assert_near(&row["policy_loss"], 1.4296);
    assert_near(&row["value_loss"], 0.9952);
}

#[test]
fn a_book_that_names_no_model_is_played() {
    let sandbox = fixtures(3);
    for (moves, answer) in [("e2", "e4"), ("e1", "f2"), ("d3", "b7"), ("c1", "g1"), ("c2", "g4")] {
        let analysis = sandbox.run(&format!("analyze --moves {moves} --player run@1,book=on --json")).json();
        assert_eq!(analysis["best_move"], answer);
    }
}

#[cfg(feature = "train")]
#[test]
fn a_sweep_keeps_its_runs_and_its_games() {
    let sandbox = fixtures(3);
    let files = || {
        ["sweep/reuse-2.0-seed1-02487112/metrics.jsonl", "sweep/matches/games.txt"]
            .map(|name| sandbox.text(name))
    };
    let before = files();
    let settings = "--config smoke --set selfplay.games=8 --set network.architecture=cells-1 --set network.width=16 --set network.rounds=1 --set learner.batch=32";
    let sweep = "--set generations=1 --vary learner.reuse=1,2 --seeds 1 --games 2 --out sweep --json";
    let results = sandbox.run(&format!("sweep {settings} {sweep}")).json();
    assert!(results["rows"].to_string().contains("reuse-2.0-seed1-02487112"), "{results}");
    assert_eq!(files(), before);
}

#[test]
fn a_servers_game_against_a_numbered_champion_goes_on_against_a_level() {
    let sandbox = fixtures(3);
    let server = Server::start(&sandbox, "--db games.sqlite");
    let ticket = Ticket {
        route: "/api/games/fae5c7331c3b2c2e".into(),
        token: "47bcee475ac72090051b8bafe7198635".into(),
    };
    server.act(&ticket, "moves", json!({ "move": "h2" })).json();
    let game = server.wait_for(&ticket, |game| game["moves"][3].is_string());
    assert_eq!(
        json!([game["o"]["opponent"], game["o"]["name"]]),
        json!(["champion@level=5", "Champion level 5"])
    );
    server.post("/api/move", json!({ "opponent": "champion-3" })).refused(400, "offers no opponent");
}

#[test]
fn a_model_of_tied_1_keeps_its_opinion() {
    let analysis = fixtures(4).run("analyze --moves 'e5 d4' --player soap@1 --json").json();
    assert_near(&analysis["wdl"][0], 0.4636);
    assert_near(&analysis["moves"][0]["prior"], 0.1475);
}

#[cfg(feature = "train")]
#[test]
fn runs_go_on_with_version_3_of_the_optimisers_state() {
    let sandbox = fixtures(4);
    for (run, policy_loss, value_loss) in [("soap", 1.8370, 0.9947), ("muon", 1.8735, 0.9405)] {
        sandbox.run(&format!("train --run {run} --set generations=4")).ok().logs("after generation 2");
        let row = &crate::runs::metrics(&sandbox, run)[2];
        assert_near(&row["policy_loss"], policy_loss);
        assert_near(&row["value_loss"], value_loss);
    }
}

#[test]
fn games_of_version_3_keep_their_starts_and_their_teacher() {
    let games = uttt_selfplay::Shard::load(&fixtures(5).path("taught.games")).unwrap().games;
    let from_a_position = games.iter().filter(|game| game.opening.start().ply() == 4).count();
    let taught = games.iter().filter(|game| game.is_taught).count();
    let steps: usize = games.iter().map(|game| game.steps.len()).sum();
    assert_eq!((games.len(), from_a_position, taught, steps), (9, 4, 1, 437));
}

#[test]
fn a_timed_run_keeps_its_time_its_inputs_and_its_earlier_lengths() {
    use uttt_run::settings::{Config, Settings};

    let sandbox = fixtures(5);
    let settings = Settings::saved(&Config::read(&sandbox.path("config.toml")).unwrap()).unwrap();
    assert_eq!((settings.earlier_lengths, &*settings.data.teacher), (vec![[4, 15925]], "jardinerito"));
    let mut inputs = uttt_run::RunDir::new(sandbox.path(".")).inputs().unwrap();
    assert_eq!(inputs.time.unwrap().as_secs(), 3600);
    assert!(inputs.confirm("/example/games.txt", 1).is_err());
    assert!(inputs.confirm("/example/games.txt", 2_955_027_210).is_ok());
}

#[test]
fn a_model_of_cells_2_keeps_its_opinion() {
    let analysis = fixtures(6).run("analyze --moves 'e5 d4' --player cells.uttt@1 --json").json();
    assert_near(&analysis["wdl"][0], 0.2986);
    assert_near(&analysis["moves"][0]["prior"], 0.1897);
}
