//! Opening a run, and its loop over the generations.

use std::io::ErrorKind;

use rayon::ThreadPool;
use rayon::prelude::*;
use uttt_files::LoadError;
use uttt_network::Checkpoint;
use uttt_run::settings::Settings;
use uttt_run::{Request, RunError, RunWriter, Start};
use uttt_search::Stop;
use uttt_selfplay::{Remote, Shard};

use crate::cpu::CpuAccount;
use crate::device::Gpu;
use crate::evaluation::Matches;
use crate::event::{OnEvent, TrainEvent};
use crate::generation::Context;
use crate::learner::Learner;
use crate::recorder::Recorder;
use crate::replay::{Replay, Samples};
use crate::speed::slow_device_warning;
use crate::{Device, TrainError};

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
        }
        writer.prune_rated_models(|generation| generation <= checkpoint.generation)?;
        let last = writer.rewind_metrics(checkpoint.generation)?;
        if checkpoint.generation > 0 { writer.save_best(checkpoint, last.as_ref()) } else { Ok(()) }
    }

    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// What the user should know of the opponents that rate the run.
    pub fn warnings(&self) -> Vec<String> {
        self.recorder
            .matches
            .opponents
            .iter()
            .flat_map(|opponent| opponent.warnings(self.settings.rules))
            .collect()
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

    /// Trains until the run is finished or stopped. A stop loses the generation in progress,
    /// and the one before it if that is being evaluated. Self-play goes to `remote`, if there is one.
    pub fn run(&mut self, remote: Option<&dyn Remote>, on_event: OnEvent<'_>) -> Result<(), TrainError> {
        let Trainer { settings, recorder, gpu, cpu, pool, stop } = self;
        let context = Context { settings, pool, remote, cpu, stop, on_event };
        if let Some(gpu) = gpu
            && let Some(warning) =
                pool.install(|| slow_device_warning(gpu, &recorder.state.model, settings))?
        {
            on_event(TrainEvent::Note(&warning));
        }
        let mut replay = load_replay(context, recorder)?;
        let mut learner =
            Learner::new(&recorder.state.model, &settings.learner, &recorder.state.optimizer, gpu.as_ref())?;
        recorder.start_clock();
        let mut newest = None;
        for _ in recorder.state.generation..settings.generations {
            newest = context.next_generation(newest, recorder, &mut learner, &mut replay)?;
            if newest.is_none() {
                break;
            }
        }
        newest.map_or(Ok(()), |last| pool.install(|| recorder.record(last, cpu, stop, on_event)))
    }
}

/// The replay window. Damaged games are played again, and absent ones left out: a wider window has never had them.
fn load_replay(context: Context<'_>, recorder: &Recorder) -> Result<Replay, TrainError> {
    let Context { settings, stop, on_event, .. } = context;
    let dir = recorder.writer.dir();
    let window = settings.window(recorder.state.generation);
    let samples =
        |generation: u32, shard: &Shard| Samples::new(generation, shard, settings.learner.value_blend as f32);
    let load = |generation: u32| {
        let loaded = || Shard::load(&dir.games(generation)).map(|shard| samples(generation, &shard));
        (!stop.is_raised()).then(|| (generation, loaded()))
    };
    let all: Option<Vec<_>> = context.pool.install(|| window.clone().into_par_iter().map(load).collect());

    let mut replay = Replay::default();
    let mut absent = Vec::new();
    for (generation, loaded) in all.unwrap_or_default() {
        let path = dir.games(generation);
        match loaded {
            Ok(samples) => replay.push(samples, window.clone()),
            Err(LoadError::Io(fault)) if fault.kind() == ErrorKind::NotFound => absent.push(path),
            Err(fault @ (LoadError::Io(_) | LoadError::Newer(..))) => {
                return Err(RunError::reading(&path)(fault).into());
            }
            Err(_) => {
                on_event(TrainEvent::Note(&format!(
                    "{} is damaged; playing its games again",
                    path.display()
                )));
                // With the model that first played them, they come out the same.
                let first = Checkpoint::load(&dir.checkpoint(generation - 1)).ok();
                let model = &first.as_ref().unwrap_or(&recorder.state).model;
                let Some(shard) = context.play(generation, model) else { break };
                recorder.writer.save_games(generation, &shard.to_bytes())?;
                replay.push(samples(generation, &shard), window.clone());
            }
        }
    }
    if let Some(newest) = absent.last() {
        let count = absent.len();
        let newest = newest.display();
        on_event(TrainEvent::Note(&format!(
            "going on without {count} absent file(s) of games, up to {newest}"
        )));
    }
    Ok(replay)
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::path::Path;
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicU32, Ordering};
    use std::sync::mpsc::{self, Sender};
    use std::time::Duration;

    use uttt_network::{Model, Network};
    use uttt_run::RunDir;
    use uttt_run::settings::Presets;
    use uttt_selfplay::{Job, Watcher};

    use super::*;

    fn open(folder: &Path, threads: usize) -> Box<Trainer> {
        let request = Request {
            dir: RunDir::new(folder),
            presets: Presets(&[("tiny", include_str!("../tests/data/tiny.toml"))]),
            config: None,
            assignments: vec!["generations=2".into()],
            init: Vec::new(),
            from: None,
        };
        let hardware = Hardware { threads, device: Device::Cpu };
        match Trainer::open(&request, hardware, &Stop::default(), &|_| {}).unwrap() {
            Opened::Unfinished(trainer) => trainer,
            Opened::Finished(..) => panic!("the run is finished"),
        }
    }

    /// Workers that tell of each job as they take it.
    struct Workers(Sender<u32>);

    impl Remote for Workers {
        fn play(&self, job: &Job, model: &Model, stop: &Stop, watcher: Watcher<'_>) -> Option<Shard> {
            self.0.send(job.generation).unwrap();
            job.run(&Network::new(model), stop, watcher.on_game)
        }
    }

    #[test]
    fn workers_play_the_next_generation_while_one_is_evaluated() {
        let folder = tempfile::tempdir().unwrap();
        let (sender, jobs) = mpsc::channel();
        let jobs = Mutex::new(jobs);
        let newest_job = AtomicU32::new(0);
        // No match can end until the second generation's job has gone out.
        let hold_matches = |event: TrainEvent<'_>| {
            if let TrainEvent::Match(_) = event {
                let jobs = jobs.lock().unwrap();
                while newest_job.load(Ordering::Relaxed) < 2 {
                    newest_job.store(jobs.recv_timeout(Duration::from_secs(120)).unwrap(), Ordering::Relaxed);
                }
            }
        };
        open(folder.path(), 1).run(Some(&Workers(sender)), &hold_matches).unwrap();
        assert_eq!(newest_job.into_inner(), 2);
    }

    #[test]
    fn a_panic_in_self_play_ends_the_run_and_the_run_resumes() {
        for threads in [1, 2, 64] {
            let folder = tempfile::tempdir().unwrap();
            let open = || open(folder.path(), threads);
            // In the second generation, the learner and the first's recording run beside the games.
            let games = open().settings().selfplay.games;
            let played = AtomicU32::new(0);
            let panics = |event: TrainEvent<'_>| {
                assert!(!matches!(event, TrainEvent::Game) || played.fetch_add(1, Ordering::Relaxed) < games);
            };
            assert!(catch_unwind(AssertUnwindSafe(|| open().run(None, &panics))).is_err());
            let mut trainer = open();
            assert_eq!(trainer.generation(), 1);
            trainer.run(None, &|_| {}).unwrap();
            assert_eq!(trainer.generation(), 2);
        }
    }
}
