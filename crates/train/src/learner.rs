//! Gradient steps on samples from the replay window.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use burn::Tensor;
use burn::tensor::Device;
use uttt_game::Rng;
use uttt_network::Model;
use uttt_network::training::{FloatNetwork, ForkJoin, Gradient, Slices, values};
use uttt_run::Learning;
use uttt_run::settings::{LearnerSettings, Settings};
use uttt_search::Stop;

use crate::TrainError;
use crate::device::Gpu;
use crate::optimizer::Optimizers;
use crate::replay::Replay;

/// The most samples in a slice of a batch. Smaller slices share out more evenly, but each has a whole gradient to add up.
const SLICE: usize = 256;
/// Larger batches get larger slices.
const MAX_SLICES: usize = 64;
/// One step in this many is timed. It shares no factor with the optimiser's period.
const TIMED_EVERY: usize = 7;

/// A network in training, with its optimiser.
pub(crate) struct Learner {
    network: FloatNetwork,
    /// These and the optimisers' state stay on the device.
    weights: Vec<Tensor<2>>,
    optimizers: Optimizers,
    is_on_gpu: bool,
}

/// What a generation's steps made.
pub(crate) struct Learned {
    pub(crate) model: Model,
    /// The optimiser's state.
    pub(crate) optimizer: Vec<u8>,
    pub(crate) figures: Learning,
    /// The CPU time of the longest chain of work that had to run in turn.
    pub(crate) chain: Duration,
}

impl Learner {
    /// `saved` is an earlier [`Learned::optimizer`] from any device, or empty for a fresh start.
    pub(crate) fn new(
        model: &Model,
        settings: &LearnerSettings,
        saved: &[u8],
        gpu: Option<&Gpu>,
    ) -> Result<Learner, TrainError> {
        let device = gpu.map_or_else(Device::flex, |gpu| gpu.device.clone());
        let network = FloatNetwork::new(model.shape());
        let is_on_gpu = gpu.is_some();
        let (weights, optimizers) = guarded(is_on_gpu, || {
            let optimizers = Optimizers::new(&model.shape().matrices(), settings, saved, &device);
            (network.weights(model.weights(), &device), optimizers)
        })?;
        Ok(Learner { network, weights, optimizers: optimizers.map_err(TrainError::Optimizer)?, is_on_gpu })
    }

    /// Takes a generation's steps on the current rayon pool, and tells `on_step` the share that is done. `None` if `stop` came first.
    pub(crate) fn learn(
        &mut self,
        replay: &Replay,
        settings: &Settings,
        generation: u32,
        stop: &Stop,
        on_step: &dyn Fn(f64),
    ) -> Result<Option<Learned>, TrainError> {
        let samples = settings.learner.batch;
        let steps = (replay.newest_len() as f64 * settings.learner.reuse / samples as f64).ceil() as usize;
        let mut rng = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"learning"), generation.into()]);
        let mut figures = Learning { samples: steps as u64 * samples as u64, ..Learning::default() };
        let mut timed_chains = Duration::ZERO;
        for done in 0..steps {
            if stop.is_raised() {
                return Ok(None);
            }
            let mut fork_join = if done % TIMED_EVERY == 0 { ForkJoin::timed() } else { ForkJoin::untimed() };
            let progress = (done + 1) as f64 / steps as f64;
            figures.learning_rate = settings.learning_rate(f64::from(generation - 1) + progress);
            let drawn = replay.draw(samples, &mut rng);
            let [policy, value] = self.step(replay, &drawn, figures.learning_rate, &mut fork_join)?;
            if !(policy + value).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            figures.policy_loss += policy / figures.samples as f32;
            figures.value_loss += value / figures.samples as f32;
            timed_chains += fork_join.chain().unwrap_or_default();
            on_step(progress);
        }
        let (weights, optimizer) = guarded(self.is_on_gpu, || {
            (self.weights.iter().cloned().flat_map(values).collect(), self.optimizers.save())
        })?;
        let model = Model::new(settings.rules, settings.shape(), weights)
            .map_err(|reason| TrainError::Diverged(generation, reason.into()))?;
        let chain = timed_chains.mul_f64(steps as f64 / steps.div_ceil(TIMED_EVERY).max(1) as f64);
        Ok(Some(Learned { model, optimizer: optimizer.map_err(TrainError::Optimizer)?, figures, chain }))
    }

    /// Steps against the gradient of the `drawn` samples, and returns the sums of their policy's and value's losses.
    pub(crate) fn step(
        &mut self,
        replay: &Replay,
        drawn: &[usize],
        rate: f64,
        fork_join: &mut ForkJoin,
    ) -> Result<[f32; 2], TrainError> {
        guarded(self.is_on_gpu, || {
            let Gradient { matrices, losses } = self.gradient(replay, drawn, fork_join);
            self.optimizers.step(
                &mut self.weights,
                matrices,
                (drawn.len(), rate),
                (!self.is_on_gpu).then_some(fork_join),
            );
            values(losses).try_into().expect("there are two")
        })
    }

    fn gradient(&self, replay: &Replay, drawn: &[usize], fork_join: &mut ForkJoin) -> Gradient {
        // The slices depend on the batch alone, so every sum has one order at any number of threads.
        let most = if self.is_on_gpu { drawn.len() } else { SLICE.max(drawn.len().div_ceil(MAX_SLICES)) };
        let phase = |&number: &usize| self.network.phase(replay.position(number));
        let phases = drawn.chunk_by(|a, b| phase(a) == phase(b));
        let slices =
            Vec::from_iter(phases.flat_map(|own| own.chunks(own.len().div_ceil(own.len().div_ceil(most)))));
        // Threads start on halves of the list. This makes those halves cost alike.
        let slices = Vec::from_iter(slices.iter().step_by(2).chain(slices[1..].iter().step_by(2)));
        let slices = Slices { count: slices.len(), gather: &|slice| replay.gather(slices[slice]) };
        if self.is_on_gpu {
            return self.network.gradient(&self.weights, &slices);
        }
        self.network.cpu_gradient(&self.weights, &slices, fork_join)
    }
}

/// burn's operations cannot return an error, so a GPU that is lost or full makes them panic.
fn guarded<R>(is_on_gpu: bool, work: impl FnOnce() -> R) -> Result<R, TrainError> {
    if !is_on_gpu {
        return Ok(work());
    }
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| {
        let advice = "resume with a smaller learner.batch, or with --device cpu";
        TrainError::Device(format!("it failed in a training step; {advice}"))
    })
}

#[cfg(test)]
mod tests {
    use uttt_network::Shape;
    use uttt_selfplay::Materials;

    use super::*;
    use crate::replay::Samples;

    fn start(shape: Shape) -> (Settings, Model, Replay) {
        let mut settings = Settings::baseline();
        settings.set_shape(&shape);
        settings.selfplay.games = 8;
        settings.selfplay.simulations = 4;
        settings.learner.batch = 32;
        settings.learner.reuse = 1.0;
        let model = Model::random(settings.rules, shape, &mut Rng::new(1));
        let shard = settings.job(1).run(&Materials::new(&model), &Stop::default(), &|| {}).unwrap();
        let mut replay = Replay::default();
        replay.push(Samples::new(1, &shard, 0.7), 1..=1);
        (settings, model, replay)
    }

    fn learn(
        settings: &Settings,
        model: &Model,
        replay: &Replay,
        generation: u32,
    ) -> Result<Learned, TrainError> {
        let mut learner = Learner::new(model, &settings.learner, &[], None)?;
        learner.learn(replay, settings, generation, &Stop::default(), &|_| {}).map(Option::unwrap)
    }

    /// The mean losses of the policy and the value.
    fn losses(settings: &Settings, model: &Model, replay: &Replay) -> [f32; 2] {
        let mut learner = Learner::new(model, &settings.learner, &[], None).unwrap();
        let drawn = replay.draw(4000, &mut Rng::new(1));
        learner.step(replay, &drawn, 0.0, &mut ForkJoin::untimed()).unwrap().map(|sum| sum / 4000.0)
    }

    #[test]
    fn a_generation_draws_each_new_position_reuse_times_and_reports_its_mean_losses() {
        let (mut settings, model, replay) = start(Shape::smallest());
        settings.learner.reuse = 3.0;
        settings.learner.learning_rate = 1e-7;
        let figures = learn(&settings, &model, &replay, 4).unwrap().figures;
        assert_eq!(figures.samples, (3 * replay.newest_len()).next_multiple_of(32) as u64);
        assert_eq!(figures.learning_rate, settings.learning_rate(4.0));
        let [policy, value] = losses(&settings, &model, &replay);
        assert!((figures.policy_loss / policy - 1.0).abs() < 0.05);
        assert!((figures.value_loss / value - 1.0).abs() < 0.05);
    }

    #[test]
    fn a_step_of_each_optimiser_lowers_the_loss_and_decay_shrinks_each_weight_by_its_share() {
        use uttt_run::settings::OptimizerKind::{AdamW, Muon, Soap};

        let (mut settings, model, replay) = start(Shape::smallest());
        settings.learner.batch = 4000;
        settings.learner.learning_rate = 0.001;
        for kind in [Soap, AdamW, Muon] {
            settings.learner.optimizer = kind;
            let [plain, decayed] = [0.0, 0.5].map(|decay| {
                settings.learner.weight_decay = decay;
                learn(&settings, &model, &replay, 2).unwrap().model
            });
            let share = 0.5 * settings.learning_rate(2.0) as f32;
            for ((first, plain), decayed) in
                model.weights().iter().zip(plain.weights()).zip(decayed.weights())
            {
                assert!((plain - decayed - share * first).abs() < 1e-6);
            }
            let [before, after] = [&model, &plain].map(|model| losses(&settings, model, &replay));
            assert!(after[0] + 2.0 * after[1] < before[0] + 2.0 * before[1]);
        }
    }

    #[test]
    fn a_diverging_learner_stops_with_an_error() {
        let (mut settings, model, replay) = start(Shape::smallest());
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings, &model, &replay, 1), Err(TrainError::Diverged(1, _))));
    }
}
