//! AdamW, run in the eigenbases of each matrix's gradients: SOAP (Vyas et al. 2024).
//!
//! The matrices are so small that the rotations cost little, and they make each step count for much more.

use burn::Tensor;
use burn::tensor::Device;
use burn_optim::{AdamW, AdamWState, LearningRate, Optimizer, RecordState, StateSink, StateSource};
use nalgebra::DMatrix;
use uttt_network::training::{tensor, values};

/// The steps between refreshes of the bases.
const REFRESH: usize = 10;
/// The weight of each step in the running covariances.
const COVARIANCE_RATE: f32 = 0.02;
/// What every gradient is given on top. Without it, the running means for an unused weight decay
/// into denormal numbers, which x86 handles a hundred times more slowly.
pub(super) const NEGLIGIBLE: f32 = 1e-15;

#[derive(Clone)]
pub(super) struct Soap {
    /// It must have no decay of its own.
    pub(super) adam: AdamW,
    pub(super) weight_decay: f64,
}

#[derive(Clone)]
pub(super) struct SoapState<const D: usize> {
    /// Adam's moments of the rotated gradient.
    adam: AdamWState<D>,
    /// For the columns and then for the rows: their covariance, and a matrix whose rows are its eigenvectors.
    bases: Vec<[Tensor<D>; 2]>,
}

/// The names of [`SoapState::bases`] in a record.
pub(super) const BASES: [[&str; 2]; 2] =
    [["column_covariance", "column_basis"], ["row_covariance", "row_basis"]];

impl<const D: usize> RecordState for SoapState<D> {
    fn state_flatten(&self, prefix: &str, sink: &mut StateSink) {
        self.adam.state_flatten(prefix, sink);
        for (name, tensor) in BASES.as_flattened().iter().zip(self.bases.as_flattened()) {
            sink.push_tensor(prefix, name, tensor.to_data());
        }
    }

    fn state_unflatten(prefix: &str, source: &mut StateSource, device: &Device) -> Option<Self> {
        let adam = AdamWState::state_unflatten(prefix, source, device)?;
        let mut take = |name| Some(Tensor::from_data(source.take_tensor(prefix, name)?, device));
        let bases = BASES.into_iter().map(|[covariance, basis]| Some([take(covariance)?, take(basis)?]));
        Some(SoapState { adam, bases: bases.collect::<Option<_>>()? })
    }
}

/// One step of subspace iteration. The basis moves little and keeps its signs, so Adam's moments stay valid.
///
/// burn has no fast QR decomposition, so this runs on the host.
fn refreshed<const D: usize>(covariance: &Tensor<D>, basis: &Tensor<D>) -> Tensor<D> {
    let size = basis.dims()[0];
    // nalgebra stores columns where burn stores rows, so here the eigenvectors are columns.
    let [covariance, vectors] =
        [covariance, basis].map(|own| DMatrix::from_vec(size, size, values(own.clone())));
    // In a direction with no gradient, the old basis stays.
    let pushed = &covariance * &vectors / (covariance.trace() + NEGLIGIBLE) + &vectors * 1e-6;
    tensor(pushed.qr().q().as_slice().to_vec(), basis.dims(), &basis.device())
}

impl Optimizer for Soap {
    type State<const D: usize> = SoapState<D>;

    /// `weights` must be a matrix.
    fn step<const D: usize>(
        &self,
        rate: LearningRate,
        weights: Tensor<D>,
        gradient: Tensor<D>,
        state: Option<SoapState<D>>,
    ) -> (Tensor<D>, Option<SoapState<D>>) {
        let (adam, mut bases) = state.map_or((None, Vec::new()), |state| (Some(state.adam), state.bases));
        if bases.is_empty() {
            let identity =
                |side: usize| Tensor::<2>::eye(weights.dims()[side], &weights.device()).unsqueeze::<D>();
            bases.extend([1, 0].map(|side| [identity(side).zeros_like(), identity(side)]));
        }
        let is_due = adam.as_ref().is_none_or(|adam| adam.momentum.time.is_multiple_of(REFRESH));
        let update = |([covariance, basis], side): ([Tensor<D>; 2], Tensor<D>)| {
            let outer = side.clone().matmul(side.transpose());
            let covariance = covariance * (1.0 - COVARIANCE_RATE) + outer * COVARIANCE_RATE;
            let basis = if is_due { refreshed(&covariance, &basis) } else { basis };
            [covariance, basis]
        };
        let bases = Vec::from_iter(
            bases.into_iter().zip([gradient.clone().transpose(), gradient.clone()]).map(update),
        );
        let [columns, rows] = [0, 1].map(|side| bases[side][1].clone());
        let rotated = rows.clone().matmul(gradient).matmul(columns.clone().transpose()) + NEGLIGIBLE;
        let (change, adam) = self.adam.step(rate, rotated.zeros_like(), rotated, adam);
        let weights =
            weights * (1.0 - rate * self.weight_decay) + rows.transpose().matmul(change).matmul(columns);
        (weights, adam.map(|adam| SoapState { adam, bases }))
    }

    fn to_device<const D: usize>(state: SoapState<D>, device: &Device) -> SoapState<D> {
        let bases = state.bases.into_iter().map(|pair| pair.map(|tensor| tensor.to_device(device)));
        SoapState { adam: AdamW::to_device(state.adam, device), bases: bases.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A gradient of rank one is one number in its own eigenbases, where plain Adam would move every weight by the rate.
    #[test]
    fn steps_follow_the_eigenbases_which_are_refreshed_at_intervals() {
        let soap = Soap { adam: crate::optimizer::adam(0.0), weight_decay: 0.0 };
        let factor = |index: usize| (index as f32 + 1.0).sin();
        let numbers = Vec::from_iter((0..96).map(|index| factor(index / 32) * factor(index % 32)));
        let length = numbers.iter().map(|each| each * each).sum::<f32>().sqrt();
        let gradient = tensor(numbers, [3, 32], &Device::flex());
        let (mut state, mut basis, mut refreshes) = (None, Vec::new(), Vec::new());
        for step in 0..25 {
            let change;
            (change, state) = soap.step(0.01, gradient.zeros_like(), gradient.clone(), state);
            let along = values((change * gradient.clone()).sum())[0] / length;
            assert!((along + 0.01).abs() < 1e-3, "{along}");
            let before = std::mem::replace(&mut basis, values(state.as_ref().unwrap().bases[0][1].clone()));
            refreshes.extend((basis != before).then_some(step));
        }
        assert_eq!(refreshes, [0, 10, 20]);
    }
}
