//! A run's settings. `configs/quick.toml` holds the defaults.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use uttt_game::Rules;
use uttt_network::{Checkpoint, Shape, ShapeError};
use uttt_selfplay::Job;

use crate::settings::{Config, Layer, SettingsError};

/// Everything that decides what a run learns.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// The run's length. Each generation plays games and learns from the recent ones.
    pub generations: u32,
    /// Where `--time` has revised the length: each pair is a generation, and the length that the learning rate followed until then.
    pub earlier_lengths: Vec<[u32; 2]>,
    /// Decides the first weights and every random choice. It cannot change within a run.
    pub seed: u64,
    /// `standard` or `codingame`. They cannot change within a run.
    pub rules: Rules,
    /// A larger network learns more, and plays more slowly. It cannot change within a run.
    pub(crate) network: NetworkSettings,
    /// How games are played.
    pub selfplay: SelfPlaySettings,
    /// The games from elsewhere, and the teacher.
    pub data: DataSettings,
    /// Which games are learned from.
    pub replay: ReplaySettings,
    /// How they are learned from.
    pub learner: LearnerSettings,
    /// How checkpoints are rated, and the best one chosen.
    pub evaluation: EvaluationSettings,
    /// Which checkpoints are kept.
    pub checkpoints: CheckpointSettings,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct NetworkSettings {
    pub(crate) architecture: String,
    /// By the names that the architecture gives them.
    #[serde(flatten)]
    dimensions: BTreeMap<String, usize>,
}

impl NetworkSettings {
    fn shape(&self) -> Result<Shape, ShapeError> {
        let wanted = Shape::smallest_of(&self.architecture)?.architecture().dimensions.iter();
        Shape::new(
            &self.architecture,
            wanted.filter_map(|dimension| self.dimensions.get(dimension.name).copied()).collect(),
        )
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SelfPlaySettings {
    /// The games in each generation.
    pub games: u32,
    /// The simulations for each move.
    pub simulations: u32,
    /// The most moves that share those simulations.
    pub candidates: u32,
    /// How far search values move the policy target away from the network's own policy.
    pub value_weight: f64,
    /// Each game opens with up to this many random moves.
    pub random_moves: u32,
    /// A file of openings or records; empty for none.
    pub openings: String,
    /// The share of the games that start from it.
    pub openings_share: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DataSettings {
    /// Runs, arrays, files of records, and folders of such files.
    pub sources: Vec<String>,
    /// The most games that each generation takes from them.
    pub games: u32,
    /// The share of their games that is never learned from.
    pub held_out: f64,
    /// The player that gives the targets of the data, or else of self-play; empty for none.
    pub teacher: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReplaySettings {
    /// The learner draws from this newest share of the generations so far.
    pub share: f64,
    /// But from no more generations than this, which bounds memory and disk.
    pub generations: u32,
    /// Whether games stay on disk after they leave the window, so that any checkpoint can start another run.
    pub keep_all: bool,
}

/// The table `learner`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LearnerSettings {
    /// The samples in each step.
    pub batch: usize,
    /// The samples drawn for each new position.
    pub reuse: f64,
    /// What turns gradients into steps.
    pub optimizer: OptimizerKind,
    /// The optimiser's learning rate, which falls in a straight line over the run.
    pub learning_rate: f64,
    /// The share of that rate which is left at the end.
    pub final_share: f64,
    /// Each step shrinks the weights by this times the learning rate.
    pub weight_decay: f64,
    /// The λ of the value target: 1 is the game's result, 0 the position's own search value.
    pub value_blend: f64,
}

/// An optimiser. A checkpoint stores its place in this list.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum OptimizerKind {
    /// AdamW in the eigenbases of each matrix's gradients.
    Soap,
    /// burn's AdamW.
    AdamW,
    /// burn's Muon, with steps as large as AdamW's.
    Muon,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EvaluationSettings {
    /// The generations between evaluations. Generations 1, 2, 4… before the first, and the last, are evaluated too.
    pub every: u32,
    /// A checkpoint's simulations for each move.
    pub simulations: u32,
    /// The fixed players that rate it, the weakest first.
    pub opponents: Vec<String>,
    /// The games against each of them.
    pub games: u32,
    /// The games against the best model so far. Half the points make it the new best.
    pub selection_games: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CheckpointSettings {
    /// The most checkpoints kept at even spaces over the run, besides the newest three.
    pub milestones: u32,
}

/// The most games in the replay window: about 16 GiB.
const MAX_WINDOW_GAMES: u64 = 4_000_000;

/// The most bytes in the paths of the sources, which must fit in a settings file.
const MAX_SOURCE_BYTES: usize = 24 << 10;

/// A value that is not allowed.
pub(crate) struct Invalid {
    /// The keys that made it.
    pub(crate) keys: Vec<String>,
    pub(crate) reason: String,
}

impl Invalid {
    fn new(key: &str, reason: String) -> Invalid {
        Invalid { keys: vec![key.into()], reason }
    }

    /// This fault, for a figure that is worked out from `keys`.
    fn made_by(self, keys: &[&str]) -> Invalid {
        Invalid { keys: keys.iter().map(|&key| key.into()).collect(), ..self }
    }
}

fn within<T: PartialOrd + Display>(key: &str, value: T, range: RangeInclusive<T>) -> Result<(), Invalid> {
    if range.contains(&value) {
        Ok(())
    } else {
        Err(Invalid::new(
            key,
            format!("{key} must be from {} to {}, not {value}", range.start(), range.end()),
        ))
    }
}

fn multiple(key: &str, value: usize, of: usize) -> Result<(), Invalid> {
    if value.is_multiple_of(of) {
        Ok(())
    } else {
        Err(Invalid::new(key, format!("{key} must be a multiple of {of}, not {value}")))
    }
}

impl Settings {
    /// The longest run.
    pub const MAX_GENERATIONS: u32 = 999_999;

    /// The value of each key in a saved run that lacks it. Unlike the defaults, these never change.
    pub fn baseline() -> Settings {
        toml::from_str(include_str!("baseline.toml")).expect("the baseline has every key")
    }

    /// The settings that a run saved as `config`.
    pub fn saved(config: &Config) -> Result<Settings, SettingsError> {
        Settings::baseline().with(&[&Layer::parse(config)?])
    }

    /// The settings that `checkpoint` was trained with.
    pub fn of(checkpoint: &Checkpoint) -> Result<Settings, SettingsError> {
        Settings::saved(&Config { origin: "the checkpoint".into(), text: checkpoint.settings.clone() })
    }

    pub(crate) fn validate(&self) -> Result<(), Invalid> {
        let Settings { network, selfplay, replay, learner, evaluation, checkpoints, .. } = self;
        within("generations", self.generations, 1..=Settings::MAX_GENERATIONS)?;
        if !self
            .earlier_lengths
            .iter()
            .all(|[until, length]| until <= length && *length <= Settings::MAX_GENERATIONS)
        {
            return Err(Invalid::new(
                "earlier_lengths",
                "in earlier_lengths, each length must reach its generation".into(),
            ));
        }
        network.shape().map_err(|fault| {
            let key =
                if let ShapeError::Value(dimension, _) = &fault { dimension.name } else { "architecture" };
            Invalid::new(&format!("network.{key}"), format!("network.{fault}"))
        })?;
        within("selfplay.games", selfplay.games, Job::GAMES)?;
        within("selfplay.simulations", selfplay.simulations, Job::SIMULATIONS)?;
        within("selfplay.candidates", selfplay.candidates, Job::CANDIDATES)?;
        within("selfplay.value_weight", selfplay.value_weight, Job::VALUE_WEIGHT)?;
        within("selfplay.random_moves", selfplay.random_moves, Job::RANDOM_MOVES)?;
        within("selfplay.openings_share", selfplay.openings_share, 0.001..=1.0)?;
        self.validate_data()?;
        within("replay.share", replay.share, 0.001..=1.0)?;
        within("replay.generations", replay.generations, 1..=10_000)?;
        let window =
            u64::from(selfplay.games + if self.data.sources.is_empty() { 0 } else { self.data.games })
                * u64::from(replay.generations);
        within("selfplay.games × replay.generations", window, 1..=MAX_WINDOW_GAMES)
            .map_err(|fault| fault.made_by(&["selfplay.games", "data.games", "replay.generations"]))?;
        within("learner.batch", learner.batch, 1..=65_536)?;
        within("learner.reuse", learner.reuse, 0.01..=1000.0)?;
        within("learner.learning_rate", learner.learning_rate, 1e-7..=0.1)?;
        within("learner.final_share", learner.final_share, 0.0..=1.0)?;
        within("learner.weight_decay", learner.weight_decay, 0.0..=1.0)?;
        within("learner.value_blend", learner.value_blend, 0.0..=1.0)?;
        within("evaluation.every", evaluation.every, 1..=Settings::MAX_GENERATIONS)?;
        within("evaluation.simulations", evaluation.simulations, 1..=1_000_000)?;
        within("the number of evaluation.opponents", evaluation.opponents.len(), 0..=16)
            .map_err(|fault| fault.made_by(&["evaluation.opponents"]))?;
        for (key, games) in [
            ("evaluation.games", evaluation.games),
            ("evaluation.selection_games", evaluation.selection_games),
        ] {
            within(key, games, 2..=100_000)?;
            multiple(key, games as usize, 2)?;
        }
        within("checkpoints.milestones", checkpoints.milestones, 0..=100_000)
    }

    fn validate_data(&self) -> Result<(), Invalid> {
        let Settings { selfplay, data, .. } = self;
        within("data.games", data.games, Job::DATA_GAMES)?;
        within("data.held_out", data.held_out, 0.0..=0.5)?;
        let (key, reason) = if selfplay.games == 0 && data.sources.is_empty() {
            (
                "selfplay.games",
                "selfplay.games must be from 1 to 100000, not 0, unless there is --data to learn from",
            )
        } else if selfplay.games == 0 && !selfplay.openings.is_empty() {
            ("selfplay.openings", "selfplay.openings needs self-play, but selfplay.games is 0")
        } else if data.sources.iter().any(String::is_empty) {
            ("data.sources", "one of data.sources is an empty path")
        } else if data.sources.iter().map(|path| path.len() + 4).sum::<usize>() > MAX_SOURCE_BYTES {
            ("data.sources", "there are too many data.sources; put the files in one folder, and name that")
        } else {
            return Ok(());
        };
        Err(Invalid::new(key, reason.into()))
    }

    /// Every setting, as the text of a `config.toml`.
    pub fn to_toml(&self) -> String {
        toml::to_string(self).expect("settings are plain data")
    }

    /// The network's architecture and dimensions.
    pub fn shape(&self) -> Shape {
        self.network.shape().expect("settings are checked when they are made")
    }

    /// Changes them.
    pub fn set_shape(&mut self, shape: &Shape) {
        let architecture = shape.architecture();
        let names = architecture.dimensions.iter().map(|dimension| dimension.name.to_owned());
        let dimensions = names.zip(shape.dimensions().iter().copied()).collect();
        self.network = NetworkSettings { architecture: architecture.name.into(), dimensions };
    }
}
