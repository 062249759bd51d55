//! Which model a run offers between evaluations.
//!
//! Evaluations are far apart, and a run may stop at any time. So each generation in between plays a few quick games against
//! the selected model. They are too few to tell much alone, but neighbouring generations are alike, so a running mean
//! of their scores does. It decides only `best.uttt`: each evaluation still compares with the selected model.

use std::sync::Arc;

use uttt_arena::{Contestant, Tournament};
use uttt_bot::player::BotKind;
use uttt_game::Rng;
use uttt_network::Network;
use uttt_run::settings::Settings;
use uttt_search::{Limit, Stop};

use crate::TrainError;

/// With at least this form, the newest model is the run's best.
pub(crate) const EVEN: f64 = 0.5;
/// The most form that is kept when the settings change. A longer run's higher rate makes its models weaker at first.
pub(crate) const AFTER_A_CHANGE: f64 = 0.46;
/// The weight of one generation's games in the mean.
const WEIGHT: f64 = 0.25;
/// The most simulations for each move.
const SIMULATIONS: u32 = 4;
/// A generation plays a pair of games for this many of its own games, so they cost a steady share of its time.
const GAMES_A_PAIR: u32 = 16;

/// The form after the `newest` model, of a generation with this many `games`, has met the `selected` one on the calling thread.
/// `None` if `stop` came first.
pub(crate) fn update(
    form: f64,
    [newest, selected]: [&Arc<Network>; 2],
    settings: &Settings,
    (generation, games): (u32, u32),
    stop: &Stop,
) -> Result<Option<f64>, TrainError> {
    let limit = Limit::Nodes(settings.evaluation.simulations.min(SIMULATIONS).into());
    let contestants = [("newest", newest), ("selected", selected)].map(|(name, network)| {
        Contestant::from_kind(name.into(), BotKind::from_network(Arc::clone(network)), limit)
    });
    let pairs = (games / GAMES_A_PAIR).clamp(4, 100);
    let seed = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"form...."), generation.into()]).next_u64();
    let tournament = Tournament::new(contestants.into(), vec![(0, 1)], pairs, settings.rules, seed, 1);
    let results = tournament.run_on(&|_, play| play(), None, stop, &|_| {})?;
    Ok(results.pairings[0].score.filter(|_| results.complete).map(|score| form + WEIGHT * (score - form)))
}
