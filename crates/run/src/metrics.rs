//! The lines of `metrics.jsonl`. A field with a default is one that some stored runs lack.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

/// What happened in one generation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Metrics {
    /// Its number, from 1.
    pub generation: u32,
    /// The wall time of the run so far, without pauses.
    pub seconds: f64,
    /// When it ended, in seconds since 1970.
    #[serde(default)]
    pub time: f64,
    /// Its games.
    #[serde(flatten)]
    pub self_play: SelfPlay,
    /// Its games for each second of wall time, until its learner is done too.
    pub games_per_second: f64,
    /// Its training steps.
    #[serde(flatten)]
    pub learning: Learning,
    /// The largest gap between a probability from the playing network and the same from the trained one.
    pub drift: f32,
    /// Its matches, if it played any.
    pub evaluation: Option<Evaluation>,
    /// A running mean of the newest models' scores against the last one that an evaluation selected.
    /// Between evaluations, the newest is `best.uttt` while this is at least a half.
    #[serde(default)]
    pub form: Option<f64>,
    /// The generation that made `best.uttt`.
    pub best_generation: u32,
    /// The CPU time of the run so far, without that of outside engines and workers.
    #[serde(default)]
    pub cpu_seconds: Option<f64>,
    /// The checksum of its model's file.
    #[serde(default)]
    pub fingerprint: Option<u32>,
    /// Its model's losses on games that it has not learned from.
    #[serde(default)]
    pub unseen: Option<Losses>,
    /// Where its time went.
    #[serde(default)]
    pub work: Option<Work>,
}

/// Where a generation's time went.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    /// The trainer's threads, or the machine's cores if those are fewer.
    pub cores: usize,
    /// Whether workers played the games.
    #[serde(default)]
    pub workers: bool,
    /// The CPU time of the longest chain of work that had to run in turn.
    pub chain_seconds: f64,
    /// The CPU time of each stage.
    pub cpu_seconds: ByStage,
    /// The wall time of each. They run side by side.
    pub seconds: ByStage,
}

/// A number of seconds for each stage of a generation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ByStage {
    /// Playing its games.
    pub self_play: f64,
    /// Its training steps.
    pub learner: f64,
    /// Checking, evaluating and saving it.
    pub recording: f64,
}

impl ByStage {
    /// The sum over the stages.
    pub fn total(self) -> f64 {
        self.self_play + self.learner + self.recording
    }
}

/// Mean cross-entropies, in nats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Losses {
    /// The policy's.
    pub policy: f32,
    /// The value's.
    pub value: f32,
}

impl fmt::Display for Losses {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "policy {:.3}, value {:.3}", self.policy, self.value)
    }
}

/// A generation's games: those of self-play, and those from data.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SelfPlay {
    /// The games played.
    pub games: u32,
    /// The positions searched.
    pub positions: u32,
    /// How many of those differ, even under symmetry.
    pub distinct_positions: u32,
    /// The mean number of moves in a game.
    pub game_length: f32,
    /// The games that X won.
    pub x_wins: u32,
    /// The games that O won.
    pub o_wins: u32,
    /// The games drawn.
    pub draws: u32,
    /// How often each move opened a game, among the games whose first move was searched and not random.
    #[serde(default)]
    pub first_moves: BTreeMap<String, u32>,
}

impl SelfPlay {
    /// `count` as a share of the games.
    pub fn share(&self, count: u32) -> f64 {
        f64::from(count) / f64::from(self.games.max(1))
    }
}

/// A generation's training steps.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learning {
    /// The samples drawn from the replay window.
    pub samples: u64,
    /// The learning rate of the last step.
    pub learning_rate: f64,
    /// The policy's mean cross-entropy, in nats.
    pub policy_loss: f32,
    /// The value's mean cross-entropy, in nats.
    pub value_loss: f32,
}

/// A checkpoint's matches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    /// Its results against the fixed opponents.
    pub scores: Vec<Score>,
    /// Its rating, from the run's games until then. There is none without opponents.
    pub rating: Option<Rating>,
    /// Its result against the best model before it. This alone decides promotion.
    pub against_best: Score,
    /// Whether it became `best.uttt`.
    pub promoted: bool,
    /// The wall time of the matches.
    pub seconds: f64,
    /// The CPU time of the matches.
    #[serde(default)]
    pub cpu_seconds: Option<f64>,
    /// The simulations for each move of the run's own models.
    #[serde(default)]
    pub simulations: Option<u32>,
    /// Every match that was played, by pairs of games.
    #[serde(default)]
    pub matches: Vec<Match>,
    /// The share of the bundled solved positions in which the bare policy's first move keeps the value.
    #[serde(default)]
    pub suite: Option<f64>,
    /// Its losses on the games of the data that are held out.
    #[serde(default)]
    pub held_out: Option<Losses>,
}

/// A player in a run's own matches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Entrant {
    /// The model of this generation.
    Generation(u32),
    /// The fixed opponent of this name.
    Opponent(String),
}

/// The games of two players, who may be named in any way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Match<P = Entrant> {
    /// The one that `pairs` are scored for.
    pub player: P,
    /// The one that `player` met.
    pub opponent: P,
    /// How many pairs of games scored 0, ½, 1, 1½ and 2.
    pub pairs: [u32; 5],
}

/// A checkpoint's result against one opponent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Score {
    /// The opponent.
    pub opponent: String,
    /// The games won.
    pub wins: u32,
    /// The games drawn.
    pub draws: u32,
    /// The games lost.
    pub losses: u32,
    /// From 0 to 1, a draw counting half.
    pub score: f64,
}

/// A place on an Elo scale, with its 95% interval. An unbounded figure is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rating {
    /// The opponent that stands at 0.
    pub anchor: String,
    /// The estimate.
    pub elo: Option<f64>,
    /// The low end of the interval.
    pub elo_low: Option<f64>,
    /// The high end of the interval.
    pub elo_high: Option<f64>,
}
