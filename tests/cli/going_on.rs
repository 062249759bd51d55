//! `uttt train --init`, `--time` and `--json`: runs that choose some of their own settings.

use uttt_run::settings::{Config, Settings};

use crate::runs::{TINY, metrics, models};
use crate::sandbox::{Sandbox, Signal, wait_until};

const BRIEF: &str = "--set generations=2 --set selfplay.games=8 --set evaluation.opponents=[] \
    --set evaluation.simulations=8 --set evaluation.selection_games=20";

fn settings(sandbox: &Sandbox, run: &str) -> Settings {
    Settings::saved(&Config::read(&sandbox.path(&format!("{run}/config.toml"))).unwrap()).unwrap()
}

#[test]
fn a_stronger_start_gets_a_lower_rate_unless_one_is_stated() {
    let sandbox = Sandbox::with_inputs();
    let rate = |run: &str, flags: &str| {
        sandbox.run(&format!("train --run {run} {BRIEF} {flags}")).ok();
        settings(&sandbox, run).learner.learning_rate
    };
    assert!(8.0 * rate("strong", "--init champion") < rate("weak", "--init standard.uttt"));
    assert_eq!(
        rate("named", "--init champion --config continue"),
        settings(&sandbox, "strong").learner.learning_rate
    );
    assert_eq!(rate("set", "--init champion --set learner.learning_rate=0.02"), 0.02);
    assert_eq!(rate("recipe", "--init champion --config smoke"), 0.01);
    sandbox.run("train --run again --init standard.uttt --config weak/config.toml").ok();
    assert!(models(&sandbox, "again") == models(&sandbox, "weak"));
}

#[test]
fn a_start_is_replaced_on_real_evidence_alone() {
    let sandbox = Sandbox::with_inputs();
    sandbox.run("export champion --out champion.uttt").ok();
    // These models are all but the champion, so about half of them lead it by luck.
    let flags = "--set generations=12 --set evaluation.every=2 --set learner.learning_rate=0.00001";
    sandbox.run(&format!("train --run same --init champion {BRIEF} {flags}")).ok().prints("still the one");
    assert!(sandbox.bytes("same/best.uttt") == sandbox.bytes("champion.uttt"));
    assert!(metrics(&sandbox, "same").iter().all(|row| row["best_generation"] == 0));

    let flags = "--init standard.uttt --teacher champion --set evaluation.selection_games=40 --json";
    assert!(
        sandbox.run(&format!("{TINY} --run better {flags}")).json()["best_generation"].as_u64() > Some(0)
    );
}

#[test]
fn a_grown_model_starts_with_the_opinions_of_the_small_one() {
    let sandbox = Sandbox::new();
    sandbox
        .run(&format!("train --run r --init champion {BRIEF} --set network.width=64 --set network.rounds=4"))
        .ok();
    assert_eq!(settings(&sandbox, "r").shape().dimensions(), [64, 4, 96, 2]);
    let [small, grown] = ["champion", "r/checkpoints/gen-000000.ckpt"]
        .map(|player| sandbox.run(&format!("analyze --moves 'e5 d4 b2' --player {player}@1 --json")).json());
    assert_eq!(small["best_move"], grown["best_move"]);
    assert!((small["wdl"][0].as_f64().unwrap() - grown["wdl"][0].as_f64().unwrap()).abs() < 0.01);
    sandbox.run("train --run no --init champion --set network.width=16").fails(1, "--teacher");
}

#[test]
fn a_dimension_that_the_starting_model_lacks_is_refused() {
    let sandbox = Sandbox::with_inputs();
    sandbox
        .run("train --run no --init standard.uttt --set network.encoder=96")
        .fails(1, "no network.encoder");
}

#[test]
fn a_timed_run_keeps_what_is_set_and_repeats_from_its_settings_even_after_a_kill() {
    let sandbox = Sandbox::new();
    let command =
        "train --time 6s --set network.width=16 --set selfplay.games=20 --set evaluation.opponents=greedy";
    let running = sandbox.start(command);
    wait_until(|| metrics(&sandbox, "runs/6s").len() >= 2);
    running.signal(Signal::Kill);
    let results = sandbox.run(&format!("{command} --json")).json();
    let chosen = settings(&sandbox, "runs/6s");
    assert_eq!((chosen.shape().dimensions()[0], chosen.selfplay.games), (16, 20));
    assert_eq!((&results["run"], &results["generation"]), (&"runs/6s".into(), &chosen.generations.into()));

    sandbox.run("train --config runs/6s/config.toml --run again --threads 1").ok();
    assert!(models(&sandbox, "again") == models(&sandbox, "runs/6s"));
    sandbox.run(command).ok().logs("is finished");
    sandbox.run("train --run runs/6s --time 1m").fails(1, "did not begin with that --time");
    sandbox.run("train --time 1s").fails(2, "from 5s");
    for games in ["--set selfplay.games=5", "--config blitz"] {
        sandbox.run(&format!("train --time 1m --set generations=5 {games}")).fails(2, "leave one out");
    }
}

#[test]
fn json_gives_a_runs_results_when_it_ends_is_found_finished_or_runs_out_of_time() {
    let sandbox = Sandbox::new();
    let results = sandbox.run(&format!("{TINY} --run r --json")).json();
    let last = metrics(&sandbox, "r").pop().unwrap();
    assert_eq!((&results["generation"], &results["best_generation"]), (&8.into(), &last["best_generation"]));
    assert!(results["elo_low"].as_f64() < results["elo"].as_f64() && results["warnings"].is_array());
    assert_eq!(sandbox.run("train --run r --json").json(), results);
    let stopped = sandbox.run("train --run r --json --set generations=99999 --max-time 1s").json();
    assert_eq!((&stopped["status"], &results["status"]), (&"stopped".into(), &"finished".into()));
    let unopened = sandbox.run("train --init champion --json --max-time 1ms").json();
    assert_eq!((&unopened["status"], &unopened["generation"]), (&"stopped".into(), &0.into()));
}
