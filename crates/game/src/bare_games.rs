//! Telling games apart in a text that has nothing but moves.

use crate::{Game, Move, Rules, movetext};

/// No game is written on more lines than this.
const MAX_GAME_LINES: usize = 200;

/// A line of text, with its number.
pub(crate) type Line<'a> = (usize, &'a str);

/// The text of these lines as one.
pub(crate) fn joined(lines: &[Line<'_>]) -> String {
    Vec::from_iter(lines.iter().map(|(_, line)| *line)).join(" ")
}

/// The lines of each game. They are one game if they can be; else each line is a game, or a game follows the end of another.
pub(crate) fn split<'a, 'b>(lines: &'a [Line<'b>]) -> Vec<&'a [Line<'b>]> {
    if Game::parse(Rules::Standard, &joined(lines)).is_ok() {
        return vec![lines];
    }
    if has_a_game_on_each(lines) {
        return lines.chunks(1).collect();
    }
    let mut games = Vec::new();
    let mut rest = lines;
    while !rest.is_empty() {
        let length =
            (1..rest.len().min(MAX_GAME_LINES)).find(|&length| ends_game(&rest[..length], rest[length]));
        games.extend(rest.split_off(..length.unwrap_or(rest.len())));
    }
    games
}

/// Whether the `next` line starts another game than that of `lines`.
fn ends_game(lines: &[Line<'_>], (_, next): Line<'_>) -> bool {
    let text = joined(lines);
    let is_over = |game: Game| game.position().is_over() || movetext::result(&text).is_some();
    !movetext::parse(next).is_empty() && Game::parse(Rules::Standard, &text).is_ok_and(is_over)
}

/// In one game that runs over several lines, most lines start on a free square of the board that the line before sends to.
fn has_a_game_on_each(lines: &[Line<'_>]) -> bool {
    let moves = |(_, line): &Line<'_>| movetext::parse(line).into_iter().map_while(Result::ok).collect();
    let moves: Vec<Vec<Move>> = lines.iter().map(moves).collect();
    let breaks = moves.array_windows().filter(|[before, after]| {
        before
            .last()
            .zip(after.first())
            .is_some_and(|(last, first)| last.cell() != first.board() || before.contains(first))
    });
    2 * breaks.count() >= lines.len() && moves.iter().any(|line| line.len() > 1)
}
