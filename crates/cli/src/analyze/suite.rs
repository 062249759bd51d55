//! `uttt analyze --suite`: how often a player keeps the value of solved positions.

use std::path::Path;

use anyhow::{Result, anyhow};
use serde_json::json;
use uttt_arena::{Suite, parse_suite};
use uttt_game::Verdict;

use super::{Analyst, Args, read};
use crate::table::{percent, table};
use crate::terminal;

pub(super) fn run(path: &Path, args: &Args) -> Result<()> {
    let Suite { rules, mut problems } = parse_suite(&read(path)?, args.position.rules.choice([&args.player]))
        .map_err(|fault| anyhow!("cannot use {}: {fault}", path.display()))?;
    // In a lost position every move keeps the value.
    let lost = problems.extract_if(.., |problem| problem.value == Verdict::Loss).count();
    let mut analyst = Analyst::start(args, rules)?;
    let bar = terminal::bar("suite", problems.len() as u64, "{pos}/{len} positions");
    let mut misses = Vec::new();
    for problem in &problems {
        let played = analyst.analyze(&problem.game)?.best_move;
        if !problem.best_moves.contains(&played) {
            misses.push((problem, played));
        }
        bar.inc(1);
    }
    bar.finish_and_clear();

    let count = |values: &[Verdict]| {
        let positions = problems.iter().filter(|problem| values.contains(&problem.value)).count();
        let kept = positions - misses.iter().filter(|(problem, _)| values.contains(&problem.value)).count();
        (positions, kept, (positions > 0).then(|| kept as f64 / positions as f64))
    };
    let won = count(&[Verdict::Win]);
    let drawn = count(&[Verdict::Draw]);
    let both = count(&[Verdict::Win, Verdict::Draw]);
    if args.json {
        let group = |(positions, kept, share): (usize, usize, Option<f64>)| json!({ "positions": positions, "kept": kept, "share": share });
        let misses = misses.iter().map(|(problem, played)| json!({ "line": problem.line, "move": played.to_string(), "best_moves": Vec::from_iter(problem.best_moves.iter().map(ToString::to_string)) }));
        let misses: Vec<_> = misses.collect();
        return terminal::print_json(
            &json!({ "player": analyst.contestant.name, "rules": rules, "won": group(won), "drawn": group(drawn), "both": group(both), "lost": lost, "misses": misses }),
        );
    }
    let rows = [("won", won), ("drawn", drawn), ("both", both)].map(|(name, (positions, kept, share))| {
        vec![name.into(), positions.to_string(), kept.to_string(), percent(share)]
    });
    terminal::print(format!(
        "How often {} keeps the value, under {rules} rules:\n",
        analyst.contestant.name
    ))?;
    terminal::print(table(&["", "Positions", "Kept", "Share"], 1, rows))?;
    terminal::print(format!("\nLost positions are left out, since any move keeps their value: {lost}."))
}
