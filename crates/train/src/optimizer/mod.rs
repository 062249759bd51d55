//! A burn optimiser for each parameter. Each steps by itself, so they can all do so at once.

mod saved;
mod soap;

use std::iter::zip;

use burn::Tensor;
use burn::tensor::Device;
use burn_optim::decay::WeightDecayConfig;
use burn_optim::{
    AdamW, AdamWConfig, AdjustLrFn, MuonConfig, Optimizer, RecordState, StateSink, StateSource,
};
use rayon::prelude::*;
use uttt_network::Matrix;
use uttt_network::training::ForkJoin;
use uttt_run::settings::{LearnerSettings, OptimizerKind};

use self::soap::{NEGLIGIBLE, Soap};

fn adam(weight_decay: f64) -> AdamW {
    AdamWConfig::new().with_beta_2(0.99).with_epsilon(1e-7).with_weight_decay(weight_decay as f32).build()
}

/// An optimiser of any kind, with its state for one matrix.
trait MatrixOptimizer: Send {
    fn step(&mut self, rate: f64, weights: Tensor<2>, gradient: Tensor<2>) -> Tensor<2>;

    fn save(&self, prefix: &str, sink: &mut StateSink);

    /// Says whether `source` had a whole state.
    fn load(&mut self, prefix: &str, source: &mut StateSource, device: &Device) -> bool;
}

struct WithState<O: Optimizer>(O, Option<O::State<2>>);

impl<O: Optimizer> MatrixOptimizer for WithState<O> {
    fn step(&mut self, rate: f64, weights: Tensor<2>, gradient: Tensor<2>) -> Tensor<2> {
        let moved;
        (moved, self.1) = self.0.step(rate, weights, gradient, self.1.take());
        moved
    }

    fn save(&self, prefix: &str, sink: &mut StateSink) {
        self.1.iter().for_each(|state| state.state_flatten(prefix, sink));
    }

    fn load(&mut self, prefix: &str, source: &mut StateSource, device: &Device) -> bool {
        self.1 = RecordState::state_unflatten(prefix, source, device);
        self.1.is_some()
    }
}

fn for_matrix(matrix: &Matrix, settings: &LearnerSettings) -> Box<dyn MatrixOptimizer> {
    let weight_decay = settings.weight_decay;
    // A single row, such as a bias, has nothing to rotate.
    match if matrix.rows == 1 { OptimizerKind::AdamW } else { settings.optimizer } {
        OptimizerKind::AdamW => Box::new(WithState(adam(weight_decay), None)),
        OptimizerKind::Soap => Box::new(WithState(Soap { adam: adam(0.0), weight_decay }, None)),
        OptimizerKind::Muon => {
            let muon = MuonConfig::new().with_adjust_lr_fn(AdjustLrFn::MatchRmsAdamW);
            let muon = muon.with_weight_decay(Some(WeightDecayConfig::new(weight_decay as f32)));
            Box::new(WithState(muon.build(), None))
        }
    }
}

/// The optimisers of a network's matrices.
pub(crate) struct Optimizers {
    kind: OptimizerKind,
    each: Vec<Box<dyn MatrixOptimizer>>,
}

impl Optimizers {
    /// `saved` is an earlier [`Optimizers::save`]. If it is empty or of another kind of optimiser, they start afresh.
    pub(crate) fn new(
        matrices: &[Matrix],
        settings: &LearnerSettings,
        saved: &[u8],
        device: &Device,
    ) -> Result<Optimizers, String> {
        let mut each = Vec::from_iter(matrices.iter().map(|matrix| for_matrix(matrix, settings)));
        if !saved.is_empty()
            && let (kind, mut source) = saved::read(saved, matrices)?
            && kind == settings.optimizer
            && !zip(0.., &mut each).all(|(number, own)| own.load(&format!("{number}"), &mut source, device))
        {
            return Err("some of it is missing".into());
        }
        Ok(Optimizers { kind: settings.optimizer, each })
    }

    pub(crate) fn save(&self) -> Result<Vec<u8>, String> {
        let mut sink = StateSink::default();
        zip(0.., &self.each).for_each(|(number, own)| own.save(&format!("{number}"), &mut sink));
        saved::write(self.kind, sink)
    }

    /// Moves `weights` against the mean gradient of so many `samples`. `sums` are the sums of their gradients.
    ///
    /// With no `fork_join`, this thread does it all, as suits a GPU: burn gives each thread a stream of its own.
    pub(crate) fn step(
        &mut self,
        weights: &mut Vec<Tensor<2>>,
        sums: Vec<Tensor<2>>,
        (samples, rate): (usize, f64),
        fork_join: Option<&mut ForkJoin>,
    ) {
        let tasks = Vec::from_iter(zip(&mut self.each, zip(std::mem::take(weights), sums)));
        let step = |(optimizer, (weights, sum)): (&mut Box<dyn MatrixOptimizer>, (Tensor<2>, Tensor<2>))| {
            optimizer.step(rate, weights, sum * (samples as f32).recip() + NEGLIGIBLE)
        };
        *weights = match fork_join {
            Some(fork_join) => fork_join.map(tasks.into_par_iter(), step),
            None => tasks.into_iter().map(step).collect(),
        };
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;
    use uttt_network::training::{tensor, values};
    use uttt_run::settings::Settings;

    use super::*;

    fn open(optimizer: OptimizerKind, shape: &Shape, saved: &[u8]) -> Result<Optimizers, String> {
        let settings = LearnerSettings { optimizer, ..Settings::baseline().learner };
        Optimizers::new(&shape.matrices(), &settings, saved, &Device::flex())
    }

    /// The change that a step makes from zero, for a random gradient.
    fn change(optimizers: &mut Optimizers, seed: u64) -> Vec<f32> {
        let mut rng = Rng::new(seed);
        let noise = |matrix: Matrix| {
            tensor(
                matrix.range().map(|_| rng.unit() - 0.5).collect(),
                [matrix.rows, matrix.columns],
                &Device::flex(),
            )
        };
        let sums = Vec::from_iter(Shape::smallest().matrices().into_iter().map(noise));
        let mut weights = sums.iter().map(Tensor::zeros_like).collect();
        optimizers.step(&mut weights, sums, (1, 0.01), None);
        weights.into_iter().flat_map(values).collect()
    }

    #[test]
    fn a_saved_optimiser_goes_on_as_if_it_never_stopped_and_another_kind_starts_afresh() {
        let kinds = [OptimizerKind::Soap, OptimizerKind::AdamW, OptimizerKind::Muon];
        let shape = Shape::smallest();
        for (kind, other) in zip(kinds, kinds.into_iter().cycle().skip(1)) {
            let mut unbroken = open(kind, &shape, &[]).unwrap();
            (0..7).for_each(|seed| _ = change(&mut unbroken, seed));
            let saved = unbroken.save().unwrap();
            let mut resumed = open(kind, &shape, &saved).unwrap();
            assert!((7..14).all(|seed| change(&mut resumed, seed) == change(&mut unbroken, seed)));
            let first_change = |kind, saved| change(&mut open(kind, &shape, saved).unwrap(), 1);
            assert!(first_change(other, &saved) == first_change(other, &[]));
            assert!(first_change(other, &[]) != first_change(kind, &[]));
            assert!(open(kind, &Shape::new("cells-1", vec![32, 1]).unwrap(), &saved).is_err());
        }
    }
}
