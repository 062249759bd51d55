//! Noticing that this process stood still, as under Ctrl-Z or on a stalled machine, so that no player is blamed for it.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use uttt_search::Stop;

/// The time between looks at the clock.
const TICK: Duration = Duration::from_millis(10);
/// A gap between two looks that can explain a loss on time.
const HICCUP: Duration = Duration::from_millis(80);
/// A gap that spoils any timed game.
const SUSPENSION: Duration = Duration::from_millis(500);

/// How long the process stood still.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Pause {
    Hiccup,
    Suspension,
}

struct Log {
    last_look: Instant,
    last_hiccup: Option<Instant>,
    last_suspension: Option<Instant>,
}

pub(crate) struct PauseWatch(Mutex<Log>);

impl PauseWatch {
    pub(crate) fn new() -> PauseWatch {
        PauseWatch(Mutex::new(Log { last_look: Instant::now(), last_hiccup: None, last_suspension: None }))
    }

    /// Whichever thread wakes first after a pause notes it.
    fn look(&self) -> MutexGuard<'_, Log> {
        let mut log = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let gap = now - std::mem::replace(&mut log.last_look, now);
        if gap > HICCUP {
            log.last_hiccup = Some(now);
        }
        if gap > SUSPENSION {
            log.last_suspension = Some(now);
        }
        log
    }

    /// Keeps looking until `done` is raised. It needs a thread of its own.
    pub(crate) fn keep(&self, done: &Stop) {
        while !done.is_raised() {
            thread::sleep(TICK);
            drop(self.look());
        }
    }

    /// The longest pause that has ended since `start`.
    pub(crate) fn since(&self, start: Instant) -> Option<Pause> {
        let log = self.look();
        if log.last_suspension > Some(start) {
            Some(Pause::Suspension)
        } else {
            (log.last_hiccup > Some(start)).then_some(Pause::Hiccup)
        }
    }
}
