//! Vector arithmetic on short rows of floats, whose lengths are multiples of 16.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::f32x16;
use fearless_simd::prelude::*;

/// Row arithmetic for any kind of vector instructions. Every sum has a fixed order.
pub(crate) trait FloatOps: Simd {
    /// The 16 lanes of `row` from `16 * block`.
    #[inline(always)]
    fn lanes(self, row: &[f32], block: usize) -> f32x16<Self> {
        f32x16::from_slice(self, &row[16 * block..][..16])
    }

    /// The sum of two rows.
    #[inline(always)]
    fn add<const N: usize>(self, mut a: [f32; N], b: &[f32; N]) -> [f32; N] {
        for block in 0..N / 16 {
            (self.lanes(&a, block) + self.lanes(b, block)).store_slice(&mut a[16 * block..][..16]);
        }
        a
    }

    /// `sum` plus `factor` times `row`.
    #[inline(always)]
    fn add_scaled<const N: usize>(self, mut sum: [f32; N], row: &[f32; N], factor: f32) -> [f32; N] {
        for block in 0..N / 16 {
            let lanes = self.lanes(row, block).mul_add(f32x16::splat(self, factor), self.lanes(&sum, block));
            lanes.store_slice(&mut sum[16 * block..][..16]);
        }
        sum
    }

    /// `row` with its negative numbers made 0.
    #[inline(always)]
    fn relu<const N: usize>(self, mut row: [f32; N]) -> [f32; N] {
        for block in 0..N / 16 {
            self.lanes(&row, block).max(0.0).store_slice(&mut row[16 * block..][..16]);
        }
        row
    }

    /// The dot product.
    #[inline(always)]
    fn dot<const N: usize>(self, a: &[f32; N], b: &[f32; N]) -> f32 {
        let mut sum = self.lanes(a, 0) * self.lanes(b, 0);
        for block in 1..N / 16 {
            sum = self.lanes(a, block).mul_add(self.lanes(b, block), sum);
        }
        let (low, high) = sum.split();
        (low + high).reduce_sum()
    }

    /// The 16 columns from `16 * block` of the product of `row`, whose length is even, and `matrix`.
    #[inline(always)]
    fn times(self, row: &[f32], matrix: &[f32], block: usize) -> [f32; 16] {
        let width = matrix.len() / row.len();
        // Two sums hide the latency of the additions.
        let (mut even, mut odd) = (f32x16::splat(self, 0.0), f32x16::splat(self, 0.0));
        for (factors, rows) in row.chunks_exact(2).zip(matrix.chunks_exact(2 * width)) {
            even = self.lanes(rows, block).mul_add(f32x16::splat(self, factors[0]), even);
            odd = self.lanes(&rows[width..], block).mul_add(f32x16::splat(self, factors[1]), odd);
        }
        let mut product = [0.0; 16];
        (even + odd).store_slice(&mut product);
        product
    }
}

impl<S: Simd> FloatOps for S {}
