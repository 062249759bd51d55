//! Integer matrices of any size that is a multiple of 16.
//!
//! Weights are scaled so that their sums fit in 32 bits for any 16-bit inputs, and each result stops at the limits of 16 bits.
//! Overflow is therefore impossible for any model and position.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::Simd;

use super::{I16x16, I32x16, Lanes, quantised_pair};

/// The integer steps in an activation of 1. The largest activation is then 64.
pub(crate) const STEPS_IN_ONE: f32 = 512.0;
/// The largest total size of the weights in one sum. The margin covers rounding each of them, and the sum.
const WEIGHT_RANGE: f32 = u16::MAX as f32 - 128.0;

/// How some weights are made integers, and how their sums become activations again.
#[derive(Clone, Copy)]
pub(crate) struct Scale {
    /// The steps in a weight of 1. It is 2 to the power `shift`, unless the weights are absurd.
    pub(crate) factor: f32,
    pub(crate) shift: u32,
}

impl Scale {
    /// The finest scale for weights up to `largest`, whose sizes in any one sum add up to at most `total`.
    pub(crate) fn new(largest: f32, total: f32) -> Scale {
        let most = WEIGHT_RANGE / total.max(2.0 * largest).max(1.0);
        let shift = (most as u32).max(1).ilog2();
        Scale { factor: most.min((1 << shift) as f32), shift }
    }

    /// What a sum starts from, so that shifting it rounds to the nearest step.
    #[inline(always)]
    pub(crate) fn half(self) -> i32 {
        1 << self.shift >> 1
    }
}

/// The size of the largest of `weights`.
pub(crate) fn largest(weights: &[f32]) -> f32 {
    weights.iter().fold(0.0, |most, weight| weight.abs().max(most))
}

/// A value on cache lines of its own. A vector that straddles two lines takes twice as long to load.
#[repr(align(64))]
struct Aligned<T>(T);

/// The same 16 columns of ten rows of activations.
pub(crate) type Tile = [I16x16; 10];

pub(crate) fn scaled(floats: &[f32], factor: f32) -> Vec<f32> {
    floats.iter().map(|number| number * factor).collect()
}

/// A matrix and its bias.
pub(crate) struct IntegerDense {
    /// For each 16 outputs: what their sums start from, and for each 16 inputs a block for each pair.
    columns: Vec<(I32x16, Vec<Aligned<[I32x16; 8]>>)>,
    scale: Scale,
}

impl IntegerDense {
    /// `weights` has a row as long as `bias` for each input. Both are in the integer steps of inputs and outputs.
    pub(crate) fn new(weights: &[f32], bias: &[f32]) -> IntegerDense {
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
        IntegerDense { columns, scale }
    }

    /// The sums for 16 outputs from `16 * block`, for the `R` rows of `tiles` from `first`.
    #[inline(always)]
    fn sums<S: Simd, const R: usize, const H: usize>(
        &self,
        lanes: Lanes<S>,
        tiles: &[[I16x16; H]],
        first: usize,
        block: usize,
    ) -> [I32x16; R] {
        let (start, weights) = &self.columns[block];
        let mut sums = [*start; R];
        for (tile, weights) in tiles.iter().zip(weights) {
            let rows = &tile[first..][..R];
            for pair in 0..8 {
                for row in 0..R {
                    sums[row] = lanes.add_dots(sums[row], lanes.fill(rows[row].0[pair]), weights.0[pair]);
                }
            }
        }
        sums
    }

    /// Those outputs, as integers.
    #[inline(always)]
    pub(crate) fn outputs<S: Simd, const R: usize, const H: usize>(
        &self,
        lanes: Lanes<S>,
        tiles: &[[I16x16; H]],
        first: usize,
        block: usize,
    ) -> [I16x16; R] {
        let (sums, mut outputs) = (self.sums::<S, R, H>(lanes, tiles, first, block), [I16x16::default(); R]);
        for row in 0..R {
            outputs[row] = lanes.narrow(sums[row], self.scale.shift);
        }
        outputs
    }

    /// Those outputs as floats, where the inputs have [`STEPS_IN_ONE`].
    #[inline(always)]
    pub(crate) fn floats<S: Simd, const R: usize>(
        &self,
        lanes: Lanes<S>,
        tiles: &[Tile],
        first: usize,
        block: usize,
    ) -> [[f32; 16]; R] {
        let (sums, mut outputs) = (self.sums::<S, R, 10>(lanes, tiles, first, block), [[0.0; 16]; R]);
        let step = (self.scale.factor * STEPS_IN_ONE).recip();
        for (output, sum) in outputs.as_flattened_mut().iter_mut().zip(sums.as_flattened()) {
            *output = (sum - self.scale.half()) as f32 * step;
        }
        outputs
    }
}

/// The weights from 32 activations to one float.
pub(crate) struct IntegerDot {
    weights: [I16x16; 2],
    /// The worth of one step of their sum.
    step: f32,
}

impl IntegerDot {
    /// The activations have `input_steps` in 1.
    pub(crate) fn new(weights: &[f32], input_steps: f32) -> IntegerDot {
        let scale = Scale::new(largest(weights), weights.iter().map(|weight| weight.abs()).sum());
        let vectors = Vec::from_iter(I16x16::quantised(weights, scale.factor));
        IntegerDot { weights: [vectors[0], vectors[1]], step: (scale.factor * input_steps).recip() }
    }

    #[inline(always)]
    pub(crate) fn output<S: Simd>(&self, lanes: Lanes<S>, activations: [I16x16; 2]) -> f32 {
        lanes.dot(activations, self.weights) as f32 * self.step
    }
}
