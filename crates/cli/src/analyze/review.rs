//! `uttt analyze --record`: where a game turned, or each game of a file.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};
use uttt_bot::review::{Examiner, Judged, Review};
use uttt_game::Record;
use uttt_search::Budget;

use super::players::Players;
use super::{Analyst, Args, read};
use crate::args::usage;
use crate::table::{percent, table};
use crate::{board, terminal};

/// The games of a file that are to be reviewed.
#[derive(Clone, Copy)]
pub(super) enum Games {
    One(usize),
    All,
}

impl Games {
    pub(super) fn parse(text: &str) -> Result<Games, &'static str> {
        match text.trim().parse() {
            Ok(number @ 1..) => Ok(Games::One(number)),
            _ if text.trim().eq_ignore_ascii_case("all") => Ok(Games::All),
            _ => Err("give a game's number, from 1, or `all`"),
        }
    }
}

pub(super) fn run(path: &Path, args: &Args) -> Result<()> {
    let records = Record::parse_all(&read(path)?, args.position.rules.choice([&args.player]))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let number = match args.game {
        Some(Games::All) if !records.is_empty() => return review_all(&records, args),
        Some(Games::One(number)) => Some(number),
        _ => None,
    };
    let count = records.len();
    let (number, record) =
        Record::pick(records, number).map_err(|reason| anyhow!("{} {reason}", path.display()))?;
    record.warning().iter().for_each(terminal::warn);
    let moves =
        judge(&record, &mut Analyst::start(args, record.game.position().rules())?, args.solver_nodes)?;
    if args.json {
        return terminal::print_json(&to_json(number, &record, &moves));
    }
    terminal::print(format!("{}\n", heading(number, count, &record)))?;
    terminal::print(format!("{}\n\n{}\n", move_table(&moves), board::draw(&record.game)))?;
    terminal::print(turning_points(&moves))
}

/// After Ctrl-C or a player's fault, the games that were reviewed whole are still summed up.
fn review_all(records: &[Record], args: &Args) -> Result<()> {
    BTreeSet::from_iter(records.iter().filter_map(Record::warning)).iter().for_each(terminal::warn);
    let mut analysts = HashMap::new();
    let mut games = Vec::new();
    let mut players = Players::default();
    let mut reviewed = 0;
    let ending = (1..).zip(records).try_for_each(|(number, record)| {
        let rules = record.game.position().rules();
        let analyst = match analysts.entry(rules) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(place) => place.insert(Analyst::start(args, rules)?),
        };
        let moves = judge(record, analyst, args.solver_nodes);
        if analyst.budget.stop.is_raised() {
            bail!("interrupted; {reviewed} of {} games were reviewed", records.len());
        }
        let moves = moves.with_context(|| format!("cannot review game {number}"))?;
        players.add(record, &moves);
        reviewed = number;
        if args.json {
            games.push(to_json(number, record, &moves));
            return Ok(());
        }
        terminal::print(format!("{}\n{}\n", heading(number, records.len(), record), turning_points(&moves)))
    });
    match reviewed {
        0 => {}
        _ if args.json => terminal::print_json(&json!({ "games": games, "players": players }))?,
        _ => terminal::print(players.tables())?,
    }
    ending
}

fn to_json(number: usize, record: &Record, moves: &[Judged]) -> Value {
    let turning = moves.iter().filter(|judged| judged.turning_point).map(|judged| judged.number);
    json!({
        "game": number,
        "rules": record.game.position().rules(),
        "x": record.tags.get("x"),
        "o": record.tags.get("o"),
        "result": record.result.map(|result| result.to_string()),
        "moves": moves,
        "turning_points": Vec::from_iter(turning),
    })
}

fn heading(number: usize, count: usize, record: &Record) -> String {
    let name = |side: &str| record.tags.get(side).map_or("unnamed", String::as_str);
    let rules = record.game.position().rules();
    format!("Game {number} of {count}: {} (X) against {} (O), under {rules} rules", name("x"), name("o"))
}

fn move_table(moves: &[Judged]) -> String {
    let row = |judged: &Judged| {
        let for_x = if judged.side == "X" { judged.score_after } else { 1.0 - judged.score_after };
        let (mark, better) =
            if judged.turning_point { ("?", judged.best_move.clone()) } else { ("", String::new()) };
        vec![
            format!("{}.", judged.number),
            judged.side.clone(),
            format!("{}{mark}", judged.played),
            percent(Some(for_x)),
            better,
        ]
    };
    table(&["", "Side", "Move", "X's score", "Better"], 3, moves.iter().map(row))
}

fn turning_points(moves: &[Judged]) -> String {
    let sentences = Vec::from_iter(moves.iter().filter(|judged| judged.turning_point).map(explain));
    if sentences.is_empty() { "No single move turned the game.".into() } else { sentences.join("\n") }
}

fn explain(judged: &Judged) -> String {
    let Judged { number, side, played, best_move, .. } = judged;
    if let (Some(before), Some(after)) = (&judged.value_before, &judged.value_after) {
        return format!(
            "Move {number} turned the game: {side}'s {played} made a proven {before} a {after}; {best_move} would have kept it."
        );
    }
    let before = percent(Some(judged.score_before));
    let after = percent(Some(judged.score_after));
    format!(
        "Move {number} probably turned the game: {side}'s {played} took its score from {before} to {after}; {best_move} looks better."
    )
}

fn judge(record: &Record, analyst: &mut Analyst, solver_nodes: u64) -> Result<Vec<Judged>> {
    let bar = terminal::bar("review", record.game.moves().len() as u64, "{pos}/{len} moves");
    let review = Review::new(record, |game| {
        let analysis = analyst.analyze(game)?;
        if analysis.wdl.is_none() {
            let name = &analyst.contestant.name;
            return Err(usage(format!("{name} estimates no chances, so it cannot review a game")));
        }
        bar.inc(1);
        Ok(analysis)
    });
    bar.finish_and_clear();
    let untimed = Budget { stop: analyst.budget.stop.clone(), ..Budget::default() };
    Ok(review?.conclude(&mut Examiner::new(record.game.start(), &untimed)?, solver_nodes).0)
}
