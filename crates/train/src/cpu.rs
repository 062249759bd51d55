//! A run's own CPU time. It is read from each thread's clock, since several runs may share a process.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use uttt_network::training::thread_time;

/// What time is spent on.
#[derive(Clone, Copy)]
pub(crate) enum Stage {
    SelfPlay,
    Learner,
    Evaluation,
    /// Checking, describing and saving a generation.
    Other,
}

thread_local! {
    /// This thread's CPU time when it was last charged.
    static CHARGED: Cell<Duration> = const { Cell::new(Duration::ZERO) };
}

/// The calling thread's CPU time since it last asked.
fn lap() -> Duration {
    let now = thread_time();
    now.saturating_sub(CHARGED.replace(now))
}

/// Nanoseconds by stage.
pub(crate) struct CpuAccount([AtomicU64; 4]);

impl CpuAccount {
    /// What the calling thread did before is not counted.
    pub(crate) fn open() -> CpuAccount {
        lap();
        CpuAccount(Default::default())
    }

    /// Counts what the calling thread has done since its last charge towards `stage`, and returns it.
    pub(crate) fn charge(&self, stage: Stage) -> Duration {
        let lap = lap();
        self.0[stage as usize].fetch_add(lap.as_nanos() as u64, Ordering::Relaxed);
        lap
    }

    /// A pool's thread calls this before it takes up anything else. Between its duties it runs the learner's tasks,
    /// which are too short to charge for themselves.
    pub(crate) fn settle(&self) {
        self.charge(Stage::Learner);
    }

    /// The seconds of `stage` since they were last taken.
    pub(crate) fn take(&self, stage: Stage) -> f64 {
        Duration::from_nanos(self.0[stage as usize].swap(0, Ordering::Relaxed)).as_secs_f64()
    }
}

/// The longest of some times, which any thread may offer.
#[derive(Default)]
pub(crate) struct Longest(AtomicU64);

impl Longest {
    pub(crate) fn offer(&self, time: Duration) {
        self.0.fetch_max(time.as_nanos() as u64, Ordering::Relaxed);
    }

    pub(crate) fn get(&self) -> Duration {
        Duration::from_nanos(self.0.load(Ordering::Relaxed))
    }
}
