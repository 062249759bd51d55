//! A training run: its settings, its directory, and how it compares with others.
//!
//! ```text
//! config.toml      every resolved setting
//! metrics.jsonl    a line for each generation
//! events.out.…     the same figures for TensorBoard
//! best.uttt        the winner so far
//! checkpoints/     gen-000012.ckpt: all that is needed to go on from there
//! games/           gen-000012.games: the self-play games in the replay window
//! rated/           gen-000012.uttt: models that later ones are rated against
//! links.json       games that rate its models against those of other runs
//! inputs.json      the checksums of the files that it learns from, and its `--time`
//! parent.json      the checkpoint that it was forked from
//! run.lock         locked while a trainer works here
//! ```

mod beginning;
mod directory;
mod error;
mod fork;
mod inputs;
mod metrics;
mod naming;
pub mod rating;
mod resume;
pub mod settings;
mod sources;
mod stored_metrics;
mod tensorboard;
mod writer;

pub use beginning::Stated;
pub use directory::RunDir;
pub use error::RunError;
pub use fork::Parent;
pub use inputs::Inputs;
pub use metrics::{
    ByStage, Entrant, Evaluation, Learning, Losses, Match, Metrics, Rating, Score, SelfPlay, Work,
};
pub use naming::name_suffix;
pub use resume::{Request, Start};
pub use sources::{Source, SourceError};
pub use writer::RunWriter;
