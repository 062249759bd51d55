//! The dense product: each open board's state, plus the product of two dense layers, with all three held to limits.

use std::iter::zip;

use burn::Tensor;
use fearless_simd::{Level, dispatch};

use super::matmul::{add_product, column_sums, transposed, transposed_product};
use super::{Activation, Kernel, View, run};
use crate::layers::{FACTOR_LIMIT, STATE_LIMIT};
use crate::parameter::Parameter;
use crate::training::Inputs;

impl Inputs {
    /// Each of `layers` is a matrix and a bias. The first reads the `states`, and the second the `messages`.
    pub(crate) fn dense_product(
        &self,
        states: &Tensor<2>,
        messages: &Tensor<2>,
        layers: [&[Parameter; 2]; 2],
    ) -> Tensor<2> {
        if self.has_kernels {
            let [[a, b], [c, d]] = layers.map(|layer| layer.each_ref().map(Parameter::val));
            let kernel = Product { open: self.rows_where(|own| own.open), factors: Default::default() };
            return run(kernel, &[states, &a, &b, messages, &c, &d], Activation::Clamp(STATE_LIMIT));
        }
        let factor = |rows, layer| self.dense(rows, layer, Activation::Clamp(FACTOR_LIMIT));
        let change = factor(states, layers[0]) * factor(messages, layers[1]) * self.open_boards();
        Activation::Clamp(STATE_LIMIT).apply(states.clone() + change)
    }
}

/// Its inputs are the rows, the matrix and the bias of one factor, and then those of the other.
struct Product {
    open: Vec<usize>,
    /// Before their clamps. The rows of closed boards are zero.
    factors: [Vec<f32>; 2],
}

#[inline(always)]
fn limited(factor: f32) -> f32 {
    factor.clamp(-FACTOR_LIMIT, FACTOR_LIMIT)
}

/// Replaces both factors by their gradients.
#[inline(always)]
fn factor_gradients(gradient: &[f32], a: &mut [f32], b: &mut [f32]) {
    for (&gradient, (a, b)) in zip(gradient, zip(a, b)) {
        let (for_a, for_b) = (gradient * limited(*b), gradient * limited(*a));
        *a = if a.abs() < FACTOR_LIMIT { for_a } else { 0.0 };
        *b = if b.abs() < FACTOR_LIMIT { for_b } else { 0.0 };
    }
}

impl Kernel for Product {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        let width = inputs[0].width;
        for (factor, &[rows, matrix, bias]) in zip(&mut self.factors, inputs.as_chunks().0) {
            *factor = vec![0.0; rows.values.len()];
            add_product(&self.open, rows, matrix.values, bias.values, factor);
        }
        let terms = zip(inputs[0].values, zip(&self.factors[0], &self.factors[1]));
        (terms.map(|(state, (&a, &b))| state + limited(a) * limited(b)).collect(), width)
    }

    fn backward(mut self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        let [a, b] = &mut self.factors;
        dispatch!(Level::new(), _simd => factor_gradients(gradient.values, a, b));
        let starts = [gradient.values.to_vec(), vec![0.0; gradient.values.len()]];
        let through =
            |((values, mut for_rows), &[rows, matrix, _]): ((&Vec<f32>, Vec<f32>), &[View<'_>; 3])| {
                let for_factor = View { values, ..gradient };
                add_product(&self.open, for_factor, &transposed(matrix), &[], &mut for_rows);
                [for_rows, transposed_product(&self.open, rows, for_factor), column_sums(for_factor)]
            };
        zip(zip(&self.factors, starts), inputs.as_chunks().0).flat_map(through).collect()
    }
}
