//! Gradient steps on samples from the replay window.

use burn::tensor::{Device, Tensor};
use uttt_engine::network::Layout;
use uttt_engine::{Model, Stop};
use uttt_game::Rng;
use uttt_run::Learning;

use crate::batch::Batch;
use crate::fused::{Outputs, Pass};
use crate::network::{Logits, Net, tensor, values};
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
    layout: Layout,
    tape: Vec<f32>,
}

impl Learner {
    /// `saved` is an earlier [`Learner::optimizer_state`], or empty for a fresh start.
    pub(crate) fn new(model: &Model, saved: &[u8]) -> Result<Learner, TrainError> {
        let (layout, device) = (Layout::new(model.size()), Device::flex().autodiff());
        let optimizer = Optimizer::new(&layout, saved).map_err(TrainError::Optimizer)?;
        Ok(Learner { weights: model.weights().to_vec(), optimizer, device, layout, tape: Vec::new() })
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
            let ((policy_loss, value_loss), gradient) = self.gradient(&batch);
            if !(policy_loss + value_loss).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            let (changes, kept) = (
                self.optimizer.step(figures.learning_rate, gradient),
                1.0 - figures.learning_rate * settings.learner.weight_decay,
            );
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

    /// The losses and their gradient. burn runs the encoder before the fused pass, and the loss after it.
    fn gradient(&mut self, batch: &Batch) -> ((f32, f32), Vec<f32>) {
        let (net, device) = (Net::new(&self.weights, &self.device), &self.device);
        let table = net.table(&self.layout);
        let encoded = values(table.clone());
        let pass =
            Pass { layout: &self.layout, weights: &self.weights, table: &encoded, features: &batch.features };
        let outputs = pass.forward(&mut self.tape);
        let moves = tensor(outputs.moves, [batch.owners.len()], device).require_grad();
        let value = tensor(outputs.value, [batch.features.len(), 3], device).require_grad();
        let (losses, loss) = combine(Logits { moves: moves.clone(), value: value.clone() }, batch);

        let (mut of_logits, reached) = (loss.backward(), "the loss depends on it");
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
    use crate::network::Inputs;

    fn start(size: Size) -> (Settings, Model, Replay) {
        let defaults = Config { origin: String::new(), text: include_str!("../tests/data/tiny.toml").into() };
        let (settings, mut replay) = (Settings::from_defaults(&defaults).unwrap(), Replay::default());
        let model = Model::random(settings.rules, size, &mut Rng::new(1));
        let shard = settings.job(1).run(&Arc::new(Network::new(&model)), &Stop::default(), &|| {}).unwrap();
        replay.push(1, &shard, 0.7, 1..=1);
        (settings, model, replay)
    }

    #[test]
    fn the_fused_pass_gives_burns_losses_and_gradient() {
        for width in Size::WIDTHS {
            let (_, model, replay) = start(Size { width, rounds: 2 });
            let batch = Batch::new(&replay.draw(50, &mut Rng::new(2)));
            let mut learner = Learner::new(&model, &[]).unwrap();
            let (losses, ours) = learner.gradient(&batch);
            let Learner { weights, layout, device, .. } = learner;
            let net = Net::new(&weights, &device);
            let (expected, loss) = combine(
                net.logits(&layout, net.table(&layout), Inputs::new(&batch.features, &device)),
                &batch,
            );
            let burns = values(net.weights.grad(&loss.backward()).unwrap());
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
        let ((mut settings, model, replay), stop) = (start(Size::SMALLEST), Stop::default());
        let learn =
            |settings: &Settings| Learner::new(&model, &[]).unwrap().learn(&replay, settings, 1, &stop);
        assert!(matches!(learn(&settings), Ok(Some(_))));
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings), Err(TrainError::Diverged(1, _))));
    }
}
