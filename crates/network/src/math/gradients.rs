//! Vector arithmetic for training.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};

use super::Rows;
use super::rows::BLOCK;

/// Row arithmetic that only training needs.
pub(crate) trait GradientRows: Rows {
    /// The sum of two rows of eight, twice over.
    #[inline(always)]
    fn repeated_sum(self, a: &[f32; 8], b: &[f32; 8]) -> [f32; 16] {
        let sum = f32x8::from_slice(self, a) + f32x8::from_slice(self, b);
        sum.combine(sum).into()
    }

    /// The gradient before a ReLU, from the one after it and the ReLU's output.
    #[inline(always)]
    fn through_relu<const N: usize>(self, mut gradient: [f32; N], output: &[f32; N]) -> [f32; N] {
        for part in 0..N / 16 {
            let zeros = f32x16::splat(self, 0.0);
            let lanes = self.lanes(output, part).simd_gt(zeros).select(self.lanes(&gradient, part), zeros);
            lanes.store_slice(&mut gradient[16 * part..][..16]);
        }
        gradient
    }

    /// `row`, with no number further than `limit` from zero.
    #[inline(always)]
    fn clamped(self, row: [f32; 16], limit: f32) -> [f32; 16] {
        self.lanes(&row, 0).max(-limit).min(limit).into()
    }

    /// The gradient before that, from the one after it and its output.
    #[inline(always)]
    fn through_clamp(self, gradient: [f32; 16], output: &[f32; 16], limit: f32) -> [f32; 16] {
        let is_free = self.lanes(output, 0).abs().simd_lt(limit);
        is_free.select(self.lanes(&gradient, 0), f32x16::splat(self, 0.0)).into()
    }

    #[inline(always)]
    fn accumulate<const N: usize>(self, sum: &mut [f32; N], term: &[f32; N]) {
        *sum = self.add(*sum, term);
    }

    /// Adds a [`Rows::folded_product`] to `sum`.
    #[inline(always)]
    fn accumulate_folded(self, sum: &mut [f32; 8], term: f32x8<Self>) {
        (f32x8::from_slice(self, sum) + term).store_slice(sum);
    }

    /// [`Rows::times`] for each of `rows`. They come in threes, which share the loads of the matrix.
    #[inline(always)]
    fn rows_times<const I: usize, const O: usize>(
        self,
        rows: &[[f32; I]],
        matrix: &[[f32; O]],
        products: &mut [[f32; O]],
    ) {
        let matrix = &matrix[..I];
        let parts = BLOCK.min(O / 16);
        for (rows, products) in rows.as_chunks::<3>().0.iter().zip(products.as_chunks_mut::<3>().0) {
            for first in (0..O / 16).step_by(BLOCK) {
                let mut sums = [[f32x16::splat(self, 0.0); BLOCK]; 3];
                // In this order, the sums, the factors and one vector of weights just fit AVX2's registers.
                for input in 0..I {
                    for part in 0..parts {
                        let weights = self.lanes(&matrix[input], first + part);
                        for row in 0..3 {
                            sums[row][part] =
                                weights.mul_add(f32x16::splat(self, rows[row][input]), sums[row][part]);
                        }
                    }
                }
                for row in 0..3 {
                    for part in 0..parts {
                        sums[row][part].store_slice(&mut products[row][16 * (first + part)..][..16]);
                    }
                }
            }
        }
    }

    /// Adds to `gradient`, that of a matrix, the share of its products with `inputs`.
    #[inline(always)]
    fn add_outer_products<const I: usize, const O: usize>(
        self,
        gradient: &mut [[f32; O]],
        inputs: &[[f32; I]],
        grad_outputs: &[[f32; O]],
    ) {
        // Two rows at a time share the loads, and hide the latency of the additions.
        for (pair, grad_rows) in gradient[..I].as_chunks_mut::<2>().0.iter_mut().enumerate() {
            for first in (0..O / 16).step_by(BLOCK) {
                let parts = BLOCK.min(O / 16);
                let mut sums = [[f32x16::splat(self, 0.0); BLOCK]; 2];
                for row in 0..2 {
                    for part in 0..parts {
                        sums[row][part] = self.lanes(&grad_rows[row], first + part);
                    }
                }
                for (input, grad_output) in inputs.iter().zip(grad_outputs) {
                    for row in 0..2 {
                        let factor = f32x16::splat(self, input[2 * pair + row]);
                        for part in 0..parts {
                            sums[row][part] =
                                self.lanes(grad_output, first + part).mul_add(factor, sums[row][part]);
                        }
                    }
                }
                for row in 0..2 {
                    for part in 0..parts {
                        sums[row][part].store_slice(&mut grad_rows[row][16 * (first + part)..][..16]);
                    }
                }
            }
        }
    }
}

impl<S: Rows> GradientRows for S {}
