//! The rounding to bytes that play does. A gradient passes straight through it (Bengio et al. 2013), unless an input was cut off.

use burn::Tensor;

use crate::math::{BYTE_STEPS, HALF_BUDGET, LANES, WEIGHT_STEPS, rounded};

/// The least input that a byte holds, and the greatest.
const RANGE: [f32; 2] = [-128.0 / BYTE_STEPS, 127.0 / BYTE_STEPS];

#[inline(always)]
pub(super) fn is_within_a_byte(input: f32) -> bool {
    (input > RANGE[0]) & (input < RANGE[1])
}

#[inline(always)]
pub(super) fn input_in_bytes(input: f32) -> f32 {
    rounded(input.clamp(RANGE[0], RANGE[1]) * BYTE_STEPS) * BYTE_STEPS.recip()
}

/// A tensor with the values of `rounded`, and the gradient of `exact`.
fn straight_through(exact: Tensor<2>, rounded: Tensor<2>) -> Tensor<2> {
    exact.clone() - exact.inner() + rounded
}

/// [`input_in_bytes`], in burn's own operations.
pub(super) fn inputs_in_bytes(inputs: &Tensor<2>) -> Tensor<2> {
    let held = inputs.clone().clamp(RANGE[0], RANGE[1]);
    straight_through(held.clone(), (held.inner() * BYTE_STEPS).round() / BYTE_STEPS)
}

/// The weights that `math::weight_steps` stand for, in burn's own operations.
pub(super) fn weights_in_bytes(matrix: Tensor<2>) -> Tensor<2> {
    let [inputs, outputs] = matrix.dims();
    let steps = (matrix.clone().inner() * WEIGHT_STEPS).clamp(-WEIGHT_STEPS, WEIGHT_STEPS);
    let rows = inputs.next_multiple_of(LANES);
    let steps = Tensor::zeros([rows, outputs], &steps.device()).slice_assign([0..inputs, 0..outputs], steps);
    // By 32 inputs, four of those, their half, one of its two, and the output.
    let steps = steps.reshape([rows / LANES, LANES / 4, 2, 2, outputs]);
    let totals = steps.clone().abs().sum_dim(1).sum_dim(3);
    let steps = steps * (totals.clamp_min(HALF_BUDGET).recip() * HALF_BUDGET);
    straight_through(matrix, steps.round().reshape([rows, outputs]).narrow(0, 0, inputs) / WEIGHT_STEPS)
}
