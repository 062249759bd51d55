//! Matrices of floats whose width is any multiple of 16, for training on many rows at once.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::iter::zip;

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use super::{Aligned, Lanes};
use crate::Matrix;

/// 16 columns of one row.
pub(crate) type Part = [f32; 16];

/// The most rows that a product works on at once.
const MAX_BAND: usize = 8;

/// Rows of activations, or of their gradients. It is stored in planes, which hold one [`Part`] of every row.
#[derive(Clone, Default)]
pub(crate) struct Sheet {
    /// The rows of a plane. Those past the ones that were asked for stay zero.
    height: usize,
    parts: Vec<Part>,
}

impl Sheet {
    /// Makes it all zeros, with `planes` planes and at least `rows` rows.
    pub(crate) fn reset(&mut self, rows: usize, planes: usize) {
        self.height = rows.max(1).next_multiple_of(MAX_BAND);
        self.parts.clear();
        self.parts.resize(self.height * planes, [0.0; 16]);
    }

    /// A sheet of these rows, which are filled up with zeros.
    pub(crate) fn from_rows<'a>(rows: impl ExactSizeIterator<Item = &'a [f32]>, width: usize) -> Sheet {
        let mut sheet = Sheet::default();
        sheet.reset(rows.len(), width.div_ceil(16));
        for (number, row) in rows.enumerate() {
            for (plane, values) in row.chunks(16).enumerate() {
                sheet.plane_mut(plane)[number][..values.len()].copy_from_slice(values);
            }
        }
        sheet
    }

    #[inline(always)]
    pub(crate) fn plane(&self, plane: usize) -> &[Part] {
        &self.parts[plane * self.height..][..self.height]
    }

    #[inline(always)]
    pub(crate) fn plane_mut(&mut self, plane: usize) -> &mut [Part] {
        &mut self.parts[plane * self.height..][..self.height]
    }

    /// Every number, in no useful order.
    #[inline(always)]
    pub(crate) fn values_mut(&mut self) -> &mut [f32] {
        self.parts.as_flattened_mut()
    }

    /// A whole row, which must be `N` long.
    #[inline(always)]
    pub(crate) fn row<const N: usize>(&self, row: usize) -> [f32; N] {
        let mut values = [0.0; N];
        for (plane, part) in values.as_chunks_mut().0.iter_mut().enumerate() {
            *part = self.parts[plane * self.height + row];
        }
        values
    }

    #[inline(always)]
    pub(crate) fn set_row<const N: usize>(&mut self, row: usize, values: [f32; N]) {
        for (plane, part) in values.as_chunks().0.iter().enumerate() {
            self.parts[plane * self.height + row] = *part;
        }
    }
}

/// The weights from 16 inputs to 16 outputs.
type Tile = Aligned<[Part; 16]>;

/// For each plane of outputs, a tile for each plane of inputs.
fn tiles(inputs: usize, outputs: usize, weight: impl Fn(usize, usize) -> f32) -> Vec<Vec<Tile>> {
    let tile = |row: usize, column: usize| {
        Aligned(std::array::from_fn(|input| {
            std::array::from_fn(|output| weight(row + input, column + output))
        }))
    };
    let column = |column| Vec::from_iter((0..inputs).step_by(16).map(|row| tile(row, column)));
    (0..outputs).step_by(16).map(column).collect()
}

/// A matrix of weights, ready for products in both directions.
pub(crate) struct TiledMatrix {
    matrix: Matrix,
    forward: Vec<Vec<Tile>>,
    backward: Vec<Vec<Tile>>,
}

impl TiledMatrix {
    /// Its columns must be a multiple of 16.
    pub(crate) fn new(matrix: Matrix, weights: &[f32]) -> TiledMatrix {
        let weights = &weights[matrix.range()];
        let weight =
            |row: usize, column: usize| weights.get(row * matrix.columns + column).copied().unwrap_or(0.0);
        TiledMatrix {
            matrix,
            forward: tiles(matrix.rows, matrix.columns, weight),
            backward: tiles(matrix.columns, matrix.rows, |column, row| weight(row, column)),
        }
    }

    /// The planes of its outputs.
    pub(crate) fn planes(&self) -> usize {
        self.forward.len()
    }

    /// Makes `outputs` the product of `inputs` and the matrix.
    pub(crate) fn multiply(&self, inputs: &Sheet, outputs: &mut Sheet) {
        outputs.height = inputs.height;
        outputs.parts.resize(inputs.height * self.planes(), [0.0; 16]);
        multiply(inputs, &self.forward, outputs, false);
    }

    /// Adds the product's share to the gradients of the weights and of its inputs.
    pub(crate) fn back_propagate(
        &self,
        inputs: &Sheet,
        grad_outputs: &Sheet,
        grad_weights: &mut [f32],
        grad_inputs: Option<&mut Sheet>,
    ) {
        let gradient = grad_weights[self.matrix.range()].as_chunks_mut().0;
        dispatch!(Level::new(), simd => match Lanes(simd).is_roomy() {
            true => add_outer_products::<_, MAX_BAND>(simd, inputs, grad_outputs, gradient),
            false => add_outer_products::<_, 4>(simd, inputs, grad_outputs, gradient),
        });
        if let Some(grad_inputs) = grad_inputs {
            multiply(grad_outputs, &self.backward, grad_inputs, true);
        }
    }
}

fn multiply(inputs: &Sheet, tiles: &[Vec<Tile>], outputs: &mut Sheet, adds: bool) {
    dispatch!(Level::new(), simd => match Lanes(simd).is_roomy() {
        true => multiply_in_bands::<_, MAX_BAND>(simd, inputs, tiles, outputs, adds),
        false => multiply_in_bands::<_, 4>(simd, inputs, tiles, outputs, adds),
    });
}

/// `R` rows at a time share the loads of the weights.
#[inline(always)]
fn multiply_in_bands<S: Simd, const R: usize>(
    simd: S,
    inputs: &Sheet,
    tiles: &[Vec<Tile>],
    outputs: &mut Sheet,
    adds: bool,
) {
    for (plane, tiles) in tiles.iter().enumerate() {
        for (band, outputs) in outputs.plane_mut(plane).as_chunks_mut::<R>().0.iter_mut().enumerate() {
            let mut sums = [f32x16::splat(simd, 0.0); R];
            if adds {
                for row in 0..R {
                    sums[row] = f32x16::from_slice(simd, &outputs[row]);
                }
            }
            for (plane, tile) in tiles.iter().enumerate() {
                let rows = &inputs.parts[plane * inputs.height + band * R..][..R];
                for input in 0..16 {
                    let weights = f32x16::from_slice(simd, &tile.0[input]);
                    for row in 0..R {
                        sums[row] = weights.mul_add(f32x16::splat(simd, rows[row][input]), sums[row]);
                    }
                }
            }
            for row in 0..R {
                sums[row].store_slice(&mut outputs[row]);
            }
        }
    }
}

/// `R` rows of the `gradient` at a time share the loads of `grad_outputs`.
#[inline(always)]
fn add_outer_products<S: Simd, const R: usize>(
    simd: S,
    inputs: &Sheet,
    grad_outputs: &Sheet,
    gradient: &mut [Part],
) {
    let planes = grad_outputs.parts.len() / grad_outputs.height;
    for (band, grad_rows) in gradient.chunks_mut(R * planes).enumerate() {
        let first = band % (16 / R) * R;
        for plane in 0..planes {
            let mut sums = [f32x16::splat(simd, 0.0); R];
            for (input, grad_output) in zip(inputs.plane(band / (16 / R)), grad_outputs.plane(plane)) {
                let grad_output = f32x16::from_slice(simd, grad_output);
                for row in 0..R {
                    sums[row] = grad_output.mul_add(f32x16::splat(simd, input[first + row]), sums[row]);
                }
            }
            for row in 0..R {
                if let Some(part) = grad_rows.get_mut(row * planes + plane) {
                    (f32x16::from_slice(simd, part) + sums[row]).store_slice(part);
                }
            }
        }
    }
}
