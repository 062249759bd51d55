//! burn's tensors, and operations on them whose gradients are dense products, as a GPU needs.

use burn_tensor::{Device, Int, Tensor, TensorData};

use crate::Matrix;

/// The most groups that the rows of a product are split into.
const MAX_GROUPS: usize = 64;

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
pub(crate) fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values, row by row.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("our tensors hold f32")
}

/// The product of each row of `rows`, along its last dimension, with `matrix`.
///
/// The matrix's gradient is a small product with one very long sum. In groups, a GPU works on its parts side by side.
pub(crate) fn times<const D: usize>(rows: Tensor<D>, matrix: Tensor<2>) -> Tensor<D> {
    let [inputs, outputs] = matrix.dims();
    let mut shape = rows.dims();
    let count: usize = shape[..D - 1].iter().product();
    let groups = if matrix.device().is_autodiff() { MAX_GROUPS.min(1 << count.trailing_zeros()) } else { 1 };
    shape[D - 1] = outputs;
    rows.reshape([groups, count / groups, inputs]).matmul(matrix.unsqueeze()).reshape(shape)
}

/// Row numbers, to be looked up in matrices.
#[derive(Clone)]
pub(crate) enum Indices {
    Plain(Tensor<1, Int>),
    /// On a GPU, burn sums the gradient of a plain lookup one row at a time.
    OneHot(Tensor<2>),
}

impl Indices {
    /// Numbers below `rows`, for matrices that get a gradient if `device` computes any.
    pub(crate) fn new(numbers: impl IntoIterator<Item = usize>, rows: usize, device: &Device) -> Indices {
        let plain = Indices::for_constants(numbers, device);
        if device.is_autodiff() { Indices::OneHot(plain.look_up(Tensor::eye(rows, device))) } else { plain }
    }

    /// Numbers for matrices that get no gradient.
    pub(crate) fn for_constants(numbers: impl IntoIterator<Item = usize>, device: &Device) -> Indices {
        let numbers: Vec<i32> = numbers.into_iter().map(|number| number as i32).collect();
        let shape = [numbers.len()];
        Indices::Plain(Tensor::from_data(TensorData::new(numbers, shape), device))
    }

    /// The row of `matrix` for each number.
    pub(crate) fn look_up(&self, matrix: Tensor<2>) -> Tensor<2> {
        match self {
            Indices::Plain(numbers) => matrix.select(0, numbers.clone()),
            Indices::OneHot(one_hot) => times(one_hot.clone(), matrix),
        }
    }
}
