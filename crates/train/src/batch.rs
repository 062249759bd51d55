//! Samples as flat arrays, ready to become tensors.

use uttt_engine::network::Features;
use uttt_selfplay::policy_target;

use crate::replay::Sample;

/// Only legal moves are listed, so an illegal move has no logit and cannot reach the loss.
///
/// Samples are not turned at random: the network is the same under every symmetry, so each one teaches all eight.
#[derive(Default)]
pub(crate) struct Batch {
    pub(crate) features: Vec<Features>,
    /// For each legal move, its sample.
    pub(crate) owners: Vec<i32>,
    /// For each legal move, its target probability.
    pub(crate) policy: Vec<f32>,
    /// For each sample, its target win, draw and loss.
    pub(crate) wdl: Vec<f32>,
}

impl Batch {
    pub(crate) fn new(samples: &[Sample<'_>]) -> Batch {
        let mut batch = Batch { features: vec![Features::default(); samples.len()], ..Batch::default() };
        for (owner, (sample, features)) in (0..).zip(samples.iter().zip(&mut batch.features)) {
            features.encode(sample.position);
            batch.policy.extend(policy_target(sample.weights));
            batch.owners.resize(batch.policy.len(), owner);
            batch.wdl.extend(sample.wdl.to_array());
        }
        batch
    }
}
