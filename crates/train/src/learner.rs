//! Gradient steps on samples from the replay window.

use std::panic::{AssertUnwindSafe, catch_unwind};

use burn::tensor::{Device, Tensor};
use uttt_engine::network::Layout;
use uttt_engine::{Model, Stop};
use uttt_game::Rng;
use uttt_run::Learning;

use crate::batch::Batch;
use crate::device::Gpu;
use crate::fused::{Outputs, Pass};
use crate::network::{Inputs, Logits, Net, tensor, values};
use crate::optimizer::Optimizer;
use crate::replay::Replay;
use crate::{Settings, TrainError};

/// The weight of the value's loss against the policy's.
const VALUE_WEIGHT: f32 = 2.0;

/// A network in training, with its optimiser.
pub(crate) struct Learner {
    weights: Vec<f32>,
    optimizer: Optimizer,
    device: Device,
    is_on_gpu: bool,
    layout: Layout,
    tape: Vec<f32>,
}

impl Learner {
    /// `saved` is an earlier [`Learner::optimizer_state`], or empty for a fresh start.
    ///
    /// A GPU computes only the gradients. The weights and the optimiser stay on the CPU, so a checkpoint suits either.
    pub(crate) fn new(model: &Model, saved: &[u8], gpu: Option<&Gpu>) -> Result<Learner, TrainError> {
        let layout = Layout::new(model.size());
        let weights = model.weights().to_vec();
        let device = gpu.map_or_else(Device::flex, |gpu| gpu.device.clone()).autodiff();
        let optimizer = Optimizer::new(&layout, saved).map_err(TrainError::Optimizer)?;
        Ok(Learner { weights, optimizer, device, is_on_gpu: gpu.is_some(), layout, tape: Vec::new() })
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
            let ((policy_loss, value_loss), gradient) =
                if self.is_on_gpu { self.whole_gradient(&batch)? } else { self.fused_gradient(&batch) };
            if !(policy_loss + value_loss).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            let changes = self.optimizer.step(figures.learning_rate, gradient);
            let kept = 1.0 - figures.learning_rate * settings.learner.weight_decay;
            self.weights
                .iter_mut()
                .zip(changes)
                .for_each(|(weight, change)| *weight = *weight * kept as f32 + change);
            figures.policy_loss += policy_loss / steps as f32;
            figures.value_loss += value_loss / steps as f32;
        }
        let model = Model::new(settings.rules, settings.network, self.weights.clone())
            .map_err(|reason| TrainError::Diverged(generation, reason.into()))?;
        Ok(Some((model, figures)))
    }

    /// The losses and their gradient, all by burn.
    fn whole_gradient(&self, batch: &Batch) -> Result<((f32, f32), Vec<f32>), TrainError> {
        let compute = || {
            let net = Net::new(&self.weights, &self.device);
            let inputs = Inputs::new(&batch.features, &self.device);
            let (losses, loss) = combine(net.logits(&self.layout, net.table(&self.layout), inputs), batch);
            (losses, values(net.weights.grad_remove(&mut loss.backward()).expect("the loss depends on them")))
        };
        // burn's operations cannot return an error, so a GPU that is lost or full makes them panic.
        catch_unwind(AssertUnwindSafe(compute)).map_err(|_| {
            TrainError::Device(
                "it failed in a training step; resume with a smaller learner.batch, or with --device cpu"
                    .into(),
            )
        })
    }

    /// The same, faster on a CPU. burn runs the encoder before the fused pass, and the loss after it.
    fn fused_gradient(&mut self, batch: &Batch) -> ((f32, f32), Vec<f32>) {
        let net = Net::new(&self.weights, &self.device);
        let device = &self.device;
        let table = net.table(&self.layout);
        let encoded = values(table.clone());
        let pass =
            Pass { layout: &self.layout, weights: &self.weights, table: &encoded, features: &batch.features };
        let outputs = pass.forward(&mut self.tape);
        let moves = tensor(outputs.moves, [batch.owners.len()], device).require_grad();
        let value = tensor(outputs.value, [batch.features.len(), 3], device).require_grad();
        let (losses, loss) = combine(Logits { moves: moves.clone(), value: value.clone() }, batch);

        let mut of_logits = loss.backward();
        let reached = "the loss depends on it";
        let slopes = Outputs {
            moves: values(moves.grad_remove(&mut of_logits).expect(reached)),
            value: values(value.grad_remove(&mut of_logits).expect(reached)),
        };
        let (of_weights, of_table) = pass.backward(&self.tape, &slopes);
        let of_table = tensor(of_table, table.dims(), device);
        let of_encoder = net.weights.grad_remove(&mut (table * of_table).sum().backward()).expect(reached);
        (losses, values(of_encoder).into_iter().zip(of_weights).map(|(a, b)| a + b).collect())
    }
}

/// The policy and value losses, and the sum that is trained on.
fn combine(logits: Logits, batch: &Batch) -> ((f32, f32), Tensor<1>) {
    let (policy, value) = logits.losses(batch);
    ((values(policy.clone())[0], values(value.clone())[0]), policy + value * VALUE_WEIGHT)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use uttt_engine::{Network, Size};

    use super::*;
    use crate::Config;

    fn start(size: Size) -> (Settings, Model, Replay) {
        let defaults = Config { origin: String::new(), text: include_str!("../tests/data/tiny.toml").into() };
        let settings = Settings::from_defaults(&defaults).unwrap();
        let mut replay = Replay::default();
        let model = Model::random(settings.rules, size, &mut Rng::new(1));
        let shard = settings.job(1).run(&Arc::new(Network::new(&model)), &Stop::default(), &|| {}).unwrap();
        replay.push(1, &shard, 0.7, 1..=1);
        (settings, model, replay)
    }

    #[test]
    fn the_fused_pass_gives_burns_losses_and_gradient() {
        compare_with_fused_pass(None);
    }

    /// It needs a software graphics driver, such as Mesa's for Vulkan.
    #[cfg(feature = "wgpu")]
    #[test]
    fn wgpu_gives_the_same_losses_and_gradient() {
        compare_with_fused_pass(crate::Device::Software.open().unwrap().as_ref());
    }

    fn compare_with_fused_pass(gpu: Option<&Gpu>) {
        for width in Size::WIDTHS {
            let (_, model, replay) = start(Size { width, rounds: 2 });
            let batch = Batch::new(&replay.draw(50, &mut Rng::new(2)));
            let (losses, ours) = Learner::new(&model, &[], None).unwrap().fused_gradient(&batch);
            let (expected, burns) = Learner::new(&model, &[], gpu).unwrap().whole_gradient(&batch).unwrap();
            assert!((losses.0 - expected.0).abs() + (losses.1 - expected.1).abs() < 1e-4);
            assert!(burns.iter().filter(|slope| slope.abs() > 1e-4).count() > burns.len() / 4);
            assert!(
                ours.len() == burns.len()
                    && ours.iter().zip(burns).all(|(ours, burns)| (ours - burns).abs() < 1e-5)
            );
        }
    }

    #[test]
    fn a_diverging_learner_stops_with_an_error() {
        let (mut settings, model, replay) = start(Size::SMALLEST);
        let stop = Stop::default();
        let learn =
            |settings: &Settings| Learner::new(&model, &[], None).unwrap().learn(&replay, settings, 1, &stop);
        assert!(matches!(learn(&settings), Ok(Some(_))));
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings), Err(TrainError::Diverged(1, _))));
    }
}
