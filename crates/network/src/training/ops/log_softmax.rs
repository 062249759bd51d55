//! The log-softmax over each position's legal moves.

use std::iter::zip;

use burn::Tensor;
use burn::tensor::activation::log_softmax;

use super::{Activation, Kernel, View, run};
use crate::softmax;
use crate::training::{Inputs, tensor};

/// A logit whose probability is 0.
const ILLEGAL: f32 = -1e9;

impl Inputs {
    /// `logits` has a row for each move.
    pub(crate) fn log_softmax(&self, logits: &Tensor<2>) -> Tensor<2> {
        if self.has_kernels {
            return run(LogSoftmax(self.move_counts.clone()), &[logits], Activation::Identity);
        }
        let shape = [self.move_counts.len(), 81];
        let mut penalties = vec![ILLEGAL; 81 * shape[0]];
        self.legal_rows.iter().for_each(|&row| penalties[row] = 0.0);
        log_softmax(logits.clone().reshape(shape) + tensor(penalties, shape, &self.device), 1)
            .reshape([-1, 1])
    }

    /// The log-softmax of each row of `logits`.
    pub(crate) fn log_softmax_of_rows(&self, logits: &Tensor<2>) -> Tensor<2> {
        if self.has_kernels {
            let [rows, width] = logits.dims();
            return run(LogSoftmax(vec![width; rows]), &[logits], Activation::Identity);
        }
        log_softmax(logits.clone(), 1)
    }
}

/// It holds the size of each group of logits.
struct LogSoftmax(Vec<usize>);

impl LogSoftmax {
    /// The softmax of each group, as `finish` changes it. That is also given the places of the group.
    fn map_chances(&self, logits: View<'_>, finish: impl Fn(&mut [f32], std::ops::Range<usize>)) -> Vec<f32> {
        let mut chances = logits.values.to_vec();
        let mut start = 0;
        for count in &self.0 {
            let rows = start..start + count;
            softmax(&mut chances[rows.clone()]);
            finish(&mut chances[rows.clone()], rows);
            start += count;
        }
        chances
    }
}

impl Kernel for LogSoftmax {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        let logarithms = self.map_chances(inputs[0], |chances, rows| {
            // Any logit, less the logarithm of its chance, is log Σ exp(logit). The largest gives it most exactly.
            let logits = &inputs[0].values[rows];
            let [logit, chance] = [logits, chances].map(|all| all.iter().copied().fold(f32::MIN, f32::max));
            let offset = chance.ln();
            zip(chances, logits).for_each(|(output, own)| *output = own - logit + offset);
        });
        (logarithms, inputs[0].width)
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        vec![self.map_chances(inputs[0], |chances, rows| {
            let gradient = &gradient.values[rows];
            let total: f32 = gradient.iter().sum();
            zip(chances, gradient).for_each(|(chance, own)| *chance = own - *chance * total);
        })]
    }
}
