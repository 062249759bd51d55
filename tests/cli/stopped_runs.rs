//! The model that a run offers between its evaluations.

use uttt_network::load_model;

use crate::runs::metrics;
use crate::sandbox::{Sandbox, Signal};

const RARELY_EVALUATED: &str =
    "--config smoke --set generations=40 --set evaluation.every=40 --set evaluation.opponents=[]";

/// Kills the run in `r` once it has done `generation`, and has a resume that trains nothing mend its files.
fn stop_after(sandbox: &Sandbox, flags: &str, generation: usize) -> (usize, u64) {
    let running = sandbox.start(&format!("train {RARELY_EVALUATED} --run r {flags}"));
    sandbox.await_text("r/metrics.jsonl", &format!("\"generation\":{},", generation + 1));
    running.signal(Signal::Kill);
    sandbox.run("train --run r --max-time 1ms").ok();
    let rows = metrics(sandbox, "r");
    let best = rows.last().unwrap()["best_generation"].as_u64().unwrap();
    let fingerprint = load_model(&sandbox.path("r")).unwrap().fingerprint();
    assert!(best == 0 || rows[best as usize - 1]["fingerprint"] == fingerprint);
    (rows.len(), best)
}

#[test]
fn a_run_that_is_gaining_offers_its_newest_model() {
    let (done, best) = stop_after(&Sandbox::new(), "", 6);
    assert_eq!(best, done as u64);
}

#[test]
fn a_run_that_is_losing_keeps_its_start() {
    let flags = "--init champion --set learner.learning_rate=0.015 --set selfplay.simulations=2 --set learner.reuse=1";
    assert_eq!(stop_after(&Sandbox::new(), flags, 6).1, 0);
}

#[test]
fn a_deep_network_is_not_called_diverged() {
    for seed in [2, 5] {
        let flags = format!("--set network.rounds=8 --seed {seed} --set generations=4");
        Sandbox::new().run(&format!("train --config smoke {flags}")).ok();
    }
}
