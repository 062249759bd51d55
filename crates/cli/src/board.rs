//! The board as text. Colour helps, but every state also has its own character.

use console::{Style, style};
use uttt_game::{Game, Move, Outcome, Position, Side};

fn colour(side: Side) -> Style {
    if side == Side::X { Style::new().blue().bright() } else { Style::new().red().bright() }
}

fn square(game: &Game, square: Move) -> String {
    let position = game.position();
    let (symbol, paint) = match (position.mark(square), position.board_outcome(square.board())) {
        (Some(side), None) => (side.to_string(), colour(side).bold()),
        (Some(side), Some(Outcome::Win(winner))) if side == winner => (side.to_string(), colour(side)),
        (Some(side), Some(_)) => (side.to_string().to_lowercase(), Style::new().dim()),
        (None, Some(_)) => (" ".into(), Style::new()),
        (None, None) if position.legal_moves().contains(square) => ("+".into(), Style::new().green().bold()),
        (None, None) => ("·".into(), Style::new().dim()),
    };
    let paint = if game.moves().last() == Some(&square) { paint.reverse() } else { paint };
    paint.apply_to(symbol).to_string()
}

/// A row of the big board, which is drawn small beside the grid.
fn big_row(position: &Position, row: usize) -> String {
    let board = |column: usize| match position.board_outcome(3 * row + column) {
        Some(Outcome::Win(side)) => colour(side).bold().apply_to(side).to_string(),
        Some(Outcome::Draw) => "-".into(),
        None => style("·").dim().to_string(),
    };
    [0, 1, 2].map(board).join(" ")
}

/// The grid, with the legal squares marked `+`, and a line that says whose turn it is or who won.
pub(crate) fn draw(game: &Game) -> String {
    let mut lines =
        vec!["    a b c   d e f   g h i".to_owned(), "  ┌───────┬───────┬───────┐   boards".to_owned()];
    for row in 0..9 {
        let squares: Vec<String> =
            (0..9).filter_map(|column| Move::at(row, column)).map(|mv| square(game, mv)).collect();
        let thirds: Vec<String> = squares.chunks(3).map(|third| third.join(" ")).collect();
        let beside = if row < 3 { format!("   {}", big_row(game.position(), row)) } else { String::new() };
        lines.push(format!("{} │ {} │{beside}", row + 1, thirds.join(" │ ")));
        if row % 3 == 2 {
            lines.push(
                if row == 8 {
                    "  └───────┴───────┴───────┘"
                } else {
                    "  ├───────┼───────┼───────┤"
                }
                .into(),
            );
        }
    }
    lines.push(status(game.position()));
    lines.join("\n")
}

fn status(position: &Position) -> String {
    match (position.outcome(), position.forced_board(), position.side_to_move()) {
        (Some(Outcome::Win(side)), _, _) => format!("{side} wins."),
        (Some(Outcome::Draw), _, _) => "The game is drawn.".into(),
        (None, Some(board), side) => {
            format!("{side} to move, in the board from {} to {}.", Move::new(board, 0), Move::new(board, 8))
        }
        (None, None, side) => format!("{side} to move, in any open board."),
    }
}
