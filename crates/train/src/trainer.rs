//! The training loop.
//!
//! Generation g plays its games with the model of g − 1 while the learner trains on the games up to g − 1,
//! so that both keep a core busy. Neither looks at the other, so the thread count changes nothing.

use std::io::ErrorKind;
use std::time::Instant;

use rayon::ThreadPool;
use uttt_analysis::Stop;
use uttt_network::{Checkpoint, Model, Network};
use uttt_run::{Metrics, Request, RunError, RunWriter, Start};
use uttt_selfplay::{Remote, Shard, Watcher};
use uttt_settings::Settings;
use uttt_store::LoadError;

use crate::cpu::{CpuAccount, Stage};
use crate::device::Gpu;
use crate::evaluation::Matches;
use crate::learner::Learner;
use crate::recorder::{Recorder, Trained};
use crate::replay::Replay;
use crate::{Device, TrainError};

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

pub(crate) type OnEvent<'a> = &'a (dyn Fn(Event<'_>) + Sync);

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
    /// A run with nothing left to do.
    Finished(Box<Start>),
    /// A run to go on with.
    Unfinished(Box<Trainer>),
}

/// A run that is locked and ready to go on.
pub struct Trainer {
    settings: Settings,
    recorder: Recorder,
    gpu: Option<Gpu>,
    cpu: CpuAccount,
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
        let start = request.start()?;
        let is_finished = start.checkpoint.generation >= start.settings.generations;
        if is_finished && start.parent.is_none() {
            start.notes.iter().for_each(|note| on_note(note));
            // Its results can be read wherever it lies, even if its files cannot be mended there.
            if let Some(Ok(writer)) = early_lock {
                let _ = Trainer::mend(&writer, &start);
            }
            return Ok(Opened::Finished(Box::new(start)));
        }
        let matches = Matches::new(&start.settings, threads, stop)?;
        let gpu = device.open()?;
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let writer = early_lock.unwrap_or_else(|| RunWriter::lock(dir))?;
        start.notes.iter().for_each(|note| on_note(note));
        Trainer::mend(&writer, &start)?;
        if is_finished {
            return Ok(Opened::Finished(Box::new(start)));
        }
        let Start { settings, checkpoint, .. } = start;
        let recorder = Recorder::new(&settings, writer, checkpoint, matches)?;
        Ok(Opened::Unfinished(Box::new(Trainer {
            settings,
            recorder,
            gpu,
            cpu: CpuAccount::open(),
            pool,
            stop: stop.clone(),
        })))
    }

    /// Makes the run's files agree with `start`.
    fn mend(writer: &RunWriter, Start { settings, checkpoint, parent, .. }: &Start) -> Result<(), RunError> {
        if let Some(parent) = parent {
            writer.inherit(parent, settings, checkpoint)?;
        }
        writer.save_config(&settings.to_toml())?;
        if checkpoint.generation == 0 {
            writer.save_checkpoint(checkpoint)?;
        } else {
            writer.save_best(&checkpoint.best)?;
        }
        writer.prune_rated_models(|generation| generation <= checkpoint.generation)?;
        writer.rewind_metrics(checkpoint.generation).map(drop)
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The generations that are done.
    pub fn generation(&self) -> u32 {
        self.recorder.state.generation
    }

    /// The last whole generation.
    pub fn checkpoint(&self) -> &Checkpoint {
        &self.recorder.state
    }

    /// The name of the GPU that the learner runs on, if it runs on one.
    pub fn gpu(&self) -> Option<&str> {
        self.gpu.as_ref().map(|gpu| gpu.name.as_str())
    }

    /// Trains until the run is finished or stopped. A stop loses only the generation in progress.
    /// Self-play goes to `remote`, if there is one.
    pub fn run(&mut self, remote: Option<&dyn Remote>, on_event: OnEvent<'_>) -> Result<(), TrainError> {
        let mut replay = self.load_replay(remote, on_event)?;
        let mut learner =
            Learner::new(&self.recorder.state.model, &self.recorder.state.optimizer, self.gpu.as_ref())?;
        self.recorder.start_clock();
        while self.generation() < self.settings.generations {
            let Some(trained) = self.play_and_learn(&mut replay, &mut learner, remote, on_event)? else {
                break;
            };
            self.recorder.record(trained, &self.cpu, &self.stop, on_event)?;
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
        let on_game = || {
            self.cpu.charge(Stage::SelfPlay);
            on_event(Event::Game);
        };
        let watcher = Watcher { on_game: &on_game, on_note: &|note| on_event(Event::Note(note)) };
        match remote {
            Some(remote) => remote.play(&job, model, stop, watcher),
            None => self.pool.install(|| job.run(&Network::new(model), stop, watcher.on_game)),
        }
    }

    /// The replay window. Damaged games are played again, and absent ones left out: a wider window has never had them.
    fn load_replay(&self, remote: Option<&dyn Remote>, on_event: OnEvent<'_>) -> Result<Replay, TrainError> {
        let mut replay = Replay::default();
        let mut absent = Vec::new();
        let dir = self.recorder.writer.dir();
        for generation in
            self.settings.window(self.recorder.state.generation).take_while(|_| !self.stop.is_raised())
        {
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
                    let model = &first.as_ref().unwrap_or(&self.recorder.state).model;
                    let Some(shard) = self.play(generation, model, remote, on_event) else { break };
                    self.recorder.writer.save_games(generation, &shard.to_bytes())?;
                    shard
                }
            };
            self.remember(&mut replay, generation, &shard, self.recorder.state.generation);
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
    ) -> Result<Option<Trained>, TrainError> {
        let generation = self.recorder.state.generation + 1;
        let start = Instant::now();
        let mut learned = None;
        let mut learn = |replay: &Replay| {
            let learned = learner.learn(replay, &self.settings, generation, &self.stop);
            self.cpu.charge(Stage::Learner);
            learned
        };
        let shard = self.pool.in_place_scope(|scope| {
            // With no games yet, the learner has to wait for these.
            if replay.newest_len() > 0 {
                scope.spawn(|_| learned = Some(learn(replay)));
            }
            self.play(generation, &self.recorder.state.model, remote, on_event)
        });
        let Some(shard) = shard else { return Ok(None) };
        self.remember(replay, generation, &shard, generation);
        let has_seen_shard = learned.is_none();
        let Some((model, learning)) = learned.unwrap_or_else(|| learn(replay))? else { return Ok(None) };
        let games_per_second = shard.games.len() as f64 / start.elapsed().as_secs_f64();
        Ok(Some(Trained {
            shard,
            model,
            optimizer: learner.optimizer_state()?,
            learning,
            has_seen_shard,
            games_per_second,
        }))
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
                from: None,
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
