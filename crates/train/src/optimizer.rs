//! burn's Adam, run in the eigenbases of each matrix's gradients: SOAP (Vyas et al. 2024).
//!
//! The matrices are so small that the rotations cost little, and they make each step count for much more.

use burn::module::{Module, Param, ParamId};
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device, Tensor};
use nalgebra::{DMatrix, DMatrixView};
use uttt_network::Matrix;
use uttt_network::training::{tensor, values};
use uttt_store::Format;

const FORMAT: Format = Format { magic: *b"UTTTOPTM", version: 1, noun: "optimiser's state" };

/// The steps between refreshes of the bases.
const REFRESH: u64 = 10;
/// The weight of each step in the running covariances.
const COVARIANCE_RATE: f32 = 0.02;
/// What every gradient is given on top. Without it, the running means for an unused weight decay
/// into denormal numbers, which x86 handles a hundred times more slowly.
const NEGLIGIBLE: f32 = 1e-15;

/// The covariance of a matrix's rows or of its columns, and its eigenvectors as far as they are known.
struct Eigenbasis {
    covariance: DMatrix<f32>,
    vectors: DMatrix<f32>,
}

impl Eigenbasis {
    fn new(size: usize) -> Eigenbasis {
        Eigenbasis { covariance: DMatrix::zeros(size, size), vectors: DMatrix::identity(size, size) }
    }

    /// One step of subspace iteration. The basis moves little and keeps its signs, so Adam's moments stay valid.
    fn refresh(&mut self) {
        // In a direction with no gradient, the old basis stays.
        let pushed =
            &self.covariance * &self.vectors / (self.covariance.trace() + NEGLIGIBLE) + &self.vectors * 1e-6;
        self.vectors = pushed.qr().q();
    }
}

/// What Adam moves: it starts at zero each time, and so ends as the step, in the rotated bases.
#[derive(Module, Debug)]
struct Step {
    change: Param<Tensor<1>>,
}

pub(crate) struct Optimizer {
    adam: ModuleOptimizer,
    steps: u64,
    matrices: Vec<(Matrix, [Eigenbasis; 2])>,
}

/// nalgebra stores columns where we store rows, so this is the transpose, which serves as well.
fn view(matrix: Matrix, all: &[f32]) -> DMatrixView<'_, f32> {
    DMatrixView::from_slice(&all[matrix.range()], matrix.columns, matrix.rows)
}

impl Optimizer {
    /// `saved` is an earlier [`Optimizer::save`], or empty for a fresh start.
    pub(crate) fn new(matrices: &[Matrix], saved: &[u8]) -> Result<Optimizer, String> {
        let matrices = matrices.iter().copied().filter(|matrix| matrix.rows > 1);
        let mut optimizer = Optimizer {
            adam: AdamConfig::new().with_beta_2(0.99).with_epsilon(1e-7).init(),
            steps: 0,
            matrices: matrices
                .map(|matrix| (matrix, [matrix.columns, matrix.rows].map(Eigenbasis::new)))
                .collect(),
        };
        if saved.is_empty() {
            return Ok(optimizer);
        }
        let (adam, steps, bases): (Vec<u8>, u64, Vec<f32>) =
            FORMAT.decode(saved).map_err(|fault| fault.to_string())?;
        if bases.len() != optimizer.eigenbasis_values().count() {
            return Err("it belongs to a network of another size".into());
        }
        optimizer.eigenbasis_values().zip(bases).for_each(|(value, saved)| *value = saved);
        let adam =
            optimizer.adam.from_bytes(Bytes::from_bytes_vec(adam)).map_err(|fault| fault.to_string())?;
        Ok(Optimizer { adam, steps, matrices: optimizer.matrices })
    }

    pub(crate) fn save(&mut self) -> Result<Vec<u8>, String> {
        let adam = self.adam.into_bytes().map_err(|fault| fault.to_string())?.to_vec();
        let bases: Vec<f32> = self.eigenbasis_values().map(|value| *value).collect();
        Ok(FORMAT.encode(&(adam, self.steps, bases)))
    }

    fn eigenbasis_values(&mut self) -> impl Iterator<Item = &mut f32> {
        let bases = self.matrices.iter_mut().flat_map(|(_, bases)| bases);
        bases.flat_map(|each| each.covariance.iter_mut().chain(each.vectors.iter_mut()))
    }

    /// The change to make to the weights.
    pub(crate) fn step(&mut self, learning_rate: f64, mut gradient: Vec<f32>) -> Vec<f32> {
        gradient.iter_mut().for_each(|each| *each += NEGLIGIBLE);
        for (matrix, [left, right]) in &mut self.matrices {
            let plain = view(*matrix, &gradient);
            let turned = view(*matrix, &gradient).transpose();
            left.covariance.gemm(COVARIANCE_RATE, &plain, &turned, 1.0 - COVARIANCE_RATE);
            right.covariance.gemm(COVARIANCE_RATE, &turned, &plain, 1.0 - COVARIANCE_RATE);
            if self.steps.is_multiple_of(REFRESH) {
                left.refresh();
                right.refresh();
            }
            let rotated = left.vectors.transpose() * plain * &right.vectors;
            gradient[matrix.range()].copy_from_slice(rotated.as_slice());
        }
        self.steps += 1;

        let id = ParamId::from(1u64);
        let count = gradient.len();
        let device = Device::flex();
        let mut gradients = GradientsParams::new();
        gradients.register(id, tensor(gradient, [count], &device) + NEGLIGIBLE);
        let zero = Step {
            change: Param::initialized(id, Tensor::zeros([count], &device.autodiff()).require_grad()),
        };
        let mut change = values(self.adam.step(learning_rate, zero, gradients).change.val());
        for (matrix, [left, right]) in &self.matrices {
            let restored = &left.vectors * view(*matrix, &change) * right.vectors.transpose();
            change[matrix.range()].copy_from_slice(restored.as_slice());
        }
        change
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;

    use super::*;

    fn noise(rng: &mut Rng) -> Vec<f32> {
        (0..Shape::smallest().weight_count()).map(|_| rng.unit() - 0.5).collect()
    }

    #[test]
    fn a_saved_optimiser_takes_the_steps_of_one_that_never_stopped() {
        let matrices = Shape::smallest().matrices();
        let mut rng = Rng::new(1);
        let mut unbroken = Optimizer::new(&matrices, &[]).unwrap();
        for _ in 0..7 {
            unbroken.step(0.01, noise(&mut rng));
        }
        let saved = unbroken.save().unwrap();
        let mut resumed = Optimizer::new(&matrices, &saved).unwrap();
        for _ in 0..7 {
            let gradient = noise(&mut rng);
            assert!(resumed.step(0.01, gradient.clone()) == unbroken.step(0.01, gradient));
        }
        assert!(Optimizer::new(&matrices[1..], &saved).is_err());
    }

    /// A gradient of rank one is one number in its own eigenbases, where plain Adam would move every weight by the rate.
    #[test]
    fn steps_follow_the_eigenbases_which_are_refreshed_at_intervals() {
        let matrix = Shape::smallest().matrices()[0];
        let mut optimizer = Optimizer::new(&[matrix], &[]).unwrap();
        let factor = |index: usize| (index as f32 + 1.0).sin();
        let gradient: Vec<f32> = matrix
            .range()
            .map(|index| factor(index / matrix.columns) * factor(index % matrix.columns))
            .collect();
        let length = gradient.iter().map(|each| each * each).sum::<f32>().sqrt();
        let mut refreshes = Vec::new();
        for step in 0..25 {
            let before = optimizer.matrices[0].1[0].vectors.clone();
            let change = optimizer.step(0.01, gradient.clone());
            let along: f32 = change.iter().zip(&gradient).map(|(change, each)| change * each / length).sum();
            assert!((along + 0.01).abs() < 1e-3, "{along}");
            refreshes.extend((optimizer.matrices[0].1[0].vectors != before).then_some(step));
        }
        assert_eq!(refreshes, [0, 10, 20]);
        for basis in &optimizer.matrices[0].1 {
            let expected = length * length * (1.0 - (1.0 - COVARIANCE_RATE).powi(25));
            assert!((basis.covariance.trace() / expected - 1.0).abs() < 1e-3);
        }
    }
}
