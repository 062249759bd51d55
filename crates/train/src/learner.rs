//! Gradient steps on samples from the replay window.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::Device;
use uttt_analysis::Stop;
use uttt_game::Rng;
use uttt_network::Model;
use uttt_network::training::{Definition, Logits};
use uttt_run::{Learning, Losses};
use uttt_settings::Settings;

use crate::TrainError;
use crate::batch::Batch;
use crate::device::Gpu;
use crate::loss::loss;
use crate::optimizer::Optimizer;
use crate::replay::Replay;

/// A network in training, with its optimiser.
pub(crate) struct Learner {
    weights: Vec<f32>,
    definition: Box<dyn Definition>,
    optimizer: Optimizer,
    gpu: Option<Device>,
}

impl Learner {
    /// `saved` is an earlier [`Learner::optimizer_state`], or empty for a fresh start.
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

    pub(crate) fn optimizer_state(&mut self) -> Result<Vec<u8>, TrainError> {
        self.optimizer.save().map_err(TrainError::Optimizer)
    }

    /// Takes a generation's steps, and returns the new model; `None` if `stop` came first.
    pub(crate) fn learn(
        &mut self,
        replay: &Replay,
        settings: &Settings,
        generation: u32,
        stop: &Stop,
    ) -> Result<Option<(Model, Learning)>, TrainError> {
        let size = settings.learner.batch;
        let steps = (replay.newest_len() as f64 * settings.learner.reuse / size as f64).ceil() as u32;
        let mut rng = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"learning"), generation.into()]);
        let mut figures = Learning { samples: u64::from(steps) * size as u64, ..Learning::default() };
        for step in 1..=steps {
            if stop.is_raised() {
                return Ok(None);
            }
            let batch = Batch::new(&replay.draw(size, &mut rng));
            figures.learning_rate =
                settings.learning_rate(f64::from(generation - 1) + f64::from(step) / f64::from(steps));
            let (gradient, losses) = self.gradient(&batch)?;
            if !(losses.policy + losses.value).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            let changes = self.optimizer.step(figures.learning_rate, gradient);
            let kept = (1.0 - figures.learning_rate * settings.learner.weight_decay) as f32;
            for (weight, change) in self.weights.iter_mut().zip(changes) {
                *weight = *weight * kept + change;
            }
            figures.policy_loss += losses.policy / steps as f32;
            figures.value_loss += losses.value / steps as f32;
        }
        let model = Model::new(settings.rules, settings.shape(), self.weights.clone())
            .map_err(|reason| TrainError::Diverged(generation, reason.into()))?;
        Ok(Some((model, figures)))
    }

    fn gradient(&mut self, batch: &Batch) -> Result<(Vec<f32>, Losses), TrainError> {
        let mut losses = Losses::default();
        let mut batch_loss = |logits: Logits| {
            let (total, parts) = loss(logits, batch);
            losses = parts;
            total
        };
        let Some(gpu) = &self.gpu else {
            return Ok((
                self.definition.cpu_gradient(&self.weights, &batch.positions, &mut batch_loss),
                losses,
            ));
        };
        // burn's operations cannot return an error, so a GPU that is lost or full makes them panic.
        let compute = || self.definition.gradient(&self.weights, &batch.positions, gpu, &mut batch_loss);
        let gradient = catch_unwind(AssertUnwindSafe(compute)).map_err(|_| {
            TrainError::Device(
                "it failed in a training step; resume with a smaller learner.batch, or with --device cpu"
                    .into(),
            )
        })?;
        Ok((gradient, losses))
    }
}

#[cfg(test)]
mod tests {
    use uttt_network::{Network, Shape};

    use super::*;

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
        replay.push(1, &shard, 0.7, 1..=1);
        (settings, model, replay)
    }

    fn learn(
        settings: &Settings,
        model: &Model,
        replay: &Replay,
        generation: u32,
    ) -> Result<(Model, Learning), TrainError> {
        Learner::new(model, &[], None)?
            .learn(replay, settings, generation, &Stop::default())
            .map(Option::unwrap)
    }

    #[test]
    fn each_architectures_cpu_pass_gives_burns_losses_and_gradient() {
        compare_with_cpu_pass(&Gpu { device: Device::flex(), name: String::new() });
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
            let batch = Batch::new(&replay.draw(50, &mut Rng::new(2)));
            let (ours, losses) = Learner::new(&model, &[], None).unwrap().gradient(&batch).unwrap();
            let (burns, expected) =
                Learner::new(&model, &[], Some(device)).unwrap().gradient(&batch).unwrap();
            assert!((losses.policy - expected.policy).abs() + (losses.value - expected.value).abs() < 1e-4);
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
        let batch = Batch::new(&replay.draw(4000, &mut Rng::new(1)));
        let (_, losses) = Learner::new(&model, &[], None).unwrap().gradient(&batch).unwrap();
        assert!((figures.policy_loss / losses.policy - 1.0).abs() < 0.05);
        assert!((figures.value_loss / losses.value - 1.0).abs() < 0.05);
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
        let batch = Batch::new(&replay.draw(4000, &mut Rng::new(1)));
        let [before, after] =
            [model, plain].map(|model| Learner::new(&model, &[], None).unwrap().gradient(&batch).unwrap().1);
        assert!(after.policy + 2.0 * after.value < before.policy + 2.0 * before.value);
    }

    #[test]
    fn a_diverging_learner_stops_with_an_error() {
        let (mut settings, model, replay) = start(Shape::smallest());
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings, &model, &replay, 1), Err(TrainError::Diverged(1, _))));
    }
}
