//! Gradient steps on samples from the replay window.

use burn::optim::{AdamWConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device};
use uttt_engine::network::INPUTS;
use uttt_engine::{Model, Stop};
use uttt_game::{Rng, Symmetry};
use uttt_run::Learning;

use crate::batch::Batch;
use crate::network::{Net, matrix, values};
use crate::replay::Replay;
use crate::{Settings, TrainError, sparse};

/// A network in training, with its optimiser.
pub(crate) struct Learner {
    net: Net,
    optimizer: ModuleOptimizer,
    device: Device,
}

impl Learner {
    /// `saved` is an earlier [`Learner::optimizer_state`], or empty for a fresh start.
    pub(crate) fn new(model: &Model, saved: &[u8], settings: &Settings) -> Result<Learner, TrainError> {
        let mut optimizer = AdamWConfig::new()
            .with_epsilon(1e-7)
            .with_weight_decay(settings.learner.weight_decay as f32)
            .init();
        if !saved.is_empty() {
            optimizer = optimizer
                .from_bytes(Bytes::from_bytes_vec(saved.to_vec()))
                .map_err(|fault| TrainError::Optimizer(fault.to_string()))?;
        }
        let device = Device::flex().autodiff();
        Ok(Learner { net: Net::new(model, &device), optimizer, device })
    }

    pub(crate) fn optimizer_state(&self) -> Result<Vec<u8>, TrainError> {
        self.optimizer
            .into_bytes()
            .map(|bytes| bytes.to_vec())
            .map_err(|fault| TrainError::Optimizer(fault.to_string()))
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
            let mut batch = Batch::default();
            for sample in replay.draw(size, &mut rng) {
                batch.push(sample, Symmetry::ALL[rng.below(8)]);
            }
            figures.learning_rate =
                settings.learning_rate(f64::from(generation - 1) + f64::from(step) / f64::from(steps));
            let (policy_loss, value_loss) = self.step(&batch, figures.learning_rate);
            if !(policy_loss + value_loss).is_finite() {
                return Err(TrainError::Diverged(generation, "the loss is not a number".into()));
            }
            figures.policy_loss += policy_loss / steps as f32;
            figures.value_loss += value_loss / steps as f32;
        }
        let model = self
            .net
            .to_model(settings.rules)
            .map_err(|reason| TrainError::Diverged(generation, reason.into()))?;
        Ok(Some((model, figures)))
    }

    /// Takes one step, and returns the policy and value losses before it.
    fn step(&mut self, batch: &Batch, learning_rate: f64) -> (f32, f32) {
        let sums = sparse::forward(
            self.net.input.val().into_data().as_slice().expect("our tensors hold f32"),
            batch,
        );
        let sums = matrix(sums, batch.len(), &self.device).require_grad();
        let (policy, value) = self.net.losses(self.net.heads(sums.clone()), batch);
        let losses = (values(policy.clone())[0], values(value.clone())[0]);

        let mut gradients = (policy + value).backward();
        let of_sums = sums.grad_remove(&mut gradients).expect("the loss depends on the sums");
        let device = of_sums.device();
        let of_input = matrix(sparse::backward(&values(of_sums), batch), INPUTS + 1, &device);
        let mut gradients = GradientsParams::from_grads(gradients, &self.net);
        gradients.register(self.net.input.id, of_input);
        self.net = self.optimizer.step(learning_rate, self.net.clone(), gradients);
        losses
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use uttt_engine::Network;

    use super::*;
    use crate::Config;

    #[test]
    fn a_diverging_learner_stops_with_an_error() {
        let defaults = Config { origin: String::new(), text: include_str!("../tests/data/tiny.toml").into() };
        let mut settings = Settings::from_defaults(&defaults).unwrap();
        let model = Model::random(settings.rules, 64, &mut Rng::new(1));
        let (mut replay, stop) = (Replay::default(), Stop::default());
        replay.push(
            1,
            &settings.job(1).run(&Arc::new(Network::new(&model)), &stop, &|| {}).unwrap(),
            0.7,
            1..=1,
        );
        let learn = |settings: &Settings| {
            Learner::new(&model, &[], settings).unwrap().learn(&replay, settings, 1, &stop)
        };
        assert!(matches!(learn(&settings), Ok(Some(_))));
        // Settings refuse this rate, so only a test can ask for it.
        settings.learner.learning_rate = 1e6;
        assert!(matches!(learn(&settings), Err(TrainError::Diverged(1, _))));
    }
}
