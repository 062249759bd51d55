//! The loss, which is the same for every architecture.

use burn::tensor::Tensor;
use burn::tensor::activation::log_softmax;
use uttt_network::training::{Logits, indices, sum_by_owner, tensor, values};
use uttt_run::Losses;

use crate::batch::Batch;

/// The weight of the value's loss against the policy's.
const VALUE_WEIGHT: f32 = 2.0;

/// The sum that is trained on, and its parts.
pub(crate) fn loss(logits: Logits, batch: &Batch) -> (Tensor<1>, Losses) {
    let device = logits.moves.device();
    let count = batch.positions.len();
    let owners = indices(batch.owners.iter().copied(), &device);
    // The cross-entropy is log Σ exp(logit) − Σ target × logit. Taking the second sum inside keeps exp in range.
    let targets = tensor(batch.policy.clone(), [batch.policy.len()], &device);
    let expected = sum_by_owner(logits.moves.clone() * targets, &owners, [count]);
    let totals = sum_by_owner((logits.moves - expected.select(0, owners.clone())).exp(), &owners, [count]);
    let terms = log_softmax(logits.value, 1) * tensor(batch.wdl.clone(), [count, 3], &device);
    let policy = totals.log().mean();
    let value = terms.sum() / -(count as f32);
    let losses = Losses { policy: values(policy.clone())[0], value: values(value.clone())[0] };
    (policy + value * VALUE_WEIGHT, losses)
}

#[cfg(test)]
mod tests {
    use burn::tensor::Device;
    use uttt_game::{Rng, Rules, Verdict};

    use super::*;
    use crate::replay::Sample;

    #[test]
    fn the_losses_are_cross_entropies_and_one_legal_move_costs_nothing() {
        for count in [81, 9, 1] {
            let mut positions = Rng::new(1).positions(Rules::Standard);
            let position = &positions.find(|position| position.legal_moves().len() == count).unwrap();
            let weights: Vec<u8> = (1..=count as u8).collect();
            let batch = Batch::new(&[Sample { position, wdl: Verdict::Win.into(), weights: &weights }; 2]);
            let device = Device::flex().autodiff();
            let moves = tensor(vec![300.0; 2 * count], [2 * count], &device).require_grad();
            let value = tensor([0.5f32, 0.3, 0.2].map(f32::ln).repeat(2), [2, 3], &device);
            let (total, losses) = loss(Logits { moves: moves.clone(), value }, &batch);
            assert!((losses.policy - (count as f32).ln()).abs() < 1e-3);
            assert!((losses.value - 2f32.ln()).abs() < 1e-5);
            assert!((values(total.clone())[0] - losses.policy - 2.0 * losses.value).abs() < 1e-5);
            let gradient = values(moves.grad(&total.backward()).unwrap());
            for (gradient, target) in gradient.iter().zip(&batch.policy) {
                assert!((2.0 * gradient + target - 1.0 / count as f32).abs() < 1e-4);
            }
        }
    }
}
