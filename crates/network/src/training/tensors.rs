//! Floats into burn's tensors and out again, and the leaves of its graphs.

use burn::Tensor;
use burn::tensor::{Device, Gradients, Int, TensorData};

/// A tensor of `values`, row by row.
pub fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values, row by row.
pub fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("our tensors hold f32")
}

/// The rows of `table` with these `numbers`. It is for constants, since a GPU would sum its gradient one row at a time.
pub(super) fn select(table: Tensor<2>, numbers: impl Iterator<Item = usize>) -> Tensor<2> {
    let numbers = Vec::from_iter(numbers.map(|number| number as i32));
    let shape = [numbers.len()];
    let numbers = Tensor::<1, Int>::from_data(TensorData::new(numbers, shape), &table.device());
    table.select(0, numbers)
}

/// A tensor whose gradient is kept.
pub(super) fn leaf(tensor: Tensor<2>) -> Tensor<2> {
    tensor.autodiff().require_grad()
}

/// `weights`, of which those whose numbers are `chosen` become leaves.
pub(super) fn with_leaves(weights: &[Tensor<2>], chosen: impl Fn(usize) -> bool) -> Vec<Tensor<2>> {
    weights
        .iter()
        .enumerate()
        .map(|(number, own)| if chosen(number) { leaf(own.clone()) } else { own.clone() })
        .collect()
}

/// The gradient of each of `tensors` that is a leaf and was used.
pub(super) fn gradients_of(tensors: &[Tensor<2>], gradients: &mut Gradients) -> Vec<Option<Tensor<2>>> {
    tensors.iter().map(|own| own.is_autodiff().then(|| own.grad_remove(gradients))?).collect()
}
