//! Rounding a matrix so that the errors of its weights cancel.
//!
//! The weights are rounded one by one, and those that are left make up for each error as far as they can.
//! This is Babai's nearest plane, under a Fisher matrix that has one factor for rows and one for columns (Tseng et al. 2025).

use nalgebra::{DMatrix, DVector};
use uttt_network::Matrix;

/// The share of its mean diagonal that is added to a factor, since it is estimated from few positions.
const DAMPING: f64 = 0.03;

/// How much a matrix's rows, and its columns, can stand in for each other.
pub(crate) struct Feedback {
    /// Each has a unit diagonal. Below that, entry (later, own) is the share of an error in `later` that `own` can undo.
    rows: DMatrix<f64>,
    columns: DMatrix<f64>,
}

/// Cholesky's triangle of a Fisher `factor`, with each column divided by its diagonal.
fn shares(factor: DMatrix<f64>) -> DMatrix<f64> {
    let size = factor.nrows();
    let unit = DMatrix::identity(size, size);
    let damping = DAMPING * factor.trace() / size as f64;
    // A matrix that changes no prediction has no triangle.
    let Some(triangle) = (factor + &unit * damping).cholesky().map(|parts| parts.unpack()) else {
        return unit;
    };
    DMatrix::from_fn(size, size, |row, column| triangle[(row, column)] / triangle[(column, column)])
}

impl Feedback {
    /// From some `gradients` of `matrix`, each row by row, whose covariance is its Fisher matrix.
    /// With none, each weight is simply rounded to the nearest step.
    pub(crate) fn new<'a>(matrix: Matrix, gradients: impl Iterator<Item = &'a [f32]>) -> Feedback {
        let Matrix { rows, columns, .. } = matrix;
        let (mut of_rows, mut of_columns) = (DMatrix::zeros(rows, rows), DMatrix::zeros(columns, columns));
        for gradient in gradients {
            let gradient = DMatrix::from_row_slice(rows, columns, gradient).cast::<f64>();
            of_rows += &gradient * gradient.transpose();
            of_columns += gradient.transpose() * gradient;
        }
        Feedback { rows: shares(of_rows), columns: shares(of_columns) }
    }

    /// The matrix's `weights` as counts of a `step`.
    pub(crate) fn counts(&self, weights: &[f32], step: f32) -> Vec<i32> {
        let (rows, columns) = (self.rows.nrows(), self.columns.nrows());
        let mut counts = vec![0; weights.len()];
        // In steps. Both are zero for what is yet to be rounded.
        let mut errors = DMatrix::zeros(rows, columns);
        for row in (0..rows).rev() {
            let inherited = errors.tr_mul(&self.rows.column(row));
            let mut left = DVector::zeros(columns);
            for column in (0..columns).rev() {
                let exact = f64::from(weights[row * columns + column] / step);
                let count = (exact - inherited[column] - left.dot(&self.columns.column(column))).round();
                counts[row * columns + column] = count as i32;
                errors[(row, column)] = count - exact;
                left[column] = count - exact + inherited[column];
            }
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;

    use super::*;

    #[test]
    fn errors_cancel_in_the_direction_that_the_gradients_feel() {
        let matrix = Shape::smallest().matrices()[0];
        let mut rng = Rng::new(1);
        let weights = Vec::from_iter(matrix.range().map(|_| rng.below(9) as f32 + 0.3));
        let total_error = |feedback: Feedback| {
            (feedback.counts(&weights, 1.0).iter().sum::<i32>() as f32 - weights.iter().sum::<f32>()).abs()
        };
        let plain = Feedback::new(matrix, [].into_iter());
        assert_eq!(plain.counts(&weights, 1.0), Vec::from_iter(weights.iter().map(|&weight| weight as i32)));
        let ones = vec![1.0; weights.len()];
        let guided = total_error(Feedback::new(matrix, [&ones[..]].into_iter()));
        assert!(10.0 * guided < total_error(plain), "{guided}");
    }
}
