//! The pass for play: the trunk of `forward.rs` in 16-bit integers, and then the same heads.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

use std::array::from_ref;
use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, grid};

use super::baked::{Baked, BakedRound, Gates};
use super::features::Features;
use super::heads::Heads;
use super::layout::{Layout, POOL};
use crate::math::{Aligned, Block, IntegerRow, Lanes, QuantisedMatrix, Rows, Scale, quantised_pair};
use crate::patterns::KINDS;
use crate::places::{DIAGONALS, LINE_CLASS, LINES, PLACE_CLASS};
use crate::{Evaluator, Prediction};

/// The nine states, with the numbers of two boards side by side, so that one instruction weighs both.
/// The last board is paired with zeros.
type Couples<const V: usize> = Aligned<[[[Block; 2]; V]; 5]>;

/// One thread's pass through a network of width `32 * V`.
#[derive(Clone)]
struct BoardsEvaluator<const V: usize> {
    baked: Arc<Baked<V>>,
    /// The best vector instructions that this CPU has.
    level: Level,
    trunk: IntegerTrunk<V>,
    heads: Heads,
}

/// The part of the network that both heads read, while it is computed.
#[derive(Clone)]
struct IntegerTrunk<const V: usize> {
    /// One for each board, and a tenth that stays zero.
    states: [IntegerRow<V>; 10],
    couples: Couples<V>,
    /// A row for each open board, in their order: first what it hears, and then that times a matrix.
    heard: [IntegerRow<V>; 9],
}

pub(super) fn new_evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
    let layout = Layout::new(dimensions);
    match layout.width {
        32 => Box::new(BoardsEvaluator::<1>::new(Baked::new::<64>(layout, weights), Level::new())),
        _ => Box::new(BoardsEvaluator::<2>::new(Baked::new::<128>(layout, weights), Level::new())),
    }
}

impl<const V: usize> BoardsEvaluator<V> {
    fn new(baked: Baked<V>, level: Level) -> BoardsEvaluator<V> {
        let zeros = Aligned([[0; 16]; V]);
        let couples = Aligned([[[[0; 16]; 2]; V]; 5]);
        let trunk = IntegerTrunk { states: [zeros; 10], couples, heard: [zeros; 9] };
        BoardsEvaluator { baked: Arc::new(baked), level, trunk, heads: Heads::default() }
    }

    #[inline(always)]
    fn run<S: Simd>(
        &mut self,
        simd: S,
        position: &Position,
        moves: &[TaggedMove],
        prediction: &mut Prediction,
    ) {
        let BoardsEvaluator { baked, trunk, heads, .. } = self;
        let lanes = Lanes(simd);
        let features = &Features::new(position);
        trunk.begin(lanes, baked, features);

        let by_kinds = &baked.gates[..KINDS];
        let mut gates = [[&by_kinds[0][0]; 9]; 9];
        for (board, gates) in grid::places(features.open).zip(&mut gates) {
            for (other, gates) in gates.iter_mut().enumerate() {
                *gates = &by_kinds[features.kind(board, other)][features.kind(other, board)];
            }
        }
        for (number, round) in baked.rounds.iter().enumerate() {
            trunk.exchange(lanes, round, number, &gates, features.open);
        }

        let pooled = [trunk.couple_and_pool(lanes)];
        let [shared] = baked.move_global.float_products(lanes, &pooled);
        let [overall] = baked.value_global.float_products(lanes, &pooled);
        for board in grid::places(features.playable) {
            let [source] = baked.move_source.float_products(lanes, from_ref(&trunk.states[board]));
            heads.sources.0[board] = Rows::add(simd, source, &shared);
        }
        let states = trunk.states.as_chunks::<3>().0;
        for (states, targets) in states.iter().zip(heads.targets.0.as_chunks_mut().0) {
            *targets = baked.move_target.float_products(lanes, states);
        }
        heads.score_moves(simd, &baked.layout, &baked.weights, features, moves, prediction);
        heads.judge(simd, &baked.layout, &baked.weights, overall, prediction);
    }
}

impl<const V: usize> IntegerTrunk<V> {
    /// Gives each board its first state.
    #[inline(always)]
    fn begin<S: Simd>(&mut self, lanes: Lanes<S>, baked: &Baked<V>, features: &Features) {
        let mut encoded = [&baked.table[0]; 9];
        for board in 0..9 {
            encoded[board] = &baked.table[usize::from(features.profiles[board])];
        }
        let mut lines = [self.states[9]; 9];
        for line in 0..8 {
            let mut sum = baked.line_bias[LINE_CLASS[line]];
            for &board in &LINES[line] {
                sum = sum.add(lanes, &encoded[board][0]);
            }
            lines[line] = sum.relu(lanes);
        }
        let half = lanes.fill(baked.gain_scale.half());
        for board in 0..9 {
            let straight = lines[board / 3].add(lanes, &lines[3 + board % 3]);
            let context =
                straight.add(lanes, &lines[DIAGONALS[board][0]]).add(lanes, &lines[DIAGONALS[board][1]]);
            let own = encoded[board][1].add(lanes, &baked.role[features.role(board)]);
            for part in 0..V {
                let [low, high] = lanes.pair_up(context.0[part], own.0[part]);
                let gains = &baked.line_gain[PLACE_CLASS[board]].0[part];
                let low = lanes.add_dots(half, low, gains[0]);
                let high = lanes.add_dots(half, high, gains[1]);
                self.states[board].0[part] = lanes.positive(lanes.narrow(low, high, baked.gain_scale.shift));
            }
        }
    }

    /// Brings the couples up to date, and gives the pooled state.
    #[inline(always)]
    fn couple_and_pool<S: Simd>(&mut self, lanes: Lanes<S>) -> IntegerRow<V> {
        for couple in 0..5 {
            for part in 0..V {
                self.couples.0[couple][part] =
                    lanes.pair_up(self.states[2 * couple].0[part], self.states[2 * couple + 1].0[part]);
            }
        }
        let scale = Scale::new(POOL, 9.0 * POOL);
        self.weigh(lanes, [lanes.fill(quantised_pair(POOL, POOL, scale.factor)); 5], scale)
    }

    /// The sum of all states, with these weights for each couple.
    #[inline(always)]
    fn weigh<S: Simd>(&self, lanes: Lanes<S>, weights: [Block; 5], scale: Scale) -> IntegerRow<V> {
        let mut row = Aligned([[0; 16]; V]);
        for part in 0..V {
            let mut low = lanes.fill(scale.half());
            let mut high = low;
            for couple in 0..5 {
                low = lanes.add_dots(low, self.couples.0[couple][part][0], weights[couple]);
                high = lanes.add_dots(high, self.couples.0[couple][part][1], weights[couple]);
            }
            row.0[part] = lanes.narrow(low, high, scale.shift);
        }
        row
    }

    /// The round with this number. `gates` has a row for each of the `open` boards.
    #[inline(always)]
    fn exchange<S: Simd>(
        &mut self,
        lanes: Lanes<S>,
        round: &BakedRound<V>,
        number: usize,
        gates: &[[&Gates; 9]; 9],
        open: u16,
    ) {
        let pooled = self.couple_and_pool(lanes);
        let shared = round.global.products(lanes, &[pooled])[0].add(lanes, &round.bias);
        for (place, board) in grid::places(open).enumerate() {
            let mut weights = [[0; 16]; 5];
            for couple in 0..5 {
                let first = gates[place][2 * couple];
                let second = gates[place][8.min(2 * couple + 1)];
                weights[couple] = lanes.splice(&first.0[number], &second.0[number]);
            }
            self.heard[place] = self.weigh(lanes, weights, round.gate_scale).add(lanes, &self.states[board]);
        }
        let mut rows = &mut self.heard[..grid::count(open)];
        if lanes.is_roomy() {
            rows = multiply_in_groups::<S, V, 3>(lanes, &round.local, rows);
            rows = multiply_in_groups::<S, V, 2>(lanes, &round.local, rows);
        }
        multiply_in_groups::<S, V, 1>(lanes, &round.local, rows);
        for (board, product) in grid::places(open).zip(&self.heard) {
            self.states[board] = shared.add(lanes, product).relu(lanes).add(lanes, &self.states[board]);
        }
    }
}

/// Multiplies `rows` by `matrix`, `R` at a time, and gives those that are left over.
#[inline(always)]
fn multiply_in_groups<'a, S: Simd, const V: usize, const R: usize>(
    lanes: Lanes<S>,
    matrix: &QuantisedMatrix,
    rows: &'a mut [IntegerRow<V>],
) -> &'a mut [IntegerRow<V>] {
    let (groups, rest) = rows.as_chunks_mut::<R>();
    for group in groups {
        *group = matrix.products(lanes, group);
    }
    rest
}

impl<const V: usize> Evaluator for BoardsEvaluator<V> {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let level = self.level;
        dispatch!(level, simd => self.run(simd, position, moves, prediction));
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::math::levels;
    use crate::{Model, Shape};

    /// One CPU's sums stop at their limit where another's wrap around, so this would also show an overflow.
    fn assert_instruction_sets_agree<const V: usize, const N: usize>(shape: &Shape, weights: &[f32]) {
        let evaluator = |level| {
            BoardsEvaluator::<V>::new(Baked::new::<N>(Layout::new(shape.dimensions()), weights), level)
        };
        let mut evaluators = Vec::from_iter(levels().into_iter().map(evaluator));
        for position in Rng::new(3).positions(Rules::Standard).take(200) {
            for evaluator in &mut evaluators {
                assert!((evaluator.predict(&position).policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            }
            let states = |evaluator: &BoardsEvaluator<V>| evaluator.trunk.states.map(|state| state.0);
            for other in &evaluators[1..] {
                assert_eq!(states(other), states(&evaluators[0]));
                assert_eq!(other.heads.targets.0, evaluators[0].heads.targets.0);
            }
        }
    }

    #[test]
    fn every_instruction_set_gives_the_same_states() {
        let [narrow, wide] = [32, 64].map(|width| {
            Model::random(Rules::Standard, Shape::new("boards-1", vec![width, 2]).unwrap(), &mut Rng::new(1))
        });
        assert_instruction_sets_agree::<1, 64>(narrow.shape(), narrow.weights());
        assert_instruction_sets_agree::<2, 128>(wide.shape(), wide.weights());
    }

    #[test]
    fn extreme_weights_cannot_overflow() {
        let shape = Shape::new("boards-1", vec![64, 8]).unwrap();
        for weight in [1e4, 1e3, -1e3, 1.0, 0.0, 1e-30] {
            assert_instruction_sets_agree::<2, 128>(&shape, &vec![weight; shape.weight_count()]);
        }
    }
}
