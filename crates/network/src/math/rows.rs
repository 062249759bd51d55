//! Vector arithmetic on short rows of floats, whose lengths are multiples of 16.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::prelude::*;
use fearless_simd::{f32x8, f32x16};

/// The vectors of a row that a product works on at once. Two such blocks of sums fill half of AVX2's registers.
pub(super) const BLOCK: usize = 2;

/// A value on cache lines of its own. A vector that straddles two lines takes twice as long to load or store.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Aligned<T>(pub(crate) T);

/// Row arithmetic for any kind of vector instructions. Every sum has a fixed order.
pub(crate) trait Rows: Simd {
    /// The 16 lanes of `row` from `16 * part`.
    #[inline(always)]
    fn lanes(self, row: &[f32], part: usize) -> f32x16<Self> {
        f32x16::from_slice(self, &row[16 * part..][..16])
    }

    /// The sum of two rows.
    #[inline(always)]
    fn add<const N: usize>(self, mut a: [f32; N], b: &[f32; N]) -> [f32; N] {
        for part in 0..N / 16 {
            (self.lanes(&a, part) + self.lanes(b, part)).store_slice(&mut a[16 * part..][..16]);
        }
        a
    }

    /// `sum` plus the product of `a` and `b`, lane by lane. A shorter `b` is repeated.
    #[inline(always)]
    fn add_product<const N: usize, const M: usize>(
        self,
        mut sum: [f32; N],
        a: &[f32; N],
        b: &[f32; M],
    ) -> [f32; N] {
        for part in 0..N / 16 {
            let lanes = self.lanes(a, part).mul_add(self.lanes(b, part % (M / 16)), self.lanes(&sum, part));
            lanes.store_slice(&mut sum[16 * part..][..16]);
        }
        sum
    }

    /// `sum` plus `factor` times `row`.
    #[inline(always)]
    fn add_scaled<const N: usize>(self, sum: [f32; N], row: &[f32; N], factor: f32) -> [f32; N] {
        self.add_product::<N, 16>(sum, row, &f32x16::splat(self, factor).into())
    }

    /// `row` with its negative numbers made 0.
    #[inline(always)]
    fn relu<const N: usize>(self, mut row: [f32; N]) -> [f32; N] {
        for part in 0..N / 16 {
            self.lanes(&row, part).max(0.0).store_slice(&mut row[16 * part..][..16]);
        }
        row
    }

    /// The products of `a` and `b`, summed into eight lanes.
    #[inline(always)]
    fn folded_product<const N: usize>(self, a: &[f32; N], b: &[f32; N]) -> f32x8<Self> {
        let mut sum = self.lanes(a, 0) * self.lanes(b, 0);
        for part in 1..N / 16 {
            sum = self.lanes(a, part).mul_add(self.lanes(b, part), sum);
        }
        let (low, high) = sum.split();
        low + high
    }

    /// The dot product.
    #[inline(always)]
    fn dot<const N: usize>(self, a: &[f32; N], b: &[f32; N]) -> f32 {
        self.folded_product(a, b).reduce_sum()
    }

    /// The product of a row and a matrix, whose rows are at most a block long, or whole blocks.
    #[inline(always)]
    fn times<const I: usize, const O: usize>(self, row: &[f32; I], matrix: &[[f32; O]]) -> [f32; O] {
        let matrix = &matrix[..I];
        let parts = BLOCK.min(O / 16);
        let mut product = [0.0; O];
        for first in (0..O / 16).step_by(BLOCK) {
            // Two sums hide the latency of the additions.
            let mut even = [f32x16::splat(self, 0.0); BLOCK];
            let mut odd = even;
            for pair in 0..I / 2 {
                let factors = [f32x16::splat(self, row[2 * pair]), f32x16::splat(self, row[2 * pair + 1])];
                for part in 0..parts {
                    even[part] = self.lanes(&matrix[2 * pair], first + part).mul_add(factors[0], even[part]);
                    odd[part] =
                        self.lanes(&matrix[2 * pair + 1], first + part).mul_add(factors[1], odd[part]);
                }
            }
            for part in 0..parts {
                (even[part] + odd[part]).store_slice(&mut product[16 * (first + part)..][..16]);
            }
        }
        product
    }
}

impl<S: Simd> Rows for S {}
