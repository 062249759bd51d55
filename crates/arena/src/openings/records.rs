//! Files of game records as openings.

use std::collections::HashSet;

use uttt_game::{Game, Move, Record, Rules, RulesChoice, movetext};

use super::lines;

/// The opening of a finished game ends when the board has this many marks.
const FIRST_MOVES: usize = 6;
/// This many lines do not follow one from another by chance.
const TELLING_LINES: usize = 10;

/// Whether `text` holds records, and not an opening on each line.
///
/// A line from the middle of a game is often a legal opening too, so a trial of one reading and then the other would not do.
pub(super) fn are_in(text: &str) -> bool {
    let first_symbols = text.chars().filter(|&symbol| !symbol.is_whitespace() && symbol != '[').take(2);
    let is_json = first_symbols.eq(['{', '"']);
    let has_result =
        || read(text, Rules::Standard).map_while(Result::ok).any(|record| record.result.is_some());
    is_json || lines::of(text).any(|(_, line)| has_key(line)) || runs_over_lines(text) || has_result()
}

fn has_key(line: &str) -> bool {
    let outside_comment = line.split('{').next().unwrap_or(line);
    movetext::tag(line).is_some() || outside_comment.contains(':') && !movetext::is_link(line)
}

/// Whether the first lines carry on one from another: each does if they are numbered, and otherwise most of many.
fn runs_over_lines(text: &str) -> bool {
    let first_lines = Vec::from_iter(lines::of(text).take(3 * TELLING_LINES).map(|(_, line)| line));
    let moves = |line: &&str| movetext::parse(line).into_iter().map_while(Result::ok).collect();
    let moves: Vec<Vec<Move>> = first_lines.iter().map(moves).collect();
    let carries_on = |[before, after]: &&[Vec<Move>; 2]| {
        let ends = before.last().zip(after.first());
        ends.is_some_and(|(last, first)| last.cell() == first.board() && !before.contains(first))
    };
    let links = moves.array_windows().filter(carries_on).count();
    let is_numbered = matches!(first_lines[..], [first, second, ..] if first.starts_with("1.") && !second.starts_with("1."));
    is_numbered && links + 1 == moves.len() || moves.len() >= TELLING_LINES && 4 * links > 3 * moves.len()
}

/// Each record under its own rules, by which its result is checked. One that shows none is under `usual`.
fn read(text: &str, usual: Rules) -> impl Iterator<Item = Result<Record, String>> {
    let records = Record::read_each(text.as_bytes(), RulesChoice::new(None, [usual]));
    records.map(|record| record.map_err(|fault| fault.to_string()))
}

/// The openings of some records.
pub(super) struct RecordOpenings {
    /// One for each position that they reach, in the order of the file.
    pub(super) games: Vec<Game>,
    /// The rules of the records, of which there may be both.
    pub(super) rules: HashSet<Rules>,
}

/// The openings of the records in `text`, under the `usual` rules.
pub(super) fn openings(text: &str, usual: Rules) -> Result<RecordOpenings, String> {
    let mut found = RecordOpenings { games: Vec::new(), rules: HashSet::new() };
    let mut seen = HashSet::new();
    for (number, record) in (1..).zip(read(text, usual)) {
        let record = record?;
        found.rules.insert(record.game.position().rules());
        let game = opening(&record).map_err(|fault| format!("game {number}: {fault}"))?.with_rules(usual);
        if seen.insert(*game.position()) {
            found.games.push(game);
        }
    }
    Ok(found)
}

fn opening(record: &Record) -> Result<Game, String> {
    let game = &record.game;
    let moves = game.moves().len();
    if let Some(stated) = record.tags.get(Record::IMPOSED_MOVES)
        && !stated.parse().is_ok_and(|imposed: usize| imposed <= moves)
    {
        return Err(format!("`{}` must be a number from 0 to its {moves} moves", Record::IMPOSED_MOVES));
    }
    let length = match record.imposed_moves() {
        0 if record.result.is_none() => moves,
        0 => FIRST_MOVES.saturating_sub(game.start().ply()).min(moves),
        imposed => imposed,
    };
    let opening = stages(game).nth(length);
    opening.ok_or_else(|| "the game is already over when its opening ends".into())
}

/// Each unfinished position of each record in `text`, under `rules`.
pub(super) fn positions(text: &str, rules: Rules) -> impl Iterator<Item = Result<Game, String>> {
    read(text, rules).flat_map(move |record| match record {
        Ok(record) => stages(&record.game.with_rules(rules)).map(Ok).collect(),
        Err(fault) => vec![Err(fault)],
    })
}

/// `game` at its start and after each move, while it is unfinished.
fn stages(game: &Game) -> impl Iterator<Item = Game> {
    let mut moves = game.moves().iter();
    let next = move |so_far: &Game| {
        let mut longer = so_far.clone();
        longer.play(*moves.next()?).expect("a game's moves are legal");
        Some(longer)
    };
    std::iter::successors(Some(Game::from_position(*game.start())), next)
        .filter(|stage| !stage.position().is_over())
}
