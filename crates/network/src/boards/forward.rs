//! The network after its encoder: one pass for play, in integers, and for training, in floats.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.

use std::iter::zip;

use uttt_game::tactics::TaggedMove;
use uttt_game::{Wdl, grid};

use super::features::{Features, LINE_CLASS, LINES, PLACE_CLASS, tag_number};
use super::layout::{GATES, Layout, MOVE_WIDTH, Round, VALUE_WIDTH};
use super::patterns::KINDS;
use crate::math::{Aligned, Products, Rows};
use crate::{Prediction, softmax};

/// The factor on the sum of all boards' states.
pub(super) const POOL: f32 = 0.25;

/// Receives the values that a backward pass needs, which takes them in the opposite order.
pub(super) trait Tape {
    /// Keeps some values.
    fn keep(&mut self, values: &[f32]);
}

/// Play keeps nothing.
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

/// What the two heads compute on the way to a prediction.
#[derive(Clone)]
pub(super) struct Heads {
    pub(super) value_logits: [f32; 3],
    /// One for each legal move, from the start.
    pub(super) move_logits: [f32; 81],
    /// Each board's share in the state of a move that is made there, and of one that sends the opponent there.
    sources: BoardRows<f32, MOVE_WIDTH>,
    targets: BoardRows<f32, MOVE_WIDTH>,
    move_states: Aligned<[[f32; MOVE_WIDTH]; 81]>,
}

/// A row for each board.
type BoardRows<T, const W: usize> = Aligned<[[T; W]; 9]>;

/// The part of the network that both heads read, while it is computed.
#[derive(Clone)]
struct Trunk<L, const W: usize> {
    /// One for each big line, and a ninth that stays zero.
    lines: BoardRows<f32, W>,
    states: BoardRows<f32, W>,
    /// What each board is about to multiply by a matrix.
    prepared: BoardRows<L, W>,
    /// Those products.
    multiplied: BoardRows<f32, W>,
}

/// Working memory for a network of width `W`, whose prepared rows are made of `L`. One value is reused for many positions.
#[derive(Clone)]
pub(super) struct Scratch<L, const W: usize> {
    trunk: Trunk<L, W>,
    pub(super) heads: Heads,
}

impl<L: Copy + Default, const W: usize> Default for Scratch<L, W> {
    fn default() -> Scratch<L, W> {
        let zeros = Aligned([[0.0; W]; 9]);
        let trunk = Trunk {
            lines: zeros,
            states: zeros,
            multiplied: zeros,
            prepared: Aligned([[L::default(); W]; 9]),
        };
        let heads = Heads {
            value_logits: [0.0; 3],
            move_logits: [0.0; 81],
            sources: Aligned([[0.0; MOVE_WIDTH]; 9]),
            targets: Aligned([[0.0; MOVE_WIDTH]; 9]),
            move_states: Aligned([[0.0; MOVE_WIDTH]; 81]),
        };
        Scratch { trunk, heads }
    }
}

/// Evaluates a position with a network of width `W`.
#[inline(always)]
pub(super) fn forward<P: Products, const W: usize>(
    parameters: Parameters<'_>,
    products: P,
    features: &Features,
    moves: &[TaggedMove],
    tape: &mut impl Tape,
    Scratch { trunk, heads }: &mut Scratch<P::Lane, W>,
    prediction: &mut Prediction,
) {
    let Parameters { layout, weights, .. } = parameters;
    let simd = products.simd();
    first_states(simd, parameters, features, trunk, tape);
    for round in &layout.rounds {
        exchange(round, weights, products, features, trunk, tape);
    }
    let pooled = pool(simd, &trunk.states);
    for (prepared, state) in trunk.prepared.0.iter_mut().zip(&trunk.states.0) {
        *prepared = products.prepare(state);
    }
    score_moves(parameters, products, features, moves, &trunk.prepared, &pooled, heads);
    let policy = prediction.policy_mut(moves.len());
    policy.copy_from_slice(&heads.move_logits[..moves.len()]);
    softmax(policy);

    // The mean of the moves' states under the policy: a look one move ahead, for the value.
    let mut ahead = [0.0; MOVE_WIDTH];
    for (state, &share) in heads.move_states.0.iter().zip(&*policy) {
        ahead = simd.add_scaled(ahead, state, share);
    }
    let hidden: [f32; VALUE_WIDTH] = simd.relu(simd.add(
        simd.add(products.times(&pooled, layout.value_global), &products.times(&ahead, layout.value_moves)),
        &layout.value_bias.view(weights)[0],
    ));
    let rows = layout.value_logits.view(weights);
    let mut chances = [simd.dot(&hidden, &rows[0]), simd.dot(&hidden, &rows[1]), simd.dot(&hidden, &rows[2])];
    heads.value_logits = chances;
    softmax(&mut chances);
    prediction.wdl = Wdl { win: chances[0], draw: chances[1], loss: chances[2] };

    tape.keep(trunk.states.0.as_flattened());
    tape.keep(&pooled);
    tape.keep(heads.move_states.0[..moves.len()].as_flattened());
    tape.keep(&ahead);
    tape.keep(&hidden);
    tape.keep(prediction.policy());
}

/// A board's first state comes from its profile, its role, and the big lines through it.
#[inline(always)]
fn first_states<L, const W: usize>(
    simd: impl Rows,
    Parameters { layout, weights, table }: Parameters<'_>,
    features: &Features,
    Trunk { lines, states, .. }: &mut Trunk<L, W>,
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
    // Two more lines for each board beside its row and column.
    const DIAGONALS: [[usize; 2]; 9] =
        [[6, 8], [8, 8], [7, 8], [8, 8], [6, 7], [8, 8], [7, 8], [8, 8], [6, 8]];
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
fn pool<const W: usize>(simd: impl Rows, states: &BoardRows<f32, W>) -> [f32; W] {
    let mut sum = states.0[0];
    for state in &states.0[1..] {
        sum = simd.add(sum, state);
    }
    simd.add_scaled([0.0; W], &sum, POOL)
}

/// Each open board hears from the boards that its cells send to, and from those whose cells send to it.
#[inline(always)]
fn exchange<P: Products, const W: usize>(
    round: &Round,
    weights: &[f32],
    products: P,
    features: &Features,
    Trunk { states, prepared, multiplied, .. }: &mut Trunk<P::Lane, W>,
    tape: &mut impl Tape,
) {
    let onward = &round.onward.view::<GATES>(weights)[..KINDS];
    let backward = &round.backward.view(weights)[..KINDS];
    let simd = products.simd();
    let pooled = pool(simd, states);
    tape.keep(states.0.as_flattened());
    tape.keep(&pooled);
    let shared: [f32; W] = simd.add(products.times(&pooled, round.global), &round.bias.view(weights)[0]);
    for (board, prepared) in grid::places(features.open).zip(&mut prepared.0) {
        let mut heard = states.0[board];
        for (other, state) in states.0.iter().enumerate() {
            let gates = simd
                .repeated_sum(&onward[features.kind(board, other)], &backward[features.kind(other, board)]);
            heard = simd.add_product(heard, state, &gates);
        }
        *prepared = products.prepare(&heard);
        tape.keep(&heard);
    }
    let open = grid::count(features.open);
    products.multiply_rows(&prepared.0, open, round.local, &mut multiplied.0);
    for (board, product) in grid::places(features.open).zip(&multiplied.0) {
        let change = simd.relu(simd.add(shared, product));
        states.0[board] = simd.add(change, &states.0[board]);
        tape.keep(&change);
    }
}

/// Gives each move a state and a logit.
#[inline(always)]
fn score_moves<P: Products, const W: usize>(
    Parameters { layout, weights, .. }: Parameters<'_>,
    products: P,
    features: &Features,
    moves: &[TaggedMove],
    states: &BoardRows<P::Lane, W>,
    pooled: &[f32; W],
    heads: &mut Heads,
) {
    let simd = products.simd();
    let sources = &mut heads.sources.0;
    let targets = &mut heads.targets.0;
    let shared = products.times(pooled, layout.move_global);
    for board in grid::places(features.playable) {
        sources[board] = simd.add(products.multiply(&states.0[board], layout.move_source), &shared);
    }
    for board in grid::places(features.targets) {
        targets[board] = products.multiply(&states.0[board], layout.move_target);
    }
    let by_kind = layout.move_kind.view(weights);
    let by_tag = layout.move_tag.view(weights);
    for ((each, state), logit) in moves.iter().zip(&mut heads.move_states.0).zip(&mut heads.move_logits) {
        let board = each.mv.board();
        let cell = each.mv.cell();
        let own = simd.add(by_kind[features.kind(board, cell)], &by_tag[tag_number(*each)]);
        *state = simd.relu(simd.add(simd.add(own, &sources[board]), &targets[cell]));
        *logit = simd.dot(state, &layout.move_logit.view(weights)[0]);
    }
}
