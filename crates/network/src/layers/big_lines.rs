//! The big lines: a board's first state comes from its profile, its role, and the lines of boards through it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::rc::Rc;

#[cfg(feature = "train")]
use burn::Tensor;
use fearless_simd::Simd;
use serde::Serialize;
use uttt_game::grid;

use super::{STATE_STEPS, Table};
use crate::features::Subject;
use crate::integer::{Encoded, Headroom, Quantiser, Saturation};
use crate::math::{Lanes, Tile, Vector};
use crate::parameter::{Parameter, Parameters};
use crate::places::{DIAGONALS, LINE_CLASS, LINES, role};
#[cfg(feature = "train")]
use crate::training::{Activation, Inputs};

/// The factor on a line, in the first states of its boards.
const LINE_WEIGHT: f32 = 0.4;

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct BigLines {
    /// By a line's class, the biases of what counts for it and of what counts against it.
    line_bias: Parameter,
    /// By a board's role, the bias of its first state.
    pub(crate) role: Parameter,
}

impl BigLines {
    pub(crate) fn new(parameters: &mut Parameters, width: usize) -> BigLines {
        parameters.begin_layer("lines");
        let line_bias = parameters.add(3, 2 * width, 0.0);
        parameters.newest(1)[0].blocks = 2;
        BigLines { line_bias, role: parameters.add(9, width, 0.2) }
    }

    #[cfg(feature = "train")]
    pub(crate) fn forward(&self, inputs: &Inputs, boards: &[Tensor<2>]) -> Tensor<2> {
        let width = self.role.matrix.columns;
        let [in_favour, against] = [0, 1].map(|side| {
            let bias = self.line_bias.val().narrow(1, side * width, width);
            inputs.sum(
                [inputs.line_profiles.of(&boards[side]), inputs.line_classes.of(&bias)],
                Activation::Relu,
            )
        });
        let terms = [
            inputs.profiles.of(&boards[2]),
            inputs.roles.of(&self.role.val()),
            inputs.board_lines.of(&in_favour).times(LINE_WEIGHT),
            inputs.board_lines.of(&against).times(-LINE_WEIGHT),
        ];
        inputs.sum(terms, Activation::Clamp(super::STATE_LIMIT))
    }
}

pub(crate) struct IntegerLines {
    /// Where the three tables start in a board's row.
    starts: [usize; 3],
    line_bias: Vec<Vector>,
    role: Vec<Vector>,
    /// That of a first state, before it is held to its limit.
    headroom: Headroom,
}

impl IntegerLines {
    pub(crate) fn new(quantiser: &mut Quantiser, layer: &BigLines, boards: &[Rc<Table>]) -> IntegerLines {
        let headroom = quantiser.headroom(0);
        let steps = STATE_STEPS / headroom.factor();
        let width = layer.role.matrix.columns;
        let mut start = |table: usize, steps| {
            quantiser.place(Subject::Boards, &boards[table..=table], vec![steps; width])
        };
        IntegerLines {
            starts: [start(0, LINE_WEIGHT * steps), start(1, LINE_WEIGHT * steps), start(2, steps)],
            line_bias: Vector::quantised(layer.line_bias.of(quantiser.weights), width, LINE_WEIGHT * steps),
            role: Vector::quantised(layer.role.of(quantiser.weights), width, steps),
            headroom,
        }
    }

    #[inline(always)]
    pub(crate) fn run<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        output: &mut [Tile],
        saturation: &mut Saturation,
    ) {
        let tiles = output.len();
        for (tile, states) in output.iter_mut().enumerate() {
            let mut lines = [Vector::default(); 9];
            for line in 0..8 {
                let mut sides = [Vector::default(); 2];
                for side in 0..2 {
                    let mut sum = self.line_bias[(2 * LINE_CLASS[line] + side) * tiles + tile];
                    for &board in &LINES[line] {
                        sum = lanes.sum(sum, position.boards[board][self.starts[side] + tile]);
                    }
                    sides[side] = lanes.max(sum, Vector::default());
                }
                lines[line] = lanes.difference(sides[0], sides[1]);
            }
            for board in 0..9 {
                let bias = self.role[role(position.playable, board) * tiles + tile];
                let mut state = lanes.sum(position.boards[board][self.starts[2] + tile], bias);
                for &line in &[board / 3, 3 + board % 3, DIAGONALS[board][0], DIAGONALS[board][1]] {
                    state = lanes.sum(state, lines[line]);
                }
                states[board] = state;
            }
            saturation.note(self.headroom, states, grid::FULL);
            for _ in 0..self.headroom.doublings {
                for state in &mut states[..9] {
                    *state = lanes.sum(*state, *state);
                }
            }
        }
    }
}
