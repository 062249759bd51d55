//! `uttt report`: ratings on one scale, and warnings.

use serde_json::Value;

use crate::runs::TINY;
use crate::sandbox::Sandbox;

fn last_rating(run: &Value) -> [f64; 3] {
    let point = run["ratings"].as_array().unwrap().last().unwrap();
    ["elo_low", "elo", "elo_high"].map(|key| point[key].as_f64().unwrap())
}

#[test]
fn runs_that_were_rated_differently_share_a_scale_only_after_linking_games() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --run a")).ok();
    let other = "--set evaluation.simulations=64 --set 'evaluation.opponents=[\"randy\"]'";
    sandbox.run(&format!("{TINY} --run b {other}")).ok();
    sandbox.run("report a b").ok().prints("rated at 8 and at 64").prints("uttt report a b --play");
    let apart = sandbox.run("report a b --json").json();
    assert_ne!(apart["runs"][0]["scale"], apart["runs"][1]["scale"]);

    let linked = sandbox.run("report a b --play --games 4 --json").json();
    let [a, b] = [&linked["runs"][0], &linked["runs"][1]];
    assert_eq!(a["scale"], b["scale"]);
    assert_eq!(last_rating(a), last_rating(b));
    assert!(last_rating(a).is_sorted());
    assert_eq!(sandbox.run("report a b --json").json(), linked);
    let kept = sandbox.text("a/links.json");
    assert_eq!(sandbox.run("report a b --play --games 4 --json").json(), linked);
    assert_eq!(sandbox.text("a/links.json"), kept);

    sandbox.write("a/links.json", &kept[..40]);
    sandbox.run("report a b").fails(1, "delete it");
    sandbox.write("a/links.json", r#"{"version": 2}"#);
    sandbox.run("report a b").fails(1, "upgrade uttt");
}

#[test]
fn runs_under_different_rules_are_never_on_one_scale() {
    let sandbox = Sandbox::new();
    sandbox.run(&format!("{TINY} --set generations=1 --run a")).ok();
    sandbox.run(&format!("{TINY} --set generations=1 --run b --rules codingame")).ok();
    let ended = sandbox.run("report a b --play --games 2").ok().prints("they play different rules");
    assert!(!ended.out.contains("--play"));
}

#[test]
fn later_games_revise_earlier_ratings() {
    let sandbox = Sandbox::new();
    let first_point = || sandbox.run("report r --json").json()["runs"][0]["ratings"][0].clone();
    sandbox.run(&format!("{TINY} --run r --set generations=1")).ok();
    let before = first_point();
    sandbox.run("train --run r --set generations=8").ok();
    let after = first_point();
    assert_eq!(before["generation"], after["generation"]);
    assert_ne!(before["elo"], after["elo"]);
}

#[test]
fn a_run_in_trouble_is_warned_of_in_the_terminal_the_report_and_its_json() {
    let sandbox = Sandbox::new();
    for (run, settings, evidence, remedy) in [
        ("slow", "--set learner.learning_rate=1e-7", "is not learning", "learner.learning_rate"),
        ("narrow", "--set selfplay.games=2 --set learner.reuse=100", "overfits", "learner.reuse"),
    ] {
        sandbox.run(&format!("{TINY} --run {run} {settings}")).ok().logs(evidence).logs(remedy);
        let report = sandbox.run(&format!("report {run} --json --out report.html")).json();
        assert!(report["runs"][0]["warnings"].to_string().contains(evidence), "{report}");
        assert!(sandbox.text("report.html").contains(evidence));
    }
}
