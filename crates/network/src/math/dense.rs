//! Matrices of 16-bit integers. Their rows and columns are filled up with zeros to whole vectors.
//!
//! Weights are scaled so that their sums fit in 32 bits for any 16-bit inputs, and each result stops at the limits of 16 bits.
//! Overflow is therefore impossible for any model and position.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use fearless_simd::Simd;

use super::{LANES, Lanes, Vector, Words, lane_of, quantised_pair, words};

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

    /// Such `sums` as activations, which stop at their limits.
    #[inline(always)]
    pub(crate) fn narrow<S: Simd>(self, lanes: Lanes<S>, sums: Words) -> Vector {
        lanes.narrow([lanes.shifted(sums[0], self.shift), lanes.shifted(sums[1], self.shift)])
    }
}

/// The size of the largest of `weights`.
pub(crate) fn largest(weights: &[f32]) -> f32 {
    weights.iter().fold(0.0, |most, weight| weight.abs().max(most))
}

/// The same 32 columns of ten rows of activations.
pub(crate) type Tile = [Vector; 10];

pub(crate) fn scaled(floats: &[f32], factor: f32) -> Vec<f32> {
    floats.iter().map(|number| number * factor).collect()
}

/// A number of a matrix of this `width`, or 0 beyond its edges.
pub(crate) fn padded(matrix: &[f32], width: usize, row: usize, column: usize) -> f32 {
    matrix.get(row * width + column).filter(|_| column < width).copied().unwrap_or(0.0)
}

/// A matrix and its bias.
pub(crate) struct IntegerDense {
    /// For each 32 outputs: what their sums start from, and for each 32 inputs the weights of each pair.
    columns: Vec<(Words, Vec<[Words; 16]>)>,
    scale: Scale,
    inputs: usize,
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
        let column = |first: usize| {
            let start =
                words(|lane| (padded(bias, width, 0, first + lane) * scale.factor) as i32 + scale.half());
            let blocks = weights.chunks(LANES * width).map(|rows| {
                std::array::from_fn(|pair| {
                    words(|lane| {
                        let column = first + lane;
                        quantised_pair(
                            padded(rows, width, 2 * pair, column),
                            padded(rows, width, 2 * pair + 1, column),
                            scale.factor,
                        )
                    })
                })
            });
            (start, blocks.collect())
        };
        IntegerDense {
            columns: (0..width).step_by(LANES).map(column).collect(),
            scale,
            inputs: weights.len() / width,
        }
    }

    /// The sums for 32 outputs from `32 * block`, for these `rows` of `tiles`.
    #[inline(always)]
    fn sums<S: Simd, const R: usize, const H: usize>(
        &self,
        lanes: Lanes<S>,
        tiles: &[[Vector; H]],
        rows: [usize; R],
        block: usize,
    ) -> [Words; R] {
        let (start, weights) = &self.columns[block];
        let mut sums = [*start; R];
        for (number, (tile, weights)) in tiles.iter().zip(weights).enumerate() {
            for pair in 0..16 {
                // A later tile may be half empty.
                if pair == 8 && number > 0 && LANES * number + 16 == self.inputs {
                    break;
                }
                for row in 0..R {
                    let inputs = lanes.fill(tile[rows[row]].0[pair]);
                    for half in 0..2 {
                        sums[row][half] = lanes.add_dots(sums[row][half], inputs, weights[pair][half]);
                    }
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
        tiles: &[[Vector; H]],
        rows: [usize; R],
        block: usize,
    ) -> [Vector; R] {
        let (sums, mut outputs) = (self.sums(lanes, tiles, rows, block), [Vector::default(); R]);
        for row in 0..R {
            outputs[row] = self.scale.narrow(lanes, sums[row]);
        }
        outputs
    }

    /// The first `N` outputs as floats, where the inputs have [`STEPS_IN_ONE`].
    #[inline(always)]
    pub(crate) fn floats<S: Simd, const N: usize>(
        &self,
        lanes: Lanes<S>,
        tiles: &[Tile],
        row: usize,
    ) -> [f32; N] {
        let ([sums], mut outputs) = (self.sums(lanes, tiles, [row], 0), [0.0; N]);
        let step = (self.scale.factor * STEPS_IN_ONE).recip();
        for half in 0..2 {
            for word in 0..N / 2 {
                outputs[lane_of(half, word)] = (sums[half].0[word] - self.scale.half()) as f32 * step;
            }
        }
        outputs
    }
}

/// The weights from 32 activations to one float.
pub(crate) struct IntegerDot {
    weights: Vector,
    /// The worth of one step of their sum.
    step: f32,
}

impl IntegerDot {
    /// The activations have `input_steps` in 1.
    pub(crate) fn new(weights: &[f32], input_steps: f32) -> IntegerDot {
        let scale = Scale::new(largest(weights), weights.iter().map(|weight| weight.abs()).sum());
        let weights = Vector::quantised(weights, LANES, scale.factor)[0];
        IntegerDot { weights, step: (scale.factor * input_steps).recip() }
    }

    #[inline(always)]
    pub(crate) fn output<S: Simd>(&self, lanes: Lanes<S>, activations: Vector) -> f32 {
        lanes.dot(activations, self.weights) as f32 * self.step
    }
}
