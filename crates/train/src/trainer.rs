//! The training loop.
//!
//! Generation g plays its games with the model of g − 1 while the learner trains on the games up to g − 1,
//! so that both keep a core busy. Neither looks at the other, so the thread count changes nothing.

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use rayon::ThreadPool;
use uttt_arena::{ArenaError, Champions};
use uttt_engine::{Model, Network, Stop};
use uttt_run::{Checkpoint, Learning, Metrics, RunDir, RunError, RunWriter};
use uttt_selfplay::Shard;

use crate::evaluation::Evaluator;
use crate::learner::Learner;
use crate::replay::{self, Replay};
use crate::settings::RECENT_CHECKPOINTS;
use crate::{Reference, Request, Settings, SettingsError};

/// Why a run could not start or go on. The files of its last whole generation are untouched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// A setting cannot be used.
    #[error("{0}")]
    Settings(#[from] SettingsError),
    /// A file of the run cannot be read or written.
    #[error("{0}")]
    Run(#[from] RunError),
    /// An evaluation match failed.
    #[error("{0}")]
    Arena(#[from] ArenaError),
    /// The run has started before, and cannot go on for this reason.
    #[error(
        "no checkpoint to resume from: {0}; to train on from its best model, start another run with --run and --init"
    )]
    NoCheckpoint(String),
    /// The weights became unusable in this generation.
    #[error(
        "training diverged in generation {0}: {1}; the last good model is kept, so resume with a lower learner.learning_rate"
    )]
    Diverged(u32, String),
    /// burn could not save or load its optimiser.
    #[error("cannot save or load the optimiser's state: {0}")]
    Optimizer(String),
    /// The threads could not be started.
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}

/// News from a run in progress.
#[derive(Clone, Debug)]
pub enum Event<'a> {
    /// A self-play game ended.
    Game,
    /// News from an evaluation match.
    Match(uttt_arena::Event<'a>),
    /// A generation is done and saved.
    Generation(&'a Metrics),
    /// Something that the user should know.
    Note(&'a str),
}

type OnEvent<'a> = &'a (dyn Fn(Event<'_>) + Sync);

/// A run that is locked and ready to go on.
pub struct Trainer {
    settings: Settings,
    writer: RunWriter,
    /// The last whole generation.
    state: Checkpoint,
    history: Vec<Metrics>,
    evaluator: Option<Evaluator>,
    pool: ThreadPool,
    stop: Stop,
}

impl Trainer {
    /// Starts or reopens the run of `request`. Nothing is written until the whole request is found sound.
    pub fn open(
        request: &Request,
        champions: &Champions,
        threads: usize,
        stop: &Stop,
        on_note: &dyn Fn(&str),
    ) -> Result<Trainer, TrainError> {
        let (dir, mut notes) = (RunDir::new(&request.dir), Vec::new());
        let early_lock = dir.is_run().then(|| RunWriter::lock(dir.clone())).transpose()?;
        let (settings, state) = request.starting_point(&mut notes)?;
        let has_work = state.generation < settings.generations;
        let evaluator = has_work.then(|| Evaluator::new(&settings, champions, threads, stop)).transpose()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let writer = early_lock.map_or_else(|| RunWriter::lock(dir), Ok)?;
        notes.iter().for_each(|note| on_note(note));

        writer.save_config(&settings.to_toml())?;
        if state.generation == 0 {
            writer.save_checkpoint(&state)?;
        } else {
            writer.save_best(&state.best)?;
        }
        let history = writer.rewind_metrics(state.generation)?;
        Ok(Trainer { settings, writer, state, history, evaluator, pool, stop: stop.clone() })
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The generations that are done.
    pub fn generation(&self) -> u32 {
        self.state.generation
    }

    /// The generation that made the best model.
    pub fn best_generation(&self) -> u32 {
        self.state.best_generation
    }

    /// The metrics of the generations that are done.
    pub fn history(&self) -> &[Metrics] {
        &self.history
    }

    /// Trains until the run is finished or stopped. A stop loses only the generation in progress.
    pub fn run(&mut self, on_event: OnEvent<'_>) -> Result<(), TrainError> {
        let Some(mut evaluator) = self.evaluator.take() else { return Ok(()) };
        let mut replay = self.load_replay(on_event);
        let mut learner = Learner::new(&self.state.model, &self.state.optimizer)?;
        while self.state.generation < self.settings.generations {
            let (start, generation) = (Instant::now(), self.state.generation + 1);
            let Some((shard, model, learning)) = self.play_and_learn(&mut replay, &mut learner, on_event)?
            else {
                break;
            };
            let (self_play, drift) = self.pool.join(|| replay::describe(&shard), || Reference::check(&model));
            let drift = drift.map_err(|reason| TrainError::Diverged(generation, reason))?;
            let games_per_second = f64::from(self_play.games) / start.elapsed().as_secs_f64();

            let mut evaluation = None;
            if self.settings.evaluates(generation) {
                let Some(played) =
                    evaluator.evaluate(generation, &model, &self.state.best, &self.stop, on_event)?
                else {
                    break;
                };
                evaluation = Some(played);
            }
            let mut next = Checkpoint {
                generation,
                settings: self.settings.to_toml(),
                model,
                optimizer: learner.optimizer_state()?,
                ..self.state.clone()
            };
            if evaluation.as_ref().is_some_and(|evaluation| evaluation.promoted) {
                (next.best, next.best_generation) = (next.model.clone(), generation);
            }
            let seconds =
                self.history.last().map_or(0.0, |last| last.seconds) + start.elapsed().as_secs_f64();
            let metrics = Metrics {
                generation,
                seconds,
                time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
                self_play,
                games_per_second,
                learning,
                drift,
                evaluation,
                best_generation: next.best_generation,
            };
            self.commit(&shard, &metrics, next)?;
            on_event(Event::Generation(&metrics));
            self.history.push(metrics);
        }
        Ok(())
    }

    fn remember(&self, replay: &mut Replay, generation: u32, shard: &Shard, newest: u32) {
        replay.push(
            generation,
            shard,
            self.settings.learner.value_blend as f32,
            self.settings.window(newest),
        );
    }

    fn load_replay(&self, on_event: OnEvent<'_>) -> Replay {
        let mut replay = Replay::default();
        for generation in self.settings.window(self.state.generation).take_while(|_| !self.stop.is_raised()) {
            let path = self.writer.dir().games(generation);
            match Shard::load(&path) {
                Ok(shard) => self.remember(&mut replay, generation, &shard, self.state.generation),
                Err(fault) => on_event(Event::Note(&format!(
                    "going on without the games in {}: {fault}",
                    path.display()
                ))),
            }
        }
        replay
    }

    /// The next generation's games and model, or `None` after a stop. The games join the replay window.
    fn play_and_learn(
        &self,
        replay: &mut Replay,
        learner: &mut Learner,
        on_event: OnEvent<'_>,
    ) -> Result<Option<(Shard, Model, Learning)>, TrainError> {
        let (generation, stop) = (self.state.generation + 1, &self.stop);
        let network = Arc::new(Network::new(&self.state.model));
        let play = || self.settings.job(generation).run(&network, stop, &|| on_event(Event::Game));
        let mut learn = |replay: &Replay| learner.learn(replay, &self.settings, generation, stop);
        // With no games yet, the learner has to wait for these.
        let (learned, shard) = self.pool.join(|| (replay.newest_len() > 0).then(|| learn(replay)), play);
        let Some(shard) = shard else { return Ok(None) };
        self.remember(replay, generation, &shard, generation);
        Ok(learned.unwrap_or_else(|| learn(replay))?.map(|(model, learning)| (shard, model, learning)))
    }

    /// Saves a generation. Its checkpoint is the moment it counts: a resume redoes or repairs everything else.
    fn commit(&mut self, shard: &Shard, metrics: &Metrics, next: Checkpoint) -> Result<(), RunError> {
        let newest = next.generation;
        self.writer.save_games(newest, &shard.to_bytes())?;
        self.writer.append_metrics(metrics)?;
        self.writer.save_checkpoint(&next)?;
        self.state = next;
        self.writer.save_best(&self.state.best)?;
        self.writer.prune_checkpoints(|generation| self.settings.keeps_checkpoint(generation, newest))?;
        let oldest_needed = *self.settings.window((newest + 1).saturating_sub(RECENT_CHECKPOINTS)).start();
        self.writer.prune_games(|generation| generation >= oldest_needed)
    }
}
