//! `uttt sweep`.

use serde_json::{Value, json};

use crate::runs::TINY;
use crate::sandbox::{Sandbox, Signal};

fn sweep(flags: &str) -> String {
    format!("{} {flags}", TINY.replacen("train", "sweep", 1))
}

fn without_costs(mut table: Value) -> Value {
    for row in table["rows"].as_array_mut().unwrap() {
        assert!(row["cpu_seconds"].take().as_f64().unwrap() > 0.0);
    }
    table
}

#[test]
fn the_better_setting_comes_first_and_a_kill_changes_nothing() {
    let sandbox = Sandbox::new();
    // Each kind of CPU trains other models, and with two seeds the interval is too wide for some of them.
    let command = sweep("--vary learner.learning_rate=1e-6,0.01 --seeds 4 --games 16 --json");
    let table = without_costs(sandbox.run(&format!("{command} --out whole --threads 3")).json());
    assert_eq!(table["rows"][0]["settings"], json!({ "learner.learning_rate": 0.01 }));
    assert!(table["rows"][0]["elo"].as_f64() > table["rows"][1]["elo_high"].as_f64(), "{table}");

    let running = sandbox.start_logged(&format!("{command} --out killed --threads 1"), "log");
    sandbox.await_text("log", "is trained");
    running.signal(Signal::Kill);
    assert_eq!(without_costs(sandbox.run(&format!("{command} --out killed")).json()), table);
}

#[test]
fn a_setting_that_changes_nothing_is_within_the_noise() {
    let command = sweep("--set generations=2 --vary checkpoints.milestones=1,2 --seeds 2 --games 20 --out s");
    Sandbox::new().run(&command).ok().prints("within the seeds' noise");
}

#[test]
fn a_bad_sweep_is_refused_before_any_work() {
    let sandbox = Sandbox::new();
    for (flags, message) in [
        ("--vary learner.reuse", "KEY=A,B"),
        ("--vary learner.resue=1,2", "learner.reuse"),
        ("--vary learner.reuse=1,0", "learner.reuse must be"),
        ("--vary learner.reuse=1 --vary learner.reuse=2", "varied twice"),
        ("--vary seed=1,2", "--seeds"),
        ("--vary rules=standard,codingame", "different rules"),
        ("--vary learner.reuse=1 --seeds 1", "from 2 to 256 runs"),
        ("--vary learner.reuse=1,2,3 --seeds 100", "from 2 to 256 runs"),
    ] {
        sandbox.run(&sweep(&format!("{flags} --out s"))).fails(2, message);
    }
    assert!(!sandbox.path("s").exists());
}

#[test]
fn a_list_is_one_value_and_runs_from_another_start_are_not_reused() {
    let sandbox = Sandbox::with_inputs();
    let tiny = "--config smoke --set generations=1 --set selfplay.games=4 --seeds 1 --games 2 --out s --json";
    let command = format!(
        r#"sweep {tiny} --vary 'evaluation.opponents=["randy","greedy"],[greedy, champion@2,caution=1]'"#
    );
    sandbox.run("train --config smoke --set generations=1 --set selfplay.games=4 --run start").ok();
    let table = sandbox.run(&format!("{command} --init start")).json();
    let mut lists = Vec::from_iter(
        table["rows"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row["settings"]["evaluation.opponents"].to_string()),
    );
    lists.sort();
    assert_eq!(lists, [r#"["greedy","champion@2,caution=1"]"#, r#"["randy","greedy"]"#]);
    sandbox.run(&command).fails(1, "the same --init");
}
