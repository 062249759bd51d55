//! Games to learn from: a job in, a shard of games out. Shards have a file of their own, and go to and from arrays for numpy.
//!
//! A game is a pure function of the materials, the settings and its number. That one property makes a run
//! independent of its thread count, and lets it resume exactly.

mod arrays;
mod game;
mod job;
mod materials;
mod remote;
mod shard;
mod spool;
mod teacher;

pub use arrays::{Arrays, read_arrays};
pub use game::{Step, TrainingGame, policy_target, score_targets};
pub use job::Job;
pub use materials::Materials;
pub use remote::{Remote, Watcher};
pub use shard::Shard;
pub use spool::Spool;
pub use teacher::Teacher;
