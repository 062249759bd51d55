//! burn's Adam, run in the eigenbases of each matrix's gradients: SOAP (Vyas et al. 2024).
//!
//! The matrices are so small that the rotations cost little, and they make each step count for much more.

use burn::module::{Module, Param, ParamId};
use burn::optim::{AdamConfig, GradientsParams, ModuleOptimizer};
use burn::tensor::{Bytes, Device, Tensor};
use nalgebra::{DMatrix, DMatrixView};
use uttt_engine::network::{Layout, Matrix};
use uttt_engine::store::Format;

use crate::network::{tensor, values};

const FORMAT: Format = Format { magic: *b"UTTTOPTM", version: 1, noun: "optimiser's state" };

/// The steps between refreshes of the bases.
const REFRESH: u64 = 10;
/// The weight of each step in the running covariances.
const COVARIANCE_RATE: f32 = 0.02;
/// What every gradient is given on top. Without it, the running means for an unused weight decay
/// into denormal numbers, which x86 handles a hundred times more slowly.
const NEGLIGIBLE: f32 = 1e-15;

/// The covariance of a matrix's rows or of its columns, and its eigenvectors as far as they are known.
struct Side {
    covariance: DMatrix<f32>,
    basis: DMatrix<f32>,
}

impl Side {
    fn new(size: usize) -> Side {
        Side { covariance: DMatrix::zeros(size, size), basis: DMatrix::identity(size, size) }
    }

    /// One step of subspace iteration. The basis moves little and keeps its signs, so Adam's moments stay valid.
    fn refresh(&mut self) {
        // In a direction with no gradient, the old basis stays.
        let pushed =
            &self.covariance * &self.basis / (self.covariance.trace() + NEGLIGIBLE) + &self.basis * 1e-6;
        self.basis = pushed.qr().q();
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
    matrices: Vec<(Matrix, [Side; 2])>,
}

/// nalgebra stores columns where we store rows, so this is the transpose, which serves as well.
fn view(matrix: Matrix, all: &[f32]) -> DMatrixView<'_, f32> {
    DMatrixView::from_slice(&all[matrix.range()], matrix.columns, matrix.rows)
}

impl Optimizer {
    /// `saved` is an earlier [`Optimizer::save`], or empty for a fresh start.
    pub(crate) fn new(layout: &Layout, saved: &[u8]) -> Result<Optimizer, String> {
        let matrices = layout.matrices().filter(|matrix| matrix.rows > 1);
        let mut optimizer = Optimizer {
            adam: AdamConfig::new().with_beta_2(0.99).with_epsilon(1e-7).init(),
            steps: 0,
            matrices: matrices.map(|matrix| (matrix, [matrix.columns, matrix.rows].map(Side::new))).collect(),
        };
        if saved.is_empty() {
            return Ok(optimizer);
        }
        let (adam, steps, sides): (Vec<u8>, u64, Vec<f32>) =
            FORMAT.decode(saved).map_err(|fault| fault.to_string())?;
        if sides.len() != optimizer.side_values().count() {
            return Err("it belongs to a network of another size".into());
        }
        optimizer.side_values().zip(sides).for_each(|(value, saved)| *value = saved);
        let adam =
            optimizer.adam.from_bytes(Bytes::from_bytes_vec(adam)).map_err(|fault| fault.to_string())?;
        Ok(Optimizer { adam, steps, matrices: optimizer.matrices })
    }

    pub(crate) fn save(&mut self) -> Result<Vec<u8>, String> {
        let adam = self.adam.into_bytes().map_err(|fault| fault.to_string())?.to_vec();
        let sides: Vec<f32> = self.side_values().map(|value| *value).collect();
        Ok(FORMAT.encode(&(adam, self.steps, sides)))
    }

    fn side_values(&mut self) -> impl Iterator<Item = &mut f32> {
        let sides = self.matrices.iter_mut().flat_map(|(_, sides)| sides);
        sides.flat_map(|side| side.covariance.iter_mut().chain(side.basis.iter_mut()))
    }

    /// The change to make to the weights.
    pub(crate) fn step(&mut self, learning_rate: f64, mut gradient: Vec<f32>) -> Vec<f32> {
        gradient.iter_mut().for_each(|slope| *slope += NEGLIGIBLE);
        for (matrix, [left, right]) in &mut self.matrices {
            let plain = view(*matrix, &gradient);
            let turned = view(*matrix, &gradient).transpose();
            left.covariance.gemm(COVARIANCE_RATE, &plain, &turned, 1.0 - COVARIANCE_RATE);
            right.covariance.gemm(COVARIANCE_RATE, &turned, &plain, 1.0 - COVARIANCE_RATE);
            if self.steps.is_multiple_of(REFRESH) {
                left.refresh();
                right.refresh();
            }
            let rotated = left.basis.transpose() * plain * &right.basis;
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
            let restored = &left.basis * view(*matrix, &change) * right.basis.transpose();
            change[matrix.range()].copy_from_slice(restored.as_slice());
        }
        change
    }
}
