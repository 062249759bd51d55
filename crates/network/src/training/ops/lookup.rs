//! Sums of looked-up rows: embeddings, pooling, and the way from boards to lines and to moves.

use std::iter::zip;
use std::sync::Arc;

use burn::Tensor;
use burn::tensor::Device;
use fearless_simd::Simd;

use super::{Activation, Block, Kernel, View, run};
use crate::math::FloatOps;
use crate::training::tensors::select;
use crate::training::{Inputs, tensor, values};

/// A row of the output, a row of the source that is added to it, and the factor on that.
pub(crate) type Link = (u32, u32, f32);

/// A constant matrix with few entries, which says what each row of an output takes from the rows of a source.
#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a batch has only a dozen")]
pub(crate) enum Lookup {
    /// For the kernel.
    Sparse(Arc<Vec<Link>>),
    /// A matrix for each position, or one for all. It has a column for each row that a position has in the source.
    Dense(Tensor<3>),
    /// The output is the source, which has this number of rows for each position.
    Identity(usize),
}

/// A term of a sum.
pub(crate) struct Term(Lookup, Tensor<2>, f32);

impl Term {
    pub(crate) fn times(self, factor: f32) -> Term {
        Term(self.0, self.1, factor)
    }
}

impl Lookup {
    /// From pairs of an output's row and a source's.
    pub(in crate::training) fn sparse(pairs: impl Iterator<Item = (usize, usize)>) -> Lookup {
        Lookup::Sparse(Arc::new(pairs.map(|(row, source)| (row as u32, source as u32, 1.0)).collect()))
    }

    /// From such pairs within one position, for all of them.
    pub(in crate::training) fn shared(
        [rows, sources]: [usize; 2],
        pairs: impl Iterator<Item = (usize, usize)>,
        device: &Device,
    ) -> Lookup {
        let mut matrix = vec![0.0; rows * sources];
        pairs.for_each(|(row, source)| matrix[row * sources + source] = 1.0);
        Lookup::Dense(tensor(matrix, [1, rows, sources], device))
    }

    /// From the one source of each row.
    pub(in crate::training) fn one_hot(
        shape: [usize; 3],
        sources: impl Iterator<Item = usize>,
        device: &Device,
    ) -> Lookup {
        Lookup::Dense(select(Tensor::eye(shape[2], device), sources).reshape(shape))
    }

    pub(crate) fn of(&self, source: &Tensor<2>) -> Term {
        Term(self.clone(), source.clone(), 1.0)
    }
}

impl Inputs {
    /// For each position, its moves, weighted by their priors. No gradient goes back to those.
    pub(crate) fn mean_under(&self, log_policy: &Tensor<2>) -> Lookup {
        let priors = log_policy.clone().inner().exp();
        let Lookup::Sparse(moves) = &self.move_positions else {
            return Lookup::Dense(priors.reshape([-1, 1, 81]));
        };
        let links =
            zip(moves.iter(), values(priors)).map(|(&(mv, position, _), prior)| (position, mv, prior));
        Lookup::Sparse(Arc::new(links.collect()))
    }

    pub(crate) fn sum<const N: usize>(&self, terms: [Term; N], activation: Activation) -> Tensor<2> {
        let width = terms[0].1.dims()[1];
        assert!(
            terms.iter().all(|term| term.1.dims()[1] == width),
            "the terms of a sum must be equally wide"
        );
        let mut sparse = Vec::new();
        let mut dense = Vec::new();
        for Term(lookup, source, factor) in &terms {
            let by_position =
                |rows: usize| source.clone().reshape([-1, rows as isize, width as isize]) * *factor;
            match lookup {
                Lookup::Sparse(links) => sparse.push((links.clone(), *factor)),
                Lookup::Dense(matrix) => dense.push(matrix.clone().matmul(by_position(matrix.dims()[2]))),
                Lookup::Identity(rows) => dense.push(by_position(*rows)),
            }
        }
        match dense.into_iter().reduce(Tensor::add) {
            Some(sum) => activation.apply(sum.flatten(0, 1)),
            None => run(LookupSum(sparse), &terms.each_ref().map(|term| &term.1), activation),
        }
    }
}

/// For each input, its links and the factor on them.
struct LookupSum(Vec<(Arc<Vec<Link>>, f32)>);

/// Along each link, adds a row of `from` to the start of a row of `sums`, whose rows are `width` apart.
pub(crate) fn add_rows(
    links: impl Iterator<Item = Link> + Clone,
    from: View<'_>,
    sums: &mut [f32],
    width: usize,
) {
    #[inline(always)]
    fn add<S: Simd, const B: usize>(
        simd: S,
        links: impl Iterator<Item = Link> + Clone,
        from: View<'_>,
        sums: &mut [Block],
        stride: usize,
    ) {
        let (from, length) = from.blocks();
        for first in (0..length).step_by(B) {
            for (row, source, factor) in links.clone() {
                let terms = &from[source as usize * length + first..][..B];
                let sums = &mut sums[row as usize * stride + first..][..B];
                for block in 0..B {
                    sums[block] = simd.add_scaled(sums[block], &terms[block], factor);
                }
            }
        }
    }
    in_blocks!(from.width / 16, add(links, from, sums.as_chunks_mut().0, width / 16));
}

impl Kernel for LookupSum {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        let rows = self.0[0].0.iter().fold(0, |most, link| link.0.max(most)) as usize + 1;
        let mut sums = vec![0.0; rows * inputs[0].width];
        for ((links, factor), &input) in zip(&self.0, inputs) {
            let links = links.iter().map(|&(row, source, weight)| (row, source, weight * factor));
            add_rows(links, input, &mut sums, input.width);
        }
        (sums, inputs[0].width)
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        let for_input = |((links, factor), input): (&(Arc<Vec<Link>>, f32), &View<'_>)| {
            let mut sums = vec![0.0; input.values.len()];
            let links = links.iter().map(|&(row, source, weight)| (source, row, weight * factor));
            add_rows(links, gradient, &mut sums, input.width);
            sums
        };
        zip(&self.0, inputs).map(for_input).collect()
    }
}
