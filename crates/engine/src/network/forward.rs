//! The network after its encoder: one pass for play, in integers, and for training, in floats.
//!
//! Everything here is inlined and has no closures, so that it is compiled for the caller's vector instructions.

use std::iter::zip;

use uttt_game::{Verdict, grid};

use super::{
    Features, GATES, KINDS, LINE_CLASS, LINES, Layout, MOVE_WIDTH, Matrix, PLACE_CLASS, Round, Rows,
    VALUE_WIDTH, softmax,
};
use crate::Wdl;

/// The factor on the sum of all boards' states.
pub const POOL: f32 = 0.25;

/// A way to multiply by the matrices of [`Layout::products`].
pub trait Products: Copy {
    /// The vector instructions for all other arithmetic.
    fn simd(self) -> impl Rows;

    /// A row in the form that [`Products::multiply`] takes. Preparing many rows first lets their products overlap.
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I];

    /// The product of a prepared row and `matrix`, which has `I` rows and `O` columns.
    fn multiply<const I: usize, const O: usize>(self, row: &[i32; I], matrix: Matrix) -> [f32; O];

    /// Both steps.
    #[inline(always)]
    fn times<const I: usize, const O: usize>(self, row: &[f32; I], matrix: Matrix) -> [f32; O] {
        self.multiply(&self.prepare(row), matrix)
    }
}

/// Products in floats, from a model's weights.
#[derive(Clone, Copy)]
pub struct Floats<'a, S>(pub S, pub &'a [f32]);

impl<S: Rows> Products for Floats<'_, S> {
    #[inline(always)]
    fn simd(self) -> impl Rows {
        self.0
    }

    #[inline(always)]
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
        let mut bits = [0; I];
        for lane in 0..I {
            bits[lane] = row[lane].to_bits() as i32;
        }
        bits
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, row: &[i32; I], matrix: Matrix) -> [f32; O] {
        let mut floats = [0.0; I];
        for lane in 0..I {
            floats[lane] = f32::from_bits(row[lane] as u32);
        }
        self.0.times(&floats, matrix.of(self.1))
    }
}

/// Receives the values that a backward pass needs, which takes them in the opposite order.
pub trait Tape {
    /// Keeps some values.
    fn keep(&mut self, values: &[f32]);
}

/// Play keeps nothing.
impl Tape for () {
    #[inline(always)]
    fn keep(&mut self, _: &[f32]) {}
}

impl Tape for Vec<f32> {
    #[inline(always)]
    fn keep(&mut self, values: &[f32]) {
        self.extend_from_slice(values);
    }
}

/// A network's opinion of a position. One value is reused for many positions.
#[derive(Clone)]
pub struct Evaluation {
    /// The chances for the side to move.
    pub wdl: Wdl,
    /// Their logits.
    pub value_logits: [f32; 3],
    move_count: usize,
    move_logits: [f32; 81],
    policy: [f32; 81],
    move_states: [[f32; MOVE_WIDTH]; 81],
}

impl Default for Evaluation {
    fn default() -> Evaluation {
        Evaluation {
            wdl: Verdict::Draw.into(),
            value_logits: [0.0; 3],
            move_count: 0,
            move_logits: [0.0; 81],
            policy: [0.0; 81],
            move_states: [[0.0; MOVE_WIDTH]; 81],
        }
    }
}

impl Evaluation {
    /// A probability for each legal move, in their usual order.
    #[inline]
    pub fn policy(&self) -> &[f32] {
        &self.policy[..self.move_count]
    }

    /// Their logits.
    #[inline]
    pub fn move_logits(&self) -> &[f32] {
        &self.move_logits[..self.move_count]
    }
}

/// Each board's state.
#[repr(align(64))]
struct States<const W: usize>([[f32; W]; 9]);

/// A row for each board, made ready for products.
#[repr(align(64))]
struct Prepared<const W: usize>([[i32; W]; 9]);

/// Evaluates a position with a network of width `W`. `table` holds the encoder's two rows for each shape.
#[inline(always)]
pub fn forward<const W: usize>(
    (layout, weights, table): (&Layout, &[f32], &[f32]),
    products: impl Products,
    features: &Features,
    tape: &mut impl Tape,
    evaluation: &mut Evaluation,
) {
    let simd = products.simd();
    let mut states = States([[0.0; W]; 9]);
    let mut prepared = Prepared([[0; W]; 9]);
    first_states(simd, (layout, weights, table.as_chunks().0), features, &mut states, tape);
    for round in &layout.rounds {
        exchange(round, weights, products, features, (&mut states, &mut prepared), tape);
    }
    let pooled = pool(simd, &states);
    for (prepared, state) in prepared.0.iter_mut().zip(&states.0) {
        *prepared = products.prepare(state);
    }
    let ahead = policy(layout, weights, products, features, (&prepared, &pooled), evaluation);

    let hidden: [f32; VALUE_WIDTH] = simd.relu(simd.add(
        simd.add(products.times(&pooled, layout.value_global), &products.times(&ahead, layout.value_moves)),
        &layout.value_bias.of(weights)[0],
    ));
    let rows = layout.value_logits.of(weights);
    let mut chances = [simd.dot(&hidden, &rows[0]), simd.dot(&hidden, &rows[1]), simd.dot(&hidden, &rows[2])];
    evaluation.value_logits = chances;
    softmax(&mut chances);
    evaluation.wdl = Wdl { win: chances[0], draw: chances[1], loss: chances[2] };

    tape.keep(states.0.as_flattened());
    tape.keep(&pooled);
    tape.keep(evaluation.move_states[..evaluation.move_count].as_flattened());
    tape.keep(evaluation.policy());
    tape.keep(&ahead);
    tape.keep(&hidden);
}

/// A board's first state comes from its shape, its role, and the big lines through it.
#[inline(always)]
fn first_states<const W: usize>(
    simd: impl Rows,
    (layout, weights, table): (&Layout, &[f32], &[[f32; W]]),
    features: &Features,
    states: &mut States<W>,
    tape: &mut impl Tape,
) {
    let table = table.as_chunks::<2>().0;
    let mut encoded = [&table[0]; 9];
    for board in 0..9 {
        encoded[board] = &table[usize::from(features.shapes[board])];
    }
    let biases = &layout.line_bias.of(weights)[..3];
    let gains = &layout.line_gain.of(weights)[..3];
    let mut lines = [[0.0; W]; 9];
    for (line, ([a, b, c], class)) in zip(&mut lines, zip(LINES, LINE_CLASS)) {
        *line = simd.relu(
            simd.add(simd.add(simd.add(biases[class], &encoded[a][0]), &encoded[b][0]), &encoded[c][0]),
        );
        tape.keep(line);
    }
    // Two more lines for each board beside its row and column. The ninth line is zero.
    const DIAGONALS: [[usize; 2]; 9] =
        [[6, 8], [8, 8], [7, 8], [8, 8], [6, 7], [8, 8], [7, 8], [8, 8], [6, 8]];
    let roles = layout.role.of(weights);
    for board in 0..9 {
        let straight = simd.add(lines[board / 3], &lines[3 + board % 3]);
        let context = simd.add(simd.add(straight, &lines[DIAGONALS[board][0]]), &lines[DIAGONALS[board][1]]);
        tape.keep(&context);
        let own = simd.add(encoded[board][1], &roles[features.role(board)]);
        states.0[board] = simd.relu(simd.add_product::<W, W>(own, &context, &gains[PLACE_CLASS[board]]));
    }
}

#[inline(always)]
fn pool<const W: usize>(simd: impl Rows, states: &States<W>) -> [f32; W] {
    let mut sum = states.0[0];
    for state in &states.0[1..] {
        sum = simd.add(sum, state);
    }
    simd.add_scaled([0.0; W], &sum, POOL)
}

/// Each open board hears from the boards that its cells send to, and from those whose cells send to it.
#[inline(always)]
fn exchange<const W: usize>(
    round: &Round,
    weights: &[f32],
    products: impl Products,
    features: &Features,
    (states, prepared): (&mut States<W>, &mut Prepared<W>),
    tape: &mut impl Tape,
) {
    let onward = round.onward.of::<GATES>(weights);
    let backward = round.backward.of(weights);
    let onward = &onward[..KINDS];
    let backward = &backward[..KINDS];
    let simd = products.simd();
    let pooled = pool(simd, states);
    tape.keep(states.0.as_flattened());
    tape.keep(&pooled);
    let shared: [f32; W] = simd.add(products.times(&pooled, round.global), &round.bias.of(weights)[0]);
    for board in grid::places(features.open) {
        let mut heard = states.0[board];
        for (other, state) in states.0.iter().enumerate() {
            let gates = simd.add(onward[features.kind(board, other)], &backward[features.kind(other, board)]);
            heard = simd.add_product(heard, state, &gates);
        }
        prepared.0[board] = products.prepare(&heard);
        tape.keep(&heard);
    }
    for board in grid::places(features.open) {
        let change = simd.relu(simd.add(products.multiply(&prepared.0[board], round.local), &shared));
        states.0[board] = simd.add(change, &states.0[board]);
        tape.keep(&change);
    }
}

/// Fills in the policy, and returns the mean of the moves' states under it: a look one move ahead, for the value.
#[inline(always)]
fn policy<const W: usize>(
    layout: &Layout,
    weights: &[f32],
    products: impl Products,
    features: &Features,
    (states, pooled): (&Prepared<W>, &[f32; W]),
    evaluation: &mut Evaluation,
) -> [f32; MOVE_WIDTH] {
    let Evaluation { move_count, move_logits, policy, move_states, .. } = evaluation;
    let simd = products.simd();
    let mut sources = [[0.0; MOVE_WIDTH]; 9];
    let mut targets = [[0.0; MOVE_WIDTH]; 9];
    let shared = products.times(pooled, layout.move_global);
    for board in grid::places(features.playable) {
        sources[board] = simd.add(products.multiply(&states.0[board], layout.move_source), &shared);
    }
    for board in grid::places(features.targets) {
        targets[board] = products.multiply(&states.0[board], layout.move_target);
    }
    let by_kind = layout.move_kind.of(weights);
    let by_tag = layout.move_tag.of(weights);
    for ((each, state), logit) in features.moves().iter().zip(&mut *move_states).zip(&mut *move_logits) {
        let board = each.mv.board();
        let cell = each.mv.cell();
        let own = simd.add(by_kind[features.kind(board, cell)], &by_tag[each.tag_number()]);
        *state = simd.relu(simd.add(simd.add(own, &sources[board]), &targets[cell]));
        *logit = simd.dot(state, &layout.move_logit.of(weights)[0]);
    }
    *move_count = features.moves().len();
    let policy = &mut policy[..*move_count];
    policy.copy_from_slice(&move_logits[..*move_count]);
    softmax(policy);
    let mut ahead = [0.0; MOVE_WIDTH];
    for (state, &share) in move_states.iter().zip(&*policy) {
        ahead = simd.add_scaled(ahead, state, share);
    }
    ahead
}
