//! Telling games apart in a text with keys: ours, PGN's tags, or links.

use std::io::BufRead;

use uttt_files::text::excerpt;

use super::lines::{Lines, MAX_BYTES, too_long};
use super::{Fields, HEADER, RecordError, VERSION, fault};
use crate::movetext;

/// Whether these lines, which stand above a record, are words with no move among them.
fn is_title(fields: &Fields) -> bool {
    let has_no_move = |(_, text): &(usize, String)| movetext::parse(text).iter().all(Result::is_err);
    fields.len() == 1 && fields.get("moves").is_some_and(has_no_move)
}

/// A line that is more than a part of the moves.
struct Field {
    key: String,
    value: String,
    /// Whether it begins the next game if this one has its moves.
    follows_game: bool,
}

/// Whether `line` is more than a part of the moves.
pub(super) fn is_field(line: &str) -> bool {
    Field::parse(line).is_some()
}

impl Field {
    fn parse(line: &str) -> Option<Field> {
        let plain = |key: &str| key.trim().to_lowercase().replace([' ', '_'], "-");
        if let Some((key, value)) = movetext::tag(line) {
            let key = match plain(key).as_str() {
                "white" => "x".into(),
                "black" => "o".into(),
                "fen" => "start".into(),
                key => key.to_owned(),
            };
            return Some(Field {
                key,
                value: value.replace("\\\"", "\"").replace("\\\\", "\\"),
                follows_game: true,
            });
        }
        let pair = line.split_once(':').filter(|(key, value)| !key.contains('{') && !value.starts_with("//"));
        match pair {
            Some((key, value)) => {
                Some(Field { key: plain(key), value: value.trim().into(), follows_game: false })
            }
            None => movetext::is_link(line).then(|| Field {
                key: "moves".into(),
                value: line.into(),
                follows_game: true,
            }),
        }
    }
}

/// The lines of the next game, if there is one.
pub(super) fn next(lines: &mut Lines<impl BufRead>) -> Result<Option<Fields>, RecordError> {
    let mut fields = Fields::new();
    let mut is_in_comment = false;
    let mut first_line = None;
    let mut bytes = 0;
    while let Some((number, line)) = lines.next()? {
        let field = Field::parse(&line).filter(|_| !is_in_comment);
        if let Some(Field { key, follows_game, .. }) = &field {
            if key == HEADER && is_title(&fields) {
                fields.clear();
            }
            if key == HEADER && !fields.is_empty() || *follows_game && fields.contains_key("moves") {
                lines.put_back([(number, line)]);
                break;
            }
        }
        let first_line = *first_line.get_or_insert(number);
        bytes += line.len();
        if bytes > MAX_BYTES {
            return Err(too_long(first_line, "record"));
        }
        let Some(Field { key, value, .. }) = field else {
            // Moves may run over several lines.
            let (_, moves) = fields.entry("moves".into()).or_insert((number, String::new()));
            moves.extend([" ", &line]);
            is_in_comment =
                line.rfind(['{', '}']).map_or(is_in_comment, |last| line[last..].starts_with('{'));
            continue;
        };
        if key.starts_with('"') && key.ends_with('"') {
            return Err(fault(
                number,
                "this is JSON after other text; a file of replays must hold nothing else",
            ));
        }
        if fields.insert(key.clone(), (number, value)).is_some() {
            return Err(fault(
                number,
                format!("{} is given twice; each game starts with `{HEADER}: {VERSION}`", excerpt(&key)),
            ));
        }
    }
    Ok(Some(fields).filter(|fields| !fields.is_empty()))
}
