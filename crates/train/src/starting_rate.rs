//! The learning rate of a run that goes on from a model.
//!
//! A high rate first shakes a model loose from what it knows, and a short run cannot give that back to a strong one.
//! A low rate leaves a weak model where it is. So a short match against the champion sets the rate.

use uttt_arena::{Contestant, Tournament};
use uttt_bot::player::champion;
use uttt_network::Model;
use uttt_run::settings::Settings;
use uttt_search::{Limit, Stop};

use crate::TrainError;

const PAIRS: u32 = 400;
const SIMULATIONS: u64 = 16;
/// The rate that suits the champion.
const LOWEST: f64 = 0.0005;
/// The rate doubles for each this many Elo by which the model trails the champion in that match.
const ELO_A_DOUBLING: f64 = 27.0;

/// The rate for `model`: from the lowest up to the baseline's, which suits a run from zero.
pub(crate) fn choose(model: &Model, threads: usize, stop: &Stop) -> Result<f64, TrainError> {
    let rules = model.rules();
    let contestants = [("start", model), ("champion", &champion(rules))]
        .map(|(name, model)| Contestant::from_model(name.into(), model, Limit::Nodes(SIMULATIONS)));
    let results = Tournament::new(contestants.into(), vec![(0, 1)], PAIRS, rules, 1, threads).run(
        None,
        stop,
        &|_| {},
    )?;
    let score = results.pairings[0].score.filter(|_| results.complete).ok_or(TrainError::Stopped)?;
    let deficit = 400.0 * ((1.0 - score) / score).log10();
    let highest = Settings::baseline().learner.learning_rate;
    let rate = (LOWEST * (deficit / ELO_A_DOUBLING).exp2()).clamp(LOWEST, highest);
    // It is saved in the settings, for people to read.
    Ok((rate * 1e5).round() / 1e5)
}
