//! The network after its encoder as one operation, with its own backward pass.
//!
//! In burn it is some hundred passes over small tensors. Here a position stays in the first-level cache,
//! which is several times as fast on a CPU. The forward pass is the engine's; this module mirrors it, last step first.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch};
use uttt_engine::network::{
    Evaluation, Features, Floats, GATES, KINDS, LINE_CLASS, LINES, Layout, MOVE_WIDTH, Matrix, PLACE_CLASS,
    POOL, Round, Rows, VALUE_WIDTH, forward,
};
use uttt_game::grid;

/// A number for each legal move of each position, and three for each position: logits, or their gradients.
#[derive(Default)]
pub(crate) struct Outputs {
    pub(crate) moves: Vec<f32>,
    pub(crate) value: Vec<f32>,
}

/// One batch through one network.
pub(crate) struct Pass<'a> {
    pub(crate) layout: &'a Layout,
    pub(crate) weights: &'a [f32],
    pub(crate) table: &'a [f32],
    pub(crate) features: &'a [Features],
}

impl Pass<'_> {
    /// The logits. `tape` is filled for [`Pass::backward`].
    pub(crate) fn forward(&self, tape: &mut Vec<f32>) -> Outputs {
        let mut logits = Outputs::default();
        let mut evaluation = Evaluation::default();
        let parts = (self.layout, self.weights, self.table);
        tape.clear();
        dispatch!(Level::new(), simd => for features in self.features {
            let floats = Floats(simd, self.weights);
            match self.layout.width {
                32 => forward::<32>(parts, floats, features, tape, &mut evaluation),
                _ => forward::<64>(parts, floats, features, tape, &mut evaluation),
            }
            logits.moves.extend_from_slice(evaluation.move_logits());
            logits.value.extend(evaluation.value_logits);
        });
        logits
    }

    /// The gradients of the weights and of the table, from those of the logits.
    pub(crate) fn backward(&self, tape: &[f32], slopes: &Outputs) -> (Vec<f32>, Vec<f32>) {
        let mut transposed = vec![0.0; self.weights.len()];
        for matrix in self.layout.products() {
            for (index, &weight) in self.weights[matrix.range()].iter().enumerate() {
                transposed[matrix.range()][index % matrix.columns * matrix.rows + index / matrix.columns] =
                    weight;
            }
        }
        let mut of_weights = vec![0.0; self.weights.len()];
        let mut of_table = vec![0.0; self.table.len()];
        let layout = self.layout;
        let weights = self.weights;
        let mut of_moves = &slopes.moves[..];
        dispatch!(Level::new(), simd => {
            let mut back = Backward { simd, layout, weights, transposed: &transposed, tape, of_weights: &mut of_weights };
            for (features, of_value) in self.features.iter().zip(slopes.value.as_chunks().0).rev() {
                let of_moves = take(&mut of_moves, features.moves().len());
                match layout.width {
                    32 => back.position::<32>(features, of_moves, of_value, &mut of_table),
                    _ => back.position::<64>(features, of_moves, of_value, &mut of_table),
                }
            }
        });
        (of_weights, of_table)
    }
}

/// Removes the last `count` values.
#[inline(always)]
fn take<'a>(values: &mut &'a [f32], count: usize) -> &'a [f32] {
    let taken;
    (*values, taken) = values.split_at(values.len() - count);
    taken
}

trait Gradients: Rows {
    /// The gradient before a ReLU, from the one after it and the ReLU's output.
    #[inline(always)]
    fn through_relu<const N: usize>(self, mut slopes: [f32; N], output: &[f32; N]) -> [f32; N] {
        for part in 0..N / 8 {
            let lanes = self
                .lanes(output, part)
                .simd_gt(0.0)
                .select(self.lanes(&slopes, part), self.lanes(&[0.0; 8], 0));
            lanes.store_slice(&mut slopes[8 * part..][..8]);
        }
        slopes
    }

    #[inline(always)]
    fn accumulate<const N: usize>(self, sum: &mut [f32; N], term: &[f32; N]) {
        *sum = self.add(*sum, term);
    }
}

impl<S: Rows> Gradients for S {}

/// A name that starts with `of_` is a gradient.
struct Backward<'a, S> {
    simd: S,
    layout: &'a Layout,
    weights: &'a [f32],
    transposed: &'a [f32],
    tape: &'a [f32],
    of_weights: &'a mut [f32],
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
    fn of<const N: usize>(&mut self, matrix: Matrix, row: usize) -> &mut [f32; N] {
        &mut matrix.of_mut(self.of_weights)[row]
    }

    /// Adds to the gradient of `matrix` for its products with `inputs`.
    #[inline(always)]
    fn multiplied<const I: usize, const O: usize>(
        &mut self,
        inputs: &[[f32; I]],
        matrix: Matrix,
        of_outputs: &[[f32; O]],
    ) {
        let simd = self.simd;
        // Two rows at a time share the loads, and hide the latency of the additions.
        for (pair, of_rows) in matrix.of_mut(self.of_weights)[..I].as_chunks_mut().0.iter_mut().enumerate() {
            let [mut even, mut odd] = *of_rows;
            for (input, of_output) in inputs.iter().zip(of_outputs) {
                even = simd.add_scaled(even, of_output, input[2 * pair]);
                odd = simd.add_scaled(odd, of_output, input[2 * pair + 1]);
            }
            *of_rows = [even, odd];
        }
    }

    /// The gradient of the input of a product with `matrix`.
    #[inline(always)]
    fn of_input<const I: usize, const O: usize>(&self, matrix: Matrix, of_output: &[f32; O]) -> [f32; I] {
        self.simd.times(of_output, self.transposed[matrix.range()].as_chunks().0)
    }

    /// Both of those, for a single product.
    #[inline(always)]
    fn product<const I: usize, const O: usize>(
        &mut self,
        input: &[f32; I],
        matrix: Matrix,
        of_output: [f32; O],
    ) -> [f32; I] {
        self.multiplied(&[*input], matrix, &[of_output]);
        self.of_input(matrix, &of_output)
    }

    #[inline(always)]
    fn position<const W: usize>(
        &mut self,
        features: &Features,
        of_moves: &[f32],
        of_value: &[f32; 3],
        of_table: &mut [f32],
    ) {
        let simd = self.simd;
        let mut of_states = self.heads::<W>(features, of_moves, of_value);
        // The input of the first round is the first states.
        let mut first_states: &[[f32; W]] = &[];
        for round in self.layout.rounds.iter().rev() {
            first_states = self.exchange(round, features, &mut of_states);
        }

        let layout = self.layout;
        let contexts = self.rows::<W>(9);
        let of_table = of_table.as_chunks_mut::<W>().0;
        let mut of_contexts = [[0.0; W]; 9];
        for (board, class) in PLACE_CLASS.into_iter().enumerate() {
            let of_sum = simd.through_relu(of_states[board], &first_states[board]);
            simd.accumulate(&mut of_table[2 * usize::from(features.shapes[board]) + 1], &of_sum);
            simd.accumulate(self.of(layout.role, features.role(board)), &of_sum);
            let of_gain = self.of(layout.line_gain, class);
            *of_gain = simd.add_product(*of_gain, &of_sum, &contexts[board]);
            of_contexts[board] =
                simd.add_product::<W, W>([0.0; W], &of_sum, &layout.line_gain.of(self.weights)[class]);
        }
        for (([a, b, c], class), line) in LINES.into_iter().zip(LINE_CLASS).zip(self.rows(8)) {
            let of_sum =
                simd.through_relu(simd.add(simd.add(of_contexts[a], &of_contexts[b]), &of_contexts[c]), line);
            simd.accumulate(self.of(layout.line_bias, class), &of_sum);
            for board in [a, b, c] {
                simd.accumulate(&mut of_table[2 * usize::from(features.shapes[board])], &of_sum);
            }
        }
    }

    /// Returns the gradient of the boards' last states.
    #[inline(always)]
    fn heads<const W: usize>(
        &mut self,
        features: &Features,
        of_moves: &[f32],
        of_value: &[f32; 3],
    ) -> [[f32; W]; 9] {
        let layout = self.layout;
        let hidden = self.row::<VALUE_WIDTH>();
        let ahead = self.row::<MOVE_WIDTH>();
        let policy = take(&mut self.tape, of_moves.len());
        let move_states = self.rows::<MOVE_WIDTH>(of_moves.len());
        let pooled = self.row::<W>();
        let states = self.rows::<W>(9);

        let simd = self.simd;
        let mut of_hidden = [0.0; VALUE_WIDTH];
        for (index, &slope) in of_value.iter().enumerate() {
            of_hidden = simd.add_scaled(of_hidden, &layout.value_logits.of(self.weights)[index], slope);
            let of_row = self.of(layout.value_logits, index);
            *of_row = simd.add_scaled(*of_row, hidden, slope);
        }
        of_hidden = simd.through_relu(of_hidden, hidden);
        simd.accumulate(self.of(layout.value_bias, 0), &of_hidden);
        let of_ahead = self.product(ahead, layout.value_moves, of_hidden);

        let mut of_sources = [[0.0; MOVE_WIDTH]; 9];
        let mut of_targets = [[0.0; MOVE_WIDTH]; 9];
        let mut of_shared = [0.0; MOVE_WIDTH];
        let mut of_logit_row = [0.0; MOVE_WIDTH];
        for (index, each) in features.moves().iter().enumerate() {
            let board = each.mv.board();
            let cell = each.mv.cell();
            let state = &move_states[index];
            of_logit_row = simd.add_scaled(of_logit_row, state, of_moves[index]);
            let through_value = simd.add_scaled([0.0; MOVE_WIDTH], &of_ahead, policy[index]);
            let of_state =
                simd.add_scaled(through_value, &layout.move_logit.of(self.weights)[0], of_moves[index]);
            let of_sum = simd.through_relu(of_state, state);
            simd.accumulate(self.of(layout.move_kind, features.kind(board, cell)), &of_sum);
            simd.accumulate(self.of(layout.move_tag, each.tag_number()), &of_sum);
            simd.accumulate(&mut of_sources[board], &of_sum);
            simd.accumulate(&mut of_targets[cell], &of_sum);
            simd.accumulate(&mut of_shared, &of_sum);
        }
        simd.accumulate(self.of(layout.move_logit, 0), &of_logit_row);

        let of_pooled = simd.add(
            self.product(pooled, layout.value_global, of_hidden),
            &self.product(pooled, layout.move_global, of_shared),
        );
        let mut of_states = [simd.add_scaled([0.0; W], &of_pooled, POOL); 9];
        for board in grid::places(features.playable) {
            simd.accumulate(
                &mut of_states[board],
                &self.product(&states[board], layout.move_source, of_sources[board]),
            );
        }
        self.multiplied(&states[..9], layout.move_target, &of_targets);
        for board in grid::places(features.targets) {
            simd.accumulate(&mut of_states[board], &self.of_input(layout.move_target, &of_targets[board]));
        }
        of_states
    }

    /// Turns the gradient of a round's output into that of its input, and returns the input.
    #[inline(always)]
    fn exchange<const W: usize>(
        &mut self,
        round: &Round,
        features: &Features,
        of_states: &mut [[f32; W]; 9],
    ) -> &'a [[f32; W]] {
        let simd = self.simd;
        let open = grid::count(features.open);
        let changes = self.rows::<W>(open);
        let heard = self.rows::<W>(open);
        let pooled = self.row::<W>();
        let states = &self.rows::<W>(9)[..9];
        let mut of_sums = [[0.0; W]; 9];
        let mut of_shared = [0.0; W];
        for ((board, change), of_sum) in grid::places(features.open).zip(changes).zip(&mut of_sums) {
            *of_sum = simd.through_relu(of_states[board], change);
            simd.accumulate(&mut of_shared, of_sum);
        }
        self.multiplied(heard, round.local, &of_sums);
        for of_sum in &mut of_sums[..open] {
            *of_sum = self.of_input(round.local, of_sum);
        }

        let onward = round.onward.of::<GATES>(self.weights);
        let backward = round.backward.of(self.weights);
        let onward = &onward[..KINDS];
        let backward = &backward[..KINDS];
        let ranges = [round.onward.range(), round.backward.range()];
        let [of_onward, of_backward] =
            self.of_weights.get_disjoint_mut(ranges).expect("matrices do not overlap");
        let of_onward = &mut of_onward.as_chunks_mut().0[..KINDS];
        let of_backward = &mut of_backward.as_chunks_mut().0[..KINDS];
        for (board, &of_heard) in grid::places(features.open).zip(&of_sums) {
            simd.accumulate(&mut of_states[board], &of_heard);
            for (other, of_other) in of_states.iter_mut().enumerate() {
                let there = features.kind(board, other);
                let back = features.kind(other, board);
                *of_other = simd.add_product(*of_other, &of_heard, &simd.add(onward[there], &backward[back]));
                let of_gates = simd.folded_product(&of_heard, &states[other]);
                simd.accumulate(&mut of_onward[there], &of_gates);
                simd.accumulate(&mut of_backward[back], &of_gates);
            }
        }
        simd.accumulate(self.of(round.bias, 0), &of_shared);
        let of_pooled = self.product(pooled, round.global, of_shared);
        for of_state in of_states {
            *of_state = simd.add_scaled(*of_state, &of_pooled, POOL);
        }
        states
    }
}
