//! A sweep's result: a rating for each combination, with an interval that covers the luck of its seeds.

use serde::Serialize;
use uttt_arena::stats::Elo;
use uttt_run::Losses;
use uttt_run::rating::Run;

use super::Plan;
use crate::TrainError;

/// One combination of settings.
#[derive(Clone, Debug, Serialize)]
pub struct SweepRow {
    /// The varied keys, with their values.
    pub settings: toml::Table,
    /// The mean lead of its runs' best models over those of all runs.
    #[serde(flatten)]
    pub elo: Elo,
    /// The mean CPU time of its runs.
    pub cpu_seconds: f64,
    /// The mean losses of its runs' last models on held-out data, if there is any.
    pub held_out: Option<Losses>,
    /// Each run's own lead.
    pub seeds: Vec<f64>,
    /// Whether its gap to the first row could be luck. The first row's is false.
    pub within_noise: bool,
    /// The names of its runs' directories.
    pub runs: Vec<String>,
    /// What went wrong in them.
    pub warnings: Vec<String>,
}

/// The rows, the strongest first.
#[derive(Clone, Debug, Serialize)]
pub struct SweepResults {
    /// The rows.
    pub rows: Vec<SweepRow>,
    /// The standard deviation of the ratings of runs that differ only in their seed; `None` with one seed.
    pub seed_noise: Option<f64>,
}

/// The 97.5th percentile of Student's t, to within 1%.
fn student(degrees: usize) -> f64 {
    [12.71, 4.30, 3.18, 2.78].get(degrees - 1).copied().unwrap_or(1.96 + 2.4 / (degrees as f64 - 1.1))
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Gives each row its rating from its seeds, and sorts them. `game_radius` is the half-width of one run's interval.
fn summarise(mut rows: Vec<SweepRow>, game_radius: f64) -> SweepResults {
    let seeds = rows[0].seeds.len();
    // The rows pool their spread, since two or three seeds say little of their own.
    let degrees = rows.len() * (seeds - 1);
    let squares: f64 =
        rows.iter().flat_map(|row| row.seeds.iter().map(|elo| (elo - mean(&row.seeds)).powi(2))).sum();
    let seed_noise = (degrees > 0).then(|| (squares / degrees as f64).sqrt());
    // That spread includes the luck of the games, but may by chance be less.
    let radius =
        seed_noise.map_or(0.0, |noise| student(degrees) * noise).max(game_radius) / (seeds as f64).sqrt();
    rows.sort_by(|a, b| mean(&b.seeds).total_cmp(&mean(&a.seeds)));
    let best = mean(&rows[0].seeds);
    for (place, row) in rows.iter_mut().enumerate() {
        let elo = mean(&row.seeds);
        row.elo = Elo { elo: Some(elo), elo_low: Some(elo - radius), elo_high: Some(elo + radius) };
        row.within_noise = place > 0 && best - elo < std::f64::consts::SQRT_2 * radius;
    }
    SweepResults { rows, seed_noise }
}

impl SweepRow {
    fn new(settings: toml::Table) -> SweepRow {
        SweepRow {
            settings,
            elo: Elo::default(),
            cpu_seconds: 0.0,
            held_out: None,
            seeds: Vec::new(),
            within_noise: false,
            runs: Vec::new(),
            warnings: Vec::new(),
        }
    }
}

impl SweepResults {
    /// `ratings` and `failures` have an entry for each of the plan's runs.
    pub(super) fn new(
        plan: &Plan,
        ratings: &[Elo],
        failures: &[Option<String>],
    ) -> Result<SweepResults, TrainError> {
        let mut rows: Vec<SweepRow> =
            plan.combinations.iter().map(|keys| SweepRow::new(keys.iter().cloned().collect())).collect();
        let seeds = (plan.trials.len() / rows.len()) as f64;
        for ((trial, rating), failure) in plan.trials.iter().zip(ratings).zip(failures) {
            let run = Run::read(&trial.name, &trial.request.dir)?;
            let row = &mut rows[trial.row];
            row.cpu_seconds += run.history.last().and_then(|last| last.cpu_seconds).unwrap_or(0.0) / seeds;
            if let Some(own) = run.last_evaluation().and_then(|evaluation| evaluation.held_out) {
                let mean = row.held_out.get_or_insert_default();
                mean.policy += own.policy / seeds as f32;
                mean.value += own.value / seeds as f32;
            }
            row.seeds.push(rating.elo.unwrap_or(0.0));
            row.runs.push(trial.name.clone());
            let warnings =
                run.warnings().into_iter().map(|warning| warning.to_string()).chain(failure.clone());
            row.warnings.extend(warnings.map(|warning| format!("{}: {warning}", trial.name)));
        }
        let radii: Vec<f64> =
            ratings.iter().filter_map(|rating| Some(rating.elo_high? - rating.elo?)).collect();
        Ok(summarise(rows, mean(&radii)))
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;

    #[test]
    fn a_rows_interval_covers_its_true_strength_and_equal_rows_are_seldom_told_apart() {
        let mut rng = Rng::new(1);
        let mut noise = || 20.0 * ((0..12).map(|_| f64::from(rng.unit())).sum::<f64>() - 6.0);
        for seeds in [2, 3, 6] {
            let mut covered = 0;
            let mut told_apart = 0;
            for _ in 0..2000 {
                let mut row = |truth: f64| SweepRow {
                    seeds: (0..seeds).map(|_| truth + noise()).collect(),
                    ..SweepRow::new(toml::Table::new())
                };
                let table = summarise(vec![row(-500.0), row(0.0), row(0.0)], 0.0);
                let last = &table.rows[2];
                assert!(!last.within_noise);
                covered += usize::from(last.elo.elo_low < Some(-500.0) && last.elo.elo_high > Some(-500.0));
                told_apart += usize::from(!table.rows[1].within_noise);
            }
            assert!(
                (1860..1940).contains(&covered) && (60..140).contains(&told_apart),
                "{covered} {told_apart}"
            );
        }
    }
}
