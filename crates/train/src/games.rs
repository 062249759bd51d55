//! A generation's self-play on the trainer's own threads, which also help the learner to keep up.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rayon::Yield;
use uttt_network::{Model, Network};
use uttt_search::Stop;
use uttt_selfplay::{Job, SelfPlayGame, Shard};

use crate::cpu::{CpuAccount, Longest, Stage};

/// Games that threads take one at a time. They are not rayon's tasks, so a thread that waits for a part of
/// the learner's step never picks up a whole game meanwhile.
pub(crate) struct GameQueue {
    pub(crate) job: Job,
    pub(crate) model: Model,
    network: Arc<Network>,
    games: Mutex<Vec<Option<SelfPlayGame>>>,
    taken: AtomicUsize,
    /// The number of games that the learner has kept up with.
    learner_pace: AtomicUsize,
    pub(crate) longest_game: Longest,
}

impl GameQueue {
    pub(crate) fn new(job: Job, model: &Model, network: Arc<Network>) -> GameQueue {
        GameQueue {
            games: Mutex::new(vec![None; job.games.len()]),
            job,
            model: model.clone(),
            network,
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
            let Some(game) = self.job.game(number, &self.network, stop, &help) else { return };
            self.games.lock().expect("no holder panics")[place] = Some(game);
            self.longest_game.offer(own_time.take() + cpu.charge(Stage::SelfPlay));
            on_game();
        }
    }

    /// `None` if a stop came before all were played.
    pub(crate) fn take_shard(&self) -> Option<Shard> {
        let games = self.games.lock().expect("no holder panics").drain(..).collect::<Option<_>>()?;
        Some(Shard { rules: self.job.rules, games })
    }
}
