//! The generalised sequential probability ratio test on pairs, as in Fishtest (Van den Bergh, "The generalized
//! maximum likelihood ratio for the expectation value of a multinomial distribution").

use serde::Serialize;

use super::pairs::{SCORES, moments};
use super::{ELO_PER_LOGIT, Pairs, expected_score};

/// The unit of a test's bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum EloModel {
    /// Ordinary Elo, as everywhere else.
    Logistic,
    /// Elo scaled by the spread of the results, so that a test's length does not depend on the share of draws.
    Normalized,
}

/// A test of whether a player leads by `elo1` rather than by `elo0`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Sprt {
    /// The lead under H0.
    pub elo0: f64,
    /// The lead under H1, which is the larger.
    pub elo1: f64,
    /// The chance of accepting H1 when H0 is true.
    pub alpha: f64,
    /// The chance of accepting H0 when H1 is true.
    pub beta: f64,
    /// The unit of the leads.
    pub model: EloModel,
}

/// One of a test's two answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum Hypothesis {
    /// The lead is `elo0` rather than `elo1`.
    H0,
    /// The lead is `elo1` rather than `elo0`.
    H1,
}

/// Where a test stands.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct SprtState {
    /// The test.
    #[serde(flatten)]
    pub sprt: Sprt,
    /// The pairs that it has seen.
    pub pairs: u32,
    /// The log-likelihood ratio.
    pub llr: f64,
    /// The ratio at which H0 is accepted.
    pub lower: f64,
    /// The ratio at which H1 is accepted.
    pub upper: f64,
    /// The answer, once there is one.
    pub accepted: Option<Hypothesis>,
}

impl Sprt {
    /// The largest bound in normalized Elo. Not far beyond it, the likeliest distribution is no longer found.
    pub const MAX_NORMALIZED: f64 = 200.0;

    /// The log-likelihood ratio of H1 to H0.
    pub fn llr(&self, pairs: &Pairs) -> f64 {
        // Every result must stay possible under both hypotheses.
        let counts = pairs.0.map(|count| if count > 0.0 { count } else { 0.001 });
        let total: f64 = counts.iter().sum();
        let shares = counts.map(|count| count / total);
        let [h0, h1] = [self.elo0, self.elo1].map(|elo| match self.model {
            EloModel::Logistic => likeliest(&shares, SCORES.map(|score| score - expected_score(elo))),
            EloModel::Normalized => likeliest_with_t_value(&shares, t_value(elo)),
        });
        (0..5).map(|result| counts[result] * (h1[result] / h0[result]).ln()).sum()
    }

    /// The state after `seen` pairs that amount to `evidence`.
    pub fn judge(&self, evidence: &Pairs, seen: u32) -> SprtState {
        let lower = (self.beta / (1.0 - self.alpha)).ln();
        let upper = ((1.0 - self.beta) / self.alpha).ln();
        let llr = self.llr(evidence);
        let accepted = (llr >= upper).then_some(Hypothesis::H1).or((llr <= lower).then_some(Hypothesis::H0));
        SprtState { sprt: *self, pairs: seen, llr, lower, upper, accepted }
    }
}

/// How many of its standard deviations a pair's mean score lies above ½, at this lead in normalized Elo.
fn t_value(elo: f64) -> f64 {
    elo * std::f64::consts::SQRT_2 / (2.0 * ELO_PER_LOGIT)
}

/// Of the distributions under which `values` have mean 0, the one that makes `shares` likeliest.
fn likeliest(shares: &[f64; 5], values: [f64; 5]) -> [f64; 5] {
    let tilted = |theta: f64| -> [f64; 5] {
        std::array::from_fn(|result| shares[result] / (1.0 + theta * values[result]))
    };
    // The tilted mean falls from +∞ to -∞ between the two tilts at which a probability becomes infinite.
    let mut low = -1.0 / values.into_iter().fold(1e-9, f64::max);
    let mut high = -1.0 / values.into_iter().fold(-1e-9, f64::min);
    for _ in 0..60 {
        let middle = (low + high) / 2.0;
        let mean: f64 = tilted(middle).iter().zip(values).map(|(share, value)| share * value).sum();
        *(if mean > 0.0 { &mut low } else { &mut high }) = middle;
    }
    tilted((low + high) / 2.0)
}

/// The likeliest shares whose mean lies `t` standard deviations above ½. Each round makes that condition linear.
fn likeliest_with_t_value(shares: &[f64; 5], t: f64) -> [f64; 5] {
    (0..10).fold([0.2; 5], |guess, _| {
        let (mean, variance) = moments(&guess);
        let condition =
            |score: f64| score - 0.5 - t * variance.sqrt() * (1.0 + (score - mean).powi(2) / variance) / 2.0;
        likeliest(shares, SCORES.map(condition))
    })
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;

    #[test]
    fn each_allowed_normalized_bound_gets_a_distribution_with_its_t_value() {
        let mut rng = Rng::new(1);
        for _ in 0..5000 {
            let counts = [(); 5].map(|()| [0.001, 1.0, 10.0, 300.0][rng.below(4)]);
            let shares = counts.map(|count| count / counts.iter().sum::<f64>());
            let t = t_value(Sprt::MAX_NORMALIZED * [-1.0, 0.1, 0.5, 1.0][rng.below(4)]);
            let found = likeliest_with_t_value(&shares, t);
            let (mean, variance) = moments(&found);
            assert!((found.iter().sum::<f64>() - 1.0).abs() < 1e-3, "{counts:?} {t}: {found:?}");
            assert!(((mean - 0.5) / variance.sqrt() - t).abs() < 1e-2, "{counts:?} {t}: {found:?}");
        }
    }
}
