//! The table of a finished run.

use std::time::Duration;

use anyhow::{Result, anyhow};
use indicatif::FormattedDuration;
use uttt_network::Checkpoint;
use uttt_run::rating::{Comparison, Run};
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
    terminal::print(format!(
        "\nThe best model is generation {}. Play it:\n  {}",
        last.best_generation,
        play::command(&dir.best())
    ))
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
