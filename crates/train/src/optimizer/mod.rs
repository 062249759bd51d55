//! AdamW, run in the eigenbases of each matrix's gradients: SOAP (Vyas et al. 2024).
//!
//! The matrices are so small that the rotations cost little, and they make each step count for much more.
//! Each matrix steps by itself, so they can all do so at once.

mod saved;

use nalgebra::{DMatrix, DMatrixView};
use rayon::prelude::*;
use uttt_network::Matrix;
use uttt_network::training::ForkJoin;

use self::saved::Saved;

/// The share of Adam's running mean of the gradient that each step keeps: its β₁.
const MEAN_KEPT: f32 = 0.9;
/// The share of the running mean of the gradient's square that each step keeps: Adam's β₂.
const SQUARE_KEPT: f32 = 0.99;
/// Adam's ε.
const EPSILON: f32 = 1e-7;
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

/// How far a step goes.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub(crate) learning_rate: f64,
    pub(crate) weight_decay: f64,
    /// The number of samples that the gradient is a sum over.
    pub(crate) samples: usize,
}

/// What the optimiser knows of one matrix.
struct MatrixState {
    matrix: Matrix,
    /// Adam's running means of the rotated gradient, and of its square.
    mean: Vec<f32>,
    square: Vec<f32>,
    /// A single row, such as a bias, is not rotated.
    bases: Option<[Eigenbasis; 2]>,
}

impl MatrixState {
    fn new(matrix: Matrix) -> MatrixState {
        let zeros = vec![0.0; matrix.range().len()];
        let bases = (matrix.rows > 1).then(|| [matrix.columns, matrix.rows].map(Eigenbasis::new));
        MatrixState { matrix, mean: zeros.clone(), square: zeros, bases }
    }

    /// Moves this matrix's `weights`, after `done` earlier steps.
    fn step(&mut self, weights: &mut [f32], gradient: &[f32], step: Step, done: u64) {
        // nalgebra stores columns where we store rows, so this is the transpose, which serves as well.
        let sums = DMatrixView::from_slice(gradient, self.matrix.columns, self.matrix.rows);
        let share = (step.samples as f32).recip();
        let mut values = sums.map(|sum| share * sum + NEGLIGIBLE);
        if let Some([left, right]) = &mut self.bases {
            let turned = values.transpose();
            left.covariance.gemm(COVARIANCE_RATE, &values, &turned, 1.0 - COVARIANCE_RATE);
            right.covariance.gemm(COVARIANCE_RATE, &turned, &values, 1.0 - COVARIANCE_RATE);
            if done.is_multiple_of(REFRESH) {
                left.refresh();
                right.refresh();
            }
            values = left.vectors.transpose() * values * &right.vectors;
        }
        self.adam(values.as_mut_slice(), step.learning_rate as f32, done + 1);
        if let Some([left, right]) = &self.bases {
            values = &left.vectors * values * right.vectors.transpose();
        }
        let kept = (1.0 - step.learning_rate * step.weight_decay) as f32;
        for (weight, change) in weights.iter_mut().zip(values.as_slice()) {
            *weight = *weight * kept + change;
        }
    }

    /// Turns each gradient in `values` into the change that Adam makes in step number `time` (Kingma and Ba 2015).
    fn adam(&mut self, values: &mut [f32], learning_rate: f32, time: u64) {
        let filled = |kept: f32| 1.0 - kept.powi(time.try_into().unwrap_or(i32::MAX));
        let rate = learning_rate / filled(MEAN_KEPT);
        let square_scale = filled(SQUARE_KEPT).recip();
        for ((value, mean), square) in values.iter_mut().zip(&mut self.mean).zip(&mut self.square) {
            let gradient = *value + NEGLIGIBLE;
            *mean = MEAN_KEPT * *mean + (1.0 - MEAN_KEPT) * gradient;
            *square = SQUARE_KEPT * *square + (1.0 - SQUARE_KEPT) * gradient * gradient;
            *value = -rate * *mean / ((square_scale * *square).sqrt() + EPSILON);
        }
    }
}

pub(crate) struct Optimizer {
    steps: u64,
    matrices: Vec<MatrixState>,
}

impl Optimizer {
    /// `saved` is an earlier [`Optimizer::save`], or empty for a fresh start.
    pub(crate) fn new(matrices: &[Matrix], saved: &[u8]) -> Result<Optimizer, String> {
        let mut optimizer =
            Optimizer { steps: 0, matrices: matrices.iter().copied().map(MatrixState::new).collect() };
        if !saved.is_empty() {
            let Saved { steps, values } = Saved::from_bytes(saved)?;
            if values.len() != optimizer.values().len() {
                return Err("it belongs to a network of another size".into());
            }
            optimizer.values().into_iter().zip(values).for_each(|(value, saved)| *value = saved);
            optimizer.steps = steps;
        }
        Ok(optimizer)
    }

    pub(crate) fn save(&mut self) -> Vec<u8> {
        Saved { steps: self.steps, values: self.values().into_iter().map(|value| *value).collect() }
            .to_bytes()
    }

    /// All of its numbers, in the order of [`Saved::values`].
    fn values(&mut self) -> Vec<&mut f32> {
        let mut means = Vec::new();
        let mut squares = Vec::new();
        let mut bases = Vec::new();
        for state in &mut self.matrices {
            means.extend(&mut state.mean);
            squares.extend(&mut state.square);
            for basis in state.bases.iter_mut().flatten() {
                bases.extend(basis.covariance.iter_mut().chain(basis.vectors.iter_mut()));
            }
        }
        means.into_iter().chain(squares).chain(bases).collect()
    }

    /// Moves `weights` against `gradient`.
    pub(crate) fn step(
        &mut self,
        mut weights: &mut [f32],
        gradient: &[f32],
        step: Step,
        fork_join: &mut ForkJoin,
    ) {
        let own_weights = |state: &MatrixState| {
            weights.split_off_mut(..state.matrix.range().len()).expect("the matrices lie one after another")
        };
        let by_matrix: Vec<&mut [f32]> = self.matrices.iter().map(own_weights).collect();
        fork_join.map(self.matrices.par_iter_mut().zip(by_matrix), |(state, weights)| {
            state.step(weights, &gradient[state.matrix.range()], step, self.steps);
        });
        self.steps += 1;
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

    /// The change that a step makes with no decay.
    fn change(optimizer: &mut Optimizer, gradient: &[f32]) -> Vec<f32> {
        let mut weights = vec![0.0; gradient.len()];
        let step = Step { learning_rate: 0.01, weight_decay: 0.0, samples: 1 };
        optimizer.step(&mut weights, gradient, step, &mut ForkJoin::untimed());
        weights
    }

    #[test]
    fn a_bias_takes_the_steps_of_adam_with_decay_on_the_mean_gradient() {
        let matrices = Shape::smallest().matrices();
        let bias = matrices.iter().find(|matrix| matrix.rows == 1).unwrap().range().start;
        let mut optimizer = Optimizer::new(&matrices, &[]).unwrap();
        let mut weights = vec![1.0; Shape::smallest().weight_count()];
        let mut expected = 1.0;
        let mut mean = 0.0;
        let mut square = 0.0;
        // Gradients this small show ε, and with it their scale.
        for (time, gradient) in (1..).zip([3e-7, -1e-7, 2e-7f64]) {
            let step = Step { learning_rate: 0.1, weight_decay: 0.5, samples: 4 };
            let sums = vec![4.0 * gradient as f32; weights.len()];
            optimizer.step(&mut weights, &sums, step, &mut ForkJoin::untimed());
            mean = 0.9 * mean + 0.1 * gradient;
            square = 0.99 * square + 0.01 * gradient * gradient;
            let root = (square / (1.0 - 0.99f64.powi(time))).sqrt();
            expected = 0.95 * expected - 0.1 * mean / (1.0 - 0.9f64.powi(time)) / (root + 1e-7);
            assert!((f64::from(weights[bias]) - expected).abs() < 1e-5);
        }
    }

    #[test]
    fn a_saved_optimiser_takes_the_steps_of_one_that_never_stopped() {
        let matrices = Shape::smallest().matrices();
        let mut rng = Rng::new(1);
        let mut unbroken = Optimizer::new(&matrices, &[]).unwrap();
        for _ in 0..7 {
            change(&mut unbroken, &noise(&mut rng));
        }
        let saved = unbroken.save();
        let mut resumed = Optimizer::new(&matrices, &saved).unwrap();
        for _ in 0..7 {
            let gradient = noise(&mut rng);
            assert!(change(&mut resumed, &gradient) == change(&mut unbroken, &gradient));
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
            let before = optimizer.matrices[0].bases.as_ref().unwrap()[0].vectors.clone();
            let change = change(&mut optimizer, &gradient);
            let along: f32 = change.iter().zip(&gradient).map(|(change, each)| change * each / length).sum();
            assert!((along + 0.01).abs() < 1e-3, "{along}");
            refreshes
                .extend((optimizer.matrices[0].bases.as_ref().unwrap()[0].vectors != before).then_some(step));
        }
        assert_eq!(refreshes, [0, 10, 20]);
        for basis in optimizer.matrices[0].bases.as_ref().unwrap() {
            let expected = length * length * (1.0 - (1.0 - COVARIANCE_RATE).powi(25));
            assert!((basis.covariance.trace() / expected - 1.0).abs() < 1e-3);
        }
    }
}
