//! Tasks that run side by side, and the longest chain of work through them.

use std::time::Duration;

use cpu_time::ThreadTime;
use rayon::prelude::*;

/// The CPU time of the calling thread so far.
pub fn thread_time() -> Duration {
    ThreadTime::try_now().map_or(Duration::ZERO, |time| time.as_duration())
}

/// Spreads one thread's work over the current rayon pool, phase by phase.
pub struct ForkJoin {
    /// The chain up to the last join, if it is measured.
    chain: Option<Duration>,
    /// The owner's CPU time at that join.
    joined: Duration,
}

impl ForkJoin {
    /// One that measures nothing.
    pub fn untimed() -> ForkJoin {
        ForkJoin { chain: None, joined: Duration::ZERO }
    }

    /// One that measures its chain from now on. That takes two system calls for each task.
    pub fn timed() -> ForkJoin {
        ForkJoin { chain: Some(Duration::ZERO), joined: thread_time() }
    }

    /// Runs `task` on each of `items`, and returns the results in their order.
    pub fn map<I: IndexedParallelIterator, R: Send>(
        &mut self,
        items: I,
        task: impl Fn(I::Item) -> R + Sync + Send,
    ) -> Vec<R> {
        let items = items.with_max_len(1);
        let Some(before) = self.chain() else { return items.map(task).collect() };
        let timed_task = |item| {
            let start = thread_time();
            (task(item), thread_time().saturating_sub(start))
        };
        let (results, times): (Vec<R>, Vec<Duration>) = items.map(timed_task).unzip();
        self.chain = Some(before + times.into_iter().max().unwrap_or_default());
        self.joined = thread_time();
        results
    }

    /// The CPU time that no number of threads could shorten: the longest task of each phase, and the work between phases.
    pub fn chain(&self) -> Option<Duration> {
        self.chain.map(|chain| chain + thread_time().saturating_sub(self.joined))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn work(milliseconds: u64) -> u64 {
        let end = thread_time() + Duration::from_millis(milliseconds);
        while thread_time() < end {}
        milliseconds
    }

    #[test]
    fn the_chain_is_the_longest_task_of_each_phase_and_the_work_between() {
        let mut fork_join = ForkJoin::timed();
        work(3);
        let tasks = [vec![20], vec![10; 15]].concat();
        assert_eq!(fork_join.map(tasks.clone().into_par_iter(), work), tasks);
        work(4);
        // All the work takes 177 ms.
        assert!((27..100).contains(&fork_join.chain().unwrap().as_millis()));
        assert_eq!(ForkJoin::untimed().chain(), None);
    }
}
