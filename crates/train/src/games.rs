//! A generation's games on the trainer's own threads, which also help the learner to keep up.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use rayon::Yield;
use uttt_search::Stop;
use uttt_selfplay::{Job, Materials, Shard, TrainingGame};

use crate::cpu::{CpuAccount, Longest, Stage};

/// Games that threads take one at a time. They are not rayon's tasks, so a thread that waits for a part of
/// the learner's step never picks up a whole game meanwhile.
pub(crate) struct GameQueue {
    pub(crate) job: Job,
    pub(crate) materials: Materials,
    /// Games from data that need no work. They follow the job's.
    ready: Vec<TrainingGame>,
    games: Mutex<Vec<Option<TrainingGame>>>,
    taken: AtomicUsize,
    /// The number of games that the learner has kept up with.
    learner_pace: AtomicUsize,
    pub(crate) longest_game: Longest,
}

impl GameQueue {
    /// The games of `job`, and then those of `data`, which join the job if there is a teacher to label them.
    pub(crate) fn new(mut job: Job, mut materials: Materials, mut data: Vec<TrainingGame>) -> GameQueue {
        if materials.teacher.is_some() {
            materials.data = (job.games.end..).zip(data.drain(..)).collect();
            job.games.end += materials.data.len() as u32;
        }
        GameQueue {
            games: Mutex::new(vec![None; job.games.len()]),
            job,
            materials,
            ready: data,
            taken: AtomicUsize::new(0),
            learner_pace: AtomicUsize::new(usize::MAX),
            longest_game: Longest::default(),
        }
    }

    /// The learner has done this share of its steps.
    pub(crate) fn note_learner(&self, progress: f64) {
        self.learner_pace.store((progress * self.job.games.len() as f64) as usize, Ordering::Relaxed);
    }

    /// Plays games until none is left. Between moves it runs the pool's waiting tasks, if the learner is behind.
    ///
    /// So both end together, and a learner that can keep up alone has no other thread to wait for.
    pub(crate) fn play(&self, cpu: &CpuAccount, stop: &Stop, on_game: &dyn Fn()) {
        let own_time = Cell::new(Duration::ZERO);
        let help = || {
            if self.learner_pace.load(Ordering::Relaxed) < self.taken.load(Ordering::Relaxed)
                && rayon::current_num_threads() > 1
            {
                own_time.update(|time| time + cpu.charge(Stage::SelfPlay));
                while rayon::yield_now() == Some(Yield::Executed) {}
                cpu.settle();
            }
        };
        loop {
            let place = self.taken.fetch_add(1, Ordering::Relaxed);
            let Some(number) = self.job.games.clone().nth(place) else { return };
            let Some(game) = self.job.game(number, &self.materials, stop, &help) else { return };
            self.games.lock().expect("no holder panics")[place] = Some(game);
            self.longest_game.offer(own_time.take() + cpu.charge(Stage::SelfPlay));
            on_game();
        }
    }

    /// The job's `shard`, with the games that were ready.
    pub(crate) fn complete(&self, mut shard: Shard) -> Shard {
        shard.games.extend_from_slice(&self.ready);
        shard
    }

    /// The job's games; `None` if a stop came before all were played.
    pub(crate) fn take_shard(&self) -> Option<Shard> {
        let games = self.games.lock().expect("no holder panics").drain(..).collect::<Option<_>>()?;
        Some(Shard { rules: self.job.rules, games })
    }
}
