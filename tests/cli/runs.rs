//! Small runs, and reading what they made.

use serde_json::Value;

use crate::sandbox::Sandbox;

/// A run of a fraction of a second.
pub(crate) const TINY: &str = "train --config smoke --set generations=8 --set selfplay.games=30 \
    --set evaluation.games=2 --set evaluation.selection_games=4 --set evaluation.simulations=8";

pub(crate) fn metrics(sandbox: &Sandbox, run: &str) -> Vec<Value> {
    let text = sandbox.text(&format!("{run}/metrics.jsonl"));
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// The best model and the newest one, which shows a difference even if no model was promoted after it arose.
pub(crate) fn models(sandbox: &Sandbox, run: &str) -> [Vec<u8>; 2] {
    let newest = metrics(sandbox, run).pop().unwrap()["generation"].as_u64().unwrap();
    sandbox.run(&format!("export {run}/checkpoints/gen-{newest:06}.ckpt --out {run}.uttt --force")).ok();
    [sandbox.bytes(&format!("{run}/best.uttt")), sandbox.bytes(&format!("{run}.uttt"))]
}

/// The models of a run in `whole`, with `flags` on top of [`TINY`], that nothing disturbs.
pub(crate) fn unbroken(sandbox: &Sandbox, flags: &str) -> [Vec<u8>; 2] {
    sandbox.run(&format!("{TINY} --run whole --threads 1 {flags}")).ok();
    models(sandbox, "whole")
}
