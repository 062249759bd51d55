//! A batch's gradient on the threads of the CPU.
//!
//! The encoders run first, once for each profile or class that the batch has, in *bands* of those entries.
//! Then each slice of the batch runs the other layers, forward and back, with its rows of the tables as leaves.
//! Last, the gradients of those leaves go back through the bands. Every band and every slice is its own graph in burn,
//! and their results are added in a fixed order, so the number of threads changes nothing.

use std::iter::zip;
use std::ops::Range;
use std::sync::Arc;

use burn::Tensor;
use burn::backend::Flex;
use burn::backend::tensor::FloatTensor;
use burn::tensor::Device;
use rayon::prelude::*;

use super::inputs::{distinct, encoder_inputs};
use super::loss::Loss;
use super::ops::{Block, Kernel, Link, View, add_rows, affine, on_cpu, run};
use super::pass::bind;
use super::tensors::{gradients_of, leaf, with_leaves};
use super::{Activation, Batch, FloatNetwork, FloatPass, ForkJoin, Gradient, Inputs, Slices, tensor};
use crate::features::Subject;
use crate::layers::Encoder;
use crate::phases::varied;

/// The entries in a band. Its activations fit the second-level cache.
const BAND: usize = 256;

/// For each parameter or table, a gradient if it has one.
type Gradients = Vec<Option<FloatTensor<Flex>>>;

fn taken_from(gradients: &mut burn::tensor::Gradients, tensors: &[Tensor<2>]) -> Gradients {
    gradients_of(tensors, gradients).iter().map(|own| own.as_ref().map(on_cpu)).collect()
}

/// Some entries after their way through an encoder.
struct Band<'a> {
    /// The encoder's number.
    encoder: usize,
    /// In rising order.
    entries: &'a [u16],
    /// For each entry that the batch uses, its place among the entries of all bands of this encoder.
    rows: &'a [u16],
    /// The network's, with the encoder's hidden layers as leaves. Then each encoder's joined matrix, its own as a leaf.
    weights: Vec<Tensor<2>>,
    /// The encoder's outputs, side by side.
    outputs: Tensor<2>,
}

impl Band<'_> {
    /// For each of a slice's rising `entries` that it has: the entry's row in the slice, and its row here.
    fn links(&self, entries: &[u16]) -> Vec<Link> {
        let first = entries.partition_point(|&entry| entry < self.entries[0]);
        let own = entries[first..].iter().take_while(|&entry| Some(entry) <= self.entries.last());
        zip(first as u32.., own)
            .map(|(row, &entry)| (row, u32::from(self.rows[usize::from(entry)]) % BAND as u32, 1.0))
            .collect()
    }
}

struct SliceGradient {
    phase: usize,
    /// Of the weights as that phase has them.
    weights: Gradients,
    /// For each output of each encoder, the gradient of the slice's table, if it was used.
    tables: Vec<Gradients>,
    losses: Tensor<1>,
}

/// Starts a backward pass from a given gradient, which burn otherwise starts only from a sum.
struct Seed(Vec<f32>);

impl Kernel for Seed {
    fn forward(&mut self, _: &[View<'_>]) -> (Vec<f32>, usize) {
        (vec![0.0], 1)
    }

    fn backward(self: Box<Self>, _: &[View<'_>], _: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        vec![self.0]
    }
}

/// The columns of each of its outputs, when they stand side by side.
fn columns(encoder: &Encoder) -> impl Iterator<Item = Range<usize>> {
    encoder
        .outputs
        .iter()
        .scan(0, |end, output| Some(std::mem::replace(end, *end + output.matrix.columns)..*end))
}

impl FloatNetwork {
    /// The gradient for `slices`, on the current rayon pool. `weights` must be on the CPU.
    pub fn cpu_gradient(
        &self,
        weights: &[Tensor<2>],
        slices: &Slices<'_>,
        fork_join: &mut ForkJoin,
    ) -> Gradient {
        let batches = fork_join.map((0..slices.count).into_par_iter(), |slice| {
            let batch = (slices.gather)(slice);
            (Inputs::for_kernels(&batch.positions), batch)
        });
        let used = [Subject::Boards, Subject::Cells].map(|subject| {
            distinct(
                subject,
                batches.iter().flat_map(|(inputs, _)| &inputs.entries[subject as usize]).copied(),
            )
        });
        let tasks = self.encoders.iter().enumerate().flat_map(|(number, encoder)| {
            let (entries, rows) = &used[encoder.subject as usize];
            entries.chunks(BAND).map(move |entries| (number, entries, rows))
        });
        // The matrices of an encoder's outputs are joined, so that a band needs one product for them all.
        let joined = self.encoders.iter().map(|encoder| {
            Tensor::cat(encoder.outputs.iter().map(|output| weights[output.number].clone()).collect(), 1)
        });
        let with_joined = Vec::from_iter(weights.iter().cloned().chain(joined));
        let bands = fork_join.map(Vec::from_iter(tasks).into_par_iter(), |(number, entries, rows)| {
            let (encoder, matrix) = (&self.encoders[number], weights.len() + number);
            let is_own = |own| own == matrix || encoder.hidden.iter().any(|layer| layer.number == own);
            let weights = with_leaves(&with_joined, is_own);
            let hidden = bind(encoder, &weights).last_hidden(true, encoder_inputs(encoder.subject, entries));
            let outputs = affine(true, &hidden, &weights[matrix..=matrix], Activation::Identity);
            Band { encoder: number, entries, rows, weights, outputs }
        });
        let floats = Vec::from_iter(weights.iter().map(on_cpu));
        let by_phase =
            fork_join.map((0..self.phases).into_par_iter(), |phase| self.folded(weights, &floats, phase));
        let slices = fork_join.map(batches.par_iter(), |(inputs, batch)| {
            self.slice_gradient(&by_phase[inputs.phase(self.phases)], &bands, inputs, batch)
        });
        let band_gradients =
            fork_join.map(bands.into_par_iter(), |band| self.band_gradient(band, &batches, &slices));

        let matrices = fork_join.map((0..weights.len()).into_par_iter(), |number| {
            self.matrix_gradient(number, &slices, &band_gradients)
        });
        let losses = slices.into_iter().map(|slice| slice.losses).reduce(Tensor::add);
        Gradient { matrices, losses: losses.expect("a batch has a slice") }
    }

    /// `weights` as `phase` has them. `floats` are their numbers.
    fn folded(&self, weights: &[Tensor<2>], floats: &[FloatTensor<Flex>], phase: usize) -> Vec<Tensor<2>> {
        let folded = |(number, own): (usize, &Tensor<2>)| {
            let sums = varied(|number| View::of(&floats[number]).values, &self.matrices, number, phase);
            sums.map_or_else(|| own.clone(), |sums| tensor(sums, own.dims(), &Device::flex()))
        };
        weights.iter().enumerate().map(folded).collect()
    }

    /// The gradient of the matrix with this `number`: the sum of what the slices and the bands have for it.
    fn matrix_gradient(&self, number: usize, slices: &[SliceGradient], bands: &[Gradients]) -> Tensor<2> {
        let matrix = self.matrices[number];
        let mut sums = vec![0.0; matrix.range().len()];
        let mut add = |term: &Option<FloatTensor<Flex>>, first_column: usize, factor: f32| {
            let Some(term) = term.as_ref().map(View::of) else { return };
            for (row, sums) in sums.chunks_exact_mut(matrix.columns).enumerate() {
                zip(sums, &term.row(row)[first_column..]).for_each(|(sum, term)| *sum += factor * term);
            }
        };
        for slice in slices {
            match matrix.variation {
                Some(variation) => add(&slice.weights[variation.of], 0, variation.factor(slice.phase)),
                None => add(&slice.weights[number], 0, 1.0),
            }
        }
        // An encoder's output is some columns of its joined matrix.
        let joined = zip(self.matrices.len().., &self.encoders).find_map(|(joined, encoder)| {
            let (_, own) =
                zip(&encoder.outputs, columns(encoder)).find(|(output, _)| output.number == number)?;
            Some((joined, own.start))
        });
        let (source, first_column) = joined.unwrap_or((number, 0));
        bands.iter().for_each(|band| add(&band[source], first_column, 1.0));
        tensor(sums, [matrix.rows, matrix.columns], &Device::flex())
    }

    /// The tables of the encoder with this `number` for one slice, as leaves.
    fn tables(&self, number: usize, bands: &[Band<'_>], inputs: &Inputs) -> Vec<Tensor<2>> {
        let encoder = &self.encoders[number];
        let entries = &inputs.entries[encoder.subject as usize];
        let mut tables = Vec::from_iter(
            columns(encoder).map(|own| (Vec::<Block>::with_capacity(entries.len() * own.len() / 16), own)),
        );
        for band in bands.iter().filter(|band| band.encoder == number) {
            let outputs = on_cpu(&band.outputs);
            let outputs = View::of(&outputs);
            for (_, row, _) in band.links(entries) {
                let mut blocks = outputs.row(row as usize).as_chunks().0.iter();
                tables.iter_mut().for_each(|(table, own)| {
                    blocks.by_ref().take(own.len() / 16).for_each(|&block| table.push(block))
                });
            }
        }
        let shaped = |(table, own): (Vec<Block>, Range<usize>)| {
            tensor(table.into_flattened(), [entries.len(), own.len()], &inputs.device)
        };
        tables.into_iter().map(shaped).map(leaf).collect()
    }

    fn slice_gradient(
        &self,
        weights: &[Tensor<2>],
        bands: &[Band<'_>],
        inputs: &Arc<Inputs>,
        batch: &Batch,
    ) -> SliceGradient {
        let encoding =
            || self.encoders.iter().flat_map(|encoder| encoder.hidden.iter().chain(&encoder.outputs));
        let weights = with_leaves(weights, |number| {
            self.matrices[number].variation.is_none() && encoding().all(|layer| layer.number != number)
        });
        let tables =
            Vec::from_iter((0..self.encoders.len()).map(|number| self.tables(number, bands, inputs)));
        let ids = self.encoders.iter().map(|encoder| encoder.hidden[0].tensor.id);
        let pass = FloatPass { inputs: inputs.clone(), encoded: zip(ids, tables.clone()).collect() };
        let loss = Loss::new(self.module.run(&weights, pass), inputs, batch);
        let mut gradients = loss.total.backward();
        SliceGradient {
            phase: inputs.phase(self.phases),
            tables: tables.iter().map(|tables| taken_from(&mut gradients, tables)).collect(),
            weights: taken_from(&mut gradients, &weights),
            losses: loss.reported,
        }
    }

    fn band_gradient(
        &self,
        band: Band<'_>,
        batches: &[(Arc<Inputs>, Batch)],
        slices: &[SliceGradient],
    ) -> Gradients {
        let encoder = &self.encoders[band.encoder];
        let [count, width] = band.outputs.dims();
        let mut sums = vec![0.0; count * width];
        for ((inputs, _), slice) in zip(batches, slices) {
            let links = band.links(&inputs.entries[encoder.subject as usize]);
            let back = links.iter().map(|&(row, own, factor)| (own, row, factor));
            for (table, own) in zip(&slice.tables[band.encoder], columns(encoder)) {
                table
                    .iter()
                    .for_each(|table| add_rows(back.clone(), View::of(table), &mut sums[own.start..], width));
            }
        }
        taken_from(&mut run(Seed(sums), &[&band.outputs], Activation::Identity).backward(), &band.weights)
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Position, Rng, Rules, Verdict};

    use super::*;
    use crate::training::values;
    use crate::{Model, Shape};

    /// Its targets depend on nothing but each position's number of moves.
    fn batch(positions: &[Position]) -> Batch {
        let counts = || positions.iter().map(|position| position.legal_moves().len());
        let ranks = || counts().flat_map(|count| (1..=count).map(move |rank| (rank as f32, count as f32)));
        Batch {
            positions: positions.to_vec(),
            policy: ranks().map(|(rank, count)| 2.0 * rank / (count * (count + 1.0))).collect(),
            move_scores: ranks().map(|(rank, count)| (rank != 2.0).then_some(rank / count)).collect(),
            wdl: counts()
                .map(|count| [Verdict::Win, Verdict::Draw, Verdict::Loss][count % 3].into())
                .collect(),
        }
    }

    /// At twice their usual size, the weights drive many states and factors to their limits.
    #[test]
    fn the_kernels_give_the_losses_and_gradients_of_burns_own_operations() {
        let mut positions = Vec::from_iter(Rng::new(1).positions(Rules::Standard).step_by(7).take(72));
        positions.sort_by_key(Position::open_cells);
        let more = [([16, 3], 2.0), ([48, 2], 1.0)]
            .map(|(sizes, scale)| (Shape::new("cells-1", sizes.into()).unwrap(), scale));
        for (shape, scale) in Shape::samples().map(|shape| (shape, 1.0)).chain(more) {
            let network = FloatNetwork::new(&shape);
            let parts = Vec::from_iter(network.by_phase(&positions).flat_map(|part| part.chunks(71)));
            let slices = Slices { count: parts.len(), gather: &|slice| batch(parts[slice]) };
            let model = Model::varied(shape.clone(), &mut Rng::new(1));
            let floats = Vec::from_iter(model.weights().iter().map(|weight| scale * weight));
            let weights = network.weights(&floats, &Device::flex());
            let both = [
                network.cpu_gradient(&weights, &slices, &mut ForkJoin::untimed()),
                network.gradient(&weights, &slices),
            ];
            let [ours, burns] = both.map(|gradient| {
                Vec::from_iter(gradient.matrices.into_iter().map(values).chain([values(gradient.losses)]))
            });
            for (number, (ours, burns)) in zip(ours, burns).enumerate() {
                let largest = crate::math::largest(&burns);
                let is_close = zip(&ours, &burns).all(|(ours, burns)| (ours - burns).abs() < 1e-3 * largest);
                assert!(is_close && ours.len() == burns.len(), "{shape:?}, matrix {number}");
            }
        }
    }
}
