//! The network's matrices, with their sizes and the spread of their first weights.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::Tag;

use super::features::{BOARD_INPUTS, CELL_INPUTS};
use crate::matrix::{Matrices, Matrix};

/// The allowed widths.
pub(super) const WIDTHS: &[usize] = &[16, 32, 48, 64, 80, 96, 112, 128];
/// The allowed numbers of rounds.
pub(super) const ROUNDS: &[usize] = &[1, 2, 3, 4, 5, 6, 7, 8];
/// The width of a move's state, and of the value's hidden layer.
pub(super) const HEAD_WIDTH: usize = 32;
/// The factor on a big line, in the first states of its boards.
pub(super) const LINE_WEIGHT: f32 = 0.4;
/// The factor on the sum of all boards' states.
pub(super) const POOL: f32 = 0.25;
/// Each of the two factors of a round's change stops this far from zero.
pub(super) const FACTOR_LIMIT: f32 = 4.0;
/// A state stops this far. Products of states could otherwise outgrow the integers of play.
pub(super) const STATE_LIMIT: f32 = FACTOR_LIMIT * FACTOR_LIMIT;

/// Two layers that describe a board or a cell. Their inputs are few enough to be listed, so play looks their outputs up.
#[derive(Clone)]
pub(super) struct EncoderLayout {
    /// The hidden layer. One input is always 1, which gives it a bias.
    pub(super) hidden: Matrix,
    /// The layers on top of it, whose outputs stand side by side in a row of the table.
    pub(super) outputs: Vec<Matrix>,
}

/// The weights of one exchange of messages. A board's change is the product of two factors.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// From its own state to one factor, and the bias.
    pub(super) own: [Matrix; 2],
    /// From what it hears to the other, and the bias.
    pub(super) heard: [Matrix; 2],
}

/// Every matrix of a network.
#[derive(Clone)]
pub(super) struct Layout {
    /// The numbers in each board's state.
    pub(super) width: usize,
    /// By a line's class, the biases of what counts for it and of what counts against it.
    pub(super) line_bias: Matrix,
    /// By a board's role, the bias of its first state.
    pub(super) role: Matrix,
    /// The rounds.
    pub(super) rounds: Vec<Round>,
    /// To a move's state, from that of its own board.
    pub(super) move_source: Matrix,
    /// From that of the board that it sends the opponent to.
    pub(super) move_target: Matrix,
    /// From the sum of all states.
    pub(super) move_global: Matrix,
    /// By its tag.
    pub(super) move_tag: Matrix,
    /// From a move's state to the logit of its prior, and to that of its score: a row for each. Play reads the first alone.
    pub(super) move_logits: Matrix,
    /// To the value's hidden layer, from the sum of all states.
    pub(super) value_global: Matrix,
    /// To the value's hidden layer, from the mean state of the moves under the policy.
    pub(super) value_moves: Matrix,
    /// The bias of the value's hidden layer.
    pub(super) value_bias: Matrix,
    /// From that layer to the logits of a win, a draw and a loss: a row for each.
    pub(super) value_logits: Matrix,
    /// A board's outputs: its share for a line, its share against it, and its own first state.
    pub(super) boards: EncoderLayout,
    /// A cell's outputs: its share in its move's state, and then two rows of gates for each round.
    /// The onward gates are on what its board hears from the board that it sends to, and the backward ones on the way back.
    pub(super) cells: EncoderLayout,
    /// Every matrix, in the order of the weights.
    pub(super) matrices: Vec<Matrix>,
}

impl Layout {
    /// The layout for a width and a number of rounds.
    pub(super) fn new(dimensions: &[usize]) -> Layout {
        let width = dimensions[0];
        let rounds = dimensions[1];
        let mut all = Matrices::default();
        Layout {
            width,
            line_bias: all.add(3, 2 * width, 0.0),
            role: all.add(9, width, 0.2),
            rounds: Vec::from_iter((0..rounds).map(|_| Round {
                own: [all.dense(width, width), all.add(1, width, 0.1)],
                heard: [all.dense(width, width), all.add(1, width, 0.5)],
            })),
            move_source: all.dense(width, HEAD_WIDTH),
            move_target: all.dense(width, HEAD_WIDTH),
            move_global: all.add(width, HEAD_WIDTH, 0.1),
            move_tag: all.add(2 * Tag::COUNT, HEAD_WIDTH, 0.3),
            move_logits: all.add(2, HEAD_WIDTH, 0.18),
            value_global: all.dense(width, HEAD_WIDTH),
            value_moves: all.add(HEAD_WIDTH, HEAD_WIDTH, 0.1),
            value_bias: all.add(1, HEAD_WIDTH, 0.15),
            value_logits: all.add(3, HEAD_WIDTH, 0.1),
            boards: EncoderLayout {
                hidden: all.add(BOARD_INPUTS, 64, 0.3),
                outputs: Vec::from_iter((0..3).map(|_| all.dense(64, width))),
            },
            cells: EncoderLayout {
                hidden: all.add(CELL_INPUTS, 32, 0.15),
                outputs: Vec::from_iter(
                    (0..=2 * rounds)
                        .map(|output| all.add(32, if output == 0 { HEAD_WIDTH } else { width }, 0.09)),
                ),
            },
            matrices: all.list,
        }
    }

    /// The number of parts of 16 in a board's state.
    #[inline(always)]
    pub(super) fn planes(&self) -> usize {
        self.width / 16
    }

    /// The parts of a cell's outputs that hold the onward and the backward gates for one plane in one round.
    #[inline(always)]
    pub(super) fn gate_parts(&self, round: usize, plane: usize) -> [usize; 2] {
        let onward = HEAD_WIDTH / 16 + 2 * round * self.planes() + plane;
        [onward, onward + self.planes()]
    }
}
