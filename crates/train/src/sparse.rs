//! The first layer's two passes. About one input in fifteen is active, so adding rows beats burn's dense product.
//!
//! The layer's matrix has a row for each input and then one for the bias. Every sum has a fixed order,
//! so the results do not depend on the vector instructions.

use fearless_simd::{Level, dispatch};
use uttt_engine::network::{HIDDEN_STEP, INPUTS};

use crate::batch::Batch;

/// What the gradient of an unused input is given in place of zero. Without it, Adam's moments decay
/// into denormal numbers, which x86 handles a hundred times more slowly.
const NEGLIGIBLE: f32 = 1e-15;

type Block = [f32; HIDDEN_STEP];

#[inline(always)]
fn add(sum: &mut Block, term: &Block) {
    sum.iter_mut().zip(term).for_each(|(sum, term)| *sum += term);
}

/// For each sample, the bias plus the rows of its inputs.
pub(crate) fn forward(matrix: &[f32], batch: &Batch) -> Vec<f32> {
    let (rows, blocks) = (matrix.as_chunks::<HIDDEN_STEP>().0, matrix.len() / (INPUTS + 1) / HIDDEN_STEP);
    let mut sums = vec![[0.0; HIDDEN_STEP]; batch.len() * blocks];
    dispatch!(Level::new(), _ => {
        // A block of every row fits in the second-level cache, where the whole matrix may not.
        for block in 0..blocks {
            for (sample, inputs) in batch.inputs().enumerate() {
                let mut sum = rows[INPUTS * blocks + block];
                for &input in inputs {
                    add(&mut sum, &rows[usize::from(input) * blocks + block]);
                }
                sums[sample * blocks + block] = sum;
            }
        }
    });
    sums.into_flattened()
}

/// The gradient of the matrix, from that of the sums.
pub(crate) fn backward(sum_gradients: &[f32], batch: &Batch) -> Vec<f32> {
    let (terms, blocks) =
        (sum_gradients.as_chunks::<HIDDEN_STEP>().0, sum_gradients.len() / batch.len() / HIDDEN_STEP);
    let mut users: Vec<Vec<u16>> = vec![Vec::new(); INPUTS];
    for (sample, inputs) in batch.inputs().enumerate() {
        inputs.iter().for_each(|&input| users[usize::from(input)].push(sample as u16));
    }
    users.push((0..batch.len()).map(|sample| sample as u16).collect());
    let mut rows = vec![[0.0; HIDDEN_STEP]; users.len() * blocks];
    dispatch!(Level::new(), _ => {
        for block in 0..blocks {
            for (input, samples) in users.iter().enumerate() {
                let mut sum = [NEGLIGIBLE; HIDDEN_STEP];
                for &sample in samples {
                    add(&mut sum, &terms[usize::from(sample) * blocks + block]);
                }
                rows[input * blocks + block] = sum;
            }
        }
    });
    rows.into_flattened()
}
