//! A run's settings. `configs/quick.toml` holds the defaults.

mod layers;

use std::fmt::Display;
use std::ops::RangeInclusive;

pub(crate) use layers::Layer;
pub use layers::{Config, SettingsError};
use serde::{Deserialize, Serialize};
use uttt_engine::{Exploration, Size};
use uttt_game::Rules;
use uttt_selfplay::Job;

/// Everything that decides what a run learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The run's length. Each generation plays games and learns from the recent ones.
    pub generations: u32,
    /// Decides the first weights and every random choice. It cannot change within a run.
    #[serde(default = "default_seed")]
    pub seed: u64,
    /// `standard` or `codingame`. They cannot change within a run.
    #[serde(default)]
    pub rules: Rules,
    /// A larger network learns more, and plays more slowly. It cannot change within a run.
    pub(crate) network: Size,
    pub(crate) selfplay: SelfPlay,
    pub(crate) replay: Replay,
    pub(crate) learner: Learner,
    pub(crate) evaluation: Evaluation,
    pub(crate) checkpoints: Checkpoints,
}

fn default_seed() -> u64 {
    1
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SelfPlay {
    /// The games in each generation.
    pub(crate) games: u32,
    /// The simulations for each move.
    pub(crate) simulations: u32,
    /// The most moves that share those simulations.
    pub(crate) candidates: u32,
    /// How far search values move the policy target away from the network's own policy.
    pub(crate) value_weight: f64,
    /// Each game opens with up to this many random moves.
    pub(crate) random_moves: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Replay {
    /// The learner draws from this newest share of the generations so far.
    pub(crate) share: f64,
    /// But from no more generations than this, which bounds memory and disk.
    pub(crate) generations: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Learner {
    /// The samples in each step.
    pub(crate) batch: usize,
    /// The samples drawn for each new position.
    pub(crate) reuse: f64,
    /// Adam's learning rate, which falls in a straight line over the run.
    pub(crate) learning_rate: f64,
    /// The share of that rate which is left at the end.
    pub(crate) final_share: f64,
    /// Each step shrinks the weights by this times the learning rate.
    pub(crate) weight_decay: f64,
    /// The λ of the value target: 1 is the game's result, 0 the position's own search value.
    pub(crate) value_blend: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Evaluation {
    /// The generations between evaluations. Generations 1, 2, 4… before the first, and the last, are evaluated too.
    pub(crate) every: u32,
    /// A checkpoint's simulations for each move.
    pub(crate) simulations: u32,
    /// The fixed players that rate it, the weakest first.
    pub(crate) opponents: Vec<String>,
    /// The games against each of them.
    pub(crate) games: u32,
    /// The games against the best model so far. Half the points make it the new best.
    pub(crate) selection_games: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Checkpoints {
    /// The most checkpoints kept at even spaces over the run, besides the newest three.
    pub(crate) milestones: u32,
}

/// The most games in the replay window: about 16 GiB.
const MAX_WINDOW_GAMES: u64 = 4_000_000;
/// The newest checkpoints that are always kept, so that a damaged one has a fallback.
pub(crate) const RECENT_CHECKPOINTS: u32 = 3;

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), String> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(format!("{key} must be from {} to {}, not {value}", range.start(), range.end()))
    }
}

fn multiple(key: &str, value: usize, of: usize) -> Result<(), String> {
    if value.is_multiple_of(of) {
        Ok(())
    } else {
        Err(format!("{key} must be a multiple of {of}, not {value}"))
    }
}

impl Settings {
    fn validate(&self) -> Result<(), String> {
        let Settings { network, selfplay, replay, learner, evaluation, checkpoints, .. } = self;
        within("generations", self.generations, 1..=999_999)?;
        if !Size::WIDTHS.contains(&network.width) {
            return Err(format!("network.width must be 32 or 64, not {}", network.width));
        }
        within("network.rounds", network.rounds, 1..=Size::MAX_ROUNDS)?;
        within("selfplay.games", selfplay.games, Job::GAMES)?;
        within("selfplay.simulations", selfplay.simulations, Job::SIMULATIONS)?;
        within("selfplay.candidates", selfplay.candidates, Job::CANDIDATES)?;
        within("selfplay.value_weight", selfplay.value_weight, Job::VALUE_WEIGHT)?;
        within("selfplay.random_moves", selfplay.random_moves, Job::RANDOM_MOVES)?;
        within("replay.share", replay.share, 0.001..=1.0)?;
        within("replay.generations", replay.generations, 1..=10_000)?;
        let window = u64::from(selfplay.games) * u64::from(replay.generations);
        within("selfplay.games × replay.generations", window, 1..=MAX_WINDOW_GAMES)?;
        within("learner.batch", learner.batch, 1..=65_536)?;
        within("learner.reuse", learner.reuse, 0.01..=1000.0)?;
        within("learner.learning_rate", learner.learning_rate, 1e-7..=0.1)?;
        within("learner.final_share", learner.final_share, 0.0..=1.0)?;
        within("learner.weight_decay", learner.weight_decay, 0.0..=1.0)?;
        within("learner.value_blend", learner.value_blend, 0.0..=1.0)?;
        within("evaluation.every", evaluation.every, 1..=999_999)?;
        within("evaluation.simulations", evaluation.simulations, 1..=1_000_000)?;
        within("the number of evaluation.opponents", evaluation.opponents.len(), 0..=16)?;
        for (key, games) in [
            ("evaluation.games", evaluation.games),
            ("evaluation.selection_games", evaluation.selection_games),
        ] {
            within(key, games, 2..=100_000)?;
            multiple(key, games as usize, 2)?;
        }
        within("checkpoints.milestones", checkpoints.milestones, 0..=100_000)
    }

    /// Every setting, as the text of a `config.toml`.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are plain data")
    }

    /// The games in each generation.
    pub fn games(&self) -> u32 {
        self.selfplay.games
    }

    pub(crate) fn job(&self, generation: u32) -> Job {
        let SelfPlay { games, simulations, candidates, value_weight, random_moves } = self.selfplay;
        let exploration = Exploration { simulations, candidates, value_weight: value_weight as f32 };
        Job { rules: self.rules, seed: self.seed, generation, games: 0..games, random_moves, exploration }
    }

    /// The generations in the replay window once `newest` is played.
    pub(crate) fn window(&self, newest: u32) -> RangeInclusive<u32> {
        let length =
            ((f64::from(newest) * self.replay.share).ceil() as u32).clamp(1, self.replay.generations);
        (newest + 1).saturating_sub(length).max(1)..=newest
    }

    /// The learning rate after `progress` generations. It rises from zero through the first.
    pub(crate) fn learning_rate(&self, progress: f64) -> f64 {
        let fallen = (1.0 - self.learner.final_share) * progress / f64::from(self.generations + 1);
        self.learner.learning_rate * (1.0 - fallen) * progress.min(1.0)
    }

    pub(crate) fn evaluates(&self, generation: u32) -> bool {
        let every = self.evaluation.every;
        generation == self.generations
            || generation.is_multiple_of(every)
            || generation < every && generation.is_power_of_two()
    }

    /// Whether the checkpoint of `generation` is still kept when `newest` is done.
    pub(crate) fn keeps_checkpoint(&self, generation: u32, newest: u32) -> bool {
        let spacing =
            (newest.checked_div(self.checkpoints.milestones)).map(|most| (most + 1).next_power_of_two());
        generation + RECENT_CHECKPOINTS > newest
            || spacing.is_some_and(|spacing| generation.is_multiple_of(spacing))
    }
}
