//! Self-play: a job in, a shard of games out. Shards have a file of their own, and can be written as arrays for numpy.
//!
//! A game is a pure function of the model, the settings and its number. That one property makes a run
//! independent of its thread count, and lets it resume exactly.

mod arrays;
mod job;
mod remote;
mod shard;

pub use arrays::Arrays;
pub use job::Job;
pub use remote::{Remote, Watcher};
pub use shard::{SelfPlayGame, Shard, Step, policy_target, score_targets};
