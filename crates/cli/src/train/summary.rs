//! The results of a run.

use std::time::Duration;

use anyhow::{Result, anyhow};
use indicatif::FormattedDuration;
use serde_json::json;
use uttt_network::Checkpoint;
use uttt_run::rating::{Comparison, Curve, Run, Status, anchor};
use uttt_run::{Evaluation, Metrics, RunDir};

use super::time_use;
use crate::table::{self, table};
use crate::{play, terminal};

/// Prints the results of the run whose last generation is `last`.
pub(super) fn print(dir: &RunDir, last: &Checkpoint) -> Result<()> {
    let run = Run::read("the run", dir).map_err(|fault| anyhow!("{fault}"))?;
    let warnings = run.warnings();
    let time_use = time_use::describe(&run.history).map_or(String::new(), |text| format!("\n\n{text}"));
    terminal::print(summary(&Comparison::new(vec![run])) + &time_use)?;
    warnings.iter().for_each(terminal::warn);
    let best = if last.has_start_as_best() {
        "still the one that the run started from, since no later one has clearly beaten it".into()
    } else {
        format!("generation {}", last.best_generation)
    };
    terminal::print(format!("\nThe best model is {best}. Play it:\n  {}", play::command(&dir.best())))
}

/// The same for scripts. The rating is that of the last selected model, which stands for a best one that has none yet.
pub(super) fn print_json(dir: &RunDir, last: &Checkpoint) -> Result<()> {
    // A run that was stopped while it was being opened has no files yet.
    let run =
        dir.is_run().then(|| Run::read("the run", dir)).transpose().map_err(|fault| anyhow!("{fault}"))?;
    let run = run.as_ref();
    let scores = run.and_then(Run::last_evaluation).into_iter().flat_map(|evaluation| &evaluation.scores);
    let anchor = anchor(scores.map(|score| score.opponent.as_str()));
    let curve = run.map(|run| Curve::new(&run.history, run.simulations().unwrap_or_default()));
    let rating = anchor.and_then(|anchor| curve?.rating(last.best_generation, anchor)).unwrap_or_default();
    terminal::print_json(&json!({
        "run": dir.path().to_string_lossy(),
        "status": if run.is_some_and(|run| run.status == Status::Finished) { Status::Finished } else { Status::Stopped },
        "generation": last.generation,
        "best_generation": run.map_or(0, Run::best_generation),
        "elo": rating.elo,
        "elo_low": rating.elo_low,
        "elo_high": rating.elo_high,
        "anchor": anchor,
        "warnings": Vec::from_iter(run.into_iter().flat_map(Run::warnings).map(|warning| warning.to_string())),
    }))
}

/// A row for each of the last evaluations, with a column for each opponent of the very last.
fn summary(comparison: &Comparison) -> String {
    const MOST_ROWS: usize = 24;
    let history = &comparison.runs[0].history;
    let evaluated: Vec<(&Metrics, &Evaluation)> =
        history.iter().filter_map(|metrics| Some((metrics, metrics.evaluation.as_ref()?))).collect();
    let last = evaluated.last().map(|(_, evaluation)| evaluation);
    let opponents: Vec<&str> =
        last.iter().flat_map(|last| &last.scores).map(|score| score.opponent.as_str()).collect();
    let row = |&(metrics, evaluation): &(&Metrics, &Evaluation)| {
        let score = |name: &&str| {
            evaluation
                .scores
                .iter()
                .find(|score| score.opponent == *name)
                .map_or("-".into(), |score| format!("{:.0}%", 100.0 * score.score))
        };
        let rating = comparison.curves[0]
            .iter()
            .find(|point| point.generation == metrics.generation)
            .map(|point| point.elo);
        let time = FormattedDuration(Duration::try_from_secs_f64(metrics.seconds).unwrap_or_default());
        let mut cells = vec![
            format!("{}{}", metrics.generation, if evaluation.promoted { "*" } else { "" }),
            time.to_string(),
        ];
        cells.extend(opponents.iter().map(score));
        cells.push(
            rating.map_or("-".into(), |rating| table::elo(rating.elo, rating.elo_low, rating.elo_high)),
        );
        cells
    };
    let header = [&["Gen", "Time"][..], &opponents, &["Elo (95%)"]].concat();
    let scale = comparison.scale(0).map_or(String::new(), |scale| {
        format!(" Elo is the lead over {}, fitted to all the games.", scale.anchor)
    });
    format!(
        "{}\n* became the best model.{scale}",
        table(&header, 1, evaluated[evaluated.len().saturating_sub(MOST_ROWS)..].iter().map(row))
    )
}
