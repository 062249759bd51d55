//! The figures of where one generation's time went, which the training loop only has to mark.

use std::thread::available_parallelism;
use std::time::{Duration, Instant};

use rayon::ThreadPool;
use uttt_run::{ByStage, Evaluation, Work};

use crate::cpu::{CpuAccount, Longest, Stage};

/// The times of work that ran on all of the pool's threads.
pub(crate) struct Shared {
    /// The wall time of the games.
    pub(crate) playing: Duration,
    /// The wall time of the learner.
    pub(crate) learning: Duration,
    /// The CPU time of the longest game, or of the learner's chain if that is longer.
    pub(crate) chain: Duration,
    /// Whether workers played the games.
    pub(crate) by_workers: bool,
}

/// The time of the thread that leads the making of a generation, or its recording.
pub(crate) struct Timesheet<'a> {
    cpu: &'a CpuAccount,
    start: Instant,
    /// The CPU time of the work that had to be done in turn.
    chain: Duration,
    /// The CPU seconds of the evaluation's matches.
    in_matches: f64,
}

impl<'a> Timesheet<'a> {
    pub(crate) fn open(cpu: &'a CpuAccount) -> Timesheet<'a> {
        Timesheet { cpu, start: Instant::now(), chain: Duration::ZERO, in_matches: 0.0 }
    }

    /// The wall time since it was opened.
    pub(crate) fn seconds(&self) -> f64 {
        self.start.elapsed().as_secs_f64()
    }

    /// Does `work` that no other thread can share, as a part of `stage`.
    pub(crate) fn in_turn<T>(&mut self, stage: Stage, work: impl FnOnce() -> T) -> T {
        let result = work();
        self.chain += self.cpu.charge(stage);
        result
    }

    /// Has `play` make an evaluation, and notes its CPU time there. `play` calls its argument after each game, on that game's thread.
    pub(crate) fn evaluation<E>(
        &mut self,
        play: impl FnOnce(&(dyn Fn() + Sync)) -> Result<Option<Evaluation>, E>,
    ) -> Result<Option<Evaluation>, E> {
        let cpu = self.cpu;
        let longest_game = Longest::default();
        let played =
            self.in_turn(Stage::Evaluation, || play(&|| longest_game.offer(cpu.charge(Stage::Evaluation))))?;
        self.chain += longest_game.get();
        self.in_matches = cpu.take(Stage::Evaluation);
        Ok(played.map(|played| Evaluation { cpu_seconds: Some(self.in_matches), ..played }))
    }

    /// The figures of a generation's self-play and learning.
    pub(crate) fn close_making(self, pool: &ThreadPool, shared: Shared) -> Work {
        pool.broadcast(|_| self.cpu.settle());
        let cores = available_parallelism().map_or(usize::MAX, usize::from);
        Work {
            cores: pool.current_num_threads().min(cores),
            workers: shared.by_workers,
            chain_seconds: (self.chain + shared.chain).as_secs_f64(),
            cpu_seconds: ByStage {
                self_play: self.cpu.take(Stage::SelfPlay),
                learner: self.cpu.take(Stage::Learner),
                recording: 0.0,
            },
            seconds: ByStage {
                self_play: shared.playing.as_secs_f64(),
                learner: shared.learning.as_secs_f64(),
                recording: 0.0,
            },
        }
    }

    /// Adds the figures of a generation's recording to those of its making.
    pub(crate) fn close_recording(self, mut work: Work, is_last: bool) -> Work {
        work.cpu_seconds.recording = self.cpu.take(Stage::Other) + self.in_matches;
        work.seconds.recording = self.seconds();
        let chain = self.chain.as_secs_f64();
        // It runs beside the next generation, whose chain is about as long as this one's. Nothing runs beside the last.
        work.chain_seconds = if is_last { work.chain_seconds + chain } else { work.chain_seconds.max(chain) };
        work
    }
}
