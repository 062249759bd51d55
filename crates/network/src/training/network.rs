//! A network in floats: its predictions, and its gradient on one device.

use std::iter::zip;
use std::sync::Arc;

use burn::Tensor;
use burn::tensor::Device;
use burn::tensor::activation::{sigmoid, softmax};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, Wdl};

use super::loss::Loss;
use super::tensors::{gradients_of, with_leaves};
use super::{FloatModule, FloatPass, Inputs, Outputs, Slices, tensor, values};
use crate::design::Design;
use crate::layers::Encoder;
use crate::parameter::Parameters;
use crate::phases::{phase, phase_count};
use crate::{Evaluator, Matrix, Prediction, Shape};

/// The losses of a batch, summed over its samples, and their gradient.
pub struct Gradient {
    /// One for each matrix.
    pub matrices: Vec<Tensor<2>>,
    /// The cross-entropies of the policy and of the value, in nats.
    pub losses: Tensor<1>,
}

/// An architecture's module. Its `weights` are always a tensor for each of the shape's matrices.
pub struct FloatNetwork {
    pub(super) module: Box<dyn FloatModule>,
    pub(super) encoders: Vec<Encoder>,
    pub(super) matrices: Vec<Matrix>,
    pub(super) phases: usize,
}

impl FloatNetwork {
    /// The module of this shape.
    pub fn new(shape: &Shape) -> FloatNetwork {
        let mut parameters = Parameters::default();
        let module = (shape.architecture().module)(&mut parameters, shape.dimensions());
        let Parameters { encoders, matrices, .. } = parameters;
        FloatNetwork { module, encoders, phases: phase_count(&matrices), matrices }
    }

    /// The phase whose weights judge `position`. It rises with the number of open cells.
    pub fn phase(&self, position: &Position) -> usize {
        phase(position.open_cells(), self.phases)
    }

    /// The runs of `positions` that are of one phase, as [`Inputs`] must be.
    pub fn by_phase<'a>(&self, positions: &'a [Position]) -> impl Iterator<Item = &'a [Position]> {
        positions.chunk_by(|a, b| self.phase(a) == self.phase(b))
    }

    /// Runs the module in burn's own way: with the variations added to their matrices, and with its encoders.
    fn run(&self, weights: &[Tensor<2>], inputs: &Arc<Inputs>) -> Outputs {
        let mut folded = weights.to_vec();
        for (matrix, own) in zip(&self.matrices, weights) {
            let Some(variation) = matrix.variation else { continue };
            let factor = variation.factor(inputs.phase(self.phases));
            folded[variation.of] = folded[variation.of].clone() + own.clone() * factor;
        }
        self.module.run(&folded, FloatPass { inputs: inputs.clone(), encoded: Vec::new() })
    }

    /// A model's weights as tensors on `device`.
    pub fn weights(&self, floats: &[f32], device: &Device) -> Vec<Tensor<2>> {
        let own =
            |matrix: &Matrix| tensor(floats[matrix.range()].to_vec(), [matrix.rows, matrix.columns], device);
        self.matrices.iter().map(own).collect()
    }

    /// A prediction for each position of `inputs`.
    pub fn predict(&self, weights: &[Tensor<2>], inputs: &Arc<Inputs>) -> Vec<Prediction> {
        let outputs = self.run(weights, inputs);
        let hints = outputs.hints.map(|hints| {
            [sigmoid(hints.doubt_logits), hints.log_optimistic - outputs.log_policy.clone()].map(values)
        });
        let priors = values(outputs.log_policy.exp());
        let chances = values(softmax(outputs.value_logits, 1));
        let mut rows = inputs.legal_rows.iter();
        let prediction = |(number, (&[win, draw, loss], &count)): (usize, (&[f32; 3], &usize))| {
            let mut prediction = Prediction::default();
            prediction.wdl = Wdl { win, draw, loss };
            let own_rows = rows.clone().take(count);
            zip(prediction.policy_mut(count), &mut rows).for_each(|(share, &row)| *share = priors[row]);
            if let Some([doubts, hopes]) = &hints {
                prediction.doubt = Some(doubts[number]);
                zip(&mut prediction.hopes, own_rows).for_each(|(hope, &row)| *hope = hopes[row]);
            }
            prediction
        };
        zip(chances.as_chunks().0, &inputs.move_counts).enumerate().map(prediction).collect()
    }

    /// The gradient for `slices`, by burn's own operations alone, on the device of `weights`.
    pub fn gradient(&self, weights: &[Tensor<2>], slices: &Slices<'_>) -> Gradient {
        let leaves = with_leaves(weights, |_| true);
        let losses = (0..slices.count).map(slices.gather).map(|batch| {
            let inputs = Inputs::for_device(&batch.positions, &weights[0].device());
            Loss::new(self.run(&leaves, &inputs), &inputs, &batch)
        });
        let sum = |a: Loss, b: Loss| Loss { total: a.total + b.total, reported: a.reported + b.reported };
        let loss = losses.reduce(sum).expect("a batch has a slice");
        let gradients = zip(gradients_of(&leaves, &mut loss.total.backward()), weights);
        let matrices = gradients.map(|(gradient, own)| gradient.unwrap_or_else(|| own.zeros_like()));
        Gradient { matrices: matrices.collect(), losses: loss.reported }
    }
}

/// An evaluator that runs the module in floats, for an architecture with a layer that has no integer form.
#[cfg_attr(not(test), allow(dead_code, reason = "every listed architecture plays in integers"))]
pub(crate) fn float_evaluator<D: Design>(dimensions: &[usize], floats: &[f32]) -> Box<dyn Evaluator> {
    #[derive(Clone)]
    struct FloatEvaluator(Arc<FloatNetwork>, Vec<Tensor<2>>);

    impl Evaluator for FloatEvaluator {
        fn evaluate(&mut self, position: &Position, _: &[TaggedMove], prediction: &mut Prediction) {
            *prediction = self.0.predict(&self.1, &Inputs::for_kernels(&[*position])).remove(0);
        }

        fn fork(&self) -> Box<dyn Evaluator> {
            Box::new(self.clone())
        }
    }
    let network = FloatNetwork::new(&Shape::new(D::NAME, dimensions.into()).expect("it is listed"));
    let weights = network.weights(floats, &Device::flex());
    Box::new(FloatEvaluator(Arc::new(network), weights))
}
