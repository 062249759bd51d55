//! Game records: `key: value` lines that people can read and edit.

mod bare_games;
mod keyed_games;
mod lines;
mod reader;
mod replay;
mod replay_stream;

use std::collections::BTreeMap;
use std::fmt;
use std::io::Read;

use crate::{Game, Outcome, Position, Rules, RulesChoice, movetext};
use uttt_files::text::{self, excerpt, printable};

/// The key of a record's first line. Its value is the format's version.
const HEADER: &str = "uttt-record";
const VERSION: u32 = 1;

/// A game with its players and result.
///
/// ```
/// use uttt_game::{Record, RulesChoice};
///
/// let text = "uttt-record: 1\nrules: standard\nx: champion\nmoves: e5 d4\n";
/// let records = Record::parse_all(text, RulesChoice::default())?;
/// assert_eq!(records[0].tags["x"], "champion");
/// assert_eq!(records[0].to_string(), text);
/// # Ok::<(), uttt_game::RecordError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record {
    /// The rules, the starting position and the moves.
    pub game: Game,
    /// The result. After a forfeit or a resignation the game itself is unfinished.
    pub result: Option<Outcome>,
    /// Every other line, such as the players `x` and `o`, by lower-case key.
    pub tags: BTreeMap<String, String>,
    /// The rules that its text stated, if others were asked for.
    pub overruled: Option<Rules>,
}

/// The first fault in a file of records.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {reason}")]
pub struct RecordError {
    line: usize,
    reason: String,
}

impl RecordError {
    /// The same fault in a text that has this many more lines before it.
    #[must_use]
    pub fn after_lines(self, lines: usize) -> RecordError {
        RecordError { line: lines + self.line, ..self }
    }
}

fn fault(line: usize, reason: impl ToString) -> RecordError {
    RecordError { line, reason: reason.to_string() }
}

/// The lines of one record by key, each with its line number.
type Fields = BTreeMap<String, (usize, String)>;

impl Record {
    /// The key of the number that [`Record::imposed_moves`] gives.
    pub const IMPOSED_MOVES: &str = "opening-moves";

    /// The record of `game`, with its result if it has ended.
    pub fn new(game: Game) -> Record {
        Record { result: game.position().outcome(), game, tags: BTreeMap::new(), overruled: None }
    }

    /// Adds or replaces a tag.
    pub fn tag(&mut self, key: &str, value: impl ToString) {
        self.tags.insert(key.to_owned(), printable(value.to_string().trim()));
    }

    /// What its reader should know, if it was read under other rules than it states.
    pub fn warning(&self) -> Option<String> {
        let rules = self.game.position().rules();
        self.overruled
            .map(|own| format!("the record states {own} rules, and is read under {rules} rules as asked"))
    }

    /// How many of the first moves were given to the players, who did not choose them.
    pub fn imposed_moves(&self) -> usize {
        self.tags.get(Record::IMPOSED_MOVES).and_then(|count| count.parse().ok()).unwrap_or(0)
    }

    /// Reads every record in `text`, in our form or in PGN's. Each link is a record, and so is each game among bare moves,
    /// and each of CodinGame's replays in JSON.
    ///
    /// A line may have 1 MiB, and so may a record. A replay may have 16 MiB, on any number of lines.
    pub fn parse_all(text: &str, rules: RulesChoice) -> Result<Vec<Record>, RecordError> {
        reader::records(text.as_bytes(), rules).collect()
    }

    /// Reads the records of [`Record::parse_all`] one by one, in bounded memory, from a file of any size and usual encoding.
    /// Nothing follows an error.
    ///
    /// ```
    /// use uttt_game::{Record, RulesChoice};
    ///
    /// let file = "e5 d4\r\ne5 e4\r\n".as_bytes();
    /// assert_eq!(Record::read_each(file, RulesChoice::default()).flatten().count(), 2);
    /// ```
    pub fn read_each(
        source: impl Read,
        rules: RulesChoice,
    ) -> impl Iterator<Item = Result<Record, RecordError>> {
        reader::records(text::decoding(source), rules)
    }

    /// The record with this number, from 1, or else the last; with its number. The error continues "the file…".
    pub fn pick(records: Vec<Record>, number: Option<usize>) -> Result<(usize, Record), String> {
        let count = records.len();
        let number = number.unwrap_or(records.len());
        match records.into_iter().nth(number.wrapping_sub(1)) {
            Some(record) => Ok((number, record)),
            None if count == 0 => Err("holds no game; give a record, or moves such as e5 d4".into()),
            None => Err(format!("holds {count} games, so it has no game {number}")),
        }
    }

    fn from_fields(mut fields: Fields, choice: RulesChoice) -> Result<Record, RecordError> {
        let first_line = fields.values().map(|(line, _)| *line).min().unwrap_or(1);
        if let Some((line, version)) = fields.remove(HEADER) {
            match version.parse::<u32>() {
                Ok(VERSION) => {}
                Ok(newer) if newer > VERSION => {
                    return Err(fault(
                        line,
                        format!("record format {newer} is newer than this uttt reads; upgrade uttt"),
                    ));
                }
                _ => return Err(fault(line, format!("{} is not a format version", excerpt(&version)))),
            }
        }
        let stated_rules = fields
            .remove("rules")
            .map(|(line, name)| name.parse().map_err(|reason: String| fault(line, reason)));
        let stated_rules: Option<Rules> = stated_rules.transpose()?;
        let start = match fields.remove("start").filter(|(_, start)| start != "startpos") {
            Some((line, start)) => {
                Position::parse(Rules::Standard, &start).map_err(|reason| fault(line, reason))?
            }
            None => Position::new(Rules::Standard),
        };
        let (line, moves) =
            fields.remove("moves").ok_or_else(|| fault(first_line, "this record has no `moves:` line"))?;
        let game = Game::from_position(start).with_moves(&moves).map_err(|reason| fault(line, reason))?;
        // PGN writes a game that has no result yet as `*`.
        let stated = match fields.remove("result").filter(|(_, stated)| stated != "*") {
            Some((line, stated)) => {
                Some((line, stated.parse().map_err(|reason: String| fault(line, reason))?))
            }
            None => movetext::result(&moves).map(|stated| (line, stated)),
        };
        // Where the rule sets disagree on the result, a stated one tells them apart.
        let by_result = match (game.position().tie_break(), stated) {
            (Some(Outcome::Win(_)), Some((_, Outcome::Draw))) => Some(Rules::Standard),
            (Some(Outcome::Win(_)), Some(_)) => Some(Rules::Codingame),
            _ => None,
        };
        let own_rules = stated_rules.or(by_result).or(movetext::implied_rules(&moves));
        let mut record = Record::new(choice.apply(game, own_rules).map_err(|reason| fault(line, reason))?);
        let rules = record.game.position().rules();
        record.overruled = stated_rules.filter(|&stated| stated != rules);
        if let Some((line, stated)) = stated {
            if let Some(actual) = record.result.filter(|&actual| actual != stated) {
                return Err(fault(
                    line,
                    format!("the result is given as {stated}, but under {rules} rules it is {actual}"),
                ));
            }
            record.result = Some(stated);
        }
        for (key, (_, value)) in fields {
            record.tag(&printable(&key), value);
        }
        Ok(record)
    }
}

impl fmt::Display for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = self.game.start();
        writeln!(f, "{HEADER}: {VERSION}\nrules: {}", start.rules())?;
        let (players, others): (Vec<_>, Vec<_>) =
            self.tags.iter().partition(|(key, _)| matches!(key.as_str(), "x" | "o"));
        for (key, value) in players.into_iter().rev().chain(others) {
            writeln!(f, "{key}: {value}")?;
        }
        if start.ply() > 0 {
            writeln!(f, "start: {start}")?;
        }
        writeln!(f, "moves: {}", self.game.notation())?;
        // The result comes last, so a record that has one was written whole.
        self.result.map_or(Ok(()), |result| writeln!(f, "result: {result}"))
    }
}
