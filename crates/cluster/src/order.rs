//! What travels, and under which names. An order holds numbers alone, and every name is made from them.

use std::fmt;
use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};
use uttt_selfplay::Job;

/// Raise the version with any change to an order, to these names or to the games that a job gives.
const FORMAT: Format = Format { magic: *b"UTTTWORK", version: 3, noun: "job" };

/// A worker takes only the jobs of trainers with the same version.
pub(crate) static VERSION: LazyLock<String> =
    LazyLock::new(|| format!("{}-p{}", env!("CARGO_PKG_VERSION").replace('.', "_"), FORMAT.version));

/// The work queue, which all runs and versions share.
pub(crate) const QUEUE: &str = "UTTT_JOBS";

/// The subject of a version's jobs for a run. Either may be the wildcard `*`.
pub(crate) fn jobs_subject(version: &str, run: impl fmt::Display) -> String {
    format!("uttt.jobs.{version}.{run}")
}

/// The subject on which the workers of our version answer.
pub(crate) fn workers_presence() -> String {
    format!("uttt.workers.{}", *VERSION)
}

/// The version in a subject of [`jobs_subject`].
pub(crate) fn version_of(subject: &str) -> Option<&str> {
    subject.split('.').nth(2)
}

/// A random number for one trainer process, so that even two copies of a run stay apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct RunId(pub(crate) u64);

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl RunId {
    /// Its object store.
    pub(crate) fn bucket(self) -> String {
        format!("uttt-{self}")
    }

    /// The stream behind its object store.
    pub(crate) fn stream(self) -> String {
        format!("OBJ_{}", self.bucket())
    }

    /// The run whose object store this stream is behind, if any.
    pub(crate) fn from_stream_name(name: &str) -> Option<RunId> {
        let run = RunId(u64::from_str_radix(name.rsplit('-').next()?, 16).ok()?);
        (run.stream() == name).then_some(run)
    }

    /// The subject on which workers name each shard that they have stored.
    pub(crate) fn arrivals(self) -> String {
        format!("uttt.shards.{self}")
    }

    /// The subject on which its trainer answers while it lives.
    pub(crate) fn presence(self) -> String {
        format!("uttt.trainers.{self}")
    }
}

/// The object that holds the materials of a generation's jobs.
pub(crate) fn materials_name(generation: u32) -> String {
    format!("materials-{generation}")
}

/// The object that holds a job's games.
pub(crate) fn shard_name(job: &Job) -> String {
    format!("games-{}-{}", job.generation, job.games.start)
}

/// A message on the work queue.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) run: RunId,
    pub(crate) job: Job,
}

impl Order {
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    pub(crate) fn from_bytes(bytes: &[u8]) -> Result<Order, LoadError> {
        let order: Order = FORMAT.decode(bytes)?;
        if order.job.is_sound() { Ok(order) } else { Err(FORMAT.damaged("its settings are out of range")) }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rules;
    use uttt_search::GumbelSettings;

    use super::*;

    #[test]
    fn an_order_out_of_range_is_refused() {
        let gumbel = GumbelSettings { simulations: 2, candidates: 2, value_weight: 0.001 };
        let job =
            Job { rules: Rules::Standard, seed: 1, generation: 1, games: 0..4, random_moves: 0, gumbel };
        let order = Order { run: RunId(7), job };
        assert_eq!(Order::from_bytes(&order.to_bytes()).unwrap(), order);
        let spoilers: [fn(&mut Job); 5] = [
            |job| job.games.end = u32::MAX,
            |job| job.random_moves = 81,
            |job| job.gumbel.simulations = u32::MAX,
            |job| job.gumbel.candidates = 0,
            |job| job.gumbel.value_weight = f32::NAN,
        ];
        for spoil in spoilers {
            let mut spoiled = order.clone();
            spoil(&mut spoiled.job);
            assert!(Order::from_bytes(&spoiled.to_bytes()).is_err());
        }
    }

    #[test]
    fn only_our_own_streams_are_taken_for_runs() {
        assert_eq!(RunId::from_stream_name(&RunId(7).stream()), Some(RunId(7)));
        for foreign in ["OBJ_uttt-7", "OBJ_photos-0000000000000007", QUEUE] {
            assert_eq!(RunId::from_stream_name(foreign), None);
        }
    }
}
