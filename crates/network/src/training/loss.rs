//! The loss, which is the same for every architecture: the cross-entropies of the policy, of the value and of the moves' scores.

use burn_tensor::Tensor;
use burn_tensor::activation::{log_sigmoid, log_softmax};
use uttt_game::Wdl;

use super::{Batch, Logits, tensor};
use crate::math::sigmoid;

/// The weight of the value's loss against the policy's.
const VALUE_WEIGHT: f32 = 2.0;

/// The loss in burn, summed over a batch. This is its definition.
pub(super) struct BatchLoss {
    pub(super) policy: Tensor<1>,
    pub(super) value: Tensor<1>,
    move_scores: Option<Tensor<1>>,
}

/// A number for each legal move of `batch`, by position and square. Other squares get 0.
fn by_square(batch: &Batch, mut numbers: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut all = vec![[0.0; 81]; batch.positions.len()];
    for (squares, position) in all.iter_mut().zip(&batch.positions) {
        position.legal_moves().zip(&mut numbers).for_each(|(mv, number)| squares[mv.index()] = number);
    }
    all.into_flattened()
}

impl BatchLoss {
    pub(super) fn new(logits: Logits, batch: &Batch) -> BatchLoss {
        let cross_entropy = |logarithms: Tensor<2>, targets: Vec<f32>| {
            let targets = tensor(targets, logarithms.dims(), &logarithms.device());
            -(logarithms * targets).sum()
        };
        let policy = by_square(batch, batch.policy.iter().copied());
        let chances = batch.wdl.iter().flat_map(|wdl| wdl.to_array()).collect();
        let shares = |share: fn(f32) -> f32| {
            by_square(batch, batch.move_scores.iter().map(|score| score.map_or(0.0, share)))
        };
        BatchLoss {
            policy: cross_entropy(log_softmax(logits.moves, 1), policy),
            value: cross_entropy(log_softmax(logits.value, 1), chances),
            move_scores: logits.move_scores.map(|logits| {
                cross_entropy(log_sigmoid(logits.clone()), shares(|score| score))
                    + cross_entropy(log_sigmoid(-logits), shares(|score| 1.0 - score))
            }),
        }
    }

    /// The sum that is trained on.
    pub(super) fn total(&self) -> Tensor<1> {
        let main = self.policy.clone() + self.value.clone() * VALUE_WEIGHT;
        self.move_scores.iter().fold(main, |sum, loss| sum + loss.clone())
    }
}

/// The gradient of the loss for the `logit` of a move's score.
#[inline(always)]
pub(crate) fn move_score_gradient(logit: f32, target: Option<f32>) -> f32 {
    target.map_or(0.0, |score| sigmoid(logit) - score)
}

/// The loss of a fused pass: sums that grow by one position at a time.
#[derive(Default)]
pub(crate) struct Losses {
    pub(crate) policy: f32,
    pub(crate) value: f32,
}

impl Losses {
    /// Adds the loss of a policy, and turns its `chances` into the gradient for its `logits`.
    #[inline(always)]
    pub(crate) fn add_policy(&mut self, logits: &[f32], chances: &mut [f32], targets: &[f32]) {
        self.policy += cross_entropy(logits, chances, targets);
    }

    /// Adds the loss of a value, and returns the gradient for its `logits`.
    #[inline(always)]
    pub(crate) fn add_value(&mut self, logits: &[f32; 3], chances: Wdl, target: Wdl) -> [f32; 3] {
        let mut gradient = chances.to_array();
        self.value += cross_entropy(logits, &mut gradient, &target.to_array());
        gradient.map(|each| VALUE_WEIGHT * each)
    }
}

/// The cross-entropy of `chances`, which are the softmax of `logits`. They become its gradient for the logits.
#[inline(always)]
fn cross_entropy(logits: &[f32], chances: &mut [f32], targets: &[f32]) -> f32 {
    let mut expected_logit = 0.0;
    let mut top_logit = f32::MIN;
    let mut top_chance = 0.0f32;
    for ((&logit, chance), &target) in logits.iter().zip(chances).zip(targets) {
        expected_logit += target * logit;
        top_logit = top_logit.max(logit);
        top_chance = top_chance.max(*chance);
        *chance -= target;
    }
    // Any logit, less the logarithm of its chance, is log Σ exp(logit). The largest gives it most exactly.
    top_logit - top_chance.ln() - expected_logit
}

#[cfg(test)]
mod tests {
    use burn_tensor::Device;
    use uttt_game::{Rng, Rules, Verdict};

    use super::*;
    use crate::training::values;

    #[test]
    fn the_losses_are_cross_entropies_and_one_legal_move_costs_nothing() {
        for count in [81, 9, 1] {
            let mut positions = Rng::new(1).positions(Rules::Standard);
            let position = positions.find(|position| position.legal_moves().len() == count).unwrap();
            let policy =
                Vec::from_iter((1..=count).map(|rank| (2 * rank) as f32 / (count * (count + 1)) as f32));
            let batch = Batch {
                positions: vec![position; 2],
                policy: policy.repeat(2),
                move_scores: vec![None; 2 * count],
                wdl: vec![Verdict::Win.into(); 2],
            };
            let mut squares = [Logits::ILLEGAL; 81];
            position.legal_moves().for_each(|mv| squares[mv.index()] = 300.0);
            let device = Device::flex().autodiff();
            let moves = tensor(squares.repeat(2), [2, 81], &device).require_grad();
            let value = tensor([0.5f32, 0.3, 0.2].map(f32::ln).repeat(2), [2, 3], &device);

            let loss = BatchLoss::new(Logits { moves: moves.clone(), value, move_scores: None }, &batch);
            let [total, policy_loss, value_loss] =
                [loss.total(), loss.policy.clone(), loss.value.clone()].map(|sum| values(sum)[0] / 2.0);
            assert!((policy_loss - (count as f32).ln()).abs() < 1e-3);
            assert!((value_loss - 2f32.ln()).abs() < 1e-5);
            assert!((total - policy_loss - 2.0 * value_loss).abs() < 1e-5);
            let gradient = values(moves.grad(&loss.total().backward()).unwrap());
            for (mv, target) in position.legal_moves().zip(policy) {
                assert!((gradient[mv.index()] + target - 1.0 / count as f32).abs() < 1e-4);
            }
        }
    }
}
