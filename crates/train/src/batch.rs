//! Samples as flat arrays, ready to become tensors.

use uttt_game::Position;
use uttt_selfplay::policy_target;

use crate::replay::Sample;

/// Samples are not turned at random: every architecture is the same under each symmetry, so one teaches all eight.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) positions: Vec<Position>,
    /// For each legal move, its sample.
    pub(crate) owners: Vec<usize>,
    /// For each legal move, its target probability.
    pub(crate) policy: Vec<f32>,
    /// For each sample, its target win, draw and loss.
    pub(crate) wdl: Vec<f32>,
}

impl Batch {
    pub(crate) fn new(samples: &[Sample<'_>]) -> Batch {
        let mut batch = Batch::default();
        for (owner, sample) in samples.iter().enumerate() {
            batch.positions.push(*sample.position);
            batch.policy.extend(policy_target(sample.weights));
            batch.owners.resize(batch.policy.len(), owner);
            batch.wdl.extend(sample.wdl.to_array());
        }
        batch
    }
}
