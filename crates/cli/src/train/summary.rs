//! The table of a finished run.

use std::time::Duration;

use indicatif::FormattedDuration;
use uttt_run::{Evaluation, Metrics};

use crate::table::{self, table};

/// A row for each of the last evaluations, with a column for each opponent of the very last.
pub(super) fn summary(history: &[Metrics]) -> String {
    const MOST_ROWS: usize = 24;
    let evaluated: Vec<(&Metrics, &Evaluation)> =
        history.iter().filter_map(|metrics| Some((metrics, metrics.evaluation.as_ref()?))).collect();
    let last = evaluated.last().map(|(_, evaluation)| evaluation);
    let opponents: Vec<&str> =
        last.iter().flat_map(|last| &last.scores).map(|score| score.opponent.as_str()).collect();
    let anchor = last.and_then(|last| last.rating.as_ref()).map(|rating| &rating.anchor);
    let row = |&(metrics, evaluation): &(&Metrics, &Evaluation)| {
        let score = |name: &&str| {
            evaluation
                .scores
                .iter()
                .find(|score| score.opponent == *name)
                .map_or("-".into(), |score| format!("{:.0}%", 100.0 * score.score))
        };
        let rating = evaluation.rating.as_ref().filter(|rating| Some(&rating.anchor) == anchor);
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
    let scale = anchor.map_or(String::new(), |anchor| format!(" Elo is the lead over {anchor}."));
    format!(
        "{}\n* became the best model.{scale}",
        table(&header, 1, evaluated[evaluated.len().saturating_sub(MOST_ROWS)..].iter().map(row))
    )
}
