//! Building a position from its marks, and refusing one that no game can reach.

use crate::grid::{self, FULL};
use crate::{Move, Position, Rules, Side};

/// Why text does not describe a position.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PositionError {
    /// The text is in none of the known forms.
    #[error("unreadable position: {0}")]
    Unreadable(String),
    /// The text is well formed, but no game leads there.
    #[error("impossible position: {0}")]
    Impossible(String),
}

impl PositionError {
    pub(crate) fn with_hint(mut self, hint: &str) -> PositionError {
        let (PositionError::Unreadable(reason) | PositionError::Impossible(reason)) = &mut self;
        reason.extend(["; ", hint]);
        self
    }
}

const SIDES: [Side; 2] = [Side::X, Side::O];

pub(crate) fn board_name(board: usize) -> String {
    format!("board {board} ({}-{})", Move::new(board, 0), Move::new(board, 8))
}

/// The position with these marks. `forced` is the board to play in, if the side to move has no choice.
///
/// The checks are necessary conditions: they catch mistyped positions, but do not replay a whole game.
pub(crate) fn build(
    rules: Rules,
    marks: [u128; 2],
    side: Side,
    forced: Option<usize>,
) -> Result<Position, PositionError> {
    let mut position = with_marks(rules, marks, side);
    if let Some(board) = forced.filter(|_| !position.is_over()) {
        if position.open_boards() & 1 << board == 0 {
            return Err(PositionError::Impossible(format!("the forced {} is closed", board_name(board))));
        }
        position.playable = 1 << board;
    }
    check_counts(&position)
        .and_then(|()| check_lines(&position))
        .and_then(|()| check_last_move(&position))
        .map_err(PositionError::Impossible)?;
    Ok(position)
}

impl Position {
    /// The position with this `mark` on each square, in which `side` must play in the `forced` board, if there is one.
    pub fn from_marks(
        rules: Rules,
        mark: impl Fn(Move) -> Option<Side>,
        side: Side,
        forced: Option<usize>,
    ) -> Result<Position, PositionError> {
        let squares = |owner| {
            Move::row_by_row().filter(|&square| mark(square) == Some(owner)).collect::<crate::MoveSet>()
        };
        build(rules, SIDES.map(|owner| squares(owner).0), side, forced)
    }
}

/// The position with these marks and a free choice of board, unchecked.
fn with_marks(rules: Rules, marks: [u128; 2], side: Side) -> Position {
    let mut position = Position { marks, side, ..Position::new(rules) };
    for board in 0..9 {
        for owner in SIDES {
            position.won[owner.index()] |= u16::from(grid::has_line(position.cells(owner, board))) << board;
        }
        position.closed |= u16::from(position.empty_cells(board) == 0) << board;
    }
    position.closed |= position.won[0] | position.won[1];
    position.playable = if position.won.into_iter().any(grid::has_line) { 0 } else { position.open_boards() };
    position
}

fn check_counts(position: &Position) -> Result<(), String> {
    let [x, o] = position.marks.map(u128::count_ones);
    if x != o + position.side.index() as u32 {
        return Err(format!("X has {x} marks and O has {o}, so it cannot be {}'s turn", position.side));
    }
    Ok(())
}

fn check_lines(position: &Position) -> Result<(), String> {
    if let Some(board) = grid::places(position.won[0] & position.won[1]).next() {
        return Err(format!("both sides have three in a row in {}", board_name(board)));
    }
    for side in SIDES {
        for board in grid::places(position.won_boards(side)) {
            let cells = position.cells(side, board);
            if grid::places(cells).all(|cell| grid::has_line(cells & !(1 << cell))) {
                return Err(format!("{side} played on in {} after winning it", board_name(board)));
            }
        }
    }
    if grid::has_line(position.won_boards(position.side)) {
        return Err(format!("{} moved after {} had won the game", position.side.other(), position.side));
    }
    Ok(())
}

/// Some mark must be able to have been the last move, and the earlier ones must have been answered.
fn check_last_move(position: &Position) -> Result<(), String> {
    if position.marks == [0, 0] {
        return if position.playable == FULL { Ok(()) } else { Err("the first move is free".into()) };
    }
    let mover = position.side.other();
    let mut fault = match position.forced_board() {
        Some(board) => format!("no last move by {mover} leads to the forced {}", board_name(board)),
        None if position.is_over() => format!("no last move by {mover} ends the game like this"),
        None => format!("no last move by {mover} gives a free choice of board"),
    };
    for last in crate::MoveSet(position.marks[mover.index()]) {
        let mut marks = position.marks;
        marks[mover.index()] ^= 1 << last.index();
        let before = with_marks(position.rules, marks, mover);
        if before.try_play(last).as_ref() == Ok(position) {
            match check_replies(&before, last) {
                Ok(()) => return Ok(()),
                Err(reason) => fault = reason,
            }
        }
    }
    Err(fault)
}

/// A board that is open in `before` was always open, so each move that pointed at it was answered in it.
fn check_replies(before: &Position, last: Move) -> Result<(), String> {
    for board in grid::places(before.open_boards()) {
        for side in SIDES {
            let sent = (0..9).filter(|&from| before.cells(side.other(), from) & 1 << board != 0).count();
            let last_is_here = side == before.side && last.board() == board;
            let replies = grid::count(before.cells(side, board)) + usize::from(last_is_here);
            if replies < sent {
                let name = board_name(board);
                return Err(format!("{side} was sent to {name} {sent} times, but has {replies} marks there"));
            }
        }
    }
    Ok(())
}
