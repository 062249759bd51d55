//! A run's loop over the generations.

use std::io::ErrorKind;
use std::time::Instant;

use rayon::ThreadPool;
use rayon::prelude::*;
use uttt_files::LoadError;
use uttt_network::Checkpoint;
use uttt_run::RunError;
use uttt_run::settings::Settings;
use uttt_search::Stop;
use uttt_selfplay::{Materials, Remote, Shard};

use crate::TrainError;
use crate::cpu::CpuAccount;
use crate::device::Gpu;
use crate::event::{OnEvent, TrainEvent};
use crate::generation::Context;
use crate::learner::Learner;
use crate::pacer::Pacer;
use crate::recorder::Recorder;
use crate::replay::{Replay, Samples};
use crate::speed::slow_device_warning;
use crate::supply::Supply;

/// A run that is locked and ready to go on.
pub struct Trainer {
    pub(crate) settings: Settings,
    pub(crate) recorder: Recorder,
    pub(crate) supply: Supply,
    /// It is there if the run's length is to follow `--time`.
    pub(crate) pacer: Option<Pacer>,
    pub(crate) opened_at: Instant,
    pub(crate) gpu: Option<Gpu>,
    pub(crate) cpu: CpuAccount,
    pub(crate) pool: ThreadPool,
    pub(crate) stop: Stop,
}

impl Trainer {
    /// The settings in force.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The games in each generation, with those from data.
    pub fn games(&self) -> u32 {
        self.supply.games(&self.settings)
    }

    /// The games of the data that are not held out, if there is data.
    pub fn data_games(&self) -> Option<usize> {
        self.supply.data_games()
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
        let Trainer { settings, recorder, supply, pacer, opened_at, gpu, cpu, pool, stop } = self;
        let context = Context { settings, supply, pool, remote, cpu, stop, on_event };
        if let Some(gpu) = gpu
            && let Some(warning) =
                pool.install(|| slow_device_warning(gpu, &recorder.state.model, settings))?
        {
            on_event(TrainEvent::Note(&warning));
        }
        let mut replay = load_replay(context, recorder)?;
        let mut learner =
            Learner::new(&recorder.state.model, &settings.learner, &recorder.state.optimizer, gpu.as_ref())?;
        if supply.data_games().is_some() {
            let queue = supply.held_out(settings, Materials::new(&recorder.state.model));
            let Some(held_out) = context.play(&queue) else { return Ok(()) };
            recorder.held_out = held_out.games;
        }
        let spent_before = recorder.start_clock();
        let mut newest = None;
        for made in recorder.state.generation.. {
            let spent = spent_before + opened_at.elapsed().as_secs_f64();
            let revise =
                |pacer: &mut Pacer| pacer.revise(settings, made, spent, recorder.evaluation_seconds());
            if let Some(length) = pacer.as_mut().and_then(revise) {
                settings.revise_length(made, length);
                recorder.adopt(settings)?;
                on_event(TrainEvent::Length(length));
            }
            if made >= settings.generations {
                break;
            }
            let context = Context { settings, supply, pool, remote, cpu, stop, on_event };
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
                let queue = context.supply.queue(settings, generation, Materials::new(model))?;
                let Some(shard) = context.play(&queue) else { break };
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

    use uttt_run::settings::Presets;
    use uttt_run::{Request, RunDir};
    use uttt_selfplay::{Job, Watcher};

    use super::*;
    use crate::{Device, Hardware, Opened};

    fn open(folder: &Path, threads: usize) -> Box<Trainer> {
        let request = Request {
            dir: RunDir::new(folder),
            presets: Presets(&[("tiny", include_str!("../tests/data/tiny.toml"))]),
            config: None,
            assignments: vec!["generations=2".into()],
            init: Vec::new(),
            from: None,
            time: None,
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
        fn play(&self, job: &Job, materials: &Materials, stop: &Stop, watcher: Watcher<'_>) -> Option<Shard> {
            self.0.send(job.generation).unwrap();
            job.run(materials, stop, watcher.on_game)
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
