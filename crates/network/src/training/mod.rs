//! A network as the trainer sees it: a function from weights to logits in burn, and the gradient of the loss.

mod batch;
mod fork_join;
mod loss;
mod squares;
mod tensors;

pub use batch::{Batch, Slices};
use burn_tensor::activation::softmax;
use burn_tensor::{Device, Tensor};
pub use fork_join::{ForkJoin, thread_time};
pub(crate) use loss::{Losses, move_score_gradient};
use rayon::prelude::*;
pub(crate) use squares::{MoveInputs, big_lines};
pub(crate) use tensors::{Indices, tensor, times};
pub use tensors::{Weights, values};
use uttt_game::{Position, Wdl};

use crate::Prediction;

/// What a network makes of some positions.
#[derive(Clone)]
pub struct Logits {
    /// For each position, a logit for each square, by `Move::index`. Those of illegal moves are [`Logits::ILLEGAL`].
    pub moves: Tensor<2>,
    /// For each position, the logits of a win, a draw and a loss.
    pub value: Tensor<2>,
    /// For each position and square, the logit of the move's score, if the architecture learns scores.
    pub move_scores: Option<Tensor<2>>,
}

impl Logits {
    /// A logit whose probability is 0.
    pub(crate) const ILLEGAL: f32 = -1e9;
}

/// The loss of some samples, and its gradient. All are sums over the samples, so those of slices add up to their batch's.
#[derive(Clone, Debug)]
pub struct Gradient {
    /// The loss's derivative by each weight.
    pub weights: Vec<f32>,
    /// The policy's cross-entropy, in nats.
    pub policy_loss: f32,
    /// The value's.
    pub value_loss: f32,
}

/// Adds `terms` to `sums`, place by place.
pub(crate) fn accumulate(sums: &mut [f32], terms: &[f32]) {
    sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// An architecture in burn. It is the standard that the architecture's faster passes are held to.
pub trait Definition: Send + Sync {
    /// Encodes `positions`, none of which may be over, on the device of `weights`. The result runs the network on them.
    fn bind(&self, weights: Weights, positions: &[Position]) -> Box<dyn Fn() -> Logits>;

    /// What burn makes of `positions`, of which there must be some.
    fn predict(&self, weights: &[f32], positions: &[Position]) -> Vec<Prediction> {
        let logits = self.bind(Weights::new(weights, &Device::flex()), positions)();
        let [policies, chances] = [logits.moves, logits.value].map(|logits| values(softmax(logits, 1)));
        let prediction = |(number, position): (usize, &Position)| {
            let mut prediction = Prediction::default();
            let [win, draw, loss] = chances.as_chunks().0[number];
            prediction.wdl = Wdl { win, draw, loss };
            let moves = position.legal_moves();
            for (share, mv) in prediction.policy_mut(moves.len()).iter_mut().zip(moves) {
                *share = policies[81 * number + mv.index()];
            }
            prediction
        };
        positions.iter().enumerate().map(prediction).collect()
    }

    /// The predictions for `positions` as the CPU's learner computes them, in floats.
    fn cpu_predict(&mut self, weights: &[f32], positions: &[Position]) -> Vec<Prediction> {
        self.predict(weights, positions)
    }

    /// The gradient for `batch`, all by burn on `device`.
    fn gradient(&self, weights: &[f32], batch: &Batch, device: &Device) -> Gradient {
        let weights = Weights::new(weights, &device.clone().autodiff());
        let loss = loss::BatchLoss::new(self.bind(weights.clone(), &batch.positions)(), batch);
        Gradient {
            // This comes first, so that a GPU has all of its work before it is waited for.
            weights: weights.gradient(loss.total()),
            policy_loss: values(loss.policy)[0],
            value_loss: values(loss.value)[0],
        }
    }

    /// The gradient for `slices`, on the threads of the CPU, where an architecture may have a faster way.
    ///
    /// The result must not depend on the number of threads, so the slices are summed in their order.
    fn cpu_gradient(&mut self, weights: &[f32], slices: &Slices<'_>, fork_join: &mut ForkJoin) -> Gradient {
        let gradients = fork_join.map((0..slices.count).into_par_iter(), |slice| {
            self.gradient(weights, &(slices.gather)(slice), &Device::flex())
        });
        let add = |mut sum: Gradient, term: Gradient| {
            accumulate(&mut sum.weights, &term.weights);
            sum.policy_loss += term.policy_loss;
            sum.value_loss += term.value_loss;
            sum
        };
        gradients.into_iter().reduce(add).expect("a batch has a slice")
    }
}
