//! Going through a file of records, in whichever form it is.

use std::io::{BufRead, Cursor, Read};

use super::bare_games::Layout;
use super::lines::{Line, Lines};
use super::replay_stream::{self, Replays};
use super::{Fields, Record, RecordError, keyed_games};
use crate::RulesChoice;

/// A text whose form is known.
enum Games<R> {
    Replays(Replays<R>),
    Keyed(Lines<R>),
    Bare { lines: Lines<R>, layout: Layout, waiting: std::vec::IntoIter<Line> },
}

impl<R: BufRead> Games<R> {
    /// Unless the text `is_json`, its first block of lines decides the form of all.
    fn open(source: R, is_json: bool) -> Result<Games<R>, RecordError> {
        if is_json {
            return Ok(Games::Replays(Replays::new(source)));
        }
        let mut lines = Lines::new(source);
        let block = lines.block()?;
        let is_bare = !block.iter().any(|(_, line)| keyed_games::is_field(line));
        let layout = is_bare.then(|| Layout::of(&block, lines.is_at_end()));
        lines.put_back(block);
        Ok(match layout {
            Some(layout) => Games::Bare { lines, layout, waiting: Vec::new().into_iter() },
            None => Games::Keyed(lines),
        })
    }

    fn next(&mut self) -> Result<Option<Fields>, RecordError> {
        match self {
            Games::Replays(replays) => replays.next(),
            Games::Keyed(lines) => keyed_games::next(lines),
            Games::Bare { lines, layout, waiting } => {
                if waiting.len() == 0 {
                    *waiting = layout.next_games(lines)?.into_iter();
                }
                Ok(waiting.next().map(|moves| Fields::from([("moves".into(), moves)])))
            }
        }
    }
}

/// The records of a text in UTF-8, up to the first fault.
pub(super) fn records(
    mut source: impl BufRead,
    rules: RulesChoice,
) -> impl Iterator<Item = Result<Record, RecordError>> {
    let start = replay_stream::starts_as_json(&mut source);
    let mut rest =
        Some(start.and_then(|(taken, is_json)| Games::open(Cursor::new(taken).chain(source), is_json)));
    std::iter::from_fn(move || {
        let next = rest.take()?.and_then(|mut games| {
            let Some(fields) = games.next()? else { return Ok(None) };
            let record = Record::from_fields(fields, rules)?;
            rest = Some(Ok(games));
            Ok(Some(record))
        });
        next.transpose()
    })
}
