//! A layer with only a few outputs, such as logits: each row's dot product with each row of a matrix.

use std::iter::zip;

use burn::Tensor;
use fearless_simd::{Level, Simd, dispatch};

use super::{Activation, Kernel, View, run};
use crate::math::FloatOps;
use crate::training::Inputs;

impl Inputs {
    pub(crate) fn dots(&self, rows: &Tensor<2>, matrix: &Tensor<2>) -> Tensor<2> {
        if self.has_kernels {
            return run(Dots, &[rows, matrix], Activation::Identity);
        }
        self.linear(rows, &matrix.clone().transpose())
    }
}

struct Dots;

#[inline(always)]
fn forward(simd: impl Simd, rows: View<'_>, matrix: View<'_>) -> Vec<f32> {
    let ((rows, length), (matrix, _)) = (rows.blocks(), matrix.blocks());
    let mut dots = Vec::with_capacity(rows.len() * matrix.len() / length.pow(2));
    for row in rows.chunks_exact(length) {
        for weights in matrix.chunks_exact(length) {
            let mut sum = 0.0;
            for (a, b) in zip(row, weights) {
                sum += simd.dot(a, b);
            }
            dots.push(sum);
        }
    }
    dots
}

#[inline(always)]
fn backward(simd: impl Simd, rows: View<'_>, matrix: View<'_>, gradient: View<'_>) -> Vec<Vec<f32>> {
    let ((rows, length), (matrix, _)) = (rows.blocks(), matrix.blocks());
    let (mut for_rows, mut for_matrix) = (vec![[0.0; 16]; rows.len()], vec![[0.0; 16]; matrix.len()]);
    for (row, factors) in gradient.values.chunks_exact(gradient.width).enumerate() {
        for (output, &factor) in factors.iter().enumerate() {
            for block in 0..length {
                let (own, weights) = (row * length + block, output * length + block);
                for_rows[own] = simd.add_scaled(for_rows[own], &matrix[weights], factor);
                for_matrix[weights] = simd.add_scaled(for_matrix[weights], &rows[own], factor);
            }
        }
    }
    vec![for_rows.into_flattened(), for_matrix.into_flattened()]
}

impl Kernel for Dots {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        (dispatch!(Level::new(), simd => forward(simd, inputs[0], inputs[1])), inputs[1].count())
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        dispatch!(Level::new(), simd => backward(simd, inputs[0], inputs[1], gradient))
    }
}
