//! The pass for play, in 16-bit integers.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::iter::zip;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, Wdl, grid};

use super::baked::{Baked, CELL_STRIPS, Encoded, STATE_STEPS};
use super::features::Features;
use super::headroom::{Crowding, Headroom, Sum, probe_positions};
use super::layout::{Layout, POOL};
use crate::math::{Lanes, Plane, STEPS_IN_ONE, Strip};
use crate::places::{DIAGONALS, LINE_CLASS, LINES, role, tag_number};
use crate::{Evaluator, Prediction, softmax};

/// The row of a plane that holds the sum of all states.
const POOLED: usize = 9;

/// A position with its boards in the rows of the planes. The open ones come first, since only they change.
struct Seating<'a> {
    /// Each board's row.
    rows: [usize; 9],
    open: usize,
    /// By the rows of two boards, the outputs for the cell of the first that sends to the second.
    cells: [[&'a [Strip; CELL_STRIPS]; 9]; 9],
}

impl<'a> Seating<'a> {
    #[inline(always)]
    fn new(baked: &'a Baked, features: &Features) -> Seating<'a> {
        let open = grid::count(features.open);
        let mut rows = [0; 9];
        let mut next = [open, 0];
        for board in 0..9 {
            let group = usize::from(features.open >> board & 1);
            rows[board] = next[group];
            next[group] += 1;
        }
        let table = &baked.cells[..];
        let mut cells = [[table.first_chunk().unwrap(); 9]; 9];
        for board in grid::places(features.open) {
            for cell in 0..9 {
                let start = usize::from(features.boards[board].classes[cell]) * baked.cell_strips;
                cells[rows[board]][rows[cell]] = table[start..].first_chunk().unwrap();
            }
        }
        Seating { rows, open, cells }
    }
}

/// One thread's working memory.
#[derive(Clone)]
struct Activations {
    states: Vec<Plane>,
    /// What each open board hears.
    heard: Vec<Plane>,
    /// The states after the round in progress.
    next_states: Vec<Plane>,
    move_states: [[Strip; 2]; 81],
    /// In the first row, the mean of those under the policy.
    ahead: [Plane; 2],
    /// Kept only while the headroom is being chosen.
    crowding: Option<Crowding>,
}

#[derive(Clone)]
struct CellsEvaluator {
    baked: Arc<Baked>,
    /// The best vector instructions that this CPU has.
    level: Level,
    activations: Activations,
}

pub(super) fn new_evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
    Box::new(CellsEvaluator::calibrated(dimensions, weights))
}

impl CellsEvaluator {
    /// The evaluator with the least headroom that leaves no sum crowded.
    fn calibrated(dimensions: &[usize], weights: &[f32]) -> CellsEvaluator {
        let layout = Layout::new(dimensions);
        let encoded = Encoded::new(&layout, weights);
        let mut headroom = Headroom::usual(layout.rounds.len());
        loop {
            let mut evaluator =
                CellsEvaluator::new(Baked::new(layout.clone(), weights, &encoded, headroom.clone()));
            evaluator.activations.crowding = Some(Crowding::default());
            for position in probe_positions() {
                evaluator.predict(&position);
            }
            if !headroom.widen(&evaluator.activations.crowding.take().unwrap()) {
                return evaluator;
            }
        }
    }

    fn new(baked: Baked) -> CellsEvaluator {
        let planes = vec![Plane::default(); baked.layout.planes()];
        let activations = Activations {
            states: planes.clone(),
            heard: planes.clone(),
            next_states: planes,
            move_states: [[Strip::default(); 2]; 81],
            ahead: [Plane::default(); 2],
            crowding: None,
        };
        CellsEvaluator { baked: Arc::new(baked), level: Level::new(), activations }
    }
}

impl Evaluator for CellsEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let CellsEvaluator { baked, level, activations } = self;
        dispatch!(*level, simd => {
            let lanes = Lanes(simd);
            let features = &Features::new(position);
            let seating = &Seating::new(baked, features);
            activations.first_states(lanes, baked, features, seating);
            for round in 0..baked.rounds.len() {
                activations.listen(lanes, baked, seating, round);
                activations.change(lanes, baked, seating, round);
            }
            activations.pool(lanes);
            let policy = prediction.policy_mut(moves.len());
            activations.score_moves(lanes, baked, features, seating, moves, policy);
            prediction.wdl = activations.judge(lanes, baked, policy);
        });
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}

impl Activations {
    /// A board's first state comes from its profile, its role, and the big lines through it.
    #[inline(always)]
    fn first_states<S: Simd>(
        &mut self,
        lanes: Lanes<S>,
        baked: &Baked,
        features: &Features,
        seating: &Seating,
    ) {
        let planes = self.states.len();
        for (plane, (states, next_states)) in zip(&mut self.states, &mut self.next_states).enumerate() {
            let mut encoded = [[Strip::default(); 3]; 9];
            for board in 0..9 {
                for output in 0..3 {
                    let row = 3 * usize::from(features.boards[board].profile) + output;
                    encoded[board][output] = baked.boards[row * planes + plane];
                }
            }
            let mut lines = [Strip::default(); 9];
            for line in 0..8 {
                let mut sides = [Strip::default(); 2];
                for side in 0..2 {
                    let mut sum = baked.line_bias[(2 * LINE_CLASS[line] + side) * planes + plane];
                    for &board in &LINES[line] {
                        sum = lanes.strip_sum(sum, encoded[board][side]);
                    }
                    sides[side] = lanes.at_least(sum, 0);
                }
                lines[line] = lanes.strip_difference(sides[0], sides[1]);
            }
            for board in 0..9 {
                let bias = baked.role[role(features.playable, board) * planes + plane];
                let mut state = lanes.strip_sum(encoded[board][2], bias);
                for &line in &[board / 3, 3 + board % 3, DIAGONALS[board][0], DIAGONALS[board][1]] {
                    state = lanes.strip_sum(state, lines[line]);
                }
                states[seating.rows[board]] = state;
            }
            if let Some(crowding) = &mut self.crowding {
                crowding.note(Sum::FirstState, &states[..9]);
            }
            for _ in 0..baked.headroom.doublings(Sum::FirstState) {
                for state in &mut states[..9] {
                    *state = lanes.strip_sum(*state, *state);
                }
            }
            *next_states = *states;
        }
    }

    /// Each open board hears every board, through the gates of the two cells that link them.
    #[inline(always)]
    fn listen<S: Simd>(&mut self, lanes: Lanes<S>, baked: &Baked, seating: &Seating, round: usize) {
        for (plane, (states, heard)) in zip(&self.states, &mut self.heard).enumerate() {
            let [onward, backward] = baked.layout.gate_parts(round, plane);
            for row in 0..seating.open.min(9) {
                let mut sum = Strip::default();
                for other in 0..9 {
                    let gates = lanes
                        .strip_sum(seating.cells[row][other][onward], seating.cells[other][row][backward]);
                    sum = lanes.strip_sum(sum, lanes.strip_product(gates, states[other]));
                }
                heard[row] = sum;
            }
            if let Some(crowding) = &mut self.crowding {
                crowding.note(Sum::Heard(round), &heard[..seating.open]);
            }
        }
    }

    /// Adds to each open board's state the product of its two factors.
    #[inline(always)]
    fn change<S: Simd>(&mut self, lanes: Lanes<S>, baked: &Baked, seating: &Seating, round: usize) {
        let mut first = 0;
        // Three rows share the loads of the weights, and no row is left alone unless it is the only one.
        while first < seating.open {
            first += match seating.open - first {
                1 => self.change_rows::<S, 1>(lanes, baked, round, first),
                2 | 4 => self.change_rows::<S, 2>(lanes, baked, round, first),
                _ => self.change_rows::<S, 3>(lanes, baked, round, first),
            };
        }
        std::mem::swap(&mut self.states, &mut self.next_states);
    }

    /// Adds the product of its two factors to each of `R` states from `first`, and returns their number.
    #[inline(always)]
    fn change_rows<S: Simd, const R: usize>(
        &mut self,
        lanes: Lanes<S>,
        baked: &Baked,
        round: usize,
        first: usize,
    ) -> usize {
        let round = &baked.rounds[round];
        for (plane, (states, next_states)) in zip(&self.states, &mut self.next_states).enumerate() {
            let own = round.own.strips::<S, R>(lanes, &self.states, first, plane);
            let heard = round.heard.strips::<S, R>(lanes, &self.heard, first, plane);
            for row in 0..R {
                let change = lanes.strip_product(lanes.at_least(own[row], -32767), heard[row]);
                next_states[first + row] = lanes.strip_sum(states[first + row], change);
            }
        }
        R
    }

    #[inline(always)]
    fn pool<S: Simd>(&mut self, lanes: Lanes<S>) {
        let share = Strip::fraction(POOL * STEPS_IN_ONE / STATE_STEPS);
        for states in &mut self.states {
            let mut sum = Strip::default();
            for row in 0..9 {
                sum = lanes.strip_sum(sum, lanes.strip_product(states[row], share));
            }
            states[POOLED] = sum;
        }
    }

    /// Gives each move a state and a share of the `policy`.
    #[inline(always)]
    fn score_moves<S: Simd>(
        &mut self,
        lanes: Lanes<S>,
        baked: &Baked,
        features: &Features,
        seating: &Seating,
        moves: &[TaggedMove],
        policy: &mut [f32],
    ) {
        let mut sources = [Plane::default(); 2];
        let mut targets = sources;
        for part in 0..2 {
            let [shared] = baked.move_global.strips(lanes, &self.states, POOLED, part);
            for board in grid::places(features.playable) {
                let [source] = baked.move_source.strips(lanes, &self.states, seating.rows[board], part);
                sources[part][board] = lanes.strip_sum(source, shared);
            }
            for (band, targets) in targets[part].as_chunks_mut::<3>().0.iter_mut().enumerate() {
                *targets = baked.move_target.strips(lanes, &self.states, 3 * band, part);
            }
            if let Some(crowding) = &mut self.crowding {
                crowding.note(Sum::MoveState, &[&[shared][..], &sources[part], &targets[part]].concat());
            }
        }
        for ((each, state), logit) in zip(zip(moves, &mut self.move_states), policy.iter_mut()) {
            let board = each.mv.board();
            let target = seating.rows[each.mv.cell()];
            let cell = seating.cells[seating.rows[board]][target];
            for part in 0..2 {
                let own = lanes.strip_sum(cell[part], baked.move_tag[2 * tag_number(*each) + part]);
                let boards = lanes.strip_sum(sources[part][board], targets[part][target]);
                state[part] = lanes.at_least(lanes.strip_sum(own, boards), 0);
            }
            *logit = baked.move_logit.output(lanes, *state);
        }
        if let Some(crowding) = &mut self.crowding {
            crowding.note(Sum::MoveState, self.move_states[..moves.len()].as_flattened());
        }
        softmax(policy);
    }

    #[inline(always)]
    fn judge<S: Simd>(&mut self, lanes: Lanes<S>, baked: &Baked, policy: &[f32]) -> Wdl {
        let mut ahead = [Strip::default(); 2];
        for (state, &share) in zip(&self.move_states, policy) {
            for part in 0..2 {
                ahead[part] =
                    lanes.strip_sum(ahead[part], lanes.strip_product(state[part], Strip::fraction(share)));
            }
        }
        for part in 0..2 {
            self.ahead[part][0] = ahead[part];
        }
        let mut hidden = [Strip::default(); 2];
        for part in 0..2 {
            let [overall] = baked.value_global.strips(lanes, &self.states, POOLED, part);
            let [by_moves] = baked.value_moves.strips(lanes, &self.ahead, 0, part);
            hidden[part] = lanes.at_least(lanes.strip_sum(overall, by_moves), 0);
            if let Some(crowding) = &mut self.crowding {
                crowding.note(Sum::ValueHidden, &[overall, by_moves, hidden[part]]);
            }
        }
        let mut chances = [0.0; 3];
        for (logit, row) in zip(&mut chances, &baked.value_logits) {
            *logit = row.output(lanes, hidden);
        }
        softmax(&mut chances);
        Wdl { win: chances[0], draw: chances[1], loss: chances[2] }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::math::levels;
    use crate::{Model, Shape};

    /// One CPU's sums stop at their limit where another's wrap around, so this would also show an overflow.
    fn assert_instruction_sets_agree(shape: &Shape, weights: &[f32]) {
        let mut evaluator = CellsEvaluator::calibrated(shape.dimensions(), weights);
        for position in Rng::new(3).positions(Rules::Standard).take(200) {
            let expected = evaluator.predict(&position);
            assert!((expected.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            for level in levels() {
                evaluator.level = level;
                let prediction = evaluator.predict(&position);
                assert_eq!((prediction.policy(), prediction.wdl), (expected.policy(), expected.wdl));
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_prediction() {
        let shape = Shape::new("cells-1", vec![48, 2]).unwrap();
        let model = Model::random(Rules::Standard, shape, &mut Rng::new(1));
        assert_instruction_sets_agree(model.shape(), model.weights());
    }

    #[test]
    fn extreme_weights_cannot_overflow_the_largest_network() {
        let shape = Shape::new("cells-1", vec![128, 8]).unwrap();
        for weight in [1e3, -1e3, 1.0, 0.0, 1e-30] {
            assert_instruction_sets_agree(&shape, &vec![weight; shape.weight_count()]);
        }
    }
}
