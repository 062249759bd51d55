//! Timing the learner.

use std::time::{Duration, Instant};

use uttt_game::Rng;
use uttt_network::training::ForkJoin;
use uttt_network::{Model, Network};
use uttt_run::settings::Settings;
use uttt_search::Stop;

use crate::TrainError;
use crate::device::Gpu;
use crate::learner::Learner;
use crate::optimizer::Step;
use crate::replay::{Replay, Samples};

/// A learner with some games to step on. Nothing that it learns is kept.
pub struct LearnerBench {
    learner: Learner,
    replay: Replay,
    step: Step,
    rng: Rng,
}

impl LearnerBench {
    /// The CPU's learner for `model`, with the batches of `settings`.
    pub fn new(model: &Model, settings: &Settings) -> Result<LearnerBench, TrainError> {
        LearnerBench::on(None, model, settings)
    }

    pub(crate) fn on(
        gpu: Option<&Gpu>,
        model: &Model,
        settings: &Settings,
    ) -> Result<LearnerBench, TrainError> {
        let mut job = settings.job(1);
        job.games = 0..100;
        job.gumbel.simulations = 2;
        let shard = job.run(&Network::new(model), &Stop::default(), &|| {}).expect("nothing stops it");
        let mut replay = Replay::default();
        replay.push(Samples::new(1, &shard, 1.0), 1..=1);
        let step = Step { learning_rate: 1e-4, weight_decay: 0.0, samples: settings.learner.batch };
        let mut bench =
            LearnerBench { learner: Learner::new(model, &[], gpu)?, replay, step, rng: Rng::new(1) };
        // A GPU compiles and tunes its kernels in the first step.
        bench.rate(Duration::ZERO)?;
        Ok(bench)
    }

    /// Steps on the current rayon pool for at least `time`, and returns the samples for each second.
    pub fn rate(&mut self, time: Duration) -> Result<f64, TrainError> {
        let start = Instant::now();
        let mut samples = 0;
        while samples == 0 || start.elapsed() < time {
            self.learner.step(&self.replay, self.step, &mut self.rng, &mut ForkJoin::untimed())?;
            samples += self.step.samples;
        }
        Ok(samples as f64 / start.elapsed().as_secs_f64())
    }
}

/// A warning, if the learner is slower on `gpu` than on the threads of the current rayon pool.
pub(crate) fn slow_device_warning(
    gpu: &Gpu,
    model: &Model,
    settings: &Settings,
) -> Result<Option<String>, TrainError> {
    let rate = |gpu: Option<&Gpu>| LearnerBench::on(gpu, model, settings)?.rate(Duration::from_millis(300));
    let on_cpu = rate(None)?;
    let on_gpu = rate(Some(gpu))?;
    Ok((on_gpu < on_cpu).then(|| {
        format!(
            "{} is slower than the CPU: it learns from {on_gpu:.0} samples a second, and the CPU from {on_cpu:.0}; \
             use --device cpu, or try a larger learner.batch",
            gpu.name
        )
    }))
}
