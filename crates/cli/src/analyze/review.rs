//! `uttt analyze --record`: where a game turned.

use std::path::Path;

use anyhow::{Context, Result, anyhow};
use serde_json::json;
use uttt_bot::review::{Examiner, Judged, Review};
use uttt_game::Record;
use uttt_search::Budget;

use super::{Analyst, Args, read};
use crate::args::usage;
use crate::table::{percent, table};
use crate::{board, terminal};

pub(super) fn run(path: &Path, args: &Args) -> Result<()> {
    let records = Record::parse_all(&read(path)?, args.position.rules.choice([&args.player]))
        .with_context(|| format!("cannot read {}", path.display()))?;
    let count = records.len();
    let (number, record) = Record::pick(records, args.game.map(|number| number as usize))
        .map_err(|reason| anyhow!("{} {reason}", path.display()))?;
    record.warning().iter().for_each(terminal::warn);
    let rules = record.game.position().rules();
    let moves = judge(&record, &mut Analyst::start(args, rules)?, args.solver_nodes)?;
    let turning: Vec<&Judged> = moves.iter().filter(|judged| judged.turning_point).collect();
    if args.json {
        let result = record.result.map(|result| result.to_string());
        let numbers = turning.iter().map(|judged| judged.number);
        return terminal::print_json(
            &json!({ "game": number, "rules": rules, "result": result, "moves": moves, "turning_points": numbers.collect::<Vec<_>>() }),
        );
    }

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
    let name = |side: &str| record.tags.get(side).map_or("unnamed", String::as_str);
    terminal::print(format!(
        "Game {number} of {count}: {} (X) against {} (O), under {rules} rules\n",
        name("x"),
        name("o")
    ))?;
    terminal::print(table(&["", "Side", "Move", "X's score", "Better"], 3, moves.iter().map(row)))?;
    terminal::print(format!("\n{}\n", board::draw(&record.game)))?;
    turning.iter().try_for_each(|judged| terminal::print(explain(judged)))?;
    if turning.is_empty() { terminal::print("No single move turned the game.") } else { Ok(()) }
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
