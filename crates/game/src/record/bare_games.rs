//! Telling games apart in a text that has nothing but moves.

use std::io::BufRead;

use uttt_files::text::excerpt;

use super::lines::{Line, Lines, too_long};
use super::{RecordError, fault, keyed_games};
use crate::{Game, Move, Rules, movetext};

/// No game is written on more lines than this.
const MAX_GAME_LINES: usize = 200;

/// How the games lie on the lines.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    NoGame,
    OneGame,
    GameOnEachLine,
    /// A game follows the end of another.
    GameAfterGame,
}

impl Layout {
    /// The layout of a text that starts with `lines`, or `is_whole` in them. They are one game if they can be.
    pub(super) fn of(lines: &[Line], is_whole: bool) -> Layout {
        let text = joined(lines);
        if is_whole && movetext::parse(&text).is_empty() {
            Layout::NoGame
        } else if is_whole && Game::parse(Rules::Standard, &text).is_ok() {
            Layout::OneGame
        } else if has_a_game_on_each(lines) {
            Layout::GameOnEachLine
        } else {
            Layout::GameAfterGame
        }
    }

    /// The games in the next block of lines, each joined into one line. There are none only at the end of the text.
    pub(super) fn next_games(self, lines: &mut Lines<impl BufRead>) -> Result<Vec<Line>, RecordError> {
        let mut block = lines.block()?;
        if let Some((number, line)) = block.iter().find(|(_, line)| keyed_games::is_field(line)) {
            let reason = format!("{} stands among bare moves; keep each form in its own file", excerpt(line));
            return Err(fault(*number, reason));
        }
        let mut games = self.split(&block);
        // The last game may go on in the next block.
        let mut carried = 0;
        if matches!(self, Layout::GameAfterGame) && !lines.is_at_end() {
            if let [only] = games[..] {
                let fault_in_moves = Game::parse(Rules::Standard, &joined(only)).err();
                let number = only[0].0;
                return Err(fault_in_moves.map_or(too_long(number, "record"), |reason| fault(number, reason)));
            }
            carried = games.pop().map_or(0, <[Line]>::len);
        }
        let games = games.into_iter().map(|game| (game[0].0, joined(game))).collect();
        lines.put_back(block.split_off(block.len() - carried));
        Ok(games)
    }

    fn split(self, lines: &[Line]) -> Vec<&[Line]> {
        let length = |rest: &[Line]| match self {
            Layout::GameOnEachLine => Some(1),
            Layout::GameAfterGame => {
                (1..rest.len().min(MAX_GAME_LINES)).find(|&length| ends_game(&rest[..length], &rest[length]))
            }
            Layout::NoGame | Layout::OneGame => None,
        };
        let mut games = Vec::new();
        let mut rest = lines;
        while !rest.is_empty() && !matches!(self, Layout::NoGame) {
            games.extend(rest.split_off(..length(rest).unwrap_or(rest.len())));
        }
        games
    }
}

/// The text of these lines as one.
fn joined(lines: &[Line]) -> String {
    Vec::from_iter(lines.iter().map(|(_, line)| line.as_str())).join(" ")
}

/// Whether the `next` line starts another game than that of `lines`.
fn ends_game(lines: &[Line], (_, next): &Line) -> bool {
    let text = joined(lines);
    let is_over = |game: Game| game.position().is_over() || movetext::result(&text).is_some();
    !movetext::parse(next).is_empty() && Game::parse(Rules::Standard, &text).is_ok_and(is_over)
}

/// In one game that runs over several lines, most lines start on a free square of the board that the line before sends to.
fn has_a_game_on_each(lines: &[Line]) -> bool {
    let moves = |(_, line): &Line| movetext::parse(line).into_iter().map_while(Result::ok).collect();
    let moves: Vec<Vec<Move>> = lines.iter().map(moves).collect();
    let breaks = moves.array_windows().filter(|[before, after]| {
        before
            .last()
            .zip(after.first())
            .is_some_and(|(last, first)| last.cell() != first.board() || before.contains(first))
    });
    2 * breaks.count() >= lines.len() && moves.iter().any(|line| line.len() > 1)
}
