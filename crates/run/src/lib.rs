//! The run directory: its files, its lock and its metrics, for writing and for reading.
//!
//! ```text
//! config.toml      every resolved setting
//! metrics.jsonl    a line for each generation
//! events.out.…     the same figures for TensorBoard
//! best.uttt        the winner so far
//! checkpoints/     gen-000012.ckpt: all that is needed to go on from there
//! games/           gen-000012.games: the self-play games in the replay window
//! run.lock         locked while a trainer works here
//! ```

mod directory;
mod error;
mod metrics;
mod naming;
mod resume;
mod tensorboard;
mod writer;

pub use directory::RunDir;
pub use error::RunError;
pub use metrics::{Evaluation, Learning, Metrics, Rating, Score, SelfPlay};
pub use naming::name_suffix;
pub use resume::{Request, Start};
pub use writer::RunWriter;
