//! The pass of `boards-1` for play: the trunk in 16-bit integers, and then the heads in floats.
//!
//! What runs for each position is inlined and has no closures, so that it is compiled for the caller's vector instructions.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::iter::zip;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, Wdl, grid};

use super::baked::Baked;
use super::{MOVE_WIDTH, VALUE_WIDTH};
use crate::features::pattern;
use crate::layers::{POOL, POOLED};
use crate::math::{FloatOps, LANES, Lanes, Scale, Tile, Vector, Words, quantised_pair};
use crate::patterns::{KINDS, PATTERNS, Pattern};
use crate::places::{DIAGONALS, LINE_CLASS, LINES, PLACE_CLASS, role, tag_number};
use crate::{Evaluator, Prediction, softmax};

#[derive(Clone)]
pub(super) struct BoardsEvaluator {
    baked: Arc<Baked>,
    /// The best vector instructions that this CPU has.
    level: Level,
    states: Vec<Tile>,
    /// For each open board in turn, its state plus its messages.
    received: Vec<Tile>,
    /// The states of two boards side by side, so that one instruction weighs both. The last is paired with zeros.
    pairs: Vec<[Words; 5]>,
    move_states: [[f32; MOVE_WIDTH]; 81],
}

/// In each lane, the sum of some `pairs` with their `weights`.
#[inline(always)]
fn weigh<S: Simd, const N: usize>(
    lanes: Lanes<S>,
    pairs: &[Words; N],
    weights: &[Words; N],
    scale: Scale,
) -> Vector {
    let mut sums = [lanes.fill(scale.half()); 2];
    for pair in 0..N {
        for half in 0..2 {
            sums[half] = lanes.add_dots(sums[half], pairs[pair][half], weights[pair][half]);
        }
    }
    scale.narrow(lanes, sums)
}

impl BoardsEvaluator {
    pub(super) fn new(baked: Baked) -> BoardsEvaluator {
        let states = vec![Tile::default(); baked.module.role.matrix.columns / LANES];
        BoardsEvaluator {
            baked: Arc::new(baked),
            level: Level::new(),
            pairs: vec![Default::default(); states.len()],
            received: states.clone(),
            states,
            move_states: [[0.0; MOVE_WIDTH]; 81],
        }
    }

    #[inline(always)]
    fn first_states<S: Simd>(&mut self, lanes: Lanes<S>, boards: &[Pattern; 9], playable: u16) {
        let (baked, tiles) = (&*self.baked, self.states.len());
        for (tile, states) in self.states.iter_mut().enumerate() {
            let mut lines = [Vector::default(); 9];
            for line in 0..8 {
                let mut sum = baked.line_bias[LINE_CLASS[line] * tiles + tile];
                for &board in &LINES[line] {
                    sum = lanes.sum(sum, baked.table[2 * usize::from(boards[board].profile) * tiles + tile]);
                }
                lines[line] = lanes.max(sum, Vector::default());
            }
            for board in 0..9 {
                let mut context = lines[board / 3];
                for &line in &[3 + board % 3, DIAGONALS[board][0], DIAGONALS[board][1]] {
                    context = lanes.sum(context, lines[line]);
                }
                let own = baked.table[(2 * usize::from(boards[board].profile) + 1) * tiles + tile];
                let own = lanes.sum(own, baked.role[role(playable, board) * tiles + tile]);
                let gains = baked.line_gain[PLACE_CLASS[board] * tiles + tile];
                let state = weigh(lanes, &[lanes.pair_up(context, own)], &[gains], baked.gain_scale);
                states[board] = lanes.max(state, Vector::default());
            }
        }
    }

    /// Brings the pairs and the pooled state up to date.
    #[inline(always)]
    fn pool<S: Simd>(&mut self, lanes: Lanes<S>) {
        let scale = Scale::new(POOL, 9.0 * POOL);
        for (states, pairs) in zip(&mut self.states, &mut self.pairs) {
            states[POOLED] = Vector::default();
            for pair in 0..5 {
                pairs[pair] = lanes.pair_up(states[2 * pair], states[2 * pair + 1]);
            }
            states[POOLED] =
                weigh(lanes, pairs, &[[lanes.fill(quantised_pair(POOL, POOL, scale.factor)); 2]; 5], scale);
        }
    }

    #[inline(always)]
    fn exchange<S: Simd>(&mut self, lanes: Lanes<S>, round: usize, boards: &[Pattern; 9], open: u16) {
        let round = &self.baked.rounds[round];
        let gates = &round.gates[..KINDS * KINDS];
        for (row, board) in grid::places(open).enumerate() {
            let mut own_gates = [Vector::default(); 10];
            for other in 0..9 {
                own_gates[other] =
                    gates[boards[board].kinds[other] as usize * KINDS + boards[other].kinds[board] as usize];
            }
            let mut weights = [Words::default(); 5];
            for pair in 0..5 {
                weights[pair] = lanes.pair_up(own_gates[2 * pair], own_gates[2 * pair + 1]);
            }
            for (received, (states, pairs)) in zip(&mut self.received, zip(&self.states, &self.pairs)) {
                received[row] = lanes.sum(weigh(lanes, pairs, &weights, round.gate_scale), states[board]);
            }
        }
        for tile in 0..self.states.len() {
            let [global] = round.global.outputs(lanes, &self.states, [POOLED], tile);
            let shared = lanes.sum(global, round.bias[tile]);
            let mut locals = [[Vector::default(); 3]; 3];
            for band in 0..grid::count(open).div_ceil(3) {
                locals[band] =
                    round.local.outputs(lanes, &self.received, [3 * band, 3 * band + 1, 3 * band + 2], tile);
            }
            for (board, &local) in zip(grid::places(open), locals.as_flattened()) {
                let state = &mut self.states[tile][board];
                *state = lanes.sum(lanes.max(lanes.sum(shared, local), Vector::default()), *state);
            }
        }
    }

    #[inline(always)]
    fn policy<S: Simd>(
        &mut self,
        simd: S,
        boards: &[Pattern; 9],
        playable: u16,
        moves: &[TaggedMove],
        policy: &mut [f32],
    ) {
        let (lanes, baked) = (Lanes(simd), &*self.baked);
        let shared = baked.move_global.floats(lanes, &self.states, POOLED);
        let mut sources = [shared; 9];
        for board in grid::places(playable) {
            sources[board] = simd.add(baked.move_source.floats(lanes, &self.states, board), &shared);
        }
        let mut targets = [shared; 9];
        for board in 0..9 {
            targets[board] = baked.move_target.floats(lanes, &self.states, board);
        }
        let (module, weights) = (&baked.module, &baked.weights[..]);
        let (by_kind, by_tag) = (module.move_kind.rows(weights), module.heads.move_tag.rows(weights));
        let to_logit = &module.heads.move_logits.rows(weights)[0];
        for ((each, state), logit) in zip(zip(moves, &mut self.move_states), &mut *policy) {
            let (board, cell) = (each.mv.board(), each.mv.cell());
            let own = simd.add(by_kind[boards[board].kinds[cell] as usize], &by_tag[tag_number(*each)]);
            *state = simd.relu(simd.add(simd.add(own, &sources[board]), &targets[cell]));
            *logit = simd.dot(state, to_logit);
        }
        softmax(policy);
    }

    #[inline(always)]
    fn value<S: Simd>(&self, simd: S, policy: &[f32]) -> Wdl {
        let (heads, weights) = (&self.baked.module.heads, &self.baked.weights[..]);
        let mut ahead = [0.0; MOVE_WIDTH];
        for (state, &share) in zip(&self.move_states, policy) {
            ahead = simd.add_scaled(ahead, state, share);
        }
        let mut hidden: [f32; VALUE_WIDTH] =
            self.baked.value_global.floats(Lanes(simd), &self.states, POOLED);
        for (block, sums) in hidden.as_chunks_mut().0.iter_mut().enumerate() {
            *sums = simd.add(*sums, &simd.times(&ahead, heads.value_moves.of(weights), block));
        }
        let hidden = simd.relu(simd.add(hidden, &heads.value_bias.rows(weights)[0]));
        let rows = heads.value_logits.rows(weights);
        let mut chances =
            [simd.dot(&hidden, &rows[0]), simd.dot(&hidden, &rows[1]), simd.dot(&hidden, &rows[2])];
        softmax(&mut chances);
        Wdl { win: chances[0], draw: chances[1], loss: chances[2] }
    }
}

impl Evaluator for BoardsEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let patterns = &PATTERNS.all[..];
        let boards = &std::array::from_fn(|board| patterns[pattern(position, board)]);
        dispatch!(self.level, simd => {
            self.first_states(Lanes(simd), boards, position.playable_boards());
            self.pool(Lanes(simd));
            for round in 0..self.baked.rounds.len() {
                self.exchange(Lanes(simd), round, boards, position.open_boards());
                self.pool(Lanes(simd));
            }
            self.policy(simd, boards, position.playable_boards(), moves, prediction.policy_mut(moves.len()));
            prediction.wdl = self.value(simd, prediction.policy());
        });
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::design::Design;
    use crate::math::levels;
    use crate::{Model, Shape};

    /// One CPU's sums stop at their limit where another's wrap around, so this would also show an overflow.
    #[test]
    fn every_instruction_set_gives_the_same_states_even_for_extreme_weights() {
        let shape = Shape::new("boards-1", vec![64, 8]).unwrap();
        let random = Model::random(Rules::Standard, shape.clone(), &mut Rng::new(1)).weights().to_vec();
        let extremes = [1e4, 1e3, -1e3, 1.0, 0.0, 1e-30].map(|each| vec![each; random.len()]);
        for weights in extremes.into_iter().chain([random]) {
            let module = Design::new(&mut Default::default(), shape.dimensions());
            let mut evaluator = BoardsEvaluator::new(Baked::new(module, &weights));
            for position in Rng::new(3).positions(Rules::Standard).take(200) {
                let states = Vec::from_iter(levels().into_iter().map(|level| {
                    evaluator.level = level;
                    assert!((evaluator.predict(&position).policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
                    Vec::from_iter(evaluator.states.as_flattened().iter().map(|state| state.0))
                }));
                assert!(states.iter().all(|own| *own == states[0]));
            }
        }
    }
}
