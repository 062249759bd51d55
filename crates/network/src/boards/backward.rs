//! The backward pass for one position. It mirrors the forward pass, last step first, and reads that one's tape.

use uttt_game::grid;
use uttt_game::tactics::TaggedMove;

use super::encoder::TableGradient;
use super::features::Features;
use super::forward::Tape;
use super::layout::{GATES, Layout, MOVE_WIDTH, POOL, Round, VALUE_WIDTH};
use crate::Matrix;
use crate::math::{Aligned, GradientRows, Rows};
use crate::patterns::KINDS;
use crate::places::{LINE_CLASS, LINES, PLACE_CLASS, tag_number};

/// A tape with room for one position.
pub(super) struct Recording {
    values: Vec<f32>,
    length: usize,
}

impl Recording {
    pub(super) fn new(layout: &Layout) -> Recording {
        // Under 32 rows for the layers before the rounds and after them, and for each round.
        let rows = 32 * (1 + layout.rounds.len());
        Recording { values: vec![0.0; rows * layout.width + 82 * (MOVE_WIDTH + 1) + VALUE_WIDTH], length: 0 }
    }

    /// All that was kept since the last call.
    #[inline(always)]
    pub(super) fn take(&mut self) -> &[f32] {
        &self.values[..std::mem::take(&mut self.length)]
    }
}

impl Tape for Recording {
    #[inline(always)]
    fn keep(&mut self, values: &[f32]) {
        self.values[self.length..][..values.len()].copy_from_slice(values);
        self.length += values.len();
    }
}

/// Removes the last `count` values.
#[inline(always)]
fn take<'a>(values: &mut &'a [f32], count: usize) -> &'a [f32] {
    let (rest, taken) = values.split_at(values.len() - count);
    *values = rest;
    taken
}

pub(super) struct Backward<'a, S> {
    pub(super) simd: S,
    pub(super) layout: &'a Layout,
    pub(super) weights: &'a [f32],
    /// A copy of the weights, with each matrix of a product transposed.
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
        self.simd.add_outer_products(matrix.view_mut(self.grad_weights), inputs, grad_outputs);
    }

    /// The rows that turn the gradient of a product with `matrix` into that of its input.
    #[inline(always)]
    fn transposed<const I: usize>(&self, matrix: Matrix) -> &'a [[f32; I]] {
        self.transposed[matrix.range()].as_chunks().0
    }

    /// Adds to the gradient of `matrix` for a single product, and returns the gradient of its input.
    #[inline(always)]
    fn product<const I: usize, const O: usize>(
        &mut self,
        input: &[f32; I],
        matrix: Matrix,
        grad_output: [f32; O],
    ) -> [f32; I] {
        self.add_matrix_gradient(&[*input], matrix, &[grad_output]);
        self.simd.times(&grad_output, self.transposed(matrix))
    }

    /// Adds to the gradients for the position on the tape.
    #[inline(always)]
    pub(super) fn position<const W: usize>(
        &mut self,
        features: &Features,
        moves: &[TaggedMove],
        grad_moves: &[f32],
        grad_value: &[f32; 3],
        grad_table: &mut TableGradient,
    ) {
        let simd = self.simd;
        let Aligned(grad_states) = &mut Aligned([[0.0; W]; 9]);
        self.heads(features, moves, grad_moves, grad_value, grad_states);
        // The input of the first round is the first states.
        let mut first_states: &[[f32; W]] = &[];
        for round in self.layout.rounds.iter().rev() {
            first_states = self.exchange(round, features, grad_states);
        }

        let layout = self.layout;
        let contexts = self.rows::<W>(9);
        let Aligned(grad_contexts) = &mut Aligned([[0.0; W]; 9]);
        for (board, class) in PLACE_CLASS.into_iter().enumerate() {
            let grad_sum = simd.through_relu(grad_states[board], &first_states[board]);
            simd.accumulate(&mut grad_table.halves(features.profiles[board])[1], &grad_sum);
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
                simd.accumulate(&mut grad_table.halves(features.profiles[board])[0], &grad_sum);
            }
        }
    }

    /// Fills in the gradient of the boards' last states.
    #[inline(always)]
    fn heads<const W: usize>(
        &mut self,
        features: &Features,
        moves: &[TaggedMove],
        grad_moves: &[f32],
        grad_value: &[f32; 3],
        grad_states: &mut [[f32; W]; 9],
    ) {
        let layout = self.layout;
        let policy = take(&mut self.tape, grad_moves.len());
        let hidden = self.row::<VALUE_WIDTH>();
        let ahead = self.row::<MOVE_WIDTH>();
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

        let Aligned(grad_sources) = &mut Aligned([[0.0; MOVE_WIDTH]; 9]);
        let Aligned(grad_targets) = &mut Aligned([[0.0; MOVE_WIDTH]; 9]);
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
        self.add_matrix_gradient(&states[..9], layout.move_target, grad_targets);
        simd.rows_times(grad_targets, self.transposed(layout.move_target), grad_states);
        for grad_state in &mut *grad_states {
            *grad_state = simd.add_scaled(*grad_state, &grad_pooled, POOL);
        }
        for board in grid::places(features.playable) {
            simd.accumulate(
                &mut grad_states[board],
                &self.product(&states[board], layout.move_source, grad_sources[board]),
            );
        }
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
        let Aligned([grad_sums, grad_heard]) = &mut Aligned([[[0.0; W]; 9]; 2]);
        let mut grad_shared = [0.0; W];
        for ((board, change), grad_sum) in grid::places(features.open).zip(changes).zip(&mut *grad_sums) {
            *grad_sum = simd.through_relu(grad_states[board], change);
            simd.accumulate(&mut grad_shared, grad_sum);
        }
        self.add_matrix_gradient(heard, round.local, grad_sums);
        simd.rows_times(&grad_sums[..open.next_multiple_of(3)], self.transposed(round.local), grad_heard);
        simd.accumulate(self.row_gradient(round.bias, 0), &grad_shared);
        let grad_pooled = self.product(pooled, round.global, grad_shared);

        let onward = &round.onward.view::<GATES>(self.weights)[..KINDS];
        let backward = &round.backward.view(self.weights)[..KINDS];
        let ranges = [round.onward.range(), round.backward.range()];
        let [grad_onward, grad_backward] =
            self.grad_weights.get_disjoint_mut(ranges).expect("matrices do not overlap");
        let grad_onward = &mut grad_onward.as_chunks_mut().0[..KINDS];
        let grad_backward = &mut grad_backward.as_chunks_mut().0[..KINDS];
        for (board, grad_heard) in grid::places(features.open).zip(&*grad_heard) {
            simd.accumulate(&mut grad_states[board], grad_heard);
            for (other, state) in states.iter().enumerate() {
                let grad_gates = simd.folded_product(grad_heard, state);
                simd.accumulate_folded(&mut grad_onward[features.kind(board, other)], grad_gates);
                simd.accumulate_folded(&mut grad_backward[features.kind(other, board)], grad_gates);
            }
        }
        for (other, grad_state) in grad_states.iter_mut().enumerate() {
            let mut sum = simd.add_scaled(*grad_state, &grad_pooled, POOL);
            for (board, grad_heard) in grid::places(features.open).zip(&*grad_heard) {
                let gates = simd.repeated_sum(
                    &onward[features.kind(board, other)],
                    &backward[features.kind(other, board)],
                );
                sum = simd.add_product(sum, grad_heard, &gates);
            }
            *grad_state = sum;
        }
        states
    }
}
