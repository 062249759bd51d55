//! The state of a game, on bitboards, and the rules that change it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use crate::grid::{self, FULL};
use crate::hashing::narrow_key;
use crate::{Move, MoveSet, Outcome, Rules, Side};

/// The whole state of a game. It is small, so searches copy it instead of undoing moves.
///
/// ```
/// use uttt_game::{Position, Rules};
///
/// let position = Position::new(Rules::Standard).try_play("f4".parse()?)?;
/// assert_eq!(position.forced_board(), Some(2));
/// assert!(position.try_play("e5".parse()?).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Position {
    /// Each side's marks, a bit for each `Move::index`.
    pub(crate) marks: [u128; 2],
    /// The boards that each side has won.
    pub(crate) won: [u16; 2],
    /// The boards that are won or full.
    pub(crate) closed: u16,
    /// The boards in which the next move may be made; none once the game is over.
    pub(crate) playable: u16,
    pub(crate) side: Side,
    pub(crate) rules: Rules,
}

/// Why a move may not be played.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum IllegalMove {
    /// The game has ended.
    #[error("the game is over")]
    GameOver,
    /// The square holds a mark.
    #[error("that square is taken")]
    Taken,
    /// The square's board is won.
    #[error("that board is closed")]
    Closed,
    /// The move must be made in this other board.
    #[error("the move must be in the board from {} to {}", Move::new(*.0, 0), Move::new(*.0, 8))]
    WrongBoard(usize),
}

/// For each set of boards, all of their squares.
static SQUARES: [u128; 512] = {
    let mut table = [0; 512];
    let mut boards: usize = 1;
    while boards < 512 {
        table[boards] = table[boards & (boards - 1)] | (FULL as u128) << (9 * boards.trailing_zeros());
        boards += 1;
    }
    table
};

#[inline]
fn squares(boards: u16) -> u128 {
    SQUARES[usize::from(boards & FULL)]
}

#[inline]
fn local(marks: u128, board: usize) -> u16 {
    (marks >> (9 * board)) as u16 & FULL
}

impl Position {
    /// The empty board, with X to move.
    pub const fn new(rules: Rules) -> Position {
        Position { marks: [0; 2], won: [0; 2], closed: 0, playable: FULL, side: Side::X, rules }
    }

    /// The rules that decide this game.
    #[inline]
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Whose turn it is.
    #[inline]
    pub fn side_to_move(&self) -> Side {
        self.side
    }

    /// The number of moves made so far.
    pub fn ply(&self) -> usize {
        (self.marks[0] | self.marks[1]).count_ones() as usize
    }

    /// Whose mark is on a square.
    pub fn mark(&self, square: Move) -> Option<Side> {
        [Side::X, Side::O].iter().copied().find(|side| MoveSet(self.marks[side.index()]).contains(square))
    }

    /// The cells of `board` that hold `side`'s mark, a bit for each.
    #[inline]
    pub fn cells(&self, side: Side, board: usize) -> u16 {
        local(self.marks[side.index()], board)
    }

    /// The cells of `board` that hold no mark, a bit for each.
    #[inline]
    pub(crate) fn empty_cells(&self, board: usize) -> u16 {
        local(!(self.marks[0] | self.marks[1]), board)
    }

    /// The boards that `side` has won, a bit for each.
    #[inline]
    pub fn won_boards(&self, side: Side) -> u16 {
        self.won[side.index()]
    }

    /// The boards that are neither won nor full, a bit for each.
    #[inline]
    pub fn open_boards(&self) -> u16 {
        !self.closed & FULL
    }

    /// Who won `board`, or that it is full without a winner; `None` while it is open.
    pub fn board_outcome(&self, board: usize) -> Option<Outcome> {
        let winner = [Side::X, Side::O].into_iter().find(|&side| self.won_boards(side) & 1 << board != 0);
        (self.closed & 1 << board != 0).then_some(winner.map_or(Outcome::Draw, Outcome::Win))
    }

    /// The boards in which the next move may be made, a bit for each.
    #[inline]
    pub fn playable_boards(&self) -> u16 {
        self.playable
    }

    /// The board to play in, unless there is a choice of boards or the game is over.
    #[inline]
    pub fn forced_board(&self) -> Option<usize> {
        (grid::count(self.playable) == 1).then(|| self.playable.trailing_zeros() as usize)
    }

    /// The number of empty cells in open boards.
    #[inline]
    pub fn open_cells(&self) -> usize {
        (squares(self.open_boards()) & !(self.marks[0] | self.marks[1])).count_ones() as usize
    }

    /// Every legal move; none once the game is over.
    #[inline]
    pub fn legal_moves(&self) -> MoveSet {
        MoveSet(squares(self.playable) & !(self.marks[0] | self.marks[1]))
    }

    /// Whether the game has ended.
    #[inline]
    pub fn is_over(&self) -> bool {
        self.playable == 0
    }

    /// The result, once the game has ended.
    #[inline]
    pub fn outcome(&self) -> Option<Outcome> {
        if !self.is_over() {
            return None;
        }
        let [x, o] = match (self.won.map(grid::has_line), self.rules) {
            ([false, false], Rules::Codingame) => self.won.map(grid::count),
            (lines, _) => lines.map(usize::from),
        };
        Some(match x.cmp(&o) {
            std::cmp::Ordering::Greater => Outcome::Win(Side::X),
            std::cmp::Ordering::Less => Outcome::Win(Side::O),
            std::cmp::Ordering::Equal => Outcome::Draw,
        })
    }

    /// The result by the count of boards, if the game has ended with no three in a row.
    pub(crate) fn tie_break(&self) -> Option<Outcome> {
        let has_row = self.won.into_iter().any(grid::has_line);
        Position { rules: Rules::Codingame, ..*self }.outcome().filter(|_| !has_row)
    }

    /// Returns the position after `mv`, or the reason it is not allowed.
    pub fn try_play(self, mv: Move) -> Result<Position, IllegalMove> {
        if self.legal_moves().contains(mv) {
            return Ok(self.play(mv));
        }
        Err(match self.forced_board() {
            _ if self.is_over() => IllegalMove::GameOver,
            _ if self.mark(mv).is_some() => IllegalMove::Taken,
            Some(board) => IllegalMove::WrongBoard(board),
            None => IllegalMove::Closed,
        })
    }

    /// Returns the position after `mv`, which must come from [`Position::legal_moves`].
    /// Any other move gives a meaningless position; [`Position::try_play`] checks it.
    #[inline]
    #[must_use]
    pub fn play(self, mv: Move) -> Position {
        debug_assert!(self.legal_moves().contains(mv), "the move is not legal");
        let board = mv.board();
        let x_moves = self.side == Side::X;
        // Selecting by value, not by index, lets the compiler keep the position in registers.
        let bit = 1u128 << mv.index();
        let [x, o] = self.marks;
        let marks = if x_moves { [x | bit, o] } else { [x, o | bit] };
        let mut next = Position { marks, side: self.side.other(), ..self };
        if grid::has_line(local(if x_moves { marks[0] } else { marks[1] }, board)) {
            let [x, o] = self.won;
            let won = (if x_moves { x } else { o }) | 1 << board;
            next.won = if x_moves { [won, o] } else { [x, won] };
            next.closed |= 1 << board;
            if grid::has_line(won) {
                next.playable = 0;
                return next;
            }
        } else if next.empty_cells(board) == 0 {
            next.closed |= 1 << board;
        }
        let open = next.open_boards();
        let target = 1 << mv.cell();
        next.playable = if open & target != 0 { target } else { open };
        next
    }

    /// This position, less the marks in open boards that are `overlooked`. No game need lead there.
    #[doc(hidden)]
    #[must_use]
    pub fn without_marks(self, mut overlooked: impl FnMut(Move) -> bool) -> Position {
        let in_play = MoveSet(squares(self.open_boards()) & (self.marks[0] | self.marks[1]));
        let gone =
            in_play.filter(|&square| overlooked(square)).fold(0u128, |all, square| all | 1 << square.index());
        Position { marks: self.marks.map(|marks| marks & !gone), ..self }
    }

    /// The empty cells of `board` on which `side` would get three in a row, a bit for each.
    #[inline]
    pub fn threats(&self, side: Side, board: usize) -> u16 {
        grid::completing(self.cells(side, board)) & self.empty_cells(board)
    }

    /// A legal move that wins the game by three boards in a row, if there is one.
    #[inline]
    pub fn winning_move(&self) -> Option<Move> {
        let decisive = grid::completing(self.won_boards(self.side)) & self.playable;
        grid::places(decisive).find_map(|board| {
            grid::places(self.threats(self.side, board)).next().map(|cell| Move::new(board, cell))
        })
    }

    /// A hash for transposition tables. It ignores the cells of closed boards, which cannot matter again.
    /// Its values may differ between releases, so do not store them.
    #[inline]
    pub fn key(&self) -> u64 {
        let marks = self.marks.map(|marks| marks & squares(self.open_boards()));
        let boards = u64::from(self.won[0]) | u64::from(self.won[1]) << 9 | u64::from(self.closed) << 18;
        let turn = u64::from(self.playable) | (self.side as u64) << 9 | (self.rules as u64) << 10;
        narrow_key(marks, boards, turn)
    }

    /// The number of move sequences of length `depth`. A game that ends sooner counts nothing.
    pub fn perft(&self, depth: u32) -> u64 {
        match depth {
            0 => 1,
            1 => self.legal_moves().len() as u64,
            _ => self.legal_moves().map(|mv| self.play(mv).perft(depth - 1)).sum(),
        }
    }
}
