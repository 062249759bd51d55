//! Lists of moves, as people and other programs write them.

use crate::{Move, Outcome, ParseMoveError, Rules};
use uttt_files::text::{excerpt, words};

/// What precedes the moves in a link from uttt.ai.
const LINK_KEY: &str = "actions=";

/// Each move of a list, or what is wrong with it.
pub(crate) type Moves = Vec<Result<Move, ParseMoveError>>;

/// Whether `text` is a link that holds a game.
pub fn is_link(text: &str) -> bool {
    text.to_ascii_lowercase().contains(LINK_KEY)
}

/// Reads squares such as `e5`, with or without PGN's numbers, comments, tags and result;
/// or CodinGame's pairs of a row and a column; or a link from uttt.ai.
pub fn parse(text: &str) -> Moves {
    let (moves, _) = parse_with_rules(text);
    // Braces hold comments, but a text with no move outside them is something else, such as JSON.
    if moves.is_empty() && text.contains('{') {
        vec![Err(ParseMoveError(excerpt(text.trim())))]
    } else {
        moves
    }
}

/// The rules of the program whose form `text` is in, if it is in one such.
pub(crate) fn implied_rules(text: &str) -> Option<Rules> {
    parse_with_rules(text).1
}

fn parse_with_rules(text: &str) -> (Moves, Option<Rules>) {
    if let Some((_, actions)) = text.to_ascii_lowercase().split_once(LINK_KEY) {
        return (link(actions), Some(Rules::Standard));
    }
    let text = without_brackets(text, '{', '}');
    let text: Vec<&str> = text.lines().filter(|line| tag(line).is_none()).collect();
    // What square brackets are left are those of a list, as in JSON or Python.
    let text = text.join(" ").replace(['[', ']', '\''], " ");
    let has_squares = text.contains(char::is_alphabetic);
    // Among squares, round brackets hold a side line. Among numbers, they hold a pair.
    let text = if has_squares { without_brackets(&text, '(', ')') } else { text.replace('(', " ") };
    let words: Vec<&str> = words(&text).filter_map(|word| bare(word, has_squares)).collect();
    if has_squares || words.is_empty() {
        (squares(&words), None)
    } else {
        (pairs(&words), Some(Rules::Codingame))
    }
}

/// The key and the value of a line such as `[Event "Club night"]`.
pub fn tag(line: &str) -> Option<(&str, &str)> {
    let (key, value) = line.trim().strip_prefix('[')?.strip_suffix(']')?.split_once('"')?;
    let key = key.trim();
    key.starts_with(char::is_alphabetic).then_some((key, value.trim_end().strip_suffix('"')?))
}

/// The result that ends a list of moves in PGN, if there is one.
pub(crate) fn result(text: &str) -> Option<Outcome> {
    words(&without_brackets(text, '{', '}')).last().and_then(Outcome::from_score)
}

/// `text` without what stands in brackets. One that is never closed stays, to be named as a fault.
fn without_brackets(text: &str, open: char, close: char) -> String {
    let mut kept = String::new();
    let mut starts = Vec::new();
    for symbol in text.chars() {
        if symbol == open {
            starts.push(kept.len());
        }
        kept.push(symbol);
        if symbol == close
            && let Some(start) = starts.pop()
        {
            kept.replace_range(start.., " ");
        }
    }
    kept
}

/// `word` without a move number before it and remarks after it; `None` if nothing is left.
fn bare(word: &str, among_squares: bool) -> Option<&str> {
    if word == "*" || word.starts_with('$') || Outcome::from_score(word).is_some() {
        return None;
    }
    let is_mark = |symbol: char| symbol == '.' || symbol == '…' || symbol == ')' && among_squares;
    let after_digits = word.trim_start_matches(|symbol: char| symbol.is_ascii_digit());
    let word =
        if after_digits.starts_with(is_mark) { after_digits.trim_start_matches(is_mark) } else { word };
    Some(word.trim_end_matches(['!', '?', ')'])).filter(|word| !word.is_empty())
}

fn squares(words: &[&str]) -> Moves {
    let is_preamble =
        |word: &&&str| ["position", "startpos", "moves"].iter().any(|own| word.eq_ignore_ascii_case(own));
    let mut moves = Moves::new();
    for word in words.iter().skip_while(is_preamble) {
        // A number without its dot counts either each move or each pair of them.
        let is_number = word
            .parse()
            .is_ok_and(|number: usize| number == moves.len() + 1 || number == moves.len() / 2 + 1);
        if !is_number {
            moves.push(word.parse());
        }
    }
    moves
}

fn pairs(words: &[&str]) -> Moves {
    let words = words.strip_prefix(&["-1", "-1"]).unwrap_or(words);
    let square = |pair: &[&str]| Move::at(pair[0].parse().ok()?, pair.get(1)?.parse().ok()?);
    words.chunks(2).map(|pair| square(pair).ok_or_else(|| ParseMoveError(excerpt(&pair.join(" "))))).collect()
}

/// Each action is a side's letter, and then 9 × board + cell.
fn link(actions: &str) -> Moves {
    let actions = actions.split(['&', '#', '"', '>', ' ', '\n']).next().unwrap_or(actions).trim();
    let numbers =
        actions.split(['x', 'o']).skip(usize::from(actions.is_empty() || actions.starts_with(['x', 'o'])));
    let square = |number: &str| Move::try_from(number.parse::<u8>().ok()?).ok();
    numbers.map(|number| square(number).ok_or_else(|| ParseMoveError(excerpt(number)))).collect()
}
