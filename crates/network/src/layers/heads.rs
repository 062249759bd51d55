//! The heads: a state for each legal move, and from those the policy, the moves' scores and the value.
//!
//! They may also give two *hints* for the search, after KataGo (Wu 2019): their doubt about that value,
//! and an optimistic policy, which is learned from the positions that turned out better than they expected.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;
use std::rc::Rc;

#[cfg(feature = "train")]
use burn::Tensor;
use fearless_simd::Simd;
use serde::Serialize;
use uttt_game::tactics::{Tag, TaggedMove};
use uttt_game::{Wdl, grid};

use super::{STATE_STEPS, Table};
use crate::features::Subject;
use crate::integer::{Encoded, Headroom, Quantiser, Saturation};
use crate::math::{IntegerDense, IntegerDot, Lanes, STEPS_IN_ONE, Tile, Vector, scaled, sigmoid};
use crate::parameter::{Parameter, Parameters};
use crate::places::tag_number;
#[cfg(feature = "train")]
use crate::training::{Activation, Hints, Inputs, Outputs};
use crate::{Prediction, softmax};

/// The width of a move's state and of the value's hidden layer, in the heads that [`Heads::new`] makes.
pub(crate) const HEAD_WIDTH: usize = 32;
/// The factor on the sum of all boards' states, which makes the pooled state.
pub(crate) const POOL: f32 = 0.25;
/// The row of a tile that holds the pooled state. It has `STEPS_IN_ONE`, which leaves it room for nine states.
pub(crate) const POOLED: usize = 9;

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Heads {
    /// To a move's state, from that of its own board.
    pub(crate) move_source: Parameter,
    /// To a move's state, from that of the board that it sends the opponent to.
    pub(crate) move_target: Parameter,
    /// To a move's state, from the pooled state.
    pub(crate) move_global: Parameter,
    /// To a move's state, by its tag.
    pub(crate) move_tag: Parameter,
    /// A row from a move's state to the logit of its prior. A second row gives that of its score, for training alone.
    /// With hints, a third gives its logit in the optimistic policy.
    pub(crate) move_logits: Parameter,
    /// To the value's hidden layer, from the pooled state.
    pub(crate) value_global: Parameter,
    /// To the value's hidden layer, from the mean state of the moves under the policy.
    pub(crate) value_moves: Parameter,
    pub(crate) value_bias: Parameter,
    /// From that layer to the logits of a win, a draw and a loss: a row for each. With hints, a fourth gives that of the doubt.
    pub(crate) value_logits: Parameter,
}

impl Heads {
    pub(crate) fn new(parameters: &mut Parameters, width: usize) -> Heads {
        Heads::with_rows(parameters, width, [2, 3])
    }

    /// Heads that also give hints.
    pub(crate) fn with_hints(parameters: &mut Parameters, width: usize) -> Heads {
        Heads::with_rows(parameters, width, [3, 4])
    }

    fn with_rows(parameters: &mut Parameters, width: usize, [move_rows, value_rows]: [usize; 2]) -> Heads {
        parameters.begin_layer("heads");
        Heads {
            move_source: parameters.dense(width, HEAD_WIDTH),
            move_target: parameters.dense(width, HEAD_WIDTH),
            move_global: parameters.add(width, HEAD_WIDTH, 0.1),
            move_tag: parameters.add(2 * Tag::COUNT, HEAD_WIDTH, 0.3),
            move_logits: parameters.add(move_rows, HEAD_WIDTH, 0.18),
            value_global: parameters.dense(width, HEAD_WIDTH),
            value_moves: parameters.add(HEAD_WIDTH, HEAD_WIDTH, 0.1),
            value_bias: parameters.add(1, HEAD_WIDTH, 0.15),
            value_logits: parameters.add(value_rows, HEAD_WIDTH, 0.1),
        }
    }

    fn has_hints(&self) -> bool {
        self.value_logits.matrix.rows > 3
    }

    #[cfg(feature = "train")]
    pub(crate) fn forward(&self, inputs: &Inputs, states: &Tensor<2>, cells: &Tensor<2>) -> Outputs {
        let pooled = inputs.sum([inputs.pool.of(states).times(POOL)], Activation::Identity);
        let terms = [
            inputs.move_cells.of(cells),
            inputs.move_tags.of(&self.move_tag.val()),
            inputs.move_boards.of(&inputs.linear_of_playable(states, &self.move_source.val())),
            inputs.move_targets.of(&inputs.linear(states, &self.move_target.val())),
            inputs.move_positions.of(&inputs.linear(&pooled, &self.move_global.val())),
        ];
        let moves = inputs.sum(terms, Activation::Relu);
        let logits = inputs.dots(&moves, &self.move_logits.val());
        let log_policy = inputs.log_softmax(&logits.clone().narrow(1, 0, 1));
        // The value looks ahead through the policy, but does not train it.
        let ahead = inputs.sum([inputs.mean_under(&log_policy).of(&moves)], Activation::Identity);
        let overall = inputs.dense(&pooled, [&self.value_global, &self.value_bias], Activation::Identity);
        let hidden = Activation::Relu.apply(overall + inputs.linear(&ahead, &self.value_moves.val()));
        let value_logits = inputs.dots(&hidden, &self.value_logits.val());
        Outputs {
            log_policy,
            hints: self.has_hints().then(|| Hints {
                doubt_logits: value_logits.clone().narrow(1, 3, 1),
                log_optimistic: inputs.log_softmax(&logits.clone().narrow(1, 2, 1)),
            }),
            value_logits: value_logits.narrow(1, 0, 3),
            score_logits: (self.move_logits.matrix.rows > 1).then(|| logits.narrow(1, 1, 1)),
        }
    }
}

pub(crate) struct IntegerHeads {
    /// Where the table starts in a cell's row.
    start: usize,
    move_source: IntegerDense,
    move_target: IntegerDense,
    move_global: IntegerDense,
    move_tag: Vec<Vector>,
    move_logit: IntegerDot,
    value_global: IntegerDense,
    value_moves: IntegerDense,
    value_logits: Vec<IntegerDot>,
    /// To a move's hope, and to the logit of the doubt.
    hints: Option<[IntegerDot; 2]>,
    /// That of a move's state, and of each of its terms.
    move_headroom: Headroom,
    /// That of the value's hidden layer, and of each of its terms.
    value_headroom: Headroom,
}

/// The state of each legal move.
pub(crate) type HeadsMemory = [Vector; 81];

impl IntegerHeads {
    pub(crate) fn new(quantiser: &mut Quantiser, layer: &Heads, cells: &Rc<Table>) -> IntegerHeads {
        let (move_headroom, value_headroom) = (quantiser.headroom(0), quantiser.headroom(0));
        let move_steps = STEPS_IN_ONE / move_headroom.factor();
        let value_steps = STEPS_IN_ONE / value_headroom.factor();
        let weights = quantiser.weights;
        let dense = |matrix: &Parameter, factor| {
            IntegerDense::new(&scaled(matrix.of(weights), factor), &[0.0; HEAD_WIDTH])
        };
        let move_rows = layer.move_logits.rows::<HEAD_WIDTH>(weights);
        let value_rows = layer.value_logits.rows::<HEAD_WIDTH>(weights);
        let hints = layer.has_hints().then(|| {
            let hope = Vec::from_iter(zip(&move_rows[2], &move_rows[0]).map(|(own, plain)| own - plain));
            [IntegerDot::new(&hope, move_steps), IntegerDot::new(&value_rows[3], value_steps)]
        });
        IntegerHeads {
            start: quantiser.place(Subject::Cells, std::slice::from_ref(cells), vec![move_steps; HEAD_WIDTH]),
            move_source: dense(&layer.move_source, move_steps / STATE_STEPS),
            move_target: dense(&layer.move_target, move_steps / STATE_STEPS),
            move_global: dense(&layer.move_global, move_steps / STEPS_IN_ONE),
            move_tag: Vector::quantised(layer.move_tag.of(weights), HEAD_WIDTH, move_steps),
            move_logit: IntegerDot::new(&move_rows[0], move_steps),
            value_global: IntegerDense::new(
                &scaled(layer.value_global.of(weights), value_steps / STEPS_IN_ONE),
                &scaled(layer.value_bias.of(weights), value_steps),
            ),
            value_moves: dense(&layer.value_moves, value_steps / move_steps),
            value_logits: value_rows[..3].iter().map(|row| IntegerDot::new(row, value_steps)).collect(),
            hints,
            move_headroom,
            value_headroom,
        }
    }

    /// Pools the `states`, and gives each move a state and a share of the `policy`.
    #[inline(always)]
    pub(crate) fn policy<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        states: &mut [Tile],
        (moves, policy): (&[TaggedMove], &mut [f32]),
        move_states: &mut HeadsMemory,
        saturation: &mut Saturation,
    ) {
        let share = Vector::fraction(POOL * STEPS_IN_ONE / STATE_STEPS);
        for states in &mut *states {
            let mut sum = Vector::default();
            for row in 0..9 {
                sum = lanes.sum(sum, lanes.product(states[row], share));
            }
            states[POOLED] = sum;
        }
        let mut sources = Tile::default();
        let [global] = self.move_global.outputs(lanes, states, [POOLED], 0);
        sources[POOLED] = global;
        for board in grid::places(position.playable) {
            let [source] = self.move_source.outputs(lanes, states, [board], 0);
            sources[board] = lanes.sum(source, global);
        }
        let sent_to = moves.iter().fold(0, |boards, each| boards | 1 << each.mv.cell());
        let mut targets = [Vector::default(); 9];
        // Three boards can share the loads of weights, but only AVX-512 has the registers for that.
        if lanes.has_avx512() {
            for (first, band) in zip([0, 3, 6], targets.as_chunks_mut().0) {
                *band = self.move_target.outputs(lanes, states, [first, first + 1, first + 2], 0);
            }
        } else {
            for board in grid::places(sent_to) {
                targets[board] = self.move_target.outputs(lanes, states, [board], 0)[0];
            }
        }
        saturation.note(self.move_headroom, &sources, 1 << POOLED | position.playable);
        saturation.note(self.move_headroom, &targets, sent_to);
        for ((each, state), logit) in zip(zip(moves, &mut *move_states), policy.iter_mut()) {
            let (board, cell) = (each.mv.board(), each.mv.cell());
            let own = lanes.sum(position.cells[board][cell][self.start], self.move_tag[tag_number(*each)]);
            *state = lanes.max(lanes.sum(own, lanes.sum(sources[board], targets[cell])), Vector::default());
            *logit = self.move_logit.output(lanes, *state);
            saturation.note(self.move_headroom, std::slice::from_ref(state), 1);
        }
        softmax(policy);
    }

    /// Gives `prediction` its chances and any hints, from what [`IntegerHeads::policy`] has left.
    #[inline(always)]
    pub(crate) fn value<S: Simd>(
        &self,
        lanes: Lanes<S>,
        states: &[Tile],
        prediction: &mut Prediction,
        move_states: &HeadsMemory,
        saturation: &mut Saturation,
    ) {
        let mut ahead = Vector::default();
        for (&state, &share) in zip(move_states, prediction.policy()) {
            ahead = lanes.sum(ahead, lanes.product(state, Vector::fraction(share)));
        }
        let [overall] = self.value_global.outputs(lanes, states, [POOLED], 0);
        // Its pairs are read faster from memory than from a register.
        let [by_moves] = self.value_moves.outputs(lanes, &std::hint::black_box([[ahead]]), [0], 0);
        let hidden = lanes.max(lanes.sum(overall, by_moves), Vector::default());
        saturation.note(self.value_headroom, &[overall, by_moves, hidden], 0b111);
        let mut chances = [0.0; 3];
        for (logit, row) in zip(&mut chances, &self.value_logits) {
            *logit = row.output(lanes, hidden);
        }
        softmax(&mut chances);
        prediction.wdl = Wdl { win: chances[0], draw: chances[1], loss: chances[2] };
        if let Some([to_hope, to_doubt]) = &self.hints {
            let states = &move_states[..prediction.policy().len()];
            for (hope, &state) in zip(&mut prediction.hopes, states) {
                *hope = to_hope.output(lanes, state);
            }
            prediction.doubt = Some(sigmoid(to_doubt.output(lanes, hidden)));
        }
    }
}
