//! The encoder in training. It runs once a step for each profile, and not for each board.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use super::forward::Parameters;
use super::layout::{ENCODER_WIDTH, Layout};
use crate::math::{GradientRows, Rows};
use crate::patterns::{TRAITS, profiles};
use crate::training::ForkJoin;

/// The gradient for the encoder's output, for those profiles that a slice has.
pub(super) struct TableGradient {
    /// For each profile, where its row starts.
    starts: Vec<Option<u32>>,
    rows: Vec<f32>,
}

impl TableGradient {
    pub(super) fn new(row_length: usize, positions: usize) -> TableGradient {
        let most_rows = profiles().len().min(9 * positions);
        TableGradient {
            starts: vec![None; profiles().len()],
            rows: Vec::with_capacity(most_rows * row_length),
        }
    }

    /// The two halves of a profile's row, each of `W` numbers.
    #[inline(always)]
    pub(super) fn halves<const W: usize>(&mut self, profile: u16) -> &mut [[f32; W]] {
        let start = &mut self.starts[usize::from(profile)];
        if start.is_none() {
            *start = Some(self.rows.len() as u32);
            self.rows.extend([[0.0; W]; 2].as_flattened());
        }
        self.rows[start.unwrap_or(0) as usize..][..2 * W].as_chunks_mut().0
    }

    #[inline(always)]
    fn row<const N: usize>(&self, profile: usize) -> Option<&[f32; N]> {
        self.rows[self.starts[profile]? as usize..].first_chunk()
    }
}

/// The encoder's layers for every profile. `N` is always the number of its outputs.
pub(super) struct Encoder {
    /// The profiles, and blank ones up to a multiple of three.
    traits: Vec<[f32; TRAITS]>,
    hidden: Vec<[f32; ENCODER_WIDTH]>,
    table: Vec<f32>,
}

impl Default for Encoder {
    fn default() -> Encoder {
        let mut traits = profiles().to_vec();
        traits.resize(traits.len().next_multiple_of(3), [0.0; TRAITS]);
        Encoder { hidden: vec![[0.0; ENCODER_WIDTH]; traits.len()], traits, table: Vec::new() }
    }
}

impl Encoder {
    /// Runs in so many `parts`, and returns all that the layers after it need.
    pub(super) fn forward<'a, const N: usize>(
        &'a mut self,
        layout: &'a Layout,
        weights: &'a [f32],
        parts: usize,
        fork_join: &mut ForkJoin,
    ) -> Parameters<'a> {
        self.table.resize(self.traits.len() * N, 0.0);
        let size = profiles().len().div_ceil(parts).next_multiple_of(3);
        let [hidden_weights, hidden_bias] = layout.encoder_hidden;
        let [output_weights, output_bias] = layout.encoder_output;
        let layers =
            self.hidden.par_chunks_mut(size).zip(self.table.as_chunks_mut::<N>().0.par_chunks_mut(size));
        fork_join.map(self.traits.par_chunks(size).zip(layers), |(traits, (hidden, outputs))| {
            dispatch!(Level::new(), simd => {
                simd.rows_times(traits, hidden_weights.view(weights), hidden);
                for row in &mut *hidden {
                    *row = simd.relu(simd.add(*row, &hidden_bias.view(weights)[0]));
                }
                simd.rows_times(hidden, output_weights.view(weights), outputs);
                for row in outputs {
                    simd.accumulate(row, &output_bias.view(weights)[0]);
                }
            });
        });
        Parameters { layout, weights, table: &self.table }
    }

    /// The gradient of the encoder's weights, through the profiles whose numbers leave `part` when divided by `parts`.
    pub(super) fn backward<const N: usize>(
        &self,
        layout: &Layout,
        transposed: &[f32],
        slices: &[&TableGradient],
        part: usize,
        parts: usize,
    ) -> Vec<f32> {
        let [hidden_weights, hidden_bias] = layout.encoder_hidden;
        let [output_weights, output_bias] = layout.encoder_output;
        let transposed = transposed[output_weights.range()].as_chunks().0;
        let is_used = |&profile: &usize| slices.iter().any(|slice| slice.starts[profile].is_some());
        let used: Vec<usize> = (part..profiles().len()).step_by(parts).filter(is_used).collect();
        let inputs: Vec<_> = used.iter().map(|&profile| self.traits[profile]).collect();
        let hidden: Vec<_> = used.iter().map(|&profile| self.hidden[profile]).collect();
        let mut grad_outputs = vec![[0.0; N]; used.len().next_multiple_of(3)];
        let mut grad_hidden = vec![[0.0; ENCODER_WIDTH]; grad_outputs.len()];
        let mut gradient = vec![0.0; layout.encoder_weights()];
        dispatch!(Level::new(), simd => {
            for slice in slices {
                for (grad_output, &profile) in grad_outputs.iter_mut().zip(&used) {
                    if let Some(row) = slice.row(profile) {
                        simd.accumulate(grad_output, row);
                    }
                }
            }
            simd.rows_times(&grad_outputs, transposed, &mut grad_hidden);
            for (index, hidden) in hidden.iter().enumerate() {
                grad_hidden[index] = simd.through_relu(grad_hidden[index], hidden);
                simd.accumulate(&mut output_bias.view_mut(&mut gradient)[0], &grad_outputs[index]);
                simd.accumulate(&mut hidden_bias.view_mut(&mut gradient)[0], &grad_hidden[index]);
            }
            simd.add_outer_products(output_weights.view_mut(&mut gradient), &hidden, &grad_outputs);
            simd.add_outer_products(hidden_weights.view_mut(&mut gradient), &inputs, &grad_hidden);
        });
        gradient
    }
}
