//! The eight rotations and reflections of the board.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use crate::{Move, Position, grid};

/// A rotation or reflection. It acts alike on the big board and on every local one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symmetry(u8);

const fn image(symmetry: usize, place: usize) -> usize {
    let (row, column) = if symmetry & 4 == 0 { (place / 3, place % 3) } else { (place % 3, place / 3) };
    let row = if symmetry & 2 == 0 { row } else { 2 - row };
    let column = if symmetry & 1 == 0 { column } else { 2 - column };
    row * 3 + column
}

static SETS: [[u16; 512]; 8] = {
    let mut table = [[0; 512]; 8];
    let mut entry = 0;
    while entry < 8 * 512 {
        let symmetry = entry / 512;
        let set = entry % 512;
        if set != 0 {
            let rest = table[symmetry][set & (set - 1)];
            table[symmetry][set] = rest | 1 << image(symmetry, set.trailing_zeros() as usize);
        }
        entry += 1;
    }
    table
};

impl Symmetry {
    /// All eight, starting with the identity.
    pub const ALL: [Symmetry; 8] = [
        Symmetry(0),
        Symmetry(1),
        Symmetry(2),
        Symmetry(3),
        Symmetry(4),
        Symmetry(5),
        Symmetry(6),
        Symmetry(7),
    ];

    /// The image of a set of boards or of cells.
    #[inline]
    pub fn set(self, set: u16) -> u16 {
        SETS[usize::from(self.0)][usize::from(set & grid::FULL)]
    }

    /// The image of a board or of a cell.
    #[inline]
    pub fn place(self, place: usize) -> usize {
        self.set(1 << place).trailing_zeros() as usize
    }

    /// The image of a move.
    #[inline]
    pub fn square(self, mv: Move) -> Move {
        Move::new(self.place(mv.board()), self.place(mv.cell()))
    }

    /// The image of a position.
    pub fn position(self, position: &Position) -> Position {
        let marks = |marks: u128| {
            (0..9).fold(0, |all, board| {
                all | u128::from(self.set((marks >> (9 * board)) as u16)) << (9 * self.place(board))
            })
        };
        Position {
            marks: position.marks.map(marks),
            won: position.won.map(|boards| self.set(boards)),
            closed: self.set(position.closed),
            playable: self.set(position.playable),
            ..*position
        }
    }

    /// A hash that a position shares with its seven images.
    pub fn canonical_key(position: &Position) -> u64 {
        Symmetry::ALL.iter().fold(u64::MAX, |least, symmetry| least.min(symmetry.position(position).key()))
    }
}
