//! Moves, their notation, and sets of them.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use uttt_files::text::excerpt;

/// A square of the 9×9 grid, written `a1` (top left) to `i9` (bottom right).
///
/// ```
/// let mv: uttt_game::Move = "F4".parse()?;
/// assert_eq!((mv.board(), mv.cell()), (4, 2));
/// assert_eq!(mv.to_string(), "f4");
/// # Ok::<(), uttt_game::ParseMoveError>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "u8", into = "u8")]
pub struct Move(u8);

/// Text that is not a move.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0} is not a move; write a column a-i and a row 1-9, such as e5")]
pub struct ParseMoveError(pub(crate) String);

impl Move {
    /// The move in `cell` of `board`, both 0 to 8, row by row.
    ///
    /// # Panics
    /// If either is above 8.
    #[inline]
    pub const fn new(board: usize, cell: usize) -> Move {
        assert!(board < 9 && cell < 9, "boards and cells are numbered 0 to 8");
        Move((board * 9 + cell) as u8)
    }

    /// The move at a row and column of the 9×9 grid, counted from 0, if they are on it.
    pub fn at(row: usize, column: usize) -> Option<Move> {
        (row < 9 && column < 9).then(|| Move::new(row / 3 * 3 + column / 3, row % 3 * 3 + column % 3))
    }

    /// The move in `cell` of `board`, if both are from 0 to 8.
    pub(crate) fn in_board(board: usize, cell: usize) -> Option<Move> {
        (board < 9 && cell < 9).then(|| Move::new(board, cell))
    }

    /// The local board of this move.
    #[inline]
    pub const fn board(self) -> usize {
        (self.0 / 9) as usize
    }

    /// The cell within its board, which also names the board that the opponent is sent to.
    #[inline]
    pub const fn cell(self) -> usize {
        (self.0 % 9) as usize
    }

    /// 9 × board + cell.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The row of the 9×9 grid, from 0 at the top.
    pub const fn row(self) -> usize {
        self.board() / 3 * 3 + self.cell() / 3
    }

    /// The column of the 9×9 grid, from 0 at the left.
    pub const fn column(self) -> usize {
        self.board() % 3 * 3 + self.cell() % 3
    }

    /// Its place among [`Move::row_by_row`].
    pub const fn square(self) -> usize {
        9 * self.row() + self.column()
    }

    /// Every square in the order of reading, from `a1` to `i9`.
    pub fn row_by_row() -> impl Iterator<Item = Move> {
        (0..81).filter_map(|square| Move::at(square / 9, square % 9))
    }
}

impl fmt::Display for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{}{}", char::from(b'a' + self.column() as u8), self.row() + 1))
    }
}

impl fmt::Debug for Move {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Move {
    type Err = ParseMoveError;

    fn from_str(text: &str) -> Result<Move, ParseMoveError> {
        let square = match *text.trim().as_bytes() {
            [column, row] => {
                Move::at(row.wrapping_sub(b'1').into(), column.to_ascii_lowercase().wrapping_sub(b'a').into())
            }
            _ => None,
        };
        square.ok_or_else(|| ParseMoveError(excerpt(text)))
    }
}

impl TryFrom<u8> for Move {
    type Error = ParseMoveError;

    fn try_from(index: u8) -> Result<Move, ParseMoveError> {
        if index < 81 { Ok(Move(index)) } else { Err(ParseMoveError(format!("square {index}"))) }
    }
}

impl From<Move> for u8 {
    fn from(mv: Move) -> u8 {
        mv.0
    }
}

/// A set of moves. It iterates in the order of [`Move::index`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MoveSet(pub(crate) u128);

impl MoveSet {
    /// Whether `mv` is in the set.
    #[inline]
    pub fn contains(self, mv: Move) -> bool {
        self.0 >> mv.0 & 1 != 0
    }

    /// Whether the set has no move.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// A value for each of its moves, in their order, laid out row by row on the board.
    pub fn by_square<T: Copy + Default>(self, values: impl Iterator<Item = T>) -> [T; 81] {
        let mut squares = [T::default(); 81];
        self.zip(values).for_each(|(mv, value)| squares[mv.square()] = value);
        squares
    }
}

impl Iterator for MoveSet {
    type Item = Move;

    #[inline]
    fn next(&mut self) -> Option<Move> {
        (self.0 != 0).then(|| {
            let mv = Move(self.0.trailing_zeros() as u8);
            self.0 &= self.0 - 1;
            mv
        })
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.0.count_ones() as usize;
        (count, Some(count))
    }
}

impl ExactSizeIterator for MoveSet {}

impl FromIterator<Move> for MoveSet {
    fn from_iter<I: IntoIterator<Item = Move>>(moves: I) -> MoveSet {
        MoveSet(moves.into_iter().fold(0, |bits, mv| bits | 1 << mv.0))
    }
}
