//! Matrix products in 16-bit integers.
//!
//! A matrix is scaled so that its sums fit in 32 bits for any row of 16-bit inputs, and inputs are clamped to fit.
//! Overflow is therefore impossible for any model and position.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m512i, _mm512_dpwssd_epi32};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x16};

use super::{Products, ROUNDER, Rows};
use crate::Matrix;

/// The integer steps in an input of 1. The largest input is then 128, which no trained network comes near.
const INPUT_STEPS: f32 = 256.0;
const MAX_INPUT: f32 = i16::MAX as f32 / INPUT_STEPS;
/// The largest total size of a column's weights. The margin covers rounding each by a half.
const COLUMN_RANGE: f32 = u16::MAX as f32 - 64.0;

/// The weights of 16 outputs for two inputs, side by side for each output: input `i` and input `i + pair_count(rows)`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([i16; 32]);

/// The pairs in a row of so many inputs. They fill whole vectors, so the shortest row is paired with zeros.
#[inline(always)]
fn pair_count(inputs: usize) -> usize {
    (inputs / 2).max(16)
}

/// A matrix in integers. The default stands for one that is never multiplied by.
#[derive(Clone, Default)]
pub(crate) struct QuantisedMatrix {
    blocks: Vec<Block>,
    /// The factor that turns its sums back into floats.
    scale: f32,
}

impl QuantisedMatrix {
    /// `matrix` must have 16 rows or a multiple of 32, and a multiple of 16 columns, up to 64.
    pub(crate) fn new(matrix: Matrix, weights: &[f32]) -> QuantisedMatrix {
        let Matrix { rows, columns, .. } = matrix;
        let floats = &weights[matrix.range()];
        let total = |column: usize| floats[column..].iter().step_by(columns).map(|weight| weight.abs()).sum();
        let doubled = floats.iter().map(|weight| 2.0 * weight.abs());
        let weight_steps = COLUMN_RANGE / (0..columns).map(total).chain(doubled).fold(1e-20, f32::max);
        let pairs = pair_count(rows);
        let mut blocks = vec![Block([0; 32]); pairs * columns / 16];
        for (index, weight) in floats.iter().enumerate() {
            let row = index / columns;
            let column = index % columns;
            let block = &mut blocks[(row % pairs * columns + column) / 16];
            block.0[2 * (column % 16) + row / pairs] = (weight * weight_steps).round() as i16;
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

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn add_pair_by_vnni(_vnni: Avx512, sums: __m512i, inputs: __m512i, weights: __m512i) -> __m512i {
        _mm512_dpwssd_epi32(sums, inputs, weights)
    }
);

impl<S: Simd> IntegerProducts<'_, S> {
    /// 16 inputs as whole steps, in the low 16 bits of each lane.
    #[inline(always)]
    fn steps(self, inputs: &[f32]) -> i32x16<S> {
        let clamped = f32x16::from_slice(self.simd, &inputs[..16]).max(-MAX_INPUT).min(MAX_INPUT);
        clamped.mul_add(INPUT_STEPS, ROUNDER).bitcast()
    }

    /// Whether the CPU has AVX-512, with its instruction that multiplies and adds (VNNI).
    #[inline(always)]
    fn has_vnni(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.simd.level().as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// 16 sums, plus the products of a pair of inputs with the weights of each.
    #[inline(always)]
    fn add_pair(self, sums: i32x16<S>, pair: i32, Block(weights): &Block) -> i32x16<S> {
        #[cfg(target_arch = "x86_64")]
        if let Some(vnni) = self.simd.level().as_avx512() {
            let sums = i32x16::from_slice(vnni, sums.as_slice()).into();
            let inputs = i32x16::splat(vnni, pair).into();
            let sums = add_pair_by_vnni(vnni, sums, inputs, i16x32::from_slice(vnni, weights).into());
            return i32x16::from_slice(self.simd, i32x16::simd_from(vnni, sums).as_slice());
        }
        let inputs: i16x32<S> = i32x16::splat(self.simd, pair).bitcast();
        sums + inputs.pairwise_dot_product(i16x32::from_slice(self.simd, weights))
    }

    /// The products of `R` prepared rows, which share the loads of the matrix.
    #[inline(always)]
    fn multiply_together<const I: usize, const O: usize, const R: usize>(
        self,
        rows: &[[i32; I]; R],
        matrix: Matrix,
        products: &mut [[f32; O]; R],
    ) {
        let QuantisedMatrix { blocks, scale } = &self.matrices[matrix.index];
        let blocks = &blocks[..pair_count(I) * O / 16];
        // Broadcasting from memory is free, and the compiler would shuffle registers instead.
        let rows = std::hint::black_box(rows);
        let mut sums = [[i32x16::splat(self.simd, 0); 4]; R];
        for pair in 0..pair_count(I) {
            for row in 0..R {
                for part in 0..O / 16 {
                    sums[row][part] =
                        self.add_pair(sums[row][part], rows[row][pair], &blocks[pair * O / 16 + part]);
                }
            }
        }
        for row in 0..R {
            for part in 0..O / 16 {
                (sums[row][part].to_float::<f32x16<S>>() * *scale)
                    .store_slice(&mut products[row][16 * part..][..16]);
            }
        }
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
        for part in 0..pair_count(I) / 16 {
            let low = self.steps(&row[16 * part..]) & 0xffff;
            let both = if I == 16 { low } else { low | (self.steps(&row[I / 2 + 16 * part..]) << 16) };
            both.store_slice(&mut pairs[16 * part..][..16]);
        }
        pairs
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, pairs: &[i32; I], matrix: Matrix) -> [f32; O] {
        let mut product = [[0.0; O]];
        self.multiply_together(std::array::from_ref(pairs), matrix, &mut product);
        product[0]
    }

    #[inline(always)]
    fn multiply_rows<const I: usize, const O: usize>(
        self,
        rows: &[[i32; I]; 9],
        count: usize,
        matrix: Matrix,
        products: &mut [[f32; O]; 9],
    ) {
        // Only AVX-512 has the registers for three rows at once.
        let together = if self.has_vnni() { count - count % 3 } else { 0 };
        for (rows, products) in rows[..together].as_chunks::<3>().0.iter().zip(products.as_chunks_mut().0) {
            self.multiply_together(rows, matrix, products);
        }
        for row in together..count {
            products[row] = self.multiply(&rows[row], matrix);
        }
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
                let weight = blocks[(input % pair_count(I) * O + output) / 16].0
                    [2 * (output % 16) + input / pair_count(I)];
                i64::from(weight) * i64::from(row[input])
            };
            i32::try_from((0..I).map(term).sum::<i64>()).unwrap() as f32 * scale
        })
    }
}
