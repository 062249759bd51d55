//! The network's weights are one list of floats. This module says where each matrix lies in it.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::patterns::{KINDS, TRAITS};
use crate::tactics::Tag;

/// The width of the encoder's hidden layer.
pub(super) const ENCODER_WIDTH: usize = 64;
/// The numbers that gate a message. Lane `i` of a board's state has gate `i % GATES`.
pub const GATES: usize = 8;
/// The width of a move's state.
pub const MOVE_WIDTH: usize = 16;
/// The width of the value's hidden layer.
pub const VALUE_WIDTH: usize = 32;

/// How large a network is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Size {
    /// The numbers in each board's state: 32 or 64.
    pub width: usize,
    /// How often the boards exchange messages, up to [`Size::MAX_ROUNDS`].
    pub rounds: usize,
}

impl Size {
    /// The widths that there is code for.
    pub const WIDTHS: [usize; 2] = [32, 64];
    /// The most rounds.
    pub const MAX_ROUNDS: usize = 8;
    /// The smallest network.
    pub const SMALLEST: Size = Size { width: 32, rounds: 1 };

    pub(super) fn is_allowed(self) -> bool {
        Size::WIDTHS.contains(&self.width) && (1..=Size::MAX_ROUNDS).contains(&self.rounds)
    }
}

/// A matrix among the weights, row by row.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    start: usize,
    /// The number of rows.
    pub rows: usize,
    /// The length of each.
    pub columns: usize,
}

impl Matrix {
    /// Its place among the weights.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.rows * self.columns
    }

    /// Its rows in `weights`. `N` must be its number of columns.
    #[inline(always)]
    pub fn of<const N: usize>(self, weights: &[f32]) -> &[[f32; N]] {
        weights[self.start..][..self.rows * N].as_chunks().0
    }

    /// The same, to be changed.
    #[inline(always)]
    pub fn of_mut<const N: usize>(self, weights: &mut [f32]) -> &mut [[f32; N]] {
        weights[self.start..][..self.rows * N].as_chunks_mut().0
    }
}

/// The weights of one exchange of messages.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    /// By the kind of a cell, the gates on what its board hears from the board that the cell sends to.
    pub onward: Matrix,
    /// By the kind of a cell, the gates on what the board that it sends to hears from its board.
    pub backward: Matrix,
    /// From a board's state and its messages, to its change.
    pub local: Matrix,
    /// From the sum of all states, to each one's change.
    pub global: Matrix,
    /// The bias of that change.
    pub bias: Matrix,
}

/// Every matrix of a network.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The numbers in each board's state.
    pub width: usize,
    /// The encoder's hidden layer, and its bias.
    pub encoder_hidden: [Matrix; 2],
    /// Its output layer, and its bias. A shape gets two rows: its share in a line, and its own first state.
    pub encoder_output: [Matrix; 2],
    /// By a line's class, its bias.
    pub line_bias: Matrix,
    /// By a board's class, the weight of its lines in its first state.
    pub line_gain: Matrix,
    /// By a board's role, the bias of its first state.
    pub role: Matrix,
    /// The rounds.
    pub rounds: Vec<Round>,
    /// To a move's state, from that of its own board.
    pub move_source: Matrix,
    /// From that of the board that it sends the opponent to.
    pub move_target: Matrix,
    /// From the sum of all states.
    pub move_global: Matrix,
    /// By the kind of its cell.
    pub move_kind: Matrix,
    /// By its tag.
    pub move_tag: Matrix,
    /// From a move's state to its logit.
    pub move_logit: Matrix,
    /// To the value's hidden layer, from the sum of all states.
    pub value_global: Matrix,
    /// From the mean state of the moves under the policy.
    pub value_moves: Matrix,
    /// Its bias.
    pub value_bias: Matrix,
    /// From that layer to the logits of a win, a draw and a loss: a row for each.
    pub value_logits: Matrix,
    /// Every matrix in order, with the largest size of its untrained weights.
    pub(super) ranges: Vec<(Matrix, f32)>,
}

impl Layout {
    /// The layout for `size`.
    pub fn new(Size { width, rounds }: Size) -> Layout {
        // A dense layer starts within 1/√inputs.
        const DENSE: Option<f32> = None;
        let mut ranges: Vec<(Matrix, f32)> = Vec::new();
        let mut next = |rows: usize, columns: usize, range: Option<f32>| {
            let matrix =
                Matrix { start: ranges.last().map_or(0, |(last, _)| last.range().end), rows, columns };
            ranges.push((matrix, range.unwrap_or((rows as f32).sqrt().recip())));
            matrix
        };
        Layout {
            width,
            encoder_hidden: [next(TRAITS, ENCODER_WIDTH, Some(0.3)), next(1, ENCODER_WIDTH, Some(0.2))],
            encoder_output: [next(ENCODER_WIDTH, 2 * width, DENSE), next(1, 2 * width, Some(0.1))],
            line_bias: next(3, width, Some(0.0)),
            line_gain: next(3, width, Some(0.6)),
            role: next(9, width, Some(0.2)),
            rounds: Vec::from_iter((0..rounds).map(|_| Round {
                onward: next(KINDS, GATES, Some(0.3)),
                backward: next(KINDS, GATES, Some(0.3)),
                local: next(width, width, DENSE),
                global: next(width, width, Some(0.07)),
                bias: next(1, width, Some(0.1)),
            })),
            move_source: next(width, MOVE_WIDTH, DENSE),
            move_target: next(width, MOVE_WIDTH, DENSE),
            move_global: next(width, MOVE_WIDTH, Some(0.1)),
            move_kind: next(KINDS, MOVE_WIDTH, Some(0.3)),
            move_tag: next(2 * Tag::COUNT, MOVE_WIDTH, Some(0.3)),
            move_logit: next(1, MOVE_WIDTH, Some(0.25)),
            value_global: next(width, VALUE_WIDTH, DENSE),
            value_moves: next(MOVE_WIDTH, VALUE_WIDTH, Some(0.15)),
            value_bias: next(1, VALUE_WIDTH, Some(0.15)),
            value_logits: next(3, VALUE_WIDTH, Some(0.1)),
            ranges,
        }
    }

    /// The number of weights.
    pub fn count(&self) -> usize {
        self.value_logits.range().end
    }

    /// Every matrix, in order.
    pub fn matrices(&self) -> impl Iterator<Item = Matrix> + '_ {
        self.ranges.iter().map(|(matrix, _)| *matrix)
    }

    /// The matrices that [`forward`](super::forward) multiplies by.
    pub fn products(&self) -> impl Iterator<Item = Matrix> + '_ {
        let heads =
            [self.move_source, self.move_target, self.move_global, self.value_global, self.value_moves];
        self.rounds.iter().flat_map(|round| [round.local, round.global]).chain(heads)
    }
}
