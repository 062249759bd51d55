//! A network in floats: its predictions, and its gradient on one device.

use std::iter::zip;
use std::sync::Arc;

use burn::Tensor;
use burn::tensor::Device;
use burn::tensor::activation::softmax;
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, Wdl};

use super::loss::Loss;
use super::tensors::{gradients_of, with_leaves};
use super::{Batch, FloatModule, FloatPass, Inputs, tensor, values};
use crate::design::Design;
use crate::layers::Encoder;
use crate::parameter::Parameters;
use crate::{Evaluator, Matrix, Prediction, Shape};

/// The losses of a batch, summed over its samples, and their gradient.
pub struct Gradient {
    /// For each parameter, the terms that add up to its gradient.
    pub terms: Vec<Vec<Tensor<2>>>,
    /// The cross-entropies of the policy and of the value, in nats.
    pub losses: Tensor<1>,
}

/// An architecture's module. Its `weights` are always a tensor for each of the shape's matrices.
pub struct FloatNetwork {
    pub(super) module: Box<dyn FloatModule>,
    pub(super) encoders: Vec<Encoder>,
    matrices: Vec<Matrix>,
}

impl FloatNetwork {
    /// The module of this shape.
    pub fn new(shape: &Shape) -> FloatNetwork {
        let mut parameters = Parameters::default();
        let module = (shape.architecture().module)(&mut parameters, shape.dimensions());
        FloatNetwork { module, encoders: parameters.encoders, matrices: parameters.matrices }
    }

    /// A model's weights as tensors on `device`.
    pub fn weights(&self, floats: &[f32], device: &Device) -> Vec<Tensor<2>> {
        let own =
            |matrix: &Matrix| tensor(floats[matrix.range()].to_vec(), [matrix.rows, matrix.columns], device);
        self.matrices.iter().map(own).collect()
    }

    /// A prediction for each position of `inputs`.
    pub fn predict(&self, weights: &[Tensor<2>], inputs: &Arc<Inputs>) -> Vec<Prediction> {
        let outputs = self.module.run(weights, FloatPass { inputs: inputs.clone(), encoded: Vec::new() });
        let priors = values(outputs.log_policy.exp());
        let chances = values(softmax(outputs.value_logits, 1));
        let mut rows = inputs.legal_rows.iter();
        let prediction = |(&[win, draw, loss], &count): (&[f32; 3], &usize)| {
            let mut prediction = Prediction::default();
            prediction.wdl = Wdl { win, draw, loss };
            zip(prediction.policy_mut(count), &mut rows).for_each(|(share, &row)| *share = priors[row]);
            prediction
        };
        zip(chances.as_chunks().0, &inputs.move_counts).map(prediction).collect()
    }

    /// The gradient for `batch`, by burn's own operations alone, on the device of `weights`.
    pub fn gradient(&self, weights: &[Tensor<2>], batch: &Batch) -> Gradient {
        let inputs = Inputs::for_device(&batch.positions, &weights[0].device());
        let leaves = with_leaves(weights, |_| true);
        let outputs = self.module.run(&leaves, FloatPass { inputs: inputs.clone(), encoded: Vec::new() });
        let loss = Loss::new(outputs, &inputs, batch);
        let terms = gradients_of(&leaves, &mut loss.total.backward()).into_iter().map(Vec::from_iter);
        Gradient { terms: terms.collect(), losses: loss.reported }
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
