//! The statistics of paired games. `docs/gauntlets.md` explains the methods.

mod pairs;
mod ratings;
mod sprt;

pub use pairs::{Elo, Pairs};
pub use ratings::{fit_finite_ratings, fit_ratings, fit_ratings_around_mean};
pub use sprt::{EloModel, Hypothesis, Sprt, SprtState};

/// The normal quantile of a two-sided 95% interval.
const Z: f64 = 1.959_963_984_540_054;

/// Elo points for each unit of log-odds.
const ELO_PER_LOGIT: f64 = 400.0 / std::f64::consts::LN_10;

/// The expected score of a player who leads by `elo`.
pub fn expected_score(elo: f64) -> f64 {
    1.0 / (1.0 + (-elo / ELO_PER_LOGIT).exp())
}
