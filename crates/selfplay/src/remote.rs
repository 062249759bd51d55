//! Handing a job to other machines.

use uttt_search::Stop;

use crate::{Job, Materials, Shard};

/// Who hears of a job's progress.
#[derive(Clone, Copy)]
pub struct Watcher<'a> {
    /// Called once for each game that has arrived.
    pub on_game: &'a (dyn Fn() + Sync),
    /// Called with anything that the user should know.
    pub on_note: &'a (dyn Fn(&str) + Sync),
}

/// Something that has a job played elsewhere.
pub trait Remote {
    /// The games that [`Job::run`] would give, however long they take. `None` if `stop` came first.
    fn play(&self, job: &Job, materials: &Materials, stop: &Stop, watcher: Watcher<'_>) -> Option<Shard>;
}
