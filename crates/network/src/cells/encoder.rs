//! An encoder in training. It runs once a step for each profile or class in the batch, and not for each board or cell.

use std::iter::zip;

use super::layout::EncoderLayout;
use crate::math::{Part, Sheet, TiledMatrix};
use crate::training::accumulate;

/// The entries that go through the layers together. Their activations fit the second-level cache.
const BAND: usize = 128;

/// A row of an encoder's outputs, or of their gradient, for some of its entries.
pub(super) struct EncoderRows {
    /// For each entry, one more than the number of its row; or 0 if it has none.
    places: Vec<u16>,
    /// The parts in a row.
    length: usize,
    pub(super) parts: Vec<Part>,
}

impl EncoderRows {
    /// One with no rows, and room for `rows`.
    pub(super) fn new(encoder: &Encoder, rows: usize) -> EncoderRows {
        let length = encoder.row_length();
        let room = length * rows.min(encoder.entries());
        EncoderRows { places: vec![0; encoder.entries()], length, parts: Vec::with_capacity(room) }
    }

    /// Where the row of `entry` starts. If it has none, it gets one of zeros.
    #[inline(always)]
    pub(super) fn start(&mut self, entry: u16) -> usize {
        let place = &mut self.places[usize::from(entry)];
        if *place == 0 {
            self.parts.resize(self.parts.len() + self.length, [0.0; 16]);
            *place = (self.parts.len() / self.length) as u16;
        }
        usize::from(*place - 1) * self.length
    }

    #[inline(always)]
    fn row(&self, entry: usize) -> Option<&[Part]> {
        let place = self.places[entry].checked_sub(1)?;
        Some(&self.parts[usize::from(place) * self.length..][..self.length])
    }
}

/// An encoder's weights for one step.
pub(super) struct Encoder {
    /// The inputs of all its entries, one after another.
    inputs: &'static [f32],
    input_length: usize,
    hidden: TiledMatrix,
    outputs: Vec<TiledMatrix>,
}

/// Some entries on their way through an encoder.
pub(super) struct Band {
    entries: Vec<usize>,
    inputs: Sheet,
    hidden: Sheet,
}

impl Encoder {
    pub(super) fn new(layout: &EncoderLayout, inputs: &'static [f32], weights: &[f32]) -> Encoder {
        Encoder {
            inputs,
            input_length: layout.hidden.rows,
            hidden: TiledMatrix::new(layout.hidden, weights),
            outputs: layout.outputs.iter().map(|&output| TiledMatrix::new(output, weights)).collect(),
        }
    }

    /// The number of profiles or classes.
    pub(super) fn entries(&self) -> usize {
        self.inputs.len() / self.input_length
    }

    /// The parts in a row of its outputs.
    pub(super) fn row_length(&self) -> usize {
        self.outputs.iter().map(TiledMatrix::planes).sum()
    }

    /// Fills in the `rows`, which are those of the entries from `first`, where `is_used`.
    pub(super) fn forward(&self, first: usize, rows: &mut [Part], is_used: &[bool]) -> Vec<Band> {
        let length = self.row_length();
        let used = Vec::from_iter((first..first + rows.len() / length).filter(|&entry| is_used[entry]));
        let mut outputs = Sheet::default();
        let band = |entries: &[usize]| {
            let inputs =
                entries.iter().map(|entry| &self.inputs[entry * self.input_length..][..self.input_length]);
            let inputs = Sheet::from_rows(inputs, self.input_length);
            let mut hidden = Sheet::default();
            self.hidden.multiply(&inputs, &mut hidden);
            hidden.values_mut().iter_mut().for_each(|sum| *sum = sum.max(0.0));
            let mut start = 0;
            for matrix in &self.outputs {
                matrix.multiply(&hidden, &mut outputs);
                for plane in 0..matrix.planes() {
                    for (entry, part) in zip(entries, outputs.plane(plane)) {
                        rows[(entry - first) * length + start + plane] = *part;
                    }
                }
                start += matrix.planes();
            }
            Band { entries: entries.to_vec(), inputs, hidden }
        };
        used.chunks(BAND).map(band).collect()
    }

    /// Adds to `grad_weights` the gradient through `band`, from that of its outputs in each of the `slices`.
    pub(super) fn backward(&self, band: &Band, slices: &[&EncoderRows], grad_weights: &mut [f32]) {
        let length = self.row_length();
        let count = band.entries.len();
        let mut grad_rows = vec![[0.0; 16]; count * length];
        for slice in slices {
            for (&entry, sums) in zip(&band.entries, grad_rows.chunks_mut(length)) {
                if let Some(row) = slice.row(entry) {
                    accumulate(sums.as_flattened_mut(), row.as_flattened());
                }
            }
        }
        let mut grad_hidden = Sheet::default();
        grad_hidden.reset(count, self.hidden.planes());
        let mut start = 0;
        for matrix in &self.outputs {
            let rows = grad_rows.chunks(length).map(|row| row[start..][..matrix.planes()].as_flattened());
            let grad_outputs = Sheet::from_rows(rows, 16 * matrix.planes());
            matrix.back_propagate(&band.hidden, &grad_outputs, grad_weights, Some(&mut grad_hidden));
            start += matrix.planes();
        }
        for plane in 0..self.hidden.planes() {
            let gradients = grad_hidden.plane_mut(plane).as_flattened_mut();
            for (gradient, &output) in zip(gradients, band.hidden.plane(plane).as_flattened()) {
                *gradient = if output > 0.0 { *gradient } else { 0.0 };
            }
        }
        self.hidden.back_propagate(&band.inputs, &grad_hidden, grad_weights, None);
    }
}
