//! The boards' states in floats, forward and back, for a group of positions. A sheet has nine rows for each position.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::iter::zip;

use uttt_game::grid;

use super::features::Features;
use super::layout::{FACTOR_LIMIT, LINE_WEIGHT, STATE_LIMIT};
use super::step::{Parameters, SliceGradient, Starts};
use crate::math::{GradientRows, Part, Rows, Sheet};
use crate::places::{DIAGONALS, LINE_CLASS, LINES, role};

/// One position of a group.
pub(super) struct Member {
    pub(super) features: Features,
    pub(super) starts: Starts,
}

/// What one round computes.
#[derive(Clone, Default)]
struct RoundSheets {
    /// The states before the round.
    states: Sheet,
    heard: Sheet,
    /// The two factors of the change: from the states, and from what is heard.
    factors: [Sheet; 2],
}

/// Working memory. One value is reused for many groups.
#[derive(Default)]
pub(super) struct Trunk {
    rounds: Vec<RoundSheets>,
    /// The states after the last round.
    pub(super) states: Sheet,
    /// The gradient for those, and then for each round's in turn.
    pub(super) grad_states: Sheet,
    grad_heard: Sheet,
    grad_factors: [Sheet; 2],
}

/// The nine rows of the position with this `number`, in one plane.
#[inline(always)]
fn rows(sheet: &Sheet, plane: usize, number: usize) -> &[Part; 9] {
    &sheet.plane(plane).as_chunks().0[number]
}

#[inline(always)]
fn rows_mut(sheet: &mut Sheet, plane: usize, number: usize) -> &mut [Part; 9] {
    &mut sheet.plane_mut(plane).as_chunks_mut().0[number]
}

/// What counts for a big line, or with `side` 1 what counts against it, after the ReLU.
#[inline(always)]
fn line_side(
    simd: impl Rows,
    step: &Parameters<'_>,
    member: &Member,
    line: usize,
    side: usize,
    plane: usize,
) -> Part {
    let planes = step.layout.planes();
    let mut sum = step.weights[step.layout.line_bias.range()].as_chunks().0
        [(2 * LINE_CLASS[line] + side) * planes + plane];
    for board in LINES[line] {
        sum = simd.add(sum, &step.tables[0][member.starts.boards[board] + side * planes + plane]);
    }
    simd.relu(sum)
}

impl Trunk {
    #[inline(always)]
    pub(super) fn forward(&mut self, simd: impl Rows, step: &Parameters<'_>, group: &[Member]) {
        self.first_states(simd, step, group);
        self.rounds.resize(step.rounds.len(), RoundSheets::default());
        for (round, sheets) in self.rounds.iter_mut().enumerate() {
            sheets.states.clone_from(&self.states);
            sheets.listen(simd, step, group, round);
            sheets.change(simd, step, group, round, &mut self.states);
        }
    }

    #[inline(always)]
    fn first_states(&mut self, simd: impl Rows, step: &Parameters<'_>, group: &[Member]) {
        let planes = step.layout.planes();
        let roles = step.weights[step.layout.role.range()].as_chunks().0;
        self.states.reset(9 * group.len(), planes);
        for (number, member) in group.iter().enumerate() {
            for plane in 0..planes {
                let mut lines = [[0.0; 16]; 9];
                for line in 0..8 {
                    let against = line_side(simd, step, member, line, 1, plane);
                    lines[line] =
                        simd.add_scaled(line_side(simd, step, member, line, 0, plane), &against, -1.0);
                }
                for (board, state) in rows_mut(&mut self.states, plane, number).iter_mut().enumerate() {
                    let own = step.tables[0][member.starts.boards[board] + 2 * planes + plane];
                    *state = simd.add(own, &roles[role(member.features.playable, board) * planes + plane]);
                    for line in [board / 3, 3 + board % 3, DIAGONALS[board][0], DIAGONALS[board][1]] {
                        *state = simd.add_scaled(*state, &lines[line], LINE_WEIGHT);
                    }
                    *state = simd.clamped(*state, STATE_LIMIT);
                }
            }
        }
    }

    /// Adds to `gradient` from `grad_states`. `grad_starts` are each position's starts in it.
    #[inline(always)]
    pub(super) fn backward(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        group: &[Member],
        grad_starts: &[Starts],
        gradient: &mut SliceGradient,
    ) {
        for round in (0..self.rounds.len()).rev() {
            self.undo_change(simd, step, group, round, &mut gradient.weights);
            self.undo_listening(simd, step, group, grad_starts, round, &mut gradient.cells.parts);
        }
        let layout = step.layout;
        let planes = layout.planes();
        for plane in 0..planes {
            for (grad_state, state) in
                zip(self.grad_states.plane_mut(plane), self.rounds[0].states.plane(plane))
            {
                *grad_state = simd.through_clamp(*grad_state, state, STATE_LIMIT);
            }
        }
        for (number, (member, grad_starts)) in zip(group, grad_starts).enumerate() {
            for plane in 0..planes {
                let grad_states = rows(&self.grad_states, plane, number);
                let grad_roles = gradient.weights[layout.role.range()].as_chunks_mut().0;
                let grad_table = &mut gradient.boards.parts[plane..];
                for (board, grad_state) in grad_states.iter().enumerate() {
                    simd.accumulate(&mut grad_table[grad_starts.boards[board] + 2 * planes], grad_state);
                    simd.accumulate(
                        &mut grad_roles[role(member.features.playable, board) * planes + plane],
                        grad_state,
                    );
                }
                let grad_biases = gradient.weights[layout.line_bias.range()].as_chunks_mut().0;
                for (line, [a, b, c]) in LINES.into_iter().enumerate() {
                    let grad_line = simd.add(simd.add(grad_states[a], &grad_states[b]), &grad_states[c]);
                    for (side, weight) in [(0, LINE_WEIGHT), (1, -LINE_WEIGHT)] {
                        let output = line_side(simd, step, member, line, side, plane);
                        let grad_sum =
                            simd.through_relu(simd.add_scaled([0.0; 16], &grad_line, weight), &output);
                        simd.accumulate(
                            &mut grad_biases[(2 * LINE_CLASS[line] + side) * planes + plane],
                            &grad_sum,
                        );
                        for board in [a, b, c] {
                            simd.accumulate(
                                &mut grad_table[grad_starts.boards[board] + side * planes],
                                &grad_sum,
                            );
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn undo_change(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        group: &[Member],
        round: usize,
        grad_weights: &mut [f32],
    ) {
        let planes = step.layout.planes();
        let outputs = self.rounds.get(round + 1).map_or(&self.states, |next| &next.states);
        for plane in 0..planes {
            for (grad_state, state) in zip(self.grad_states.plane_mut(plane), outputs.plane(plane)) {
                *grad_state = simd.through_clamp(*grad_state, state, STATE_LIMIT);
            }
        }
        let sheets = &self.rounds[round];
        let matrices = step.layout.rounds[round];
        for (side, [_, bias]) in [matrices.own, matrices.heard].into_iter().enumerate() {
            self.grad_factors[side].reset(9 * group.len(), planes);
            for (plane, grad_bias) in
                grad_weights[bias.range()].as_chunks_mut::<16>().0.iter_mut().enumerate()
            {
                let mut total = *grad_bias;
                for (number, member) in group.iter().enumerate() {
                    let factors = rows(&sheets.factors[side], plane, number);
                    let others = rows(&sheets.factors[1 - side], plane, number);
                    let grad_states = rows(&self.grad_states, plane, number);
                    let grad_factors = rows_mut(&mut self.grad_factors[side], plane, number);
                    for board in grid::places(member.features.open) {
                        let product = simd.add_product([0.0; 16], &grad_states[board], &others[board]);
                        grad_factors[board] = simd.through_clamp(product, &factors[board], FACTOR_LIMIT);
                        total = simd.add(total, &grad_factors[board]);
                    }
                }
                *grad_bias = total;
            }
        }
        let [own, heard] = &step.rounds[round];
        self.grad_heard.reset(9 * group.len(), planes);
        own.back_propagate(&sheets.states, &self.grad_factors[0], grad_weights, Some(&mut self.grad_states));
        heard.back_propagate(&sheets.heard, &self.grad_factors[1], grad_weights, Some(&mut self.grad_heard));
    }

    #[inline(always)]
    fn undo_listening(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        group: &[Member],
        grad_starts: &[Starts],
        round: usize,
        grad_table: &mut [Part],
    ) {
        let table = &step.tables[1][..];
        for (number, (member, grad_starts)) in zip(group, grad_starts).enumerate() {
            let starts = &member.starts.cells;
            for plane in 0..step.layout.planes() {
                let [onward, backward] = step.layout.gate_parts(round, plane);
                let states = rows(&self.rounds[round].states, plane, number);
                let grad_heard = rows(&self.grad_heard, plane, number);
                let grad_states = rows_mut(&mut self.grad_states, plane, number);
                for board in grid::places(member.features.open) {
                    let grad_heard = grad_heard[board];
                    for other in 0..9 {
                        let gates = simd.add(
                            table[starts[board][other] + onward],
                            &table[starts[other][board] + backward],
                        );
                        grad_states[other] = simd.add_product(grad_states[other], &grad_heard, &gates);
                        for place in [
                            grad_starts.cells[board][other] + onward,
                            grad_starts.cells[other][board] + backward,
                        ] {
                            grad_table[place] =
                                simd.add_product(grad_table[place], &grad_heard, &states[other]);
                        }
                    }
                }
            }
        }
    }
}

impl RoundSheets {
    /// Each open board hears every board, through the gates of the two cells that link them.
    #[inline(always)]
    fn listen(&mut self, simd: impl Rows, step: &Parameters<'_>, group: &[Member], round: usize) {
        let table = &step.tables[1][..];
        self.heard.reset(9 * group.len(), step.layout.planes());
        for (number, member) in group.iter().enumerate() {
            let starts = &member.starts.cells;
            for plane in 0..step.layout.planes() {
                let [onward, backward] = step.layout.gate_parts(round, plane);
                let states = rows(&self.states, plane, number);
                let heard = rows_mut(&mut self.heard, plane, number);
                for board in grid::places(member.features.open) {
                    let mut sum = [0.0; 16];
                    for other in 0..9 {
                        let gates = simd.add(
                            table[starts[board][other] + onward],
                            &table[starts[other][board] + backward],
                        );
                        sum = simd.add_product(sum, &states[other], &gates);
                    }
                    heard[board] = sum;
                }
            }
        }
    }

    /// Adds to each open board's row of `states` the product of its two factors.
    #[inline(always)]
    fn change(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        group: &[Member],
        round: usize,
        states: &mut Sheet,
    ) {
        let matrices = step.layout.rounds[round];
        for (side, (inputs, [_, bias])) in
            [(&self.states, matrices.own), (&self.heard, matrices.heard)].into_iter().enumerate()
        {
            step.rounds[round][side].multiply(inputs, &mut self.factors[side]);
            for plane in 0..step.layout.planes() {
                let bias = &step.weights[bias.range()].as_chunks().0[plane];
                for factor in self.factors[side].plane_mut(plane) {
                    *factor = simd.clamped(simd.add(*factor, bias), FACTOR_LIMIT);
                }
            }
        }
        for plane in 0..step.layout.planes() {
            for (number, member) in group.iter().enumerate() {
                let own = rows(&self.factors[0], plane, number);
                let heard = rows(&self.factors[1], plane, number);
                let states = rows_mut(states, plane, number);
                for board in grid::places(member.features.open) {
                    let sum = simd.add_product(states[board], &own[board], &heard[board]);
                    states[board] = simd.clamped(sum, STATE_LIMIT);
                }
            }
        }
    }
}
