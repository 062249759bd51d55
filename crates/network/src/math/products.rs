//! Products of rows and matrices, so that one forward pass serves play, in integers, and training, in floats.

#[cfg(feature = "train")]
use super::GradientRows;
use super::Rows;
use crate::Matrix;

/// A way to multiply by a network's matrices.
pub(crate) trait Products: Copy {
    /// What a prepared row is made of.
    type Lane: Copy + Default;

    /// The vector instructions for all other arithmetic.
    fn simd(self) -> impl Rows;

    /// A row in the form that [`Products::multiply`] takes. Preparing many rows first lets their products overlap.
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [Self::Lane; I];

    /// The product of a prepared row and `matrix`, which has `I` rows and `O` columns.
    fn multiply<const I: usize, const O: usize>(self, row: &[Self::Lane; I], matrix: Matrix) -> [f32; O];

    /// The same for at least the first `count` of nine rows, which can share the loads of the matrix.
    #[inline(always)]
    fn multiply_rows<const I: usize, const O: usize>(
        self,
        rows: &[[Self::Lane; I]; 9],
        count: usize,
        matrix: Matrix,
        products: &mut [[f32; O]; 9],
    ) {
        for (row, product) in rows[..count].iter().zip(products) {
            *product = self.multiply(row, matrix);
        }
    }

    /// Both steps.
    #[inline(always)]
    fn times<const I: usize, const O: usize>(self, row: &[f32; I], matrix: Matrix) -> [f32; O] {
        self.multiply(&self.prepare(row), matrix)
    }
}

/// Products in floats, from a model's weights.
#[cfg(feature = "train")]
#[derive(Clone, Copy)]
pub(crate) struct FloatProducts<'a, S> {
    pub(crate) simd: S,
    pub(crate) weights: &'a [f32],
}

#[cfg(feature = "train")]
impl<S: Rows> Products for FloatProducts<'_, S> {
    type Lane = f32;

    #[inline(always)]
    fn simd(self) -> impl Rows {
        self.simd
    }

    #[inline(always)]
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [f32; I] {
        *row
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, row: &[f32; I], matrix: Matrix) -> [f32; O] {
        self.simd.times(row, matrix.view(self.weights))
    }

    #[inline(always)]
    fn multiply_rows<const I: usize, const O: usize>(
        self,
        rows: &[[f32; I]; 9],
        count: usize,
        matrix: Matrix,
        products: &mut [[f32; O]; 9],
    ) {
        self.simd.rows_times(&rows[..count.next_multiple_of(3)], matrix.view(self.weights), products);
    }
}
