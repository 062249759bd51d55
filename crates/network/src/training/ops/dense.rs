//! A dense layer: rows times a matrix, plus a bias.

use burn::Tensor;

use super::matmul::{add_product, column_sums, transposed, transposed_product};
use super::{Activation, Kernel, View, run};
use crate::parameter::Parameter;
use crate::training::Inputs;

/// The most groups that the rows of a product are split into.
const MAX_GROUPS: usize = 64;

impl Inputs {
    /// `rows` times the first parameter of `layer`, plus its second if it has one.
    pub(crate) fn dense<'a>(
        &self,
        rows: &Tensor<2>,
        layer: impl IntoIterator<Item = &'a Parameter>,
        activation: Activation,
    ) -> Tensor<2> {
        affine(self.has_kernels, rows, &Vec::from_iter(layer.into_iter().map(Parameter::val)), activation)
    }

    /// `rows` times `matrix`.
    pub(crate) fn linear(&self, rows: &Tensor<2>, matrix: &Tensor<2>) -> Tensor<2> {
        affine(self.has_kernels, rows, std::slice::from_ref(matrix), Activation::Identity)
    }

    /// `states` times `matrix`, where only the rows of the boards to play in will be read.
    pub(crate) fn linear_of_playable(&self, states: &Tensor<2>, matrix: &Tensor<2>) -> Tensor<2> {
        if self.has_kernels {
            return run(Dense(self.rows_where(|own| own.playable)), &[states, matrix], Activation::Identity);
        }
        self.linear(states, matrix)
    }
}

/// `layer` is a matrix, and perhaps a bias.
pub(crate) fn affine(
    has_kernels: bool,
    rows: &Tensor<2>,
    layer: &[Tensor<2>],
    activation: Activation,
) -> Tensor<2> {
    let ([count, inputs], [_, outputs]) = (rows.dims(), layer[0].dims());
    // The kernel writes whole blocks of 16, in the gradient of its rows too.
    if has_kernels
        && outputs.is_multiple_of(16)
        && inputs >= 16
        && (inputs.is_multiple_of(16) || !rows.is_autodiff())
    {
        return run(
            Dense((0..count).collect()),
            &Vec::from_iter([rows].into_iter().chain(layer)),
            activation,
        );
    }
    // The matrix's gradient is a small product with one very long sum. In groups, a GPU works on its parts side by side.
    let groups = MAX_GROUPS.min(1 << count.trailing_zeros());
    let product = rows.clone().reshape([groups, count / groups, inputs]).matmul(layer[0].clone().unsqueeze());
    activation.apply(layer[1..].iter().cloned().fold(product.reshape([count, outputs]), Tensor::add))
}

/// It holds the numbers of the rows that it computes.
struct Dense(Vec<usize>);

impl Kernel for Dense {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        let (rows, matrix) = (inputs[0], inputs[1]);
        let mut output = vec![0.0; rows.count() * matrix.width];
        add_product(&self.0, rows, matrix.values, inputs.get(2).map_or(&[], |bias| bias.values), &mut output);
        (output, matrix.width)
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, wanted: &[bool]) -> Vec<Vec<f32>> {
        let mut for_rows = Vec::new();
        if wanted[0] {
            for_rows = vec![0.0; inputs[0].values.len()];
            add_product(&self.0, gradient, &transposed(inputs[1]), &[], &mut for_rows);
        }
        let for_bias = inputs.get(2).map(|_| column_sums(gradient));
        [for_rows, transposed_product(&self.0, inputs[0], gradient)].into_iter().chain(for_bias).collect()
    }
}
