//! A run's own CPU time. It is read from each thread's clock, since several runs may share a process.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use cpu_time::ThreadTime;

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
    let now = ThreadTime::try_now().map_or(Duration::ZERO, |time| time.as_duration());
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

    /// Counts what the calling thread has done since its last charge towards `stage`.
    pub(crate) fn charge(&self, stage: Stage) {
        self.0[stage as usize].fetch_add(lap().as_nanos() as u64, Ordering::Relaxed);
    }

    /// The seconds of `stage` since they were last taken.
    pub(crate) fn take(&self, stage: Stage) -> f64 {
        Duration::from_nanos(self.0[stage as usize].swap(0, Ordering::Relaxed)).as_secs_f64()
    }
}
