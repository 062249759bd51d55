//! The loss, which is the same for every architecture: a cross-entropy for each output.

use std::iter::{repeat_n, zip};

use burn::Tensor;
use burn::tensor::activation::log_sigmoid;

use super::{Batch, Hints, Inputs, Outputs, tensor, values};
use crate::math::sigmoid;

/// The weight of the value's loss against that of each other output. Hints double the other outputs, and this weight with them.
const VALUE_WEIGHT: f32 = 2.0;

/// Sums over a batch.
pub(super) struct Loss {
    /// The sum that is trained on.
    pub(super) total: Tensor<1>,
    /// The policy's loss and the value's.
    pub(super) reported: Tensor<1>,
}

/// The sum of `terms`, each times its weight.
fn weighted_sum(terms: Tensor<2>, weights: Vec<f32>) -> Tensor<1> {
    let weights = tensor(weights, terms.dims(), &terms.device());
    (terms * weights).sum()
}

/// The cross-entropy of shares with these `logits`, against the `targets` that there are.
fn share_loss(logits: Tensor<2>, targets: &[Option<f32>]) -> Tensor<1> {
    // For a logit x and a target s, it is (1 − s)·x − log σ(x).
    let weights = |weight: fn(f32) -> f32| targets.iter().map(|target| target.map_or(0.0, weight)).collect();
    weighted_sum(logits.clone(), weights(|target| 1.0 - target))
        + weighted_sum(log_sigmoid(logits), weights(|_| -1.0))
}

/// The weight of a position in the optimistic policy, from the `error` of its value and the `doubt` about that.
/// It passes a half where the position turned out better by one standard deviation.
fn surprise(error: f32, doubt: f32) -> f32 {
    // A normal variable's standard deviation is 1.25 times its mean size.
    sigmoid(3.0 * (error / (1.25 * doubt + 0.01) - 1.0))
}

impl Inputs {
    /// One of `numbers` for each legal move, in the rows of a tensor with so many `rows`.
    fn by_move<T: Clone + Default>(&self, rows: usize, numbers: impl Iterator<Item = T>) -> Vec<T> {
        let mut all = vec![T::default(); rows];
        zip(&self.legal_rows, numbers).for_each(|(&row, number)| all[row] = number);
        all
    }

    fn policy_loss(&self, log_policy: Tensor<2>, targets: impl Iterator<Item = f32>) -> Tensor<1> {
        let weights = self.by_move(log_policy.dims()[0], targets.map(|share| -share));
        weighted_sum(log_policy, weights)
    }
}

impl Hints {
    /// Their targets depend on the value's errors, through which no gradient goes back.
    fn loss(self, log_chances: Tensor<2>, inputs: &Inputs, batch: &Batch) -> Tensor<1> {
        let chances = values(log_chances.inner().exp());
        let errors = zip(chances.as_chunks().0, &batch.wdl)
            .map(|(&[win, _, loss], target)| (target.win - target.loss) - (win - loss));
        let sizes = Vec::from_iter(errors.clone().map(|error| Some(error.abs().min(1.0))));
        let doubts = values(self.doubt_logits.clone().inner()).into_iter().map(sigmoid);
        let weights = zip(zip(errors, doubts), &inputs.move_counts)
            .flat_map(|((error, doubt), &count)| repeat_n(surprise(error, doubt), count));
        let targets = zip(weights, &batch.policy).map(|(weight, share)| weight * share);
        share_loss(self.doubt_logits, &sizes) + inputs.policy_loss(self.log_optimistic, targets)
    }
}

impl Loss {
    pub(super) fn new(outputs: Outputs, inputs: &Inputs, batch: &Batch) -> Loss {
        let policy = inputs.policy_loss(outputs.log_policy, batch.policy.iter().copied());
        let log_chances = inputs.log_softmax_of_rows(&outputs.value_logits);
        let chances = batch.wdl.iter().flat_map(|wdl| wdl.to_array()).map(|chance| -chance);
        let value = weighted_sum(log_chances.clone(), chances.collect());
        let reported = Tensor::cat(vec![policy.clone().inner(), value.clone().inner()], 0);
        let scores = outputs.score_logits.map(|logits| {
            let targets = inputs.by_move(logits.dims()[0], batch.move_scores.iter().copied());
            share_loss(logits, &targets)
        });
        let value = value * if outputs.hints.is_some() { 2.0 * VALUE_WEIGHT } else { VALUE_WEIGHT };
        let hints = outputs.hints.map(|hints| hints.loss(log_chances, inputs, batch));
        Loss { total: scores.into_iter().chain(hints).fold(policy + value, Tensor::add), reported }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules, Verdict};

    use super::*;
    use crate::training::tensors::leaf;

    #[test]
    fn the_losses_are_cross_entropies_and_an_untried_move_has_no_score() {
        let position =
            Rng::new(1).positions(Rules::Standard).find(|each| each.legal_moves().len() == 2).unwrap();
        let batch = Batch {
            positions: vec![position],
            policy: vec![0.25, 0.75],
            move_scores: vec![Some(0.9), None],
            wdl: vec![Verdict::Win.into()],
        };
        let inputs = Inputs::for_kernels(&batch.positions);
        let logs = |odds: &[f32], shape| {
            leaf(tensor(odds.iter().map(|each| each.ln()).collect(), shape, &inputs.device))
        };
        let outputs = Outputs {
            log_policy: inputs.log_softmax(&logs(&[3e30, 1e30], [2, 1])),
            value_logits: logs(&[5.0, 3.0, 2.0], [1, 3]),
            score_logits: Some(logs(&[4.0, 7.0], [2, 1])),
            hints: Some(Hints {
                doubt_logits: logs(&[0.552 / 0.448], [1, 1]),
                log_optimistic: inputs.log_softmax(&logs(&[1.0, 1.0], [2, 1])),
            }),
        };
        let loss = Loss::new(outputs, &inputs, &batch);
        let [policy, value] = [-0.25 * 0.75f32.ln() - 0.75 * 0.25f32.ln(), 2f32.ln()];
        // The value is 0.3, so its error is 0.7. A doubt of 0.552 makes that one standard deviation.
        let hints = -0.7 * 0.552f32.ln() - 0.3 * 0.448f32.ln() + 0.5 * 2f32.ln();
        let total = policy + 4.0 * value - 0.9 * 0.8f32.ln() - 0.1 * 0.2f32.ln() + hints;
        for (ours, expected) in
            zip([values(loss.reported), values(loss.total)].concat(), [policy, value, total])
        {
            assert!((ours - expected).abs() < 1e-4, "{ours} is not {expected}");
        }
    }
}
