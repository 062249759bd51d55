//! A position as the page draws it. The page knows no rules: it shows what these say.

use serde::Serialize;
use uttt_game::{Game, Move, Outcome, Position, Side, Verdict, Wdl, grid};

#[derive(Serialize)]
pub(crate) struct Frame {
    /// Its text, as requests take it.
    position: String,
    /// The marks on the board.
    ply: usize,
    /// The 81 squares, row by row: `x`, `o` or `.`.
    squares: String,
    /// The nine boards: `x`, `o`, `-` if drawn, or `.` if open.
    boards: String,
    /// The boards in which the next move may be made.
    playable: Vec<usize>,
    /// The three boards that won the game, if any did.
    line: Vec<usize>,
    turn: Side,
    /// `x`, `o` or `draw`, once the game is over.
    outcome: Option<String>,
    /// The chances that X wins, of a draw, and that O wins.
    chances: Option<[f32; 3]>,
}

/// The chances that X wins, of a draw, and that O wins, from those of the side to move or from the result.
pub(crate) fn chances(position: &Position, wdl: Option<Wdl>) -> [f32; 3] {
    let side = position.side_to_move();
    let wdl =
        wdl.unwrap_or(position.outcome().map_or(Verdict::Draw, |outcome| outcome.for_side(side)).into());
    let for_x = if side == Side::X { wdl } else { wdl.for_opponent() };
    for_x.to_array().map(|chance| (1000.0 * chance).round() / 1000.0)
}

/// Moves as answers list them.
pub(crate) fn names(moves: impl IntoIterator<Item: ToString>) -> Vec<String> {
    moves.into_iter().map(|mv| mv.to_string()).collect()
}

/// A frame for each position of `game`, with as many of `chances` as there are.
pub(crate) fn frames(game: &Game, chances: &[[f32; 3]]) -> Vec<Frame> {
    game.positions()
        .enumerate()
        .map(|(index, position)| Frame::new(&position, chances.get(index).copied()))
        .collect()
}

impl Frame {
    pub(crate) fn new(position: &Position, chances: Option<[f32; 3]>) -> Frame {
        let letter = |side: Side| ['x', 'o'][side.index()];
        let board = |board| match position.board_outcome(board) {
            Some(Outcome::Win(side)) => letter(side),
            Some(Outcome::Draw) => '-',
            None => '.',
        };
        let is_won =
            |line: &u16| [Side::X, Side::O].iter().any(|&side| position.won_boards(side) & line == *line);
        Frame {
            position: position.to_string(),
            ply: position.ply(),
            squares: Move::row_by_row().map(|square| position.mark(square).map_or('.', letter)).collect(),
            boards: (0..9).map(board).collect(),
            playable: grid::places(position.playable_boards()).collect(),
            line: grid::places(grid::LINES.into_iter().find(is_won).unwrap_or(0)).collect(),
            turn: position.side_to_move(),
            outcome: position.outcome().map(|outcome| outcome.to_string()),
            chances,
        }
    }
}
