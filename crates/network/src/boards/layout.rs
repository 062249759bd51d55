//! The network's matrices, with their sizes and the spread of their first weights.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::Tag;

use crate::matrix::{Matrices, Matrix};
use crate::patterns::{KINDS, TRAITS};

/// The width of the encoder's hidden layer.
pub(super) const ENCODER_WIDTH: usize = 64;
/// The numbers that gate a message. Lane `i` of a board's state has gate `i % GATES`.
pub(super) const GATES: usize = 8;
/// The allowed numbers of rounds.
pub(super) const ROUNDS: &[usize] = &[1, 2, 3, 4, 5, 6, 7, 8];
/// The most rounds that a network may have.
pub(super) const MAX_ROUNDS: usize = ROUNDS[ROUNDS.len() - 1];
/// The factor on the sum of all boards' states.
pub(super) const POOL: f32 = 0.25;
/// The width of a move's state.
pub(super) const MOVE_WIDTH: usize = 16;
/// The width of the value's hidden layer.
pub(super) const VALUE_WIDTH: usize = 32;

/// The weights of one exchange of messages.
#[derive(Clone, Copy)]
pub(super) struct Round {
    /// By the kind of a cell, the gates on what its board hears from the board that the cell sends to.
    pub(super) onward: Matrix,
    /// By the kind of a cell, the gates on what the board that it sends to hears from its board.
    pub(super) backward: Matrix,
    /// From a board's state and its messages, to its change.
    pub(super) local: Matrix,
    /// From the sum of all states, to each one's change.
    pub(super) global: Matrix,
    /// The bias of that change.
    pub(super) bias: Matrix,
}

/// Every matrix of a network.
#[derive(Clone)]
pub(super) struct Layout {
    /// The numbers in each board's state.
    pub(super) width: usize,
    /// The encoder's hidden layer, and its bias.
    pub(super) encoder_hidden: [Matrix; 2],
    /// The encoder's output layer, and its bias. A profile gets two rows: its share in a line, and its own first state.
    pub(super) encoder_output: [Matrix; 2],
    /// By a line's class, its bias.
    pub(super) line_bias: Matrix,
    /// By a board's class, the weight of its lines in its first state.
    pub(super) line_gain: Matrix,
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
    /// By the kind of its cell.
    pub(super) move_kind: Matrix,
    /// By its tag.
    pub(super) move_tag: Matrix,
    /// From a move's state to its logit.
    pub(super) move_logit: Matrix,
    /// To the value's hidden layer, from the sum of all states.
    pub(super) value_global: Matrix,
    /// To the value's hidden layer, from the mean state of the moves under the policy.
    pub(super) value_moves: Matrix,
    /// The bias of the value's hidden layer.
    pub(super) value_bias: Matrix,
    /// From that layer to the logits of a win, a draw and a loss: a row for each.
    pub(super) value_logits: Matrix,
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
            encoder_hidden: [all.add(TRAITS, ENCODER_WIDTH, 0.3), all.add(1, ENCODER_WIDTH, 0.2)],
            encoder_output: [all.dense(ENCODER_WIDTH, 2 * width), all.add(1, 2 * width, 0.1)],
            line_bias: all.add(3, width, 0.0),
            line_gain: all.add(3, width, 0.6),
            role: all.add(9, width, 0.2),
            rounds: Vec::from_iter((0..rounds).map(|_| Round {
                onward: all.add(KINDS, GATES, 0.3),
                backward: all.add(KINDS, GATES, 0.3),
                local: all.dense(width, width),
                global: all.add(width, width, 0.07),
                bias: all.add(1, width, 0.1),
            })),
            move_source: all.dense(width, MOVE_WIDTH),
            move_target: all.dense(width, MOVE_WIDTH),
            move_global: all.add(width, MOVE_WIDTH, 0.1),
            move_kind: all.add(KINDS, MOVE_WIDTH, 0.3),
            move_tag: all.add(2 * Tag::COUNT, MOVE_WIDTH, 0.3),
            move_logit: all.add(1, MOVE_WIDTH, 0.25),
            value_global: all.dense(width, VALUE_WIDTH),
            value_moves: all.add(MOVE_WIDTH, VALUE_WIDTH, 0.15),
            value_bias: all.add(1, VALUE_WIDTH, 0.15),
            value_logits: all.add(3, VALUE_WIDTH, 0.1),
            matrices: all.list,
        }
    }

    /// The number of the encoder's weights, which come first.
    #[cfg(feature = "train")]
    pub(super) fn encoder_weights(&self) -> usize {
        self.encoder_output[1].range().end
    }

    /// The matrices that the forward pass multiplies by.
    #[cfg(feature = "train")]
    pub(super) fn products(&self) -> impl Iterator<Item = Matrix> + '_ {
        let heads =
            [self.move_source, self.move_target, self.move_global, self.value_global, self.value_moves];
        self.rounds.iter().flat_map(|round| [round.local, round.global]).chain(heads)
    }
}
