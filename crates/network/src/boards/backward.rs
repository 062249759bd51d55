//! The backward pass for one position. It mirrors the forward pass, last step first, and reads that one's tape.

use fearless_simd::prelude::*;
use uttt_game::grid;
use uttt_game::tactics::TaggedMove;

use super::features::{Features, LINE_CLASS, LINES, PLACE_CLASS, tag_number};
use super::forward::POOL;
use super::layout::{GATES, Layout, MOVE_WIDTH, Round, VALUE_WIDTH};
use super::patterns::KINDS;
use crate::Matrix;
use crate::math::Rows;

/// The gradient of a loss.
pub(super) struct Gradient {
    /// For the weights after the encoder.
    pub(super) weights: Vec<f32>,
    /// For the encoder's output.
    pub(super) table: Vec<f32>,
}

/// Removes the last `count` values.
#[inline(always)]
fn take<'a>(values: &mut &'a [f32], count: usize) -> &'a [f32] {
    let (rest, taken) = values.split_at(values.len() - count);
    *values = rest;
    taken
}

trait GradientRows: Rows {
    /// The gradient before a ReLU, from the one after it and the ReLU's output.
    #[inline(always)]
    fn through_relu<const N: usize>(self, mut gradient: [f32; N], output: &[f32; N]) -> [f32; N] {
        for part in 0..N / 8 {
            let lanes = self
                .lanes(output, part)
                .simd_gt(0.0)
                .select(self.lanes(&gradient, part), self.lanes(&[0.0; 8], 0));
            lanes.store_slice(&mut gradient[8 * part..][..8]);
        }
        gradient
    }

    #[inline(always)]
    fn accumulate<const N: usize>(self, sum: &mut [f32; N], term: &[f32; N]) {
        *sum = self.add(*sum, term);
    }
}

impl<S: Rows> GradientRows for S {}

pub(super) struct Backward<'a, S> {
    pub(super) simd: S,
    pub(super) layout: &'a Layout,
    pub(super) weights: &'a [f32],
    /// The same weights, with each matrix of a product transposed.
    pub(super) transposed: &'a [f32],
    /// What is left of the tape. It is read from its end.
    pub(super) tape: &'a [f32],
    pub(super) grad_weights: &'a mut [f32],
}

impl<'a, S: Rows> Backward<'a, S> {
    #[inline(always)]
    fn rows<const N: usize>(&mut self, count: usize) -> &'a [[f32; N]] {
        take(&mut self.tape, count * N).as_chunks().0
    }

    #[inline(always)]
    fn row<const N: usize>(&mut self) -> &'a [f32; N] {
        &self.rows(1)[0]
    }

    /// The gradient of one row of a matrix.
    #[inline(always)]
    fn row_gradient<const N: usize>(&mut self, matrix: Matrix, row: usize) -> &mut [f32; N] {
        &mut matrix.view_mut(self.grad_weights)[row]
    }

    /// Adds to the gradient of `matrix` for its products with `inputs`.
    #[inline(always)]
    fn add_matrix_gradient<const I: usize, const O: usize>(
        &mut self,
        inputs: &[[f32; I]],
        matrix: Matrix,
        grad_outputs: &[[f32; O]],
    ) {
        let simd = self.simd;
        // Two rows at a time share the loads, and hide the latency of the additions.
        for (pair, grad_rows) in
            matrix.view_mut(self.grad_weights)[..I].as_chunks_mut().0.iter_mut().enumerate()
        {
            let [mut even, mut odd] = *grad_rows;
            for (input, grad_output) in inputs.iter().zip(grad_outputs) {
                even = simd.add_scaled(even, grad_output, input[2 * pair]);
                odd = simd.add_scaled(odd, grad_output, input[2 * pair + 1]);
            }
            *grad_rows = [even, odd];
        }
    }

    /// The gradient of the input of a product with `matrix`.
    #[inline(always)]
    fn input_gradient<const I: usize, const O: usize>(
        &self,
        matrix: Matrix,
        grad_output: &[f32; O],
    ) -> [f32; I] {
        self.simd.times(grad_output, self.transposed[matrix.range()].as_chunks().0)
    }

    /// Both of those, for a single product.
    #[inline(always)]
    fn product<const I: usize, const O: usize>(
        &mut self,
        input: &[f32; I],
        matrix: Matrix,
        grad_output: [f32; O],
    ) -> [f32; I] {
        self.add_matrix_gradient(&[*input], matrix, &[grad_output]);
        self.input_gradient(matrix, &grad_output)
    }

    /// Adds to the gradients for the position that is last on the tape.
    #[inline(always)]
    pub(super) fn position<const W: usize>(
        &mut self,
        features: &Features,
        moves: &[TaggedMove],
        grad_moves: &[f32],
        grad_value: &[f32; 3],
        grad_table: &mut [f32],
    ) {
        let simd = self.simd;
        let mut grad_states = self.heads::<W>(features, moves, grad_moves, grad_value);
        // The input of the first round is the first states.
        let mut first_states: &[[f32; W]] = &[];
        for round in self.layout.rounds.iter().rev() {
            first_states = self.exchange(round, features, &mut grad_states);
        }

        let layout = self.layout;
        let contexts = self.rows::<W>(9);
        let grad_table = grad_table.as_chunks_mut::<W>().0;
        let mut grad_contexts = [[0.0; W]; 9];
        for (board, class) in PLACE_CLASS.into_iter().enumerate() {
            let grad_sum = simd.through_relu(grad_states[board], &first_states[board]);
            simd.accumulate(&mut grad_table[2 * usize::from(features.profiles[board]) + 1], &grad_sum);
            simd.accumulate(self.row_gradient(layout.role, features.role(board)), &grad_sum);
            let grad_gain = self.row_gradient(layout.line_gain, class);
            *grad_gain = simd.add_product(*grad_gain, &grad_sum, &contexts[board]);
            grad_contexts[board] =
                simd.add_product::<W, W>([0.0; W], &grad_sum, &layout.line_gain.view(self.weights)[class]);
        }
        for (([a, b, c], class), line) in LINES.into_iter().zip(LINE_CLASS).zip(self.rows(8)) {
            let grad_sum = simd.through_relu(
                simd.add(simd.add(grad_contexts[a], &grad_contexts[b]), &grad_contexts[c]),
                line,
            );
            simd.accumulate(self.row_gradient(layout.line_bias, class), &grad_sum);
            for board in [a, b, c] {
                simd.accumulate(&mut grad_table[2 * usize::from(features.profiles[board])], &grad_sum);
            }
        }
    }

    /// Returns the gradient of the boards' last states.
    #[inline(always)]
    fn heads<const W: usize>(
        &mut self,
        features: &Features,
        moves: &[TaggedMove],
        grad_moves: &[f32],
        grad_value: &[f32; 3],
    ) -> [[f32; W]; 9] {
        let layout = self.layout;
        let hidden = self.row::<VALUE_WIDTH>();
        let ahead = self.row::<MOVE_WIDTH>();
        let policy = take(&mut self.tape, grad_moves.len());
        let move_states = self.rows::<MOVE_WIDTH>(grad_moves.len());
        let pooled = self.row::<W>();
        let states = self.rows::<W>(9);

        let simd = self.simd;
        let mut grad_hidden = [0.0; VALUE_WIDTH];
        for (index, &grad_logit) in grad_value.iter().enumerate() {
            grad_hidden =
                simd.add_scaled(grad_hidden, &layout.value_logits.view(self.weights)[index], grad_logit);
            let grad_row = self.row_gradient(layout.value_logits, index);
            *grad_row = simd.add_scaled(*grad_row, hidden, grad_logit);
        }
        grad_hidden = simd.through_relu(grad_hidden, hidden);
        simd.accumulate(self.row_gradient(layout.value_bias, 0), &grad_hidden);
        let grad_ahead = self.product(ahead, layout.value_moves, grad_hidden);

        let mut grad_sources = [[0.0; MOVE_WIDTH]; 9];
        let mut grad_targets = [[0.0; MOVE_WIDTH]; 9];
        let mut grad_shared = [0.0; MOVE_WIDTH];
        let mut grad_logit_row = [0.0; MOVE_WIDTH];
        for (index, each) in moves.iter().enumerate() {
            let board = each.mv.board();
            let cell = each.mv.cell();
            let state = &move_states[index];
            grad_logit_row = simd.add_scaled(grad_logit_row, state, grad_moves[index]);
            let through_value = simd.add_scaled([0.0; MOVE_WIDTH], &grad_ahead, policy[index]);
            let grad_state =
                simd.add_scaled(through_value, &layout.move_logit.view(self.weights)[0], grad_moves[index]);
            let grad_sum = simd.through_relu(grad_state, state);
            simd.accumulate(self.row_gradient(layout.move_kind, features.kind(board, cell)), &grad_sum);
            simd.accumulate(self.row_gradient(layout.move_tag, tag_number(*each)), &grad_sum);
            simd.accumulate(&mut grad_sources[board], &grad_sum);
            simd.accumulate(&mut grad_targets[cell], &grad_sum);
            simd.accumulate(&mut grad_shared, &grad_sum);
        }
        simd.accumulate(self.row_gradient(layout.move_logit, 0), &grad_logit_row);

        let grad_pooled = simd.add(
            self.product(pooled, layout.value_global, grad_hidden),
            &self.product(pooled, layout.move_global, grad_shared),
        );
        let mut grad_states = [simd.add_scaled([0.0; W], &grad_pooled, POOL); 9];
        for board in grid::places(features.playable) {
            simd.accumulate(
                &mut grad_states[board],
                &self.product(&states[board], layout.move_source, grad_sources[board]),
            );
        }
        self.add_matrix_gradient(&states[..9], layout.move_target, &grad_targets);
        for board in grid::places(features.targets) {
            simd.accumulate(
                &mut grad_states[board],
                &self.input_gradient(layout.move_target, &grad_targets[board]),
            );
        }
        grad_states
    }

    /// Turns the gradient of a round's output into that of its input, and returns the input.
    #[inline(always)]
    fn exchange<const W: usize>(
        &mut self,
        round: &Round,
        features: &Features,
        grad_states: &mut [[f32; W]; 9],
    ) -> &'a [[f32; W]] {
        let simd = self.simd;
        let open = grid::count(features.open);
        let changes = self.rows::<W>(open);
        let heard = self.rows::<W>(open);
        let pooled = self.row::<W>();
        let states = &self.rows::<W>(9)[..9];
        let mut grad_sums = [[0.0; W]; 9];
        let mut grad_shared = [0.0; W];
        for ((board, change), grad_sum) in grid::places(features.open).zip(changes).zip(&mut grad_sums) {
            *grad_sum = simd.through_relu(grad_states[board], change);
            simd.accumulate(&mut grad_shared, grad_sum);
        }
        self.add_matrix_gradient(heard, round.local, &grad_sums);
        for grad_sum in &mut grad_sums[..open] {
            *grad_sum = self.input_gradient(round.local, grad_sum);
        }

        let onward = &round.onward.view::<GATES>(self.weights)[..KINDS];
        let backward = &round.backward.view(self.weights)[..KINDS];
        let ranges = [round.onward.range(), round.backward.range()];
        let [grad_onward, grad_backward] =
            self.grad_weights.get_disjoint_mut(ranges).expect("matrices do not overlap");
        let grad_onward = &mut grad_onward.as_chunks_mut().0[..KINDS];
        let grad_backward = &mut grad_backward.as_chunks_mut().0[..KINDS];
        for (board, &grad_heard) in grid::places(features.open).zip(&grad_sums) {
            simd.accumulate(&mut grad_states[board], &grad_heard);
            for (other, grad_other) in grad_states.iter_mut().enumerate() {
                let there = features.kind(board, other);
                let back = features.kind(other, board);
                *grad_other =
                    simd.add_product(*grad_other, &grad_heard, &simd.add(onward[there], &backward[back]));
                let grad_gates = simd.folded_product(&grad_heard, &states[other]);
                simd.accumulate(&mut grad_onward[there], &grad_gates);
                simd.accumulate(&mut grad_backward[back], &grad_gates);
            }
        }
        simd.accumulate(self.row_gradient(round.bias, 0), &grad_shared);
        let grad_pooled = self.product(pooled, round.global, grad_shared);
        for grad_state in grad_states {
            *grad_state = simd.add_scaled(*grad_state, &grad_pooled, POOL);
        }
        states
    }
}
