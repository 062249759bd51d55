//! A position as the network sees it, from the side to move.
//!
//! A board is known by its profile. An empty cell is known by its class: its kind, its board's profile,
//! and the profiles that a move there by either side would leave.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::sync::LazyLock;

use uttt_game::{Position, grid};

use crate::patterns::{KINDS, PATTERNS, TRAITS, profiles};

/// The inputs of the boards' encoder: 1, and a profile's traits.
const BOARD_INPUTS: usize = 1 + TRAITS;
/// The inputs of the cells' encoder: 1, the traits of three profiles, and a flag for each kind of empty cell.
const CELL_INPUTS: usize = 1 + 3 * TRAITS + KINDS - 1;

/// What an encoder describes. Its entries are the boards' profiles, or the cells' classes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Subject {
    Boards,
    Cells,
}

impl Subject {
    /// The inputs of each entry.
    pub(crate) fn input_count(self) -> usize {
        [BOARD_INPUTS, CELL_INPUTS][self as usize]
    }

    /// The inputs of all entries, one after another.
    pub(crate) fn inputs(self) -> &'static [f32] {
        &CATALOGUE.inputs[self as usize]
    }

    /// The inputs of one entry.
    #[cfg(feature = "train")]
    pub(crate) fn inputs_of(self, entry: u16) -> &'static [f32] {
        &self.inputs()[usize::from(entry) * self.input_count()..][..self.input_count()]
    }
}

/// One local board.
#[derive(Clone, Copy, Default)]
pub(crate) struct Board {
    pub(crate) profile: u16,
    /// Each cell's class. A cell that cannot be played has class 0.
    pub(crate) classes: [u16; 9],
}

impl Board {
    /// Every board, by its [`pattern`].
    #[inline(always)]
    pub(crate) fn all() -> &'static [Board] {
        &CATALOGUE.boards
    }
}

/// The number of the marks in a `board`, as the side to move sees them.
#[inline(always)]
pub(crate) fn pattern(position: &Position, board: usize) -> usize {
    let us = position.side_to_move();
    grid::pattern(position.cells(us, board), position.cells(us.other(), board))
}

/// Every board and cell that there can be.
struct Catalogue {
    /// By `grid::pattern`.
    boards: Vec<Board>,
    /// By [`Subject`].
    inputs: [Vec<f32>; 2],
}

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    let mut boards = vec![Board::default(); grid::PATTERNS];
    let mut cell_inputs = vec![0.0; CELL_INPUTS];
    cell_inputs[0] = 1.0;
    let mut classes = HashMap::new();
    let look_up = |ours, theirs| PATTERNS.all[grid::pattern(ours, theirs)];
    for (ours, theirs) in grid::patterns() {
        let pattern = look_up(ours, theirs);
        let board = &mut boards[grid::pattern(ours, theirs)];
        board.profile = pattern.profile;
        for cell in 0..9 {
            let kind = pattern.kinds[cell] as usize;
            if kind == KINDS - 1 {
                continue;
            }
            let outcomes = [pattern, look_up(ours | 1 << cell, theirs), look_up(ours, theirs | 1 << cell)];
            let outcomes = outcomes.map(|pattern| pattern.profile);
            board.classes[cell] = *classes.entry((kind, outcomes)).or_insert_with(|| {
                cell_inputs.push(1.0);
                cell_inputs.extend(outcomes.iter().flat_map(|&profile| &profiles()[usize::from(profile)]));
                cell_inputs.extend((0..KINDS - 1).map(|each| if each == kind { 2.0 } else { 0.0 }));
                (cell_inputs.len() / CELL_INPUTS - 1) as u16
            });
        }
    }
    let board_inputs = profiles().iter().flat_map(|traits| [&[1.0][..], traits].concat()).collect();
    Catalogue { boards, inputs: [board_inputs, cell_inputs] }
});

/// The network's inputs, beside the legal moves.
#[cfg(feature = "train")]
#[derive(Clone, Copy)]
pub(crate) struct Features {
    pub(crate) boards: [Board; 9],
    /// The open boards, a bit for each.
    pub(crate) open: u16,
    /// The boards to play in, a bit for each.
    pub(crate) playable: u16,
}

#[cfg(feature = "train")]
impl Features {
    /// The inputs for `position`, which must not be over.
    pub(crate) fn new(position: &Position) -> Features {
        let boards = std::array::from_fn(|board| Board::all()[pattern(position, board)]);
        Features { boards, open: position.open_boards(), playable: position.playable_boards() }
    }
}
