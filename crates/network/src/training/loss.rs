//! The loss, which is the same for every architecture: the cross-entropies of the policy, of the value and of the moves' scores.

use std::iter::zip;

use burn::Tensor;
use burn::tensor::activation::log_sigmoid;

use super::{Batch, Inputs, Outputs, tensor};

/// The weight of the value's loss against the policy's.
const VALUE_WEIGHT: f32 = 2.0;

/// Sums over a batch.
pub(super) struct Loss {
    /// The sum that is trained on.
    pub(super) total: Tensor<1>,
    /// The policy's loss and the value's.
    pub(super) reported: Tensor<1>,
}

impl Loss {
    pub(super) fn new(outputs: Outputs, inputs: &Inputs, batch: &Batch) -> Loss {
        let moves = outputs.log_policy.dims()[0];
        let by_move = |numbers: &mut dyn Iterator<Item = f32>| {
            let mut rows = vec![0.0; moves];
            zip(&inputs.legal_rows, numbers).for_each(|(&row, number)| rows[row] = number);
            rows
        };
        let weighted_sum = |terms: Tensor<2>, weights: Vec<f32>| {
            let weights = tensor(weights, terms.dims(), &inputs.device);
            (terms * weights).sum()
        };
        let policy = weighted_sum(outputs.log_policy, by_move(&mut batch.policy.iter().map(|share| -share)));
        let chances = batch.wdl.iter().flat_map(|wdl| wdl.to_array()).map(|chance| -chance);
        let value = weighted_sum(inputs.log_softmax_of_rows(&outputs.value_logits), chances.collect());
        let reported = Tensor::cat(vec![policy.clone().inner(), value.clone().inner()], 0);
        let mut total = policy + value * VALUE_WEIGHT;
        if let Some(logits) = outputs.score_logits {
            // For a logit x and a score s, the cross-entropy is (1 − s)·x − log σ(x). An untried move has none.
            let tried = |weight: fn(f32) -> f32| {
                by_move(&mut batch.move_scores.iter().map(|score| score.map_or(0.0, weight)))
            };
            total = total
                + weighted_sum(logits.clone(), tried(|score| 1.0 - score))
                + weighted_sum(log_sigmoid(logits), tried(|_| -1.0));
        }
        Loss { total, reported }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules, Verdict};

    use super::*;
    use crate::training::tensors::leaf;
    use crate::training::values;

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
        };
        let loss = Loss::new(outputs, &inputs, &batch);
        let [policy, value] = [-0.25 * 0.75f32.ln() - 0.75 * 0.25f32.ln(), 2f32.ln()];
        let total = policy + 2.0 * value - 0.9 * 0.8f32.ln() - 0.1 * 0.2f32.ln();
        for (ours, expected) in
            zip([values(loss.reported), values(loss.total)].concat(), [policy, value, total])
        {
            assert!((ours - expected).abs() < 1e-4, "{ours} is not {expected}");
        }
    }
}
