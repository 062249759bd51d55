//! Files with an opening on each line.

use uttt_files::text;
use uttt_game::{Game, Rules, RulesChoice, movetext};

/// Reads moves, or a position and perhaps `moves` after it.
fn parse_opening(line: &str, rules: Rules) -> Result<Game, String> {
    let line = line
        .trim_matches(|symbol: char| symbol.is_whitespace() || matches!(symbol, ',' | ';' | '"'))
        .to_ascii_lowercase();
    let is_position =
        line.matches('/').count() >= 8 || text::words(&line).next().is_some_and(|word| word.len() > 80);
    let game = if is_position && !movetext::is_link(&line) {
        let (start, moves) = line.split_once(" moves").unwrap_or((&line, ""));
        let start = start.trim_start_matches("position").trim_start().trim_start_matches("fen");
        RulesChoice::from(rules).read_game(Some(start), moves)?
    } else {
        RulesChoice::from(rules).read_game(None, &line)?
    };
    if game.position().is_over() { Err("the game is already over".into()) } else { Ok(game) }
}

/// The lines of `text` that say something, without their comments, and with their numbers.
pub(super) fn of(text: &str) -> impl Iterator<Item = (usize, &str)> + Send {
    let lines = text::lines(text).map(|(number, line)| (number, without_comment(line)));
    lines.filter(|(_, line)| text::words(line).next().is_some())
}

/// The opening on each of those lines.
pub(super) fn parse(text: &str, rules: Rules) -> impl Iterator<Item = Result<Game, String>> + Send + '_ {
    of(text).map(move |(number, line)| {
        parse_opening(line, rules).map_err(|fault| format!("line {number}: {fault}"))
    })
}

/// A line that reads as `game`.
pub(super) fn write(game: &Game) -> String {
    format!("{} moves {}\n", game.start(), game.notation())
}

/// A comment starts at a `#` that begins a word or a cell. Within a word, as in ultimattt's positions, it is none.
pub(super) fn without_comment(line: &str) -> &str {
    let starts_comment = |&(place, _): &(usize, &str)| {
        let before = line[..place].trim_end_matches('"');
        let is_ultimattt = before.matches(';').count() == 1 && before.starts_with(['x', 'o', 'X', 'O']);
        before.is_empty() || before.ends_with([' ', '\t', ',', ';']) && !is_ultimattt
    };
    line.match_indices('#').find(starts_comment).map_or(line, |(place, _)| &line[..place])
}
