//! The policy, the moves' scores and the value in floats, forward and back, for a group of positions.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.

use std::iter::zip;
use std::ops::Range;

use uttt_game::tactics::{Outlook, TaggedMove, TaggedMoves};
use uttt_game::{Position, Wdl};

use super::layout::{HEAD_WIDTH, POOL};
use super::step::{Parameters, SliceGradient, Starts};
use super::trunk::{Member, Trunk};
use crate::math::{GradientRows, Rows, Sheet};
use crate::places::tag_number;
use crate::softmax;
use crate::training::move_score_gradient;

type HeadRow = [f32; HEAD_WIDTH];

/// The planes of a [`HeadRow`].
const PLANES: usize = HEAD_WIDTH / 16;

/// What a group is to learn: its share of each list in a `Batch`.
pub(super) struct Targets<'a> {
    pub(super) policy: &'a [f32],
    pub(super) move_scores: &'a [Option<f32>],
    pub(super) wdl: &'a [Wdl],
}

/// The sheets that the heads' matrices read and write, or their gradients.
#[derive(Default)]
struct HeadSheets {
    /// By position and board, its share in the state of a move that is made there.
    sources: Sheet,
    /// By position and board, its share in the state of a move that sends the opponent there.
    targets: Sheet,
    /// By position, the sum of all states.
    pooled: Sheet,
    /// By position, the pooled state's share in every move's state.
    shared: Sheet,
    /// The mean of the moves' states under the policy: a look one move ahead, for the value.
    ahead: Sheet,
    /// The value's hidden layer.
    hidden: Sheet,
}

/// Working memory. One value is reused for many groups.
#[derive(Default)]
pub(super) struct Heads {
    sheets: HeadSheets,
    gradients: HeadSheets,
    /// The look ahead's share in the value's hidden layer.
    by_moves: Sheet,
    tagged: TaggedMoves,
    /// For each position, its place in the lists of moves.
    pub(super) spans: Vec<Range<usize>>,
    moves: Vec<TaggedMove>,
    move_states: Vec<HeadRow>,
    move_logits: Vec<f32>,
    pub(super) policy: Vec<f32>,
    value_logits: Vec<[f32; 3]>,
    pub(super) chances: Vec<Wdl>,
}

impl Heads {
    #[inline(always)]
    pub(super) fn forward(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        positions: &[Position],
        group: &[Member],
        states: &Sheet,
    ) {
        self.sheets.pooled.reset(group.len(), step.layout.planes());
        for plane in 0..step.layout.planes() {
            for (sum, rows) in
                zip(self.sheets.pooled.plane_mut(plane), states.plane(plane).as_chunks::<9>().0)
            {
                for row in rows {
                    *sum = simd.add_scaled(*sum, row, POOL);
                }
            }
        }
        self.list_moves(positions);
        self.score_moves(simd, step, group, states);
        self.judge(simd, step, group.len());
    }

    fn list_moves(&mut self, positions: &[Position]) {
        self.spans.clear();
        self.moves.clear();
        for position in positions {
            let start = self.moves.len();
            self.tagged.fill(&Outlook::new(position));
            self.moves.extend(self.tagged.as_slice());
            self.spans.push(start..self.moves.len());
        }
        self.move_states.resize(self.moves.len(), [0.0; HEAD_WIDTH]);
        self.move_logits.resize(self.moves.len(), 0.0);
        self.policy.resize(self.moves.len(), 0.0);
    }

    #[inline(always)]
    fn score_moves(&mut self, simd: impl Rows, step: &Parameters<'_>, group: &[Member], states: &Sheet) {
        let sheets = &mut self.sheets;
        step.move_source.multiply(states, &mut sheets.sources);
        step.move_target.multiply(states, &mut sheets.targets);
        step.move_global.multiply(&sheets.pooled, &mut sheets.shared);
        sheets.ahead.reset(group.len(), PLANES);
        let by_tag = step.layout.move_tag.view(step.weights);
        let to_logit = &step.layout.move_logits.view(step.weights)[0];
        for (number, (member, span)) in zip(group, &self.spans).enumerate() {
            let shared: HeadRow = sheets.shared.row(number);
            for index in span.clone() {
                let each = self.moves[index];
                let board = each.mv.board();
                let cell = each.mv.cell();
                let encoded = step.tables[1][member.starts.cells[board][cell]..].as_flattened();
                let own = simd.add(by_tag[tag_number(each)], &encoded.as_chunks().0[0]);
                let boards =
                    simd.add(sheets.sources.row(9 * number + board), &sheets.targets.row(9 * number + cell));
                let state = simd.relu(simd.add(simd.add(own, &boards), &shared));
                self.move_states[index] = state;
                self.move_logits[index] = simd.dot(&state, to_logit);
                self.policy[index] = self.move_logits[index];
            }
            softmax(&mut self.policy[span.clone()]);
            let mut ahead = [0.0; HEAD_WIDTH];
            for index in span.clone() {
                ahead = simd.add_scaled(ahead, &self.move_states[index], self.policy[index]);
            }
            sheets.ahead.set_row(number, ahead);
        }
    }

    #[inline(always)]
    fn judge(&mut self, simd: impl Rows, step: &Parameters<'_>, count: usize) {
        let sheets = &mut self.sheets;
        step.value_global.multiply(&sheets.pooled, &mut sheets.hidden);
        step.value_moves.multiply(&sheets.ahead, &mut self.by_moves);
        let bias = &step.layout.value_bias.view(step.weights)[0];
        let rows = step.layout.value_logits.view(step.weights);
        self.value_logits.clear();
        self.chances.clear();
        for number in 0..count {
            let hidden: HeadRow =
                simd.relu(simd.add(simd.add(sheets.hidden.row(number), &self.by_moves.row(number)), bias));
            sheets.hidden.set_row(number, hidden);
            let mut chances =
                [simd.dot(&hidden, &rows[0]), simd.dot(&hidden, &rows[1]), simd.dot(&hidden, &rows[2])];
            self.value_logits.push(chances);
            softmax(&mut chances);
            self.chances.push(Wdl { win: chances[0], draw: chances[1], loss: chances[2] });
        }
    }

    /// Adds the losses and their gradient to `gradient`, and gives the `trunk` that of its states.
    #[inline(always)]
    pub(super) fn backward(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        targets: &Targets<'_>,
        grad_starts: &[Starts],
        gradient: &mut SliceGradient,
        trunk: &mut Trunk,
    ) {
        let count = grad_starts.len();
        let planes = step.layout.planes();
        self.gradients.pooled.reset(count, planes);
        self.undo_judging(simd, step, targets.wdl, gradient);
        self.undo_scoring(simd, step, targets, grad_starts, gradient);

        let Trunk { states, grad_states, .. } = trunk;
        let gradients = &mut self.gradients;
        let grad_weights = &mut gradient.weights;
        step.move_global.back_propagate(
            &self.sheets.pooled,
            &gradients.shared,
            grad_weights,
            Some(&mut gradients.pooled),
        );
        grad_states.reset(9 * count, planes);
        for plane in 0..planes {
            for (rows, grad_sum) in
                zip(grad_states.plane_mut(plane).as_chunks_mut::<9>().0, gradients.pooled.plane(plane))
            {
                *rows = [simd.add_scaled([0.0; 16], grad_sum, POOL); 9];
            }
        }
        step.move_source.back_propagate(states, &gradients.sources, grad_weights, Some(grad_states));
        step.move_target.back_propagate(states, &gradients.targets, grad_weights, Some(grad_states));
    }

    #[inline(always)]
    fn undo_judging(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        targets: &[Wdl],
        gradient: &mut SliceGradient,
    ) {
        let layout = step.layout;
        let Heads { sheets, gradients, .. } = self;
        let grad_weights = &mut gradient.weights;
        gradients.hidden.reset(targets.len(), PLANES);
        gradients.ahead.reset(targets.len(), PLANES);
        for (number, &target) in targets.iter().enumerate() {
            let hidden: HeadRow = sheets.hidden.row(number);
            let grad_logits =
                gradient.losses.add_value(&self.value_logits[number], self.chances[number], target);
            let mut grad_hidden = [0.0; HEAD_WIDTH];
            for (index, grad_logit) in grad_logits.into_iter().enumerate() {
                grad_hidden =
                    simd.add_scaled(grad_hidden, &layout.value_logits.view(step.weights)[index], grad_logit);
                let grad_row = &mut layout.value_logits.view_mut(grad_weights)[index];
                *grad_row = simd.add_scaled(*grad_row, &hidden, grad_logit);
            }
            let grad_sum = simd.through_relu(grad_hidden, &hidden);
            simd.accumulate(&mut layout.value_bias.view_mut(grad_weights)[0], &grad_sum);
            gradients.hidden.set_row(number, grad_sum);
        }
        step.value_global.back_propagate(
            &sheets.pooled,
            &gradients.hidden,
            grad_weights,
            Some(&mut gradients.pooled),
        );
        step.value_moves.back_propagate(
            &sheets.ahead,
            &gradients.hidden,
            grad_weights,
            Some(&mut gradients.ahead),
        );
    }

    #[inline(always)]
    fn undo_scoring(
        &mut self,
        simd: impl Rows,
        step: &Parameters<'_>,
        targets: &Targets<'_>,
        grad_starts: &[Starts],
        gradient: &mut SliceGradient,
    ) {
        let layout = step.layout;
        let gradients = &mut self.gradients;
        gradients.sources.reset(9 * grad_starts.len(), PLANES);
        gradients.targets.reset(9 * grad_starts.len(), PLANES);
        gradients.shared.reset(grad_starts.len(), PLANES);
        let to_logits = layout.move_logits.view(step.weights);
        let mut grad_to_logits = [[0.0; HEAD_WIDTH]; 2];
        let mut grad_priors = [0.0; 81];
        for (number, (span, grad_starts)) in zip(&self.spans, grad_starts).enumerate() {
            let grad_priors = &mut grad_priors[..span.len()];
            grad_priors.copy_from_slice(&self.policy[span.clone()]);
            gradient.losses.add_policy(
                &self.move_logits[span.clone()],
                grad_priors,
                &targets.policy[span.clone()],
            );
            let grad_ahead: HeadRow = gradients.ahead.row(number);
            let mut grad_shared = [0.0; HEAD_WIDTH];
            for (index, &grad_prior) in zip(span.clone(), &*grad_priors) {
                let state = &self.move_states[index];
                let grad_score =
                    move_score_gradient(simd.dot(state, &to_logits[1]), targets.move_scores[index]);
                let mut grad_state = simd.add_scaled([0.0; HEAD_WIDTH], &grad_ahead, self.policy[index]);
                for (output, grad_logit) in [(0, grad_prior), (1, grad_score)] {
                    grad_state = simd.add_scaled(grad_state, &to_logits[output], grad_logit);
                    grad_to_logits[output] = simd.add_scaled(grad_to_logits[output], state, grad_logit);
                }
                let grad_sum = simd.through_relu(grad_state, state);

                let each = self.moves[index];
                let board = each.mv.board();
                let cell = each.mv.cell();
                let grad_encoded = gradient.cells.parts[grad_starts.cells[board][cell]..].as_flattened_mut();
                simd.accumulate(&mut grad_encoded.as_chunks_mut().0[0], &grad_sum);
                simd.accumulate(
                    &mut layout.move_tag.view_mut(&mut gradient.weights)[tag_number(each)],
                    &grad_sum,
                );
                for (sheet, row) in [
                    (&mut gradients.sources, 9 * number + board),
                    (&mut gradients.targets, 9 * number + cell),
                ] {
                    sheet.set_row(row, simd.add(sheet.row(row), &grad_sum));
                }
                simd.accumulate(&mut grad_shared, &grad_sum);
            }
            gradients.shared.set_row(number, grad_shared);
        }
        for (sum, term) in zip(layout.move_logits.view_mut(&mut gradient.weights), &grad_to_logits) {
            simd.accumulate(sum, term);
        }
    }
}
