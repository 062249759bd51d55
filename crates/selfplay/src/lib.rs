//! Self-play: a job in, a shard of games out.
//!
//! A game is a pure function of the model, the settings and its number. That one property makes a run
//! independent of its thread count, and lets it resume exactly.

mod job;
mod remote;
mod shard;

pub use job::Job;
pub use remote::{Remote, Watcher};
pub use shard::{SelfPlayGame, Shard, Step, policy_target, score_targets};
