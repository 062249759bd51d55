//! The Elo difference of one pairing.

use serde::Serialize;

use super::{ELO_PER_LOGIT, Z};

/// A pair's score as a share of its two points.
pub(super) const SCORES: [f64; 5] = [0.0, 0.25, 0.5, 0.75, 1.0];

/// An Elo difference with its 95% interval. An unbounded figure is `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Elo {
    /// The estimate.
    pub elo: Option<f64>,
    /// The low end of the interval.
    pub elo_low: Option<f64>,
    /// The high end of the interval.
    pub elo_high: Option<f64>,
}

/// How many pairs scored 0, ½, 1, 1½ and 2. Both games of a pair share an opening, so only pairs are independent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Pairs(pub [f64; 5]);

/// The mean and variance of [`SCORES`] under these weights.
pub(super) fn moments(weights: &[f64; 5]) -> (f64, f64) {
    let average = |value: &dyn Fn(f64) -> f64| {
        weights.iter().zip(SCORES).map(|(weight, score)| weight * value(score)).sum::<f64>()
            / weights.iter().sum::<f64>()
    };
    let mean = average(&|score| score);
    (mean, average(&|score| (score - mean).powi(2)))
}

fn to_elo(score: f64) -> Option<f64> {
    (score > 1e-12 && score < 1.0 - 1e-12).then(|| ELO_PER_LOGIT * (score / (1.0 - score)).ln())
}

impl Pairs {
    /// The number of pairs.
    pub fn total(&self) -> f64 {
        self.0.iter().sum()
    }

    /// The variance of a pair, as a share of the most that its mean allows.
    ///
    /// It is drawn towards 1 as if by three more pairs, so that a few equal results do not look like certainty.
    pub(super) fn dispersion(&self) -> f64 {
        const PRIOR_PAIRS: f64 = 3.0;
        let (mean, variance) = moments(&self.0);
        let seen = if to_elo(mean).is_some() { variance / (mean * (1.0 - mean)) } else { 1.0 };
        (self.total() * seen + PRIOR_PAIRS) / (self.total() + PRIOR_PAIRS)
    }

    /// The lead of the side whose scores these are.
    pub fn elo(&self) -> Elo {
        let count = self.total();
        let (mean, variance) = moments(&self.0);
        if count == 0.0 {
            return Elo::default();
        }
        let (centre, radius) = if count * variance >= 10.0 {
            (mean, Z * (variance / count).sqrt())
        } else {
            // With so little spread the normal interval is too narrow, down to ±0. Wilson's (1927) is not.
            let pull = Z * Z * self.dispersion() / count;
            (
                (mean + pull / 2.0) / (1.0 + pull),
                (pull * mean * (1.0 - mean) + pull * pull / 4.0).sqrt() / (1.0 + pull),
            )
        };
        Elo { elo: to_elo(mean), elo_low: to_elo(centre - radius), elo_high: to_elo(centre + radius) }
    }
}
