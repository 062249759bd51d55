//! The signs of a run that is wasting its time. Each names its evidence, and the setting to try.

use std::fmt;

use crate::Metrics;
use crate::settings::Settings;

use crate::rating::Curve;

/// Fewer generations show no trend.
const MIN_GENERATIONS: usize = 6;
/// A learning run's policy loss falls by more than this share.
const MIN_LOSS_DROP: f32 = 0.02;
/// A policy that knows nothing has a loss of about 1.8 nats. Below this one, it has been trained.
const TRAINED_LOSS: f32 = 1.4;
/// A gain over half a run that is surely below this many Elo is not worth the time.
const MIN_GAIN: f64 = 30.0;
/// The two losses on unseen games may together exceed those in training by this many nats.
const MAX_LOSS_GAP: f32 = 0.3;
/// And by this many ÷ the generations more: early on there are few games, and any network fits them too well.
const EARLY_LOSS_GAP: f32 = 4.0;
/// At least this share of a generation's positions should differ.
const MIN_DISTINCT: f32 = 0.5;

/// A kind of trouble.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symptom {
    /// Neither the loss nor the rating has moved since the start.
    NotLearning,
    /// The rating has not risen in the later half of the run.
    Plateau,
    /// The network knows its training games far better than new ones.
    Overfitting,
    /// Self-play keeps reaching the same positions.
    SameGames,
}

/// Trouble in a run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Its kind.
    pub symptom: Symptom,
    text: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// The mean of a figure over the last quarter of the generations; `None` if they lack it.
fn lately(history: &[Metrics], figure: impl Fn(&Metrics) -> Option<f32>) -> Option<f32> {
    let values: Vec<f32> = history[history.len() * 3 / 4..].iter().filter_map(figure).collect();
    (!values.is_empty()).then(|| values.iter().sum::<f32>() / values.len() as f32)
}

/// What seems to be going wrong in a run with this history.
pub fn warnings(history: &[Metrics], settings: &Settings) -> Vec<Warning> {
    if history.len() < MIN_GENERATIONS {
        return Vec::new();
    }
    let curve = Curve::new(history, settings.evaluation.simulations);
    let rated: Vec<u32> = history
        .iter()
        .filter(|metrics| metrics.evaluation.is_some())
        .map(|metrics| metrics.generation)
        .collect();
    let warning = |symptom: Symptom| move |text: String| Warning { symptom, text };
    let progress = not_learning(history, &curve, &rated, settings).map(warning(Symptom::NotLearning));
    let all = [
        progress.or_else(|| plateau(&curve, &rated, settings).map(warning(Symptom::Plateau))),
        overfitting(history, settings).map(warning(Symptom::Overfitting)),
        same_games(history, settings).map(warning(Symptom::SameGames)),
    ];
    all.into_iter().flatten().collect()
}

fn not_learning(history: &[Metrics], curve: &Curve, rated: &[u32], settings: &Settings) -> Option<String> {
    let first = history[0].learning.policy_loss;
    let last = lately(history, |metrics| Some(metrics.learning.policy_loss))?;
    let gain = rated.last().and_then(|&newest| curve.leads_over(rated[0])(newest));
    // By chance, one run in forty would seem to gain a little.
    let has_gained = gain.and_then(|gain| gain.elo_low).is_some_and(|least| least > MIN_GAIN);
    let rate = settings.learner.learning_rate;
    let usual = Settings::baseline().learner.learning_rate;
    // A trained model needs a low rate, since the usual one would undo what it knows.
    let least = if first < TRAINED_LOSS { 0.0 } else { usual / 4.0 };
    let advice = if (least..=usual * 4.0).contains(&rate) {
        format!(
            "if it began from a trained model, raise selfplay.simulations from {}",
            settings.selfplay.simulations
        )
    } else {
        format!("try learner.learning_rate={usual} in place of {rate}")
    };
    (last > first * (1.0 - MIN_LOSS_DROP) && !has_gained).then(|| {
        format!(
            "the run is not learning: in {} generations its policy loss went from {first:.3} to {last:.3}, and its rating has not clearly risen; {advice}",
            history.len()
        )
    })
}

fn plateau(curve: &Curve, rated: &[u32], settings: &Settings) -> Option<String> {
    let newest = *rated.last()?;
    let middle = *rated.iter().rfind(|&&generation| generation <= newest / 2)?;
    let gain = curve.leads_over(middle)(newest)?;
    let most = gain.elo_high.filter(|&most| most < MIN_GAIN && newest as usize >= 4 * MIN_GENERATIONS)?;
    Some(format!(
        "the run has stopped improving: generation {newest} is {:+.0} Elo ({:+.0} to {most:+.0}) from generation {middle}; \
         raise selfplay.simulations from {}, or start a run with a larger network",
        gain.elo?, gain.elo_low?, settings.selfplay.simulations
    ))
}

fn overfitting(history: &[Metrics], settings: &Settings) -> Option<String> {
    let seen = lately(history, |metrics| Some(metrics.learning.policy_loss + metrics.learning.value_loss))?;
    let held_out = |metrics: &Metrics| metrics.evaluation.as_ref()?.held_out;
    let unseen = lately(history, |metrics| {
        metrics.unseen.or(held_out(metrics)).map(|unseen| unseen.policy + unseen.value)
    })?;
    let more = match settings.selfplay.games {
        0 => "give it more --data".into(),
        games => format!("raise selfplay.games from {games}"),
    };
    (unseen > seen + MAX_LOSS_GAP + EARLY_LOSS_GAP / history.len() as f32).then(|| {
        format!(
            "the run overfits: its losses add up to {seen:.2} on the games that it learns from, and to {unseen:.2} on new ones; \
             lower learner.reuse from {}, or {more}",
            settings.learner.reuse
        )
    })
}

fn same_games(history: &[Metrics], settings: &Settings) -> Option<String> {
    let distinct = lately(history, |metrics| {
        Some(metrics.self_play.distinct_positions as f32 / metrics.self_play.positions as f32)
    })?;
    (distinct < MIN_DISTINCT && settings.data.sources.is_empty()).then(|| {
        format!(
            "the run plays the same games again and again: only {:.0}% of a generation's positions differ; raise selfplay.random_moves from {}",
            100.0 * distinct, settings.selfplay.random_moves
        )
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Forty generations whose loss falls, of which every tenth scores `pairs` against the tenth before.
    fn history(pairs: [u32; 5], change: impl Fn(&mut Metrics)) -> Vec<Metrics> {
        let score = json!({ "opponent": "best", "wins": 0, "draws": 0, "losses": 0, "score": 0 });
        let generation = |number: u32| {
            let evaluation = number.is_multiple_of(10).then(|| {
                json!({
                    "scores": [], "against_best": score, "promoted": true, "seconds": 1,
                    "matches": [{ "player": number, "opponent": number - 10, "pairs": pairs }],
                })
            });
            let loss = 2.0 - number as f32 / 100.0;
            let mut metrics = serde_json::from_value(json!({
                "generation": number, "seconds": 1, "games": 1, "positions": 100, "distinct_positions": 90, "game_length": 50,
                "x_wins": 1, "o_wins": 0, "draws": 0, "games_per_second": 1, "samples": 1, "learning_rate": 0.1, "drift": 0,
                "policy_loss": loss, "value_loss": 0.8, "unseen": { "policy": loss, "value": 0.9 },
                "evaluation": evaluation, "best_generation": 0,
            })).unwrap();
            change(&mut metrics);
            metrics
        };
        (1..=40).map(generation).collect()
    }

    #[test]
    fn each_symptom_is_found_alone_and_names_its_setting() {
        const RISING: [u32; 5] = [10, 50, 200, 150, 90];
        const LEVEL: [u32; 5] = [50, 100, 200, 100, 50];
        let flat = |metrics: &mut Metrics| metrics.learning.policy_loss = 1.9;
        for (history, expected) in [
            (history(RISING, |_| {}), None),
            (history(RISING, flat), None),
            (history([1; 5], |_| {}), None),
            (history(LEVEL, flat), Some((Symptom::NotLearning, "from 1.900 to 1.900"))),
            (history(LEVEL, |_| {}), Some((Symptom::Plateau, "selfplay.simulations from 32"))),
            (
                history(RISING, |metrics| metrics.learning.value_loss = 0.4),
                Some((Symptom::Overfitting, "learner.reuse from 4")),
            ),
            (
                history(RISING, |metrics| metrics.self_play.distinct_positions = 40),
                Some((Symptom::SameGames, "only 40%")),
            ),
        ] {
            let found = warnings(&history, &Settings::baseline());
            assert_eq!(
                Vec::from_iter(found.iter().map(|warning| warning.symptom)),
                Vec::from_iter(expected.map(|(symptom, _)| symptom))
            );
            assert!(expected.is_none_or(|(_, text)| found[0].text.contains(text)), "{found:?}");
        }
    }

    #[test]
    fn a_low_rate_is_blamed_only_if_the_model_is_untrained() {
        let mut settings = Settings::baseline();
        settings.learner.learning_rate = 0.0005;
        for (loss, advice) in [(1.9, "try learner.learning_rate"), (0.9, "raise selfplay.simulations")] {
            let history = history([50, 100, 200, 100, 50], |metrics| metrics.learning.policy_loss = loss);
            let found = warnings(&history, &settings);
            assert!(found[0].text.contains(advice), "{found:?}");
        }
    }
}
