//! Gradient steps on samples from the replay window.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use burn_tensor::Device;
use uttt_game::Rng;
use uttt_network::Model;
use uttt_network::training::{Definition, ForkJoin, Gradient, Slices};
use uttt_run::Learning;
use uttt_run::settings::Settings;
use uttt_search::Stop;

use crate::TrainError;
use crate::device::Gpu;
use crate::optimizer::{Optimizer, Step};
use crate::replay::Replay;

/// The samples in a slice of a batch. Smaller slices share out more evenly, but each has a whole gradient to add up.
const SLICE: usize = 64;
/// Larger batches get larger slices.
const MAX_SLICES: usize = 64;
/// One step in this many is timed. It shares no factor with the optimiser's period.
const TIMED_EVERY: usize = 7;

/// A network in training, with its optimiser.
pub(crate) struct Learner {
    weights: Vec<f32>,
    definition: Box<dyn Definition>,
    optimizer: Optimizer,
    gpu: Option<Device>,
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
    /// `saved` is an earlier [`Learned::optimizer`], or empty for a fresh start.
    ///
    /// A GPU computes only the gradients. The weights and the optimiser stay on the CPU, so a checkpoint suits either.
    pub(crate) fn new(model: &Model, saved: &[u8], gpu: Option<&Gpu>) -> Result<Learner, TrainError> {
        Ok(Learner {
            weights: model.weights().to_vec(),
            definition: model.shape().definition(),
            optimizer: Optimizer::new(&model.shape().matrices(), saved).map_err(TrainError::Optimizer)?,
            gpu: gpu.map(|gpu| gpu.device.clone()),
        })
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
            let learning_rate = settings.learning_rate(f64::from(generation - 1) + progress);
            let step = Step { learning_rate, weight_decay: settings.learner.weight_decay, samples };
            let gradient = self.step(replay, step, &mut rng, &mut fork_join)?;
            if !(gradient.policy_loss + gradient.value_loss).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            figures.learning_rate = learning_rate;
            figures.policy_loss += gradient.policy_loss / figures.samples as f32;
            figures.value_loss += gradient.value_loss / figures.samples as f32;
            timed_chains += fork_join.chain().unwrap_or_default();
            on_step(progress);
        }
        let model = Model::new(settings.rules, settings.shape(), self.weights.clone())
            .map_err(|reason| TrainError::Diverged(generation, reason.into()))?;
        let chain = timed_chains.mul_f64(steps as f64 / steps.div_ceil(TIMED_EVERY).max(1) as f64);
        Ok(Some(Learned { model, optimizer: self.optimizer.save(), figures, chain }))
    }

    /// Draws a batch and steps against its gradient.
    pub(crate) fn step(
        &mut self,
        replay: &Replay,
        step: Step,
        rng: &mut Rng,
        fork_join: &mut ForkJoin,
    ) -> Result<Gradient, TrainError> {
        let gradient = self.gradient(replay, &replay.draw(step.samples, rng), fork_join)?;
        self.optimizer.step(&mut self.weights, &gradient.weights, step, fork_join);
        Ok(gradient)
    }

    fn gradient(
        &mut self,
        replay: &Replay,
        drawn: &[usize],
        fork_join: &mut ForkJoin,
    ) -> Result<Gradient, TrainError> {
        let Some(gpu) = &self.gpu else {
            // The slices depend on the batch alone, so every sum has one order at any number of threads.
            let slices: Vec<&[usize]> = drawn.chunks(SLICE.max(drawn.len().div_ceil(MAX_SLICES))).collect();
            let slices = Slices { count: slices.len(), gather: &|slice| replay.gather(slices[slice]) };
            return Ok(self.definition.cpu_gradient(&self.weights, &slices, fork_join));
        };
        // burn's operations cannot return an error, so a GPU that is lost or full makes them panic.
        let compute = || self.definition.gradient(&self.weights, &replay.gather(drawn), gpu);
        catch_unwind(AssertUnwindSafe(compute)).map_err(|_| {
            TrainError::Device(
                "it failed in a training step; resume with a smaller learner.batch, or with --device cpu"
                    .into(),
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use uttt_network::{Network, Shape};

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
        let shard = settings.job(1).run(&Network::new(&model), &Stop::default(), &|| {}).unwrap();
        let mut replay = Replay::default();
        replay.push(Samples::new(1, &shard, 0.7), 1..=1);
        (settings, model, replay)
    }

    fn learn(
        settings: &Settings,
        model: &Model,
        replay: &Replay,
        generation: u32,
    ) -> Result<(Model, Learning), TrainError> {
        let learned =
            Learner::new(model, &[], None)?.learn(replay, settings, generation, &Stop::default(), &|_| {})?;
        Ok(learned.map(|learned| (learned.model, learned.figures)).unwrap())
    }

    /// The mean over `count` samples.
    fn gradient(model: &Model, replay: &Replay, count: usize, gpu: Option<&Gpu>) -> Gradient {
        let drawn = replay.draw(count, &mut Rng::new(1));
        let sums = Learner::new(model, &[], gpu)
            .unwrap()
            .gradient(replay, &drawn, &mut ForkJoin::untimed())
            .unwrap();
        let mean = |sum: f32| sum / count as f32;
        Gradient {
            weights: sums.weights.into_iter().map(mean).collect(),
            policy_loss: mean(sums.policy_loss),
            value_loss: mean(sums.value_loss),
        }
    }

    #[test]
    fn each_architectures_cpu_pass_gives_burns_losses_and_gradient() {
        compare_with_cpu_pass(&Gpu { device: Device::flex(), name: String::new() });
    }

    #[test]
    fn no_gradient_passes_a_state_or_a_factor_that_is_at_its_limit() {
        let (_, model, replay) = start(Shape::new("cells-1", vec![16, 3]).unwrap());
        let large = model.weights().iter().map(|weight| 2.0 * weight).collect();
        let model = Model::new(model.rules(), model.shape().clone(), large).unwrap();
        let device = Gpu { device: Device::flex(), name: String::new() };
        let [ours, burns] = [None, Some(&device)].map(|gpu| gradient(&model, &replay, SLICE, gpu).weights);
        let largest = burns.iter().copied().fold(0.0, f32::max);
        assert!(ours.iter().zip(burns).all(|(ours, burns)| (ours - burns).abs() < 1e-3 * largest));
    }

    /// It needs a software graphics driver, such as Mesa's for Vulkan.
    #[cfg(feature = "wgpu")]
    #[test]
    fn wgpu_gives_the_same_losses_and_gradient() {
        compare_with_cpu_pass(&crate::Device::Software.open().unwrap().unwrap());
    }

    fn compare_with_cpu_pass(device: &Gpu) {
        for shape in Shape::samples() {
            let (_, model, replay) = start(shape);
            let [ours, burns] = [None, Some(device)].map(|gpu| gradient(&model, &replay, SLICE + 8, gpu));
            assert!(
                (ours.policy_loss - burns.policy_loss).abs() + (ours.value_loss - burns.value_loss).abs()
                    < 1e-4
            );
            let [ours, burns] = [ours.weights, burns.weights];
            assert!(burns.iter().filter(|gradient| gradient.abs() > 1e-4).count() > burns.len() / 4);
            assert_eq!(ours.len(), burns.len());
            assert!(ours.iter().zip(burns).all(|(ours, burns)| (ours - burns).abs() < 1e-5));
        }
    }

    #[test]
    fn a_generation_draws_each_new_position_reuse_times_and_reports_its_mean_losses() {
        let (mut settings, model, replay) = start(Shape::smallest());
        settings.learner.reuse = 3.0;
        settings.learner.learning_rate = 1e-7;
        let (_, figures) = learn(&settings, &model, &replay, 4).unwrap();
        assert_eq!(figures.samples, (3 * replay.newest_len()).next_multiple_of(32) as u64);
        assert_eq!(figures.learning_rate, settings.learning_rate(4.0));
        let expected = gradient(&model, &replay, 4000, None);
        assert!((figures.policy_loss / expected.policy_loss - 1.0).abs() < 0.05);
        assert!((figures.value_loss / expected.value_loss - 1.0).abs() < 0.05);
    }

    #[test]
    fn a_step_lowers_the_loss_and_decay_shrinks_each_weight_by_its_share() {
        let (mut settings, model, replay) = start(Shape::smallest());
        settings.learner.batch = 4000;
        settings.learner.learning_rate = 0.001;
        let [plain, decayed] = [0.0, 0.5].map(|decay| {
            settings.learner.weight_decay = decay;
            learn(&settings, &model, &replay, 2).unwrap().0
        });
        let share = 0.5 * settings.learning_rate(2.0) as f32;
        for ((first, plain), decayed) in model.weights().iter().zip(plain.weights()).zip(decayed.weights()) {
            assert!((plain - decayed - share * first).abs() < 1e-6);
        }
        let [before, after] = [model, plain].map(|model| gradient(&model, &replay, 4000, None));
        assert!(after.policy_loss + 2.0 * after.value_loss < before.policy_loss + 2.0 * before.value_loss);
    }

    #[test]
    fn a_diverging_learner_stops_with_an_error() {
        let (mut settings, model, replay) = start(Shape::smallest());
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings, &model, &replay, 1), Err(TrainError::Diverged(1, _))));
    }
}
