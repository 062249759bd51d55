//! The network after its encoder, in floats, for training.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.

use std::iter::zip;

use uttt_game::grid;
use uttt_game::tactics::TaggedMove;

use super::features::Features;
use super::heads::Heads;
use super::layout::{GATES, Layout, POOL, Round};
use crate::Prediction;
use crate::math::{Aligned, GradientRows, Rows};
use crate::patterns::KINDS;
use crate::places::{DIAGONALS, LINE_CLASS, LINES, PLACE_CLASS};

/// Receives the values that a backward pass needs, which takes them in the opposite order.
pub(super) trait Tape {
    /// Keeps some values.
    fn keep(&mut self, values: &[f32]);
}

/// A pass that only predicts keeps nothing.
impl Tape for () {
    #[inline(always)]
    fn keep(&mut self, _: &[f32]) {}
}

/// A network's numbers.
#[derive(Clone, Copy)]
pub(super) struct Parameters<'a> {
    pub(super) layout: &'a Layout,
    pub(super) weights: &'a [f32],
    /// The encoder's two rows for each profile.
    pub(super) table: &'a [f32],
}

/// A row for each board.
type BoardRows<const W: usize> = Aligned<[[f32; W]; 9]>;

/// The part of the network that both heads read, while it is computed.
struct Trunk<const W: usize> {
    /// One for each big line, and a ninth that stays zero.
    lines: BoardRows<W>,
    states: BoardRows<W>,
    /// What each open board hears.
    heard: BoardRows<W>,
    /// What each open board hears, times a matrix.
    multiplied: BoardRows<W>,
}

/// Working memory for a network of width `W`. One value is reused for many positions.
pub(super) struct Scratch<const W: usize> {
    trunk: Trunk<W>,
    pub(super) heads: Heads,
}

impl<const W: usize> Default for Scratch<W> {
    fn default() -> Scratch<W> {
        let zeros = Aligned([[0.0; W]; 9]);
        let trunk = Trunk { lines: zeros, states: zeros, heard: zeros, multiplied: zeros };
        Scratch { trunk, heads: Heads::default() }
    }
}

/// Evaluates a position with a network of width `W`.
#[inline(always)]
pub(super) fn forward<const W: usize>(
    simd: impl Rows,
    parameters: Parameters<'_>,
    features: &Features,
    moves: &[TaggedMove],
    tape: &mut impl Tape,
    Scratch { trunk, heads }: &mut Scratch<W>,
    prediction: &mut Prediction,
) {
    let Parameters { layout, weights, .. } = parameters;
    first_states(simd, parameters, features, trunk, tape);
    for round in &layout.rounds {
        exchange(simd, round, weights, features, trunk, tape);
    }
    let states = &trunk.states.0;
    let pooled = pool(simd, &trunk.states);
    let shared = simd.times(&pooled, layout.move_global.view(weights));
    for board in grid::places(features.playable) {
        heads.sources.0[board] =
            simd.add(simd.times(&states[board], layout.move_source.view(weights)), &shared);
    }
    let targets = moves.iter().fold(0, |boards, each| boards | 1 << each.mv.cell());
    for board in grid::places(targets) {
        heads.targets.0[board] = simd.times(&states[board], layout.move_target.view(weights));
    }
    heads.score_moves(simd, layout, weights, features, moves, prediction);
    heads.judge(simd, layout, weights, simd.times(&pooled, layout.value_global.view(weights)), prediction);

    tape.keep(states.as_flattened());
    tape.keep(&pooled);
    tape.keep(heads.move_states.0[..moves.len()].as_flattened());
    tape.keep(&heads.ahead);
    tape.keep(&heads.hidden);
    tape.keep(prediction.policy());
}

/// A board's first state comes from its profile, its role, and the big lines through it.
#[inline(always)]
fn first_states<const W: usize>(
    simd: impl Rows,
    Parameters { layout, weights, table }: Parameters<'_>,
    features: &Features,
    Trunk { lines, states, .. }: &mut Trunk<W>,
    tape: &mut impl Tape,
) {
    let table = table.as_chunks::<W>().0.as_chunks::<2>().0;
    let mut encoded = [&table[0]; 9];
    for board in 0..9 {
        encoded[board] = &table[usize::from(features.profiles[board])];
    }
    let biases = &layout.line_bias.view(weights)[..3];
    let gains = &layout.line_gain.view(weights)[..3];
    let lines = &mut lines.0;
    for (line, ([a, b, c], class)) in zip(&mut *lines, zip(LINES, LINE_CLASS)) {
        *line = simd.relu(
            simd.add(simd.add(simd.add(biases[class], &encoded[a][0]), &encoded[b][0]), &encoded[c][0]),
        );
        tape.keep(line);
    }
    let roles = layout.role.view(weights);
    for board in 0..9 {
        let straight = simd.add(lines[board / 3], &lines[3 + board % 3]);
        let context = simd.add(simd.add(straight, &lines[DIAGONALS[board][0]]), &lines[DIAGONALS[board][1]]);
        tape.keep(&context);
        let own = simd.add(encoded[board][1], &roles[features.role(board)]);
        states.0[board] = simd.relu(simd.add_product::<W, W>(own, &context, &gains[PLACE_CLASS[board]]));
    }
}

#[inline(always)]
fn pool<const W: usize>(simd: impl Rows, states: &BoardRows<W>) -> [f32; W] {
    let mut sum = states.0[0];
    for state in &states.0[1..] {
        sum = simd.add(sum, state);
    }
    simd.add_scaled([0.0; W], &sum, POOL)
}

/// Each open board hears from the boards that its cells send to, and from those whose cells send to it.
#[inline(always)]
fn exchange<const W: usize>(
    simd: impl Rows,
    round: &Round,
    weights: &[f32],
    features: &Features,
    Trunk { states, heard: all_heard, multiplied, .. }: &mut Trunk<W>,
    tape: &mut impl Tape,
) {
    let onward = &round.onward.view::<GATES>(weights)[..KINDS];
    let backward = &round.backward.view(weights)[..KINDS];
    let pooled = pool(simd, states);
    tape.keep(states.0.as_flattened());
    tape.keep(&pooled);
    let shared: [f32; W] =
        simd.add(simd.times(&pooled, round.global.view(weights)), &round.bias.view(weights)[0]);
    for (board, row) in grid::places(features.open).zip(&mut all_heard.0) {
        let mut heard = states.0[board];
        for (other, state) in states.0.iter().enumerate() {
            let gates = simd
                .repeated_sum(&onward[features.kind(board, other)], &backward[features.kind(other, board)]);
            heard = simd.add_product(heard, state, &gates);
        }
        *row = heard;
        tape.keep(&heard);
    }
    let rows = &all_heard.0[..grid::count(features.open).next_multiple_of(3)];
    simd.rows_times(rows, round.local.view(weights), &mut multiplied.0);
    for (board, product) in grid::places(features.open).zip(&multiplied.0) {
        let change = simd.relu(simd.add(shared, product));
        states.0[board] = simd.add(change, &states.0[board]);
        tape.keep(&change);
    }
}
