//! One rating scale for many players: a Bradley-Terry fit to all their games.

use nalgebra::{DMatrix, DVector};

use super::pairs::moments;
use super::{ELO_PER_LOGIT, Elo, Pairs, Z, expected_score};

/// The pairs between two different players, scored for the first.
type Match = (usize, usize, Pairs);

/// Each of `players` players' lead over `anchor`.
///
/// A player has a finite rating only if chains of scored points lead both from it to the anchor and back.
/// Any other gets the one-sided bound that its games give, if any.
pub fn fit_ratings(players: usize, matches: &[Match], anchor: usize) -> Vec<Elo> {
    let matches: Vec<Match> = matches.iter().filter(|(_, _, pairs)| pairs.total() > 0.0).copied().collect();
    let below = reachable(players, &matches, anchor, 0.0);
    let above = reachable(players, &matches, anchor, 1.0);
    let rated: Vec<usize> = (0..players).filter(|&player| below[player] && above[player]).collect();
    let index = |player: usize| rated.iter().position(|&other| other == player);
    let within: Vec<Match> =
        matches.iter().filter_map(|&(a, b, pairs)| Some((index(a)?, index(b)?, pairs))).collect();
    let mut ratings = vec![Elo::default(); players];
    for (&player, rating) in rated.iter().zip(fit(rated.len(), &within, index(anchor).unwrap_or(0)).ratings())
    {
        ratings[player] = rating;
    }
    add_bounds(&mut ratings, &matches);
    ratings
}

/// As [`fit_ratings`], but every player that games link to the anchor has a finite rating.
///
/// Each match of a player that would have none gets half a drawn pair more, which draws it towards its opponents.
pub fn fit_finite_ratings(players: usize, matches: &[Match], anchor: usize) -> Vec<Elo> {
    let below = reachable(players, matches, anchor, 0.0);
    let above = reachable(players, matches, anchor, 1.0);
    let is_rated = |player: usize| below[player] && above[player];
    let matches: Vec<Match> = matches
        .iter()
        .map(|&(a, b, pairs)| (a, b, if is_rated(a) && is_rated(b) { pairs } else { softened(pairs) }))
        .collect();
    fit_ratings(players, &matches, anchor)
}

/// Each player's lead over the mean of all, with half a drawn pair added to each match. Games must link them all.
pub fn fit_ratings_around_mean(players: usize, matches: &[Match]) -> Vec<Elo> {
    let matches: Vec<Match> = matches.iter().map(|&(a, b, pairs)| (a, b, softened(pairs))).collect();
    let Fit { logits, covariance } = fit(players, &matches, 0);
    let centring = DMatrix::identity(players, players).add_scalar(-1.0 / players as f64);
    Fit { logits: &centring * logits, covariance: &centring * covariance * &centring }.ratings()
}

fn softened(Pairs(mut counts): Pairs) -> Pairs {
    counts[2] += 0.5;
    Pairs(counts)
}

/// Strengths as log-odds.
struct Fit {
    logits: DVector<f64>,
    covariance: DMatrix<f64>,
}

impl Fit {
    fn ratings(&self) -> Vec<Elo> {
        let rating = |player: usize| {
            let elo = ELO_PER_LOGIT * self.logits[player];
            let radius = ELO_PER_LOGIT * Z * self.covariance[(player, player)].max(0.0).sqrt();
            Elo { elo: Some(elo), elo_low: Some(elo - radius), elo_high: Some(elo + radius) }
        };
        (0..self.logits.len()).map(rating).collect()
    }
}

/// The players reached from `anchor` by steps from a player to an opponent against which it did not score `extreme`.
fn reachable(players: usize, matches: &[Match], anchor: usize, extreme: f64) -> Vec<bool> {
    let mut reached = vec![false; players];
    let mut queue = vec![anchor];
    while let Some(player) = queue.pop() {
        if !std::mem::replace(&mut reached[player], true) {
            for &(a, b, pairs) in matches {
                let score = moments(&pairs.0).0;
                queue.extend((a == player && score != extreme).then_some(b));
                queue.extend((b == player && 1.0 - score != extreme).then_some(a));
            }
        }
    }
    reached
}

/// Newton's method on the likelihood. The intervals are sandwich estimates (White 1982),
/// so that they follow the spread that the pairs really had, whatever the share of draws.
fn fit(players: usize, matches: &[Match], anchor: usize) -> Fit {
    let variance = |logits: &DVector<f64>, weight: &dyn Fn(&Pairs) -> f64| {
        let mut matrix = DMatrix::<f64>::zeros(players, players);
        for &(a, b, pairs) in matches {
            let expected = expected_score(ELO_PER_LOGIT * (logits[a] - logits[b]));
            let term = pairs.total() * weight(&pairs) * expected * (1.0 - expected);
            for (row, column, sign) in [(a, a, 1.0), (b, b, 1.0), (a, b, -1.0), (b, a, -1.0)] {
                matrix[(row, column)] += sign * term * f64::from(row != anchor && column != anchor);
            }
        }
        matrix
    };
    let mut logits = DVector::zeros(players);
    let mut inverse = DMatrix::zeros(players, players);
    for _ in 0..200 {
        let mut surplus = DVector::zeros(players);
        for &(a, b, pairs) in matches {
            let points = pairs.total()
                * (moments(&pairs.0).0 - expected_score(ELO_PER_LOGIT * (logits[a] - logits[b])));
            surplus[a] += points;
            surplus[b] -= points;
        }
        let mut information = variance(&logits, &|_| 1.0);
        information[(anchor, anchor)] = 1.0;
        surplus[anchor] = 0.0;
        let Some(factors) = information.cholesky() else { break };
        inverse = factors.inverse();
        let step: DVector<f64> = &inverse * surplus;
        logits += &step / step.amax().max(1.0);
        if step.amax() < 1e-10 {
            break;
        }
    }
    let covariance = &inverse * variance(&logits, &Pairs::dispersion) * &inverse;
    Fit { logits, covariance }
}

/// Bounds each unrated player by an opponent's bound plus the bound of their pairing, which errs on the wide side.
fn add_bounds(ratings: &mut [Elo], matches: &[Match]) {
    let mirrored =
        matches.iter().map(|&(a, b, Pairs([p0, p1, p2, p3, p4]))| (b, a, Pairs([p4, p3, p2, p1, p0])));
    let unrated =
        matches.iter().copied().chain(mirrored).filter(|&(player, _, _)| ratings[player].elo.is_none());
    let leads: Vec<(usize, usize, Elo)> =
        unrated.map(|(player, opponent, pairs)| (player, opponent, pairs.elo())).collect();
    for _ in 0..ratings.len() {
        // A bound is set once, from the nearest opponents that have one, so no circle of wins can inflate it.
        let known = ratings.to_vec();
        for &(player, opponent, lead) in &leads {
            let sum = |bound: fn(&Elo) -> Option<f64>| {
                bound(&known[opponent])
                    .zip(bound(&lead))
                    .map(|(a, b)| a + b)
                    .filter(|_| bound(&known[player]).is_none())
            };
            let rating = &mut ratings[player];
            rating.elo_low = sum(|elo| elo.elo_low).into_iter().chain(rating.elo_low).reduce(f64::max);
            rating.elo_high = sum(|elo| elo.elo_high).into_iter().chain(rating.elo_high).reduce(f64::min);
        }
    }
}
