//! Rows and matrices of 16-bit integers.
//!
//! Weights are scaled so that their sums fit in 32 bits for any 16-bit inputs, and each result stops at the limits of 16 bits.
//! Overflow is therefore impossible for any model and position.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::Simd;

use super::{Aligned, Block, Lanes};
use crate::Matrix;

/// The integer steps in an activation of 1. The largest activation is then 64; the champions reach about 16.
pub(crate) const STEPS_IN_ONE: f32 = 512.0;
/// The largest total size of the weights in one sum. The margin covers rounding each of them, and the sum.
const WEIGHT_RANGE: f32 = u16::MAX as f32 - 128.0;

/// `32 * V` activations.
pub(crate) type IntegerRow<const V: usize> = Aligned<[Block; V]>;

/// Two numbers times `factor`, rounded into one pair.
pub(crate) fn quantised_pair(first: f32, second: f32, factor: f32) -> i32 {
    let whole = |number: f32| i32::from((number * factor + 0.5f32.copysign(number)) as i16);
    whole(first) & 0xffff | whole(second) << 16
}

/// The first `32 * V` of `floats`, as activations.
pub(crate) fn quantised_row<const V: usize>(floats: &[f32]) -> IntegerRow<V> {
    let mut row = [[0; 16]; V];
    for (pair, two) in row.as_flattened_mut().iter_mut().zip(floats.chunks_exact(2)) {
        *pair = quantised_pair(two[0], two[1], STEPS_IN_ONE);
    }
    Aligned(row)
}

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

/// A matrix in integers.
pub(crate) struct QuantisedMatrix {
    /// For each pair of inputs, its weights for each 16 outputs.
    blocks: Vec<Aligned<Block>>,
    scale: Scale,
}

impl QuantisedMatrix {
    /// `matrix` must have 32 or 64 rows, and 16, 32 or 64 columns.
    pub(crate) fn new(matrix: Matrix, weights: &[f32]) -> QuantisedMatrix {
        let floats = &weights[matrix.range()];
        let columns = matrix.columns;
        let total = |column: usize| floats[column..].iter().step_by(columns).map(|weight| weight.abs()).sum();
        let scale = Scale::new(largest(floats), (0..columns).map(total).fold(0.0, f32::max));
        let mut blocks = Vec::new();
        for rows in floats.chunks(2 * columns) {
            for start in (0..columns).step_by(16) {
                let pair =
                    |lane| quantised_pair(rows[start + lane], rows[columns + start + lane], scale.factor);
                blocks.push(Aligned(std::array::from_fn(pair)));
            }
        }
        QuantisedMatrix { blocks, scale }
    }

    /// The first `parts` blocks of the products of `R` rows, which share the loads of the matrix.
    #[inline(always)]
    fn sums<S: Simd, const V: usize, const R: usize>(
        &self,
        lanes: Lanes<S>,
        rows: &[IntegerRow<V>; R],
        parts: usize,
        start: i32,
    ) -> [[Block; 4]; R] {
        let blocks = &self.blocks[..16 * V * parts];
        // Broadcasting from memory is free, and the compiler would shuffle registers instead.
        let rows = std::hint::black_box(rows);
        let mut sums = [[lanes.fill(start); 4]; R];
        for pair in 0..16 * V {
            for row in 0..R {
                let inputs = lanes.fill(rows[row].0.as_flattened()[pair]);
                for part in 0..parts {
                    sums[row][part] = lanes.add_dots(sums[row][part], inputs, blocks[pair * parts + part].0);
                }
            }
        }
        sums
    }

    /// The products of `R` rows and this square matrix.
    #[inline(always)]
    pub(crate) fn products<S: Simd, const V: usize, const R: usize>(
        &self,
        lanes: Lanes<S>,
        rows: &[IntegerRow<V>; R],
    ) -> [IntegerRow<V>; R] {
        let sums = self.sums(lanes, rows, 2 * V, self.scale.half());
        let mut products = [Aligned([[0; 16]; V]); R];
        for row in 0..R {
            for part in 0..V {
                products[row].0[part] =
                    lanes.narrow(sums[row][2 * part], sums[row][2 * part + 1], self.scale.shift);
            }
        }
        products
    }

    /// The products of `R` rows and this matrix of `O` columns, as floats.
    #[inline(always)]
    pub(crate) fn float_products<S: Simd, const V: usize, const R: usize, const O: usize>(
        &self,
        lanes: Lanes<S>,
        rows: &[IntegerRow<V>; R],
    ) -> [[f32; O]; R] {
        let sums = self.sums(lanes, rows, O / 16, 0);
        let factor = (self.scale.factor * STEPS_IN_ONE).recip();
        let mut products = [[0.0; O]; R];
        for row in 0..R {
            for part in 0..O / 16 {
                products[row][16 * part..][..16].copy_from_slice(&lanes.floats(sums[row][part], factor));
            }
        }
        products
    }
}

impl<const V: usize> Aligned<[Block; V]> {
    /// The sum of two rows.
    #[inline(always)]
    pub(crate) fn add<S: Simd>(mut self, lanes: Lanes<S>, other: &IntegerRow<V>) -> IntegerRow<V> {
        for part in 0..V {
            self.0[part] = lanes.plus(self.0[part], other.0[part]);
        }
        self
    }

    /// The row with its negative numbers made 0.
    #[inline(always)]
    pub(crate) fn relu<S: Simd>(mut self, lanes: Lanes<S>) -> IntegerRow<V> {
        for part in 0..V {
            self.0[part] = lanes.positive(self.0[part]);
        }
        self
    }
}
