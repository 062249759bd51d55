//! The gradient on a CPU, by our own forward and backward passes.
//!
//! The encoders run first, for the whole batch. Then a few positions at a time go forward and back while they are in the cache.

use std::iter::zip;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;
use uttt_game::Position;

use super::encoder::{Band, Encoder, EncoderRows};
use super::features::{CATALOGUE, Features};
use super::heads::{Heads, Targets};
use super::layout::Layout;
use super::step::{Parameters, SliceGradient};
use super::trunk::{Member, Trunk};
use crate::Prediction;
use crate::math::{Part, TiledMatrix};
use crate::training::{Batch, ForkJoin, Gradient, Slices, accumulate};

/// The tasks that share the encoders' work.
const TASKS: usize = 8;
/// The positions that go through the layers together.
const GROUP: usize = 8;

/// The encoders' tables, which last from step to step.
#[derive(Default)]
pub(super) struct FusedPass {
    tables: [Vec<Part>; 2],
}

/// For each encoder, whether some positions use each of its entries.
struct Usage([Vec<bool>; 2]);

impl Usage {
    fn new(step: &Parameters<'_>, positions: &[Position]) -> Usage {
        let mut profiles = vec![false; step.boards.entries()];
        let mut classes = vec![false; step.cells.entries()];
        for board in positions.iter().flat_map(|position| Features::new(position).boards) {
            profiles[usize::from(board.profile)] = true;
            board.classes.iter().for_each(|&class| classes[usize::from(class)] = true);
        }
        Usage([profiles, classes])
    }

    fn include(&mut self, other: &Usage) {
        for (ours, theirs) in zip(&mut self.0, &other.0) {
            zip(ours, theirs).for_each(|(is_used, also)| *is_used |= also);
        }
    }
}

impl FusedPass {
    fn parameters<'a>(&'a mut self, layout: &'a Layout, weights: &'a [f32]) -> Parameters<'a> {
        let tiled = |matrix| TiledMatrix::new(matrix, weights);
        Parameters {
            layout,
            weights,
            boards: Encoder::new(&layout.boards, &CATALOGUE.board_inputs, weights),
            cells: Encoder::new(&layout.cells, &CATALOGUE.cell_inputs, weights),
            tables: &mut self.tables,
            rounds: layout.rounds.iter().map(|round| [tiled(round.own[0]), tiled(round.heard[0])]).collect(),
            move_source: tiled(layout.move_source),
            move_target: tiled(layout.move_target),
            move_global: tiled(layout.move_global),
            value_global: tiled(layout.value_global),
            value_moves: tiled(layout.value_moves),
        }
    }

    pub(super) fn gradient(
        &mut self,
        layout: &Layout,
        weights: &[f32],
        slices: &Slices<'_>,
        fork_join: &mut ForkJoin,
    ) -> Gradient {
        let mut step = self.parameters(layout, weights);
        let batches = fork_join.map((0..slices.count).into_par_iter(), |slice| {
            let batch = (slices.gather)(slice);
            (Usage::new(&step, &batch.positions), batch)
        });
        let mut usage = Usage::new(&step, &[]);
        batches.iter().for_each(|(own, _)| usage.include(own));
        let bands = encode(&mut step, &usage, fork_join);
        let slices = fork_join.map(batches.par_iter(), |(_, batch)| slice_gradient(&step, batch));

        let boards: Vec<&EncoderRows> = slices.iter().map(|slice| &slice.boards).collect();
        let cells: Vec<&EncoderRows> = slices.iter().map(|slice| &slice.cells).collect();
        let shares = fork_join.map(bands.par_iter().enumerate(), |(task, [board_bands, cell_bands])| {
            let mut sums = vec![0.0; weights.len()];
            slices.iter().skip(task).step_by(TASKS).for_each(|slice| accumulate(&mut sums, &slice.weights));
            board_bands.iter().for_each(|band| step.boards.backward(band, &boards, &mut sums));
            cell_bands.iter().for_each(|band| step.cells.backward(band, &cells, &mut sums));
            sums
        });
        let mut gradient = vec![0.0; weights.len()];
        shares.iter().for_each(|share| accumulate(&mut gradient, share));
        Gradient {
            weights: gradient,
            policy_loss: slices.iter().map(|slice| slice.losses.policy).sum(),
            value_loss: slices.iter().map(|slice| slice.losses.value).sum(),
        }
    }

    /// The forward pass alone.
    pub(super) fn predict(
        &mut self,
        layout: &Layout,
        weights: &[f32],
        positions: &[Position],
    ) -> Vec<Prediction> {
        let mut step = self.parameters(layout, weights);
        let usage = Usage::new(&step, positions);
        encode(&mut step, &usage, &mut ForkJoin::untimed());
        let mut pass = GroupPass::default();
        let mut predictions = vec![Prediction::default(); positions.len()];
        for (positions, predictions) in zip(positions.chunks(GROUP), predictions.chunks_mut(GROUP)) {
            pass.forward(&step, positions);
            let Heads { spans, policy, chances, .. } = &pass.heads;
            for (prediction, (span, &wdl)) in zip(predictions, zip(spans, chances)) {
                prediction.policy_mut(span.len()).copy_from_slice(&policy[span.clone()]);
                prediction.wdl = wdl;
            }
        }
        predictions
    }
}

/// Brings the used rows of both tables up to date. For each task, it returns what the backward pass of each encoder needs.
fn encode(step: &mut Parameters<'_>, usage: &Usage, fork_join: &mut ForkJoin) -> Vec<[Vec<Band>; 2]> {
    let encoders = [&step.boards, &step.cells];
    let shares = encoders.map(|encoder| encoder.entries().div_ceil(TASKS));
    for (table, encoder) in zip(step.tables.iter_mut(), encoders) {
        table.resize(encoder.entries() * encoder.row_length(), [0.0; 16]);
    }
    let [boards, cells] = &mut *step.tables;
    let boards = boards.par_chunks_mut(shares[0] * step.boards.row_length());
    let cells = cells.par_chunks_mut(shares[1] * step.cells.row_length());
    fork_join.map(boards.zip_eq(cells).enumerate(), |(task, (boards, cells))| {
        [(0, boards), (1, cells)]
            .map(|(which, rows)| encoders[which].forward(task * shares[which], rows, &usage.0[which]))
    })
}

/// The layers after the encoders, for one group of positions at a time.
#[derive(Default)]
struct GroupPass {
    group: Vec<Member>,
    trunk: Trunk,
    heads: Heads,
}

impl GroupPass {
    fn forward(&mut self, step: &Parameters<'_>, positions: &[Position]) {
        let member = |features: Features| Member { features, starts: step.starts(&features) };
        self.group = positions.iter().map(Features::new).map(member).collect();
        dispatch!(Level::new(), simd => {
            self.trunk.forward(simd, step, &self.group);
            self.heads.forward(simd, step, positions, &self.group, &self.trunk.states);
        });
    }

    fn backward(&mut self, step: &Parameters<'_>, targets: &Targets<'_>, gradient: &mut SliceGradient) {
        let grad_starts = Vec::from_iter(self.group.iter().map(|member| gradient.starts(&member.features)));
        dispatch!(Level::new(), simd => {
            self.heads.backward(simd, step, targets, &grad_starts, gradient, &mut self.trunk);
            self.trunk.backward(simd, step, &self.group, &grad_starts, gradient);
        });
    }
}

fn slice_gradient(step: &Parameters<'_>, batch: &Batch) -> SliceGradient {
    let mut gradient = SliceGradient::new(step, batch.positions.len());
    let mut pass = GroupPass::default();
    let mut first_move = 0;
    for (positions, wdl) in zip(batch.positions.chunks(GROUP), batch.wdl.chunks(GROUP)) {
        pass.forward(step, positions);
        let targets = Targets {
            policy: &batch.policy[first_move..],
            move_scores: &batch.move_scores[first_move..],
            wdl,
        };
        pass.backward(step, &targets, &mut gradient);
        first_move += pass.heads.policy.len();
    }
    gradient
}
