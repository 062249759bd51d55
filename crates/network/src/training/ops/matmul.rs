//! Matrix products for the kernels. Each works on the listed rows alone, and gives a width that is a multiple of 16.

use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::{Block, View};
use crate::math::{FloatOps, Lanes};

/// The rows that stay in the first-level cache while they are read again and again.
pub(super) const CHUNK: usize = 96;

/// Calls `$kernel` with the shape of a tile of sums that suits this CPU's registers, for an output of `$length` blocks.
macro_rules! with_tile {
    ($length:expr, $kernel:ident($($argument:expr),*)) => {
        dispatch!(Level::new(), simd => match Lanes(simd).has_avx512() {
            true if $length % 2 == 0 => $kernel::<_, 8, 2>(simd, $($argument),*),
            true if $length % 3 == 0 => $kernel::<_, 4, 3>(simd, $($argument),*),
            _ => $kernel::<_, 4, 1>(simd, $($argument),*),
        })
    };
}

/// The numbers of `matrix`, column by column.
pub(super) fn transposed(matrix: View<'_>) -> Vec<f32> {
    let mut columns = vec![0.0; matrix.values.len()];
    for (row, values) in matrix.values.chunks(matrix.width).enumerate() {
        zip(columns.chunks_exact_mut(matrix.count()), values)
            .for_each(|(column, &value)| column[row] = value);
    }
    columns
}

/// Adds `left` times `matrix` to `output`, and the `bias` unless that is empty.
pub(super) fn add_product(rows: &[usize], left: View<'_>, matrix: &[f32], bias: &[f32], output: &mut [f32]) {
    /// `R` rows at a time share the loads of `B` blocks of weights.
    #[inline(always)]
    fn tiles<S: Simd, const R: usize, const B: usize>(
        simd: S,
        rows: &[usize],
        left: View<'_>,
        matrix: &[Block],
        bias: &[Block],
        output: &mut [Block],
    ) {
        let length = matrix.len() / left.width;
        let mut panel = Vec::with_capacity(left.width);
        for first in (0..length).step_by(B) {
            panel.clear();
            panel.extend(matrix.chunks(length).map(|row| *row[first..].first_chunk::<B>().unwrap()));
            let panel = &panel[..left.width];
            let bias = bias.get(first..).and_then(<[_]>::first_chunk).unwrap_or(&[[0.0; 16]; B]);
            for band in rows.chunks(R) {
                // A short band repeats its last row, which then gets the same sum twice.
                let mut places = [0; R];
                let mut inputs = [left.row(0); R];
                let mut sums = [[f32x16::splat(simd, 0.0); B]; R];
                for row in 0..R {
                    let number = band[row.min(band.len() - 1)];
                    (places[row], inputs[row]) = (number * length + first, left.row(number));
                    for block in 0..B {
                        sums[row][block] =
                            simd.add(output[places[row] + block], &bias[block]).simd_into(simd);
                    }
                }
                for input in 0..left.width {
                    for row in 0..R {
                        let factor = f32x16::splat(simd, inputs[row][input]);
                        for block in 0..B {
                            sums[row][block] = factor
                                .mul_add(f32x16::simd_from(simd, panel[input][block]), sums[row][block]);
                        }
                    }
                }
                for row in 0..R {
                    for block in 0..B {
                        output[places[row] + block] = sums[row][block].into();
                    }
                }
            }
        }
    }
    let (matrix, length) = View { values: matrix, width: matrix.len() / left.width }.blocks();
    with_tile!(length, tiles(rows, left, matrix, bias.as_chunks().0, output.as_chunks_mut().0));
}

/// The transpose of `left`, times `right`. `left` must have at least eight columns.
pub(super) fn transposed_product(rows: &[usize], left: View<'_>, right: View<'_>) -> Vec<f32> {
    /// `R` columns of `left` at a time share the loads of `B` blocks of `right`.
    #[inline(always)]
    fn tiles<S: Simd, const R: usize, const B: usize>(
        simd: S,
        rows: &[usize],
        left: View<'_>,
        right: View<'_>,
        output: &mut [Block],
    ) {
        let (right, length) = right.blocks();
        let mut panel = Vec::with_capacity(CHUNK);
        for (rows, first) in
            rows.chunks(CHUNK).flat_map(|rows| zip(std::iter::repeat(rows), (0..length).step_by(B)))
        {
            panel.clear();
            panel.extend(
                rows.iter()
                    .map(|&row| (left.row(row), right[row * length + first..].first_chunk::<B>().unwrap())),
            );
            for column in (0..left.width).step_by(R) {
                // The last band may overlap the one before it.
                let (new, column) = (column, column.min(left.width - R));
                let mut sums = [[f32x16::splat(simd, 0.0); B]; R];
                for &(factors, blocks) in &panel {
                    let factors = &factors[column..column + R];
                    for row in 0..R {
                        let factor = f32x16::splat(simd, factors[row]);
                        for block in 0..B {
                            sums[row][block] =
                                factor.mul_add(f32x16::simd_from(simd, blocks[block]), sums[row][block]);
                        }
                    }
                }
                for row in 0..R {
                    if column + row >= new {
                        for block in 0..B {
                            let sum = &mut output[(column + row) * length + first + block];
                            *sum = simd.add(sums[row][block].into(), sum);
                        }
                    }
                }
            }
        }
    }
    let mut output = vec![0.0; left.width * right.width];
    with_tile!(right.width / 16, tiles(rows, left, right, output.as_chunks_mut().0));
    output
}

/// The sum of all rows.
pub(super) fn column_sums(rows: View<'_>) -> Vec<f32> {
    let (blocks, length) = rows.blocks();
    let add = |sum: Block, term: &Block| std::array::from_fn(|lane| sum[lane] + term[lane]);
    (0..length).flat_map(|first| blocks[first..].iter().step_by(length).fold([0.0; 16], add)).collect()
}
