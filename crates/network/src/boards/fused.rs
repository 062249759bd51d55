//! The gradient on a CPU, by our own forward and backward passes.
//!
//! In burn the network is some hundred passes over small tensors. Here a position goes forward and back
//! while it is in the first-level cache, which is many times as fast.

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use uttt_game::Position;
use uttt_game::tactics::{Outlook, TaggedMoves};

use super::backward::{Backward, Recording};
use super::encoder::{Encoder, TableGradient};
use super::features::Features;
use super::forward::{Parameters, Scratch, forward};
use super::layout::Layout;
use crate::Prediction;
use crate::training::{Batch, ForkJoin, Gradient, Losses, Slices, accumulate};

/// The tasks that share the encoder's work, and the sum over the slices.
const PARTS: usize = 8;

/// Buffers that last from step to step.
#[derive(Default)]
pub(super) struct FusedPass {
    encoder: Encoder,
    /// The weights, with each matrix of a product transposed.
    transposed: Vec<f32>,
}

/// The gradient of one slice, as far back as the encoder's output.
struct SliceGradient {
    weights: Vec<f32>,
    table: TableGradient,
    losses: Losses,
}

impl FusedPass {
    pub(super) fn gradient(
        &mut self,
        layout: &Layout,
        weights: &[f32],
        slices: &Slices<'_>,
        fork_join: &mut ForkJoin,
    ) -> Gradient {
        self.transpose(layout, weights);
        match layout.width {
            32 => self.gradient_at_width::<32, 64>(layout, weights, slices, fork_join),
            _ => self.gradient_at_width::<64, 128>(layout, weights, slices, fork_join),
        }
    }

    /// The forward pass alone.
    pub(super) fn predict(
        &mut self,
        layout: &Layout,
        weights: &[f32],
        positions: &[Position],
    ) -> Vec<Prediction> {
        let fork_join = &mut ForkJoin::untimed();
        match layout.width {
            32 => predictions::<32>(self.encoder.forward::<64>(layout, weights, 1, fork_join), positions),
            _ => predictions::<64>(self.encoder.forward::<128>(layout, weights, 1, fork_join), positions),
        }
    }

    fn transpose(&mut self, layout: &Layout, weights: &[f32]) {
        self.transposed.resize(weights.len(), 0.0);
        for matrix in layout.products().chain([layout.encoder_output[0]]) {
            let rows = weights[matrix.range()].chunks_exact(matrix.columns);
            for (column, transposed) in
                self.transposed[matrix.range()].chunks_exact_mut(matrix.rows).enumerate()
            {
                transposed.iter_mut().zip(rows.clone()).for_each(|(weight, row)| *weight = row[column]);
            }
        }
    }

    /// `N` is twice the width `W`: the number of the encoder's outputs.
    fn gradient_at_width<const W: usize, const N: usize>(
        &mut self,
        layout: &Layout,
        weights: &[f32],
        slices: &Slices<'_>,
        fork_join: &mut ForkJoin,
    ) -> Gradient {
        let parameters = self.encoder.forward::<N>(layout, weights, PARTS, fork_join);
        let transposed = &self.transposed[..];
        let slices = fork_join.map((0..slices.count).into_par_iter(), |slice| {
            slice_gradient::<W>(parameters, transposed, &(slices.gather)(slice))
        });

        let mut gradient = vec![0.0; weights.len()];
        let (grad_encoder, grad_rest) = gradient.split_at_mut(layout.encoder_weights());
        let part_size = grad_rest.len().div_ceil(PARTS);
        let tables: Vec<&TableGradient> = slices.iter().map(|slice| &slice.table).collect();
        let encoder_parts = fork_join.map(grad_rest.par_chunks_mut(part_size).enumerate(), |(part, sums)| {
            let start = layout.encoder_weights() + part * part_size;
            slices.iter().for_each(|slice| accumulate(sums, &slice.weights[start..]));
            self.encoder.backward::<N>(layout, transposed, &tables, part, PARTS)
        });
        encoder_parts.iter().for_each(|part| accumulate(grad_encoder, part));
        Gradient {
            weights: gradient,
            policy_loss: slices.iter().map(|slice| slice.losses.policy).sum(),
            value_loss: slices.iter().map(|slice| slice.losses.value).sum(),
        }
    }
}

fn slice_gradient<const W: usize>(
    parameters: Parameters<'_>,
    transposed: &[f32],
    batch: &Batch,
) -> SliceGradient {
    let mut gradient = SliceGradient {
        weights: vec![0.0; parameters.weights.len()],
        table: TableGradient::new(2 * W, batch.positions.len()),
        losses: Losses::default(),
    };
    let Parameters { layout, weights, .. } = parameters;
    let mut tagged = TaggedMoves::default();
    let mut scratch = Scratch::default();
    let mut prediction = Prediction::default();
    let mut tape = Recording::new(layout);
    let mut targets = &batch.policy[..];
    dispatch!(Level::new(), simd => for (position, &wdl) in batch.positions.iter().zip(&batch.wdl) {
        let features = Features::new(position);
        tagged.fill(&Outlook::new(position));
        let moves = tagged.as_slice();
        forward::<W>(simd, parameters, &features, moves, &mut tape, &mut scratch, &mut prediction);

        let SliceGradient { weights: grad_weights, table: grad_table, losses } = &mut gradient;
        let grad_value = losses.add_value(&scratch.heads.value_logits, prediction.wdl, wdl);
        let grad_moves = prediction.policy_mut(moves.len());
        let policy = targets.split_off(..moves.len()).expect("each legal move has a target");
        losses.add_policy(&scratch.heads.move_logits, grad_moves, policy);
        let mut backward = Backward { simd, layout, weights, transposed, tape: tape.take(), grad_weights };
        backward.position::<W>(&features, moves, grad_moves, &grad_value, grad_table);
    });
    gradient
}

fn predictions<const W: usize>(parameters: Parameters<'_>, positions: &[Position]) -> Vec<Prediction> {
    let mut scratch = Scratch::default();
    let mut predictions = vec![Prediction::default(); positions.len()];
    dispatch!(Level::new(), simd => for (position, prediction) in positions.iter().zip(&mut predictions) {
        let moves = TaggedMoves::new(position);
        forward::<W>(simd, parameters, &Features::new(position), moves.as_slice(), &mut (), &mut scratch, prediction);
    });
    predictions
}
