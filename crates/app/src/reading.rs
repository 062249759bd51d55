//! The request that reads whatever a person has pasted.

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_files::text;
use uttt_game::{Game, Position, Record, Rules, RulesChoice};

use crate::Refusal;
use crate::frame::{frames, names};

/// One game of a text.
pub(crate) struct Picked {
    pub(crate) record: Record,
    number: usize,
    count: usize,
}

/// Whether `text` begins as a position does. It decides only which fault is told.
fn is_meant_as_position(text: &str) -> bool {
    let first = text.split_whitespace().next().unwrap_or_default();
    let is_long_number = first.len() > 20 && first.bytes().all(|byte| byte.is_ascii_digit());
    let has_rows = first.contains('/') && !first.contains([':', '-']);
    is_long_number || has_rows || first.get(1..2) == Some(";")
}

impl Picked {
    /// The game with this number, from 1, or else the last. A position is a game with no moves.
    pub(crate) fn from_text(
        text: &str,
        rules: RulesChoice,
        number: Option<usize>,
    ) -> Result<Picked, Refusal> {
        let text = text::tidy(text);
        let records = match Position::parse(rules.decide(None), &text) {
            Ok(position) => vec![Record::new(Game::from_position(position))],
            Err(no_position) => Record::parse_all(&text, rules).map_err(|no_record| {
                if is_meant_as_position(&text) { Refusal::bad(no_position) } else { Refusal::bad(no_record) }
            })?,
        };
        let count = records.len();
        let (number, record) =
            Record::pick(records, number).map_err(|reason| Refusal::bad(format!("the text {reason}")))?;
        Ok(Picked { record, number, count })
    }

    /// What every answer about it says.
    pub(crate) fn view(&self) -> Value {
        let Picked { record, number, count } = self;
        json!({
            "game": number,
            "games": count,
            "rules": record.game.position().rules(),
            "warning": record.warning(),
            "tags": record.tags,
            "result": record.result.map(|result| result.to_string()),
            "record": record.to_string(),
            "moves": names(record.game.moves()),
            "positions": frames(&record.game, &[]),
        })
    }
}

/// A request to read a game or a position in any form.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReadRequest {
    text: String,
    rules: Option<Rules>,
    /// For a text that has none of its own.
    default_rules: Option<Rules>,
    game: Option<usize>,
}

impl ReadRequest {
    /// Reads the text.
    pub fn answer(&self) -> Result<Value, Refusal> {
        Ok(Picked::from_text(&self.text, RulesChoice::new(self.rules, self.default_rules), self.game)?.view())
    }
}
