//! Timing the learner, and burn's inference.

use std::time::{Duration, Instant};

use burn::tensor::Device;
use uttt_game::{Position, Rng};
use uttt_network::training::{FloatNetwork, ForkJoin, Inputs};
use uttt_network::{Model, Prediction};
use uttt_run::settings::Settings;
use uttt_search::Stop;
use uttt_selfplay::Materials;

use crate::TrainError;
use crate::device::Gpu;
use crate::learner::Learner;
use crate::replay::{Replay, Samples};

/// Evaluates `positions` as one batch for each phase, in burn's own operations, each time that it is called. They are encoded only once.
pub fn burn_inference(model: &Model, positions: &[Position]) -> impl Fn() -> Vec<Prediction> + use<> {
    let network = FloatNetwork::new(model.shape());
    let weights = network.weights(model.weights(), &Device::flex());
    let mut positions = positions.to_vec();
    positions.sort_by_key(Position::open_cells);
    let inputs =
        Vec::from_iter(network.by_phase(&positions).map(|own| Inputs::for_device(own, &Device::flex())));
    move || inputs.iter().flat_map(|inputs| network.predict(&weights, inputs)).collect()
}

/// A learner with some games to step on. Nothing that it learns is kept.
pub struct LearnerBench {
    learner: Learner,
    replay: Replay,
    batch: usize,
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
        let shard = job.run(&Materials::new(model), &Stop::default(), &|| {}).expect("nothing stops it");
        let mut replay = Replay::default();
        replay.push(Samples::new(1, &shard, 1.0), 1..=1);
        let learner = Learner::new(model, &settings.learner, &[], gpu)?;
        let mut bench = LearnerBench { learner, replay, batch: settings.learner.batch, rng: Rng::new(1) };
        // A GPU compiles and tunes its kernels in the first two steps.
        bench.rate(Duration::ZERO)?;
        bench.rate(Duration::ZERO)?;
        Ok(bench)
    }

    /// Steps on the current rayon pool for at least `time`, and returns the samples for each second.
    pub fn rate(&mut self, time: Duration) -> Result<f64, TrainError> {
        let start = Instant::now();
        let mut samples = 0;
        while samples == 0 || start.elapsed() < time {
            let drawn = self.replay.draw(self.batch, &mut self.rng);
            self.learner.step(&self.replay, &drawn, 1e-4, &mut ForkJoin::untimed())?;
            samples += self.batch;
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
