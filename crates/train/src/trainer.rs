//! The training loop.
//!
//! Generation g plays its games with the model of g − 1 while the learner trains on the games up to g − 1,
//! so that both keep a core busy. Neither looks at the other, so the thread count changes nothing.

use std::io::ErrorKind;
use std::time::{Instant, SystemTime};

use rayon::ThreadPool;
use uttt_analysis::Stop;
use uttt_network::{Checkpoint, Model, Network};
use uttt_run::{Learning, Metrics, Request, RunError, RunWriter, Start};
use uttt_selfplay::{Remote, Shard, Watcher};
use uttt_settings::Settings;
use uttt_store::LoadError;

use crate::device::Gpu;
use crate::evaluation::Matches;
use crate::learner::Learner;
use crate::replay::{self, Replay};
use crate::{Device, Reference, TrainError};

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

/// What a run works with. None of it is saved, and on the CPU none of it changes the result.
#[derive(Clone, Copy, Debug)]
pub struct Hardware {
    /// The threads for self-play, the learner and evaluation.
    pub threads: usize,
    /// Where the learner runs.
    pub device: Device,
}

/// What a request found.
pub enum Opened {
    /// A run with nothing left to do: its last checkpoint, and its settings.
    Finished(Box<Checkpoint>, Settings),
    /// A run to go on with.
    Unfinished(Box<Trainer>),
}

/// A run that is locked and ready to go on.
pub struct Trainer {
    settings: Settings,
    writer: RunWriter,
    /// The last whole generation.
    state: Checkpoint,
    /// The wall time of the generations so far.
    seconds: f64,
    gpu: Option<Gpu>,
    matches: Matches,
    pool: ThreadPool,
    stop: Stop,
}

impl Trainer {
    /// Starts or reopens the run of `request`. Nothing is written until the whole request is found sound.
    pub fn open(
        request: &Request,
        Hardware { threads, device }: Hardware,
        stop: &Stop,
        on_note: &dyn Fn(&str),
    ) -> Result<Opened, TrainError> {
        let dir = request.dir.clone();
        let early_lock = dir.is_run().then(|| RunWriter::lock(dir.clone()));
        if let Some(Err(locked @ RunError::Locked(_))) = early_lock {
            return Err(locked.into());
        }
        let Start { settings, checkpoint: state, notes } = request.start()?;
        if state.generation >= settings.generations {
            notes.iter().for_each(|note| on_note(note));
            // Its results can be read wherever it lies, even if its files cannot be mended there.
            if let Some(Ok(writer)) = early_lock {
                let _ = Trainer::mend(&writer, &settings, &state);
            }
            return Ok(Opened::Finished(Box::new(state), settings));
        }
        let matches = Matches::new(&settings, threads, stop)?;
        let gpu = device.open()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let writer = early_lock.unwrap_or_else(|| RunWriter::lock(dir))?;
        notes.iter().for_each(|note| on_note(note));
        let seconds = Trainer::mend(&writer, &settings, &state)?;
        let trainer = Trainer { settings, writer, state, seconds, gpu, matches, pool, stop: stop.clone() };
        Ok(Opened::Unfinished(Box::new(trainer)))
    }

    /// Makes the run's files agree with `state`, and returns its wall time so far.
    fn mend(writer: &RunWriter, settings: &Settings, state: &Checkpoint) -> Result<f64, RunError> {
        writer.save_config(&settings.to_toml())?;
        if state.generation == 0 {
            writer.save_checkpoint(state)?;
        } else {
            writer.save_best(&state.best)?;
        }
        Ok(writer.rewind_metrics(state.generation)?.map_or(0.0, |last| last.seconds))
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

    /// The name of the GPU that the learner runs on, if it runs on one.
    pub fn gpu(&self) -> Option<&str> {
        self.gpu.as_ref().map(|gpu| gpu.name.as_str())
    }

    /// Trains until the run is finished or stopped. A stop loses only the generation in progress.
    /// Self-play goes to `remote`, if there is one.
    pub fn run(&mut self, remote: Option<&dyn Remote>, on_event: OnEvent<'_>) -> Result<(), TrainError> {
        let mut replay = self.load_replay(remote, on_event)?;
        let mut learner = Learner::new(&self.state.model, &self.state.optimizer, self.gpu.as_ref())?;
        while self.state.generation < self.settings.generations {
            let start = Instant::now();
            let generation = self.state.generation + 1;
            let Some((shard, model, learning)) =
                self.play_and_learn(&mut replay, &mut learner, remote, on_event)?
            else {
                break;
            };
            let (self_play, drift) = self.pool.join(|| replay::describe(&shard), || Reference::check(&model));
            let drift = drift.map_err(|reason| TrainError::Diverged(generation, reason))?;
            let games_per_second = f64::from(self_play.games) / start.elapsed().as_secs_f64();

            let mut evaluation = None;
            if self.settings.evaluates(generation) {
                let Some(played) =
                    self.matches.evaluate(generation, &model, &self.state.best, &self.stop, on_event)?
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
                next.best = next.model.clone();
                next.best_generation = generation;
            }
            self.seconds += start.elapsed().as_secs_f64();
            let metrics = Metrics {
                generation,
                seconds: self.seconds,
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

    /// The games of `generation`, as `model` plays them; `None` after a stop.
    fn play(
        &self,
        generation: u32,
        model: &Model,
        remote: Option<&dyn Remote>,
        on_event: OnEvent<'_>,
    ) -> Option<Shard> {
        let job = self.settings.job(generation);
        let stop = &self.stop;
        let watcher =
            Watcher { on_game: &|| on_event(Event::Game), on_note: &|note| on_event(Event::Note(note)) };
        match remote {
            Some(remote) => remote.play(&job, model, stop, watcher),
            None => self.pool.install(|| job.run(&Network::new(model), stop, watcher.on_game)),
        }
    }

    /// The replay window. Damaged games are played again, and absent ones left out: a wider window has never had them.
    fn load_replay(&self, remote: Option<&dyn Remote>, on_event: OnEvent<'_>) -> Result<Replay, TrainError> {
        let mut replay = Replay::default();
        let mut absent = Vec::new();
        let dir = self.writer.dir();
        for generation in self.settings.window(self.state.generation).take_while(|_| !self.stop.is_raised()) {
            let path = dir.games(generation);
            let shard = match Shard::load(&path) {
                Ok(shard) => shard,
                Err(LoadError::Io(fault)) if fault.kind() == ErrorKind::NotFound => {
                    absent.push(path);
                    continue;
                }
                Err(fault @ (LoadError::Io(_) | LoadError::Newer(..))) => {
                    return Err(RunError::reading(&path)(fault).into());
                }
                Err(_) => {
                    on_event(Event::Note(&format!("{} is damaged; playing its games again", path.display())));
                    // With the model that first played them, they come out the same.
                    let first = Checkpoint::load(&dir.checkpoint(generation - 1)).ok();
                    let model = &first.as_ref().unwrap_or(&self.state).model;
                    let Some(shard) = self.play(generation, model, remote, on_event) else { break };
                    self.writer.save_games(generation, &shard.to_bytes())?;
                    shard
                }
            };
            self.remember(&mut replay, generation, &shard, self.state.generation);
        }
        if let Some(newest) = absent.last() {
            let count = absent.len();
            let newest = newest.display();
            on_event(Event::Note(&format!(
                "going on without {count} absent file(s) of games, up to {newest}"
            )));
        }
        Ok(replay)
    }

    /// The next generation's games and model, or `None` after a stop. The games join the replay window.
    fn play_and_learn(
        &self,
        replay: &mut Replay,
        learner: &mut Learner,
        remote: Option<&dyn Remote>,
        on_event: OnEvent<'_>,
    ) -> Result<Option<(Shard, Model, Learning)>, TrainError> {
        let generation = self.state.generation + 1;
        let mut learned = None;
        let mut learn = |replay: &Replay| learner.learn(replay, &self.settings, generation, &self.stop);
        let shard = self.pool.in_place_scope(|scope| {
            // With no games yet, the learner has to wait for these.
            if replay.newest_len() > 0 {
                scope.spawn(|_| learned = Some(learn(replay)));
            }
            self.play(generation, &self.state.model, remote, on_event)
        });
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
        self.writer.prune_games(|generation| self.settings.keeps_games(generation, newest))
    }
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};

    use uttt_run::RunDir;
    use uttt_settings::Presets;

    use super::*;

    #[test]
    fn a_panic_in_self_play_ends_the_run_and_the_run_resumes() {
        for threads in [1, 2, 64] {
            let folder = tempfile::tempdir().unwrap();
            let request = Request {
                dir: RunDir::new(folder.path()),
                presets: Presets(&[("tiny", include_str!("../tests/data/tiny.toml"))]),
                config: None,
                assignments: vec!["generations=2".into()],
                init: Vec::new(),
            };
            let open = || match Trainer::open(
                &request,
                Hardware { threads, device: Device::Cpu },
                &Stop::default(),
                &|_| {},
            )
            .unwrap()
            {
                Opened::Unfinished(trainer) => trainer,
                Opened::Finished(..) => panic!("the run is finished"),
            };
            // In the second generation, the learner runs beside the games.
            let is_second = || RunDir::new(folder.path()).checkpoint(1).exists();
            let panics = |event: Event<'_>| assert!(!(matches!(event, Event::Game) && is_second()));
            assert!(catch_unwind(AssertUnwindSafe(|| open().run(None, &panics))).is_err());
            let mut trainer = open();
            assert_eq!(trainer.generation(), 1);
            trainer.run(None, &|_| {}).unwrap();
            assert_eq!(trainer.generation(), 2);
        }
    }
}
