//! A round's dense product: each open board's state, plus the product of two dense layers, with all three held to limits.

use std::iter::zip;

use burn::Tensor;
use fearless_simd::{Level, dispatch};

use super::matmul::{CHUNK, add_product, column_sums, transposed, transposed_product};
use super::rounding::{input_in_bytes, inputs_in_bytes, is_within_a_byte, weights_in_bytes};
use super::{Activation, Kernel, View, affine, run};
use crate::layers::{FACTOR_LIMIT, Round, STATE_LIMIT};
use crate::math::{WEIGHT_STEPS, scaled, weight_steps};
use crate::parameter::Parameter;
use crate::training::Inputs;

impl Inputs {
    pub(crate) fn dense_product(&self, states: &Tensor<2>, messages: &Tensor<2>, layer: &Round) -> Tensor<2> {
        let [own, received] = [&layer.own, &layer.received].map(|each| each.each_ref().map(Parameter::val));
        if self.has_kernels {
            let open = self.rows_where(|own| own.open);
            let kernel = Product { open, is_in_bytes: layer.is_in_bytes, ..Product::default() };
            let inputs = [states, &own[0], &own[1], messages, &received[0], &received[1]];
            return run(kernel, &inputs, Activation::Clamp(STATE_LIMIT));
        }
        let factor = |rows: &Tensor<2>, [matrix, bias]: [Tensor<2>; 2]| {
            let limit = Activation::Clamp(FACTOR_LIMIT);
            if layer.is_in_bytes {
                return affine(false, &inputs_in_bytes(rows), &[weights_in_bytes(matrix), bias], limit);
            }
            affine(false, rows, &[matrix, bias], limit)
        };
        let change = factor(states, own) * factor(messages, received) * self.open_boards();
        Activation::Clamp(STATE_LIMIT).apply(states.clone() + change)
    }
}

/// Its inputs are the rows, the matrix and the bias of one factor, and then those of the other.
///
/// It works through the open boards in chunks, which stay in the first-level cache from step to step.
#[derive(Default)]
struct Product {
    open: Vec<usize>,
    is_in_bytes: bool,
    /// As play has them.
    matrices: [Vec<f32>; 2],
    /// A row for each open board, before their clamps.
    factors: [Vec<f32>; 2],
}

#[inline(always)]
fn limited(factor: f32) -> f32 {
    factor.clamp(-FACTOR_LIMIT, FACTOR_LIMIT)
}

/// Copies the `chunk` of `rows` to `gathered`, as play has them.
#[inline(always)]
fn gather(chunk: &[usize], rows: View<'_>, is_in_bytes: bool, gathered: &mut [f32]) {
    for (&row, gathered) in zip(chunk, gathered.chunks_exact_mut(rows.width)) {
        for (gathered, &own) in zip(gathered, rows.row(row)) {
            *gathered = if is_in_bytes { input_in_bytes(own) } else { own };
        }
    }
}

/// Adds the gradient of what [`gather`] made to that of its `rows`.
#[inline(always)]
fn scatter(chunk: &[usize], rows: View<'_>, is_in_bytes: bool, for_gathered: &[f32], for_rows: &mut [f32]) {
    for (&row, terms) in zip(chunk, for_gathered.chunks_exact(rows.width)) {
        for ((sum, &term), &own) in zip(zip(&mut for_rows[row * rows.width..], terms), rows.row(row)) {
            *sum += term * f32::from(!is_in_bytes | is_within_a_byte(own));
        }
    }
}

/// Adds the product of the factors to the `chunk` of `states`.
#[inline(always)]
fn add_changes(chunk: &[usize], width: usize, [a, b]: [&[f32]; 2], states: &mut [f32]) {
    for (&row, (a, b)) in zip(chunk, zip(a.chunks_exact(width), b.chunks_exact(width))) {
        for (state, (&a, &b)) in zip(&mut states[row * width..], zip(a, b)) {
            *state += limited(a) * limited(b);
        }
    }
}

/// Replaces both factors by their gradients.
#[inline(always)]
fn factor_gradients(chunk: &[usize], gradient: View<'_>, [a, b]: [&mut [f32]; 2]) {
    for (&row, (a, b)) in
        zip(chunk, zip(a.chunks_exact_mut(gradient.width), b.chunks_exact_mut(gradient.width)))
    {
        for (&gradient, (a, b)) in zip(gradient.row(row), zip(a, b)) {
            let (for_a, for_b) = (gradient * limited(*b), gradient * limited(*a));
            *a = if a.abs() < FACTOR_LIMIT { for_a } else { 0.0 };
            *b = if b.abs() < FACTOR_LIMIT { for_b } else { 0.0 };
        }
    }
}

fn add(sums: &mut [f32], terms: &[f32]) {
    zip(sums, terms).for_each(|(sum, term)| *sum += term);
}

impl Kernel for Product {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        let Product { open, is_in_bytes, matrices, factors } = self;
        let width = inputs[0].width;
        *matrices = [inputs[1].values, inputs[4].values].map(|matrix| match is_in_bytes {
            true => scaled(&weight_steps(matrix, width), WEIGHT_STEPS.recip()),
            false => matrix.to_vec(),
        });
        *factors = [(); 2].map(|()| Vec::with_capacity(open.len() * width));
        let mut states = inputs[0].values.to_vec();
        let mut gathered = vec![0.0; CHUNK * width];
        let all = Vec::from_iter(0..CHUNK);
        for chunk in open.chunks(CHUNK) {
            let start = factors[0].len();
            for ((factor, matrix), &[rows, _, bias]) in
                zip(zip(&mut *factors, &*matrices), inputs.as_chunks().0)
            {
                dispatch!(Level::new(), _simd => gather(chunk, rows, *is_in_bytes, &mut gathered));
                factor.resize(start + chunk.len() * width, 0.0);
                let gathered = View { values: &gathered, width };
                add_product(&all[..chunk.len()], gathered, matrix, bias.values, &mut factor[start..]);
            }
            let newest = [&factors[0][start..], &factors[1][start..]];
            dispatch!(Level::new(), _simd => add_changes(chunk, width, newest, &mut states));
        }
        (states, width)
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        let Product { open, is_in_bytes, matrices, factors: [mut own, mut received] } = *self;
        let width = gradient.width;
        let backwards = matrices.map(|values| transposed(View { values: &values, width }));
        let mut results = vec![gradient.values.to_vec()];
        results.extend(inputs[1..].iter().map(|input| vec![0.0; input.values.len()]));
        let mut scratch = vec![0.0; CHUNK * width];
        let all = Vec::from_iter(0..CHUNK);
        let factors = zip(own.chunks_mut(CHUNK * width), received.chunks_mut(CHUNK * width));
        for (chunk, (own, received)) in zip(open.chunks(CHUNK), factors) {
            dispatch!(Level::new(), _simd => factor_gradients(chunk, gradient, [&mut *own, &mut *received]));
            for (side, [for_rows, for_matrix, for_bias]) in results.as_chunks_mut().0.iter_mut().enumerate() {
                let rows = inputs[3 * side];
                let for_factor = View { values: [&*own, &*received][side], width };
                dispatch!(Level::new(), _simd => gather(chunk, rows, is_in_bytes, &mut scratch));
                add(
                    for_matrix,
                    &transposed_product(&all[..chunk.len()], View { values: &scratch, width }, for_factor),
                );
                add(for_bias, &column_sums(for_factor));
                scratch.fill(0.0);
                add_product(&all[..chunk.len()], for_factor, &backwards[side], &[], &mut scratch);
                dispatch!(Level::new(), _simd => scatter(chunk, rows, is_in_bytes, &scratch, for_rows));
            }
        }
        results
    }
}
