//! Matrix products in 16-bit integers.
//!
//! A matrix is scaled so that its sums fit in 32 bits for any row of 16-bit inputs, and inputs are clamped to fit.
//! Overflow is therefore impossible for any model and position.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16, i16x32, i32x8, i32x16};

use super::{Products, ROUNDER, Rows};
use crate::Matrix;

/// The integer steps in an input of 1. The largest input is then 128, which no trained network comes near.
const INPUT_STEPS: f32 = 256.0;
const MAX_INPUT: f32 = i16::MAX as f32 / INPUT_STEPS;
/// The largest total size of a column's weights. The margin covers rounding each by a half.
const COLUMN_RANGE: f32 = u16::MAX as f32 - 64.0;

/// The weights of 16 outputs for two inputs, side by side for each output: input `i` and input `i + rows / 2`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([i16; 32]);

/// A matrix in integers. The default stands for one that is never multiplied by.
#[derive(Clone, Default)]
pub(crate) struct QuantisedMatrix {
    blocks: Vec<Block>,
    /// The factor that turns its sums back into floats.
    scale: f32,
}

impl QuantisedMatrix {
    /// Both sides of `matrix` must be multiples of 16, and it may have up to 64 columns.
    pub(crate) fn new(matrix: Matrix, weights: &[f32]) -> QuantisedMatrix {
        let Matrix { rows, columns, .. } = matrix;
        let floats = &weights[matrix.range()];
        let total = |column: usize| floats[column..].iter().step_by(columns).map(|weight| weight.abs()).sum();
        let doubled = floats.iter().map(|weight| 2.0 * weight.abs());
        let weight_steps = COLUMN_RANGE / (0..columns).map(total).chain(doubled).fold(1e-20, f32::max);
        let mut blocks = vec![Block([0; 32]); floats.len() / 32];
        for (index, weight) in floats.iter().enumerate() {
            let row = index / columns;
            let column = index % columns;
            let block = &mut blocks[(row % (rows / 2) * columns + column) / 16];
            block.0[2 * (column % 16) + row / (rows / 2)] = (weight * weight_steps).round() as i16;
        }
        QuantisedMatrix { blocks, scale: 1.0 / (weight_steps * INPUT_STEPS) }
    }
}

/// Integer products by vector instructions of the kind `S`.
#[derive(Clone, Copy)]
pub(crate) struct IntegerProducts<'a, S> {
    pub(crate) simd: S,
    /// One for each of the network's matrices.
    pub(crate) matrices: &'a [QuantisedMatrix],
}

impl<S: Simd> IntegerProducts<'_, S> {
    /// Eight inputs as whole steps, in the low 16 bits of each lane.
    #[inline(always)]
    fn steps(self, inputs: &[f32]) -> i32x8<S> {
        let clamped = f32x8::from_slice(self.simd, inputs).max(-MAX_INPUT).min(MAX_INPUT);
        clamped.mul_add(INPUT_STEPS, ROUNDER).bitcast()
    }
}

impl<S: Simd> Products for IntegerProducts<'_, S> {
    /// Two 16-bit inputs. A row fills half of its lanes.
    type Lane = i32;

    #[inline(always)]
    fn simd(self) -> impl Rows {
        self.simd
    }

    #[inline(always)]
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
        let mut pairs = [0; I];
        for start in (0..I / 16).map(|part| 8 * part) {
            let low = self.steps(&row[start..][..8]);
            let high = self.steps(&row[I / 2 + start..][..8]);
            ((low & 0xffff) | (high << 16)).store_slice(&mut pairs[start..][..8]);
        }
        pairs
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, pairs: &[i32; I], matrix: Matrix) -> [f32; O] {
        let simd = self.simd;
        let QuantisedMatrix { blocks, scale } = &self.matrices[matrix.index];
        let blocks = &blocks[..I * O / 32];
        // Broadcasting from memory is free, and the compiler would shuffle registers instead.
        let pairs = std::hint::black_box(pairs);
        let mut sums = [i32x16::splat(simd, 0); 4];
        for (index, &pair) in pairs[..I / 2].iter().enumerate() {
            let inputs: i16x32<S> = i32x16::splat(simd, pair).bitcast();
            for part in 0..O / 16 {
                sums[part] +=
                    inputs.pairwise_dot_product(i16x32::from_slice(simd, &blocks[index * O / 16 + part].0));
            }
        }
        let mut product = [0.0; O];
        for part in 0..O / 16 {
            (sums[part].to_float::<f32x16<S>>() * *scale).store_slice(&mut product[16 * part..][..16]);
        }
        product
    }
}

/// The same products by plain arithmetic, which panics on overflow.
#[cfg(test)]
#[derive(Clone, Copy)]
pub(crate) struct ScalarProducts<'a, S>(pub(crate) IntegerProducts<'a, S>);

#[cfg(test)]
impl<S: Simd> Products for ScalarProducts<'_, S> {
    type Lane = i32;

    fn simd(self) -> impl Rows {
        self.0.simd
    }

    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
        row.map(|input| (input.clamp(-MAX_INPUT, MAX_INPUT) * INPUT_STEPS).round_ties_even() as i32)
    }

    fn multiply<const I: usize, const O: usize>(self, row: &[i32; I], matrix: Matrix) -> [f32; O] {
        let QuantisedMatrix { blocks, scale } = &self.0.matrices[matrix.index];
        std::array::from_fn(|output| {
            let term = |input: usize| {
                let weight =
                    blocks[(input % (I / 2) * O + output) / 16].0[2 * (output % 16) + input / (I / 2)];
                i64::from(weight) * i64::from(row[input])
            };
            i32::try_from((0..I).map(term).sum::<i64>()).unwrap() as f32 * scale
        })
    }
}
