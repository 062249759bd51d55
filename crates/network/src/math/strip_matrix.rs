//! Integer matrices of any size that is a multiple of 16. As in `quantised.rs`, no sum can overflow.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::Simd;

use super::{Aligned, Block, Lanes, Scale, Strip, largest, quantised_pair};

/// The same 16 columns of ten rows of activations.
pub(crate) type Plane = [Strip; 10];

/// A matrix and its bias.
pub(crate) struct StripMatrix {
    /// For each 16 outputs: what their sums start from, and for each 16 inputs a block for each pair.
    columns: Vec<(Block, Vec<Aligned<[Block; 8]>>)>,
    shift: u32,
}

impl StripMatrix {
    /// `weights` has a row as long as `bias` for each input. Both are in the integer steps of inputs and outputs.
    pub(crate) fn new(weights: &[f32], bias: &[f32]) -> StripMatrix {
        let width = bias.len();
        let total = |column: usize| {
            let as_weight = bias[column].abs() / f32::from(i16::MAX);
            weights[column..].iter().step_by(width).fold(as_weight, |sum, weight| sum + weight.abs())
        };
        let scale = Scale::new(largest(weights), (0..width).map(total).fold(0.0, f32::max));
        let mut columns = Vec::new();
        for first in (0..width).step_by(16) {
            let start = |lane| (bias[first + lane] * scale.factor) as i32 + scale.half();
            let blocks = weights.chunks(16 * width).map(|rows| {
                Aligned(std::array::from_fn(|pair| {
                    let rows = &rows[2 * pair * width + first..];
                    std::array::from_fn(|lane| quantised_pair(rows[lane], rows[width + lane], scale.factor))
                }))
            });
            columns.push((std::array::from_fn(start), blocks.collect()));
        }
        StripMatrix { columns, shift: scale.shift }
    }

    /// The outputs from `16 * part`, for the `R` rows of `planes` from `first`.
    #[inline(always)]
    pub(crate) fn strips<S: Simd, const R: usize>(
        &self,
        lanes: Lanes<S>,
        planes: &[Plane],
        first: usize,
        part: usize,
    ) -> [Strip; R] {
        let (start, blocks) = &self.columns[part];
        let mut sums = [*start; R];
        for (plane, blocks) in planes.iter().zip(blocks) {
            let rows = &plane[first..][..R];
            for pair in 0..8 {
                for row in 0..R {
                    sums[row] = lanes.add_dots(sums[row], lanes.fill(rows[row].0[pair]), blocks.0[pair]);
                }
            }
        }
        let mut strips = [Strip::default(); R];
        for row in 0..R {
            strips[row] = lanes.narrow_to_strip(sums[row], self.shift);
        }
        strips
    }
}

/// The weights from 32 activations to one float.
pub(crate) struct DotRow {
    weights: [Strip; 2],
    /// The worth of one step of their sum.
    step: f32,
}

impl DotRow {
    /// The activations have `input_steps` in 1.
    pub(crate) fn new(weights: &[f32], input_steps: f32) -> DotRow {
        let scale = Scale::new(largest(weights), weights.iter().map(|weight| weight.abs()).sum());
        let strips = Vec::from_iter(Strip::quantised(weights, scale.factor));
        DotRow { weights: [strips[0], strips[1]], step: (scale.factor * input_steps).recip() }
    }

    #[inline(always)]
    pub(crate) fn output<S: Simd>(&self, lanes: Lanes<S>, activations: [Strip; 2]) -> f32 {
        lanes.strip_dot(activations, self.weights) as f32 * self.step
    }
}
