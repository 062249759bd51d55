//! Matrices of bytes, for inputs of bytes. They are twice as fast as those of 16 bits.
//!
//! Bytes are too coarse for a network that has not learned with them, so training rounds in the same way.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::iter::zip;

use fearless_simd::Simd;

use super::{LANES, Lanes, Tile, Vector, Words, padded, rounded, words};

/// The steps in an input of 1. An input therefore stops at about 4.
pub(crate) const BYTE_STEPS: f32 = 32.0;
/// The steps in a weight of 1. No weight is larger, so that two products fit in 16 bits.
pub(crate) const WEIGHT_STEPS: f32 = 64.0;
/// The most steps in the 16 weights of a half, before each is rounded. With it, the half's sum fits in 16 bits for any inputs.
///
/// The weights from 32 inputs to one output form two halves, which take two inputs in turn. AVX2 adds up each on its own.
pub(crate) const HALF_BUDGET: f32 = 247.0;

/// The whole steps of each weight of a square matrix. A half that is over its budget is scaled down.
pub(crate) fn weight_steps(weights: &[f32], width: usize) -> Vec<f32> {
    let mut steps = Vec::from_iter(
        weights.iter().map(|weight| (weight * WEIGHT_STEPS).clamp(-WEIGHT_STEPS, WEIGHT_STEPS)),
    );
    for block in steps.chunks_mut(LANES * width) {
        let mut totals = [vec![0.0; width], vec![0.0; width]];
        for (input, row) in block.chunks(width).enumerate() {
            zip(&mut totals[input / 2 % 2], row).for_each(|(total, own)| *total += own.abs());
        }
        for (input, row) in block.chunks_mut(width).enumerate() {
            for (own, total) in zip(row, &totals[input / 2 % 2]) {
                *own = rounded(*own * (total.max(HALF_BUDGET).recip() * HALF_BUDGET));
            }
        }
    }
    steps
}

/// The weights from 32 inputs to 32 outputs.
struct Block {
    /// What the two halves of each total start from, which takes away the 128 that each input has on top.
    start: Words,
    /// The weights of each four inputs.
    quads: [Words; 8],
}

/// A square matrix and its bias. Its outputs have [`BYTE_STEPS`] × [`WEIGHT_STEPS`] in 1.
pub(crate) struct ByteDense {
    /// For each 32 outputs: their bias, and a block for each 32 inputs.
    columns: Vec<(Vector, Vec<Block>)>,
}

impl ByteDense {
    pub(crate) fn new(weights: &[f32], bias: &[f32]) -> ByteDense {
        let width = bias.len();
        let block = |rows: &[f32], first: usize| {
            let weight = |input: usize, lane: usize| padded(rows, width, input, first + lane) as i32;
            let start = |half: usize, lane: usize| {
                (0..LANES)
                    .filter(|input| input / 2 % 2 == half)
                    .map(|input| -128 * weight(input, lane))
                    .sum::<i32>()
            };
            let quad = |quad: usize, lane: usize| {
                i32::from_le_bytes(std::array::from_fn(|place| weight(4 * quad + place, lane) as u8))
            };
            Block {
                start: words(|lane| start(0, lane) & 0xffff | start(1, lane) << 16),
                quads: std::array::from_fn(|number| words(|lane| quad(number, lane))),
            }
        };
        let steps = weight_steps(weights, width);
        let blocks = |first| steps.chunks(LANES * width).map(|rows| block(rows, first)).collect();
        let biases = Vector::quantised(bias, width, BYTE_STEPS * WEIGHT_STEPS);
        ByteDense { columns: zip(biases, (0..width).step_by(LANES).map(blocks)).collect() }
    }

    /// The 32 outputs from `32 * column`, for these `rows` of `tiles`.
    /// Those hold [`Lanes::bytes`] of two inputs, of which it reads one `side`.
    #[inline(always)]
    pub(crate) fn outputs<S: Simd, const R: usize>(
        &self,
        lanes: Lanes<S>,
        (tiles, side): (&[Tile], usize),
        rows: [usize; R],
        column: usize,
    ) -> [Vector; R] {
        let (bias, blocks) = &self.columns[column];
        let mut outputs = [*bias; R];
        for (tile, block) in zip(tiles, &blocks[..tiles.len()]) {
            let mut totals = [[lanes.start_totals(block.start[0]), lanes.start_totals(block.start[1])]; R];
            for quad in 0..8 {
                for row in 0..R {
                    let inputs = lanes.fill(tile[rows[row]].0[quad / 2 * 4 + 2 * side + quad % 2]);
                    for half in 0..2 {
                        totals[row][half] =
                            lanes.add_byte_dots(totals[row][half], inputs, block.quads[quad][half]);
                    }
                }
            }
            for row in 0..R {
                let sums = [lanes.finish_totals(totals[row][0]), lanes.finish_totals(totals[row][1])];
                outputs[row] = lanes.sum(outputs[row], lanes.narrow(sums));
            }
        }
        outputs
    }
}
