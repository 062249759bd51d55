//! A network's weights are one list of floats. A matrix says where some of them lie in it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::ops::Range;

/// A matrix among the weights, row by row.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    start: usize,
    /// The number of rows.
    pub rows: usize,
    /// The length of each.
    pub columns: usize,
    /// Its untrained weights lie evenly within this distance of zero.
    pub(crate) spread: f32,
}

impl Matrix {
    /// Its place among the weights.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.rows * self.columns
    }

    /// Its rows in `weights`. `N` must be its number of columns.
    #[inline(always)]
    pub(crate) fn view<const N: usize>(self, weights: &[f32]) -> &[[f32; N]] {
        weights[self.start..][..self.rows * N].as_chunks().0
    }

    /// Its rows in `weights`, to be changed. `N` must be its number of columns.
    #[cfg(feature = "train")]
    #[inline(always)]
    pub(crate) fn view_mut<const N: usize>(self, weights: &mut [f32]) -> &mut [[f32; N]] {
        weights[self.start..][..self.rows * N].as_chunks_mut().0
    }
}

/// Places matrices one after another.
#[derive(Default)]
pub(crate) struct Matrices {
    pub(crate) list: Vec<Matrix>,
}

impl Matrices {
    /// A matrix whose untrained weights lie within `spread` of zero.
    pub(crate) fn add(&mut self, rows: usize, columns: usize, spread: f32) -> Matrix {
        let start = self.list.last().map_or(0, |last| last.range().end);
        let matrix = Matrix { start, rows, columns, spread };
        self.list.push(matrix);
        matrix
    }

    /// A dense layer, which starts within 1/√inputs.
    pub(crate) fn dense(&mut self, inputs: usize, outputs: usize) -> Matrix {
        self.add(inputs, outputs, (inputs as f32).sqrt().recip())
    }
}
