//! A network as the trainer sees it: a function from weights to logits, in burn.

use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};
use uttt_game::Position;

use crate::Matrix;

/// What a network makes of some positions.
#[derive(Clone)]
pub struct Logits {
    /// One for each legal move of each position. An illegal move has none, so it cannot reach the loss.
    pub moves: Tensor<1>,
    /// For each position, those of a win, a draw and a loss.
    pub value: Tensor<2>,
}

/// A loss: one number, to be made small.
pub type Loss<'a> = &'a mut dyn FnMut(Logits) -> Tensor<1>;

/// An architecture in burn. It is the standard that the architecture's faster passes are held to.
pub trait Definition: Send {
    /// Encodes `positions`, none of which may be over, on the device of `weights`. The result runs the network on them.
    fn bind(&self, weights: Weights, positions: &[Position]) -> Box<dyn Fn() -> Logits>;

    /// The gradient of `loss` for each weight, all by burn on `device`.
    fn gradient(&self, weights: &[f32], positions: &[Position], device: &Device, loss: Loss<'_>) -> Vec<f32> {
        let weights = Weights::new(weights, &device.clone().autodiff());
        let logits = self.bind(weights.clone(), positions)();
        weights.gradient(loss(logits))
    }

    /// The same on one thread of the CPU, where an architecture may have a faster way.
    fn cpu_gradient(&mut self, weights: &[f32], positions: &[Position], loss: Loss<'_>) -> Vec<f32> {
        self.gradient(weights, positions, &Device::flex(), loss)
    }
}

/// A model's weights as one tensor.
#[derive(Clone)]
pub struct Weights(Tensor<1>);

impl Weights {
    /// On a device that computes gradients, these get one.
    pub fn new(weights: &[f32], device: &Device) -> Weights {
        let weights = tensor(weights.to_vec(), [weights.len()], device);
        Weights(if device.is_autodiff() { weights.require_grad() } else { weights })
    }

    pub(crate) fn device(&self) -> Device {
        self.0.device()
    }

    pub(crate) fn matrix(&self, matrix: Matrix) -> Tensor<2> {
        self.0.clone().slice(matrix.range()).reshape([matrix.rows, matrix.columns])
    }

    /// The gradient of `loss`, which must have been computed from these weights.
    pub(crate) fn gradient(&self, loss: Tensor<1>) -> Vec<f32> {
        values(self.0.grad_remove(&mut loss.backward()).expect("the loss depends on the weights"))
    }
}

/// A tensor of `values`, row by row.
pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values, row by row.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("our tensors hold f32")
}

/// A tensor of row numbers.
pub fn indices(values: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = values.into_iter().map(|value| value as i32).collect();
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// Adds up the terms of the moves of each position. `owners` gives each move's position.
pub fn sum_by_owner<const D: usize>(
    terms: Tensor<D>,
    owners: &Tensor<1, Int>,
    shape: [usize; D],
) -> Tensor<D> {
    Tensor::zeros(shape, &terms.device()).select_assign(0, owners.clone(), terms, IndexingUpdateOp::Add)
}
