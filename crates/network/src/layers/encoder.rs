//! The baked encoder: dense layers that describe one board or one cell.
//!
//! Its inputs are few enough to be listed. Play looks its outputs up, so a larger encoder costs no time there.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;

#[cfg(feature = "train")]
use burn::Tensor;
use fearless_simd::{Level, dispatch};
use serde::Serialize;

use crate::features::Subject;
use crate::parameter::{Parameter, Parameters};
#[cfg(feature = "train")]
use crate::training::{Activation, affine};

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Encoder {
    #[serde(skip)]
    #[cfg_attr(feature = "train", module(skip))]
    pub(crate) subject: Subject,
    /// Each is followed by a ReLU. One input is always 1, which gives the first a bias.
    pub(crate) hidden: Vec<Parameter>,
    /// Each reads the last hidden layer, and gives one table.
    pub(crate) outputs: Vec<Parameter>,
}

/// One output of an encoder for all of its inputs.
pub(crate) struct Table {
    pub(crate) subject: Subject,
    /// A row for each profile or class.
    pub(crate) values: Vec<f32>,
    /// The size of the largest number in each column.
    pub(crate) largest: Vec<f32>,
}

impl Encoder {
    /// An encoder of boards, with `hidden` layers and `outputs` of these widths.
    pub(crate) fn of_boards(parameters: &mut Parameters, hidden: &[usize], outputs: &[usize]) -> Encoder {
        Encoder::new(parameters, Subject::Boards, [0.3, 1.0], hidden, outputs)
    }

    /// An encoder of cells. Its outputs start small, since a message is the sum of 18 of them.
    pub(crate) fn of_cells(parameters: &mut Parameters, hidden: &[usize], outputs: &[usize]) -> Encoder {
        Encoder::new(parameters, Subject::Cells, [0.15, 0.5], hidden, outputs)
    }

    fn new(
        parameters: &mut Parameters,
        subject: Subject,
        [first_spread, output_gain]: [f32; 2],
        hidden: &[usize],
        outputs: &[usize],
    ) -> Encoder {
        assert!(
            hidden.iter().chain(outputs).all(|width| width % 16 == 0),
            "each width must be a multiple of 16"
        );
        parameters.begin_layer("encoder");
        let mut layers = vec![parameters.add(subject.input_count(), hidden[0], first_spread)];
        let mut layer = |inputs: usize, outputs, gain: f32| {
            parameters.add(inputs, outputs, gain / (inputs as f32).sqrt())
        };
        // He's gain keeps the size of the activations through a ReLU.
        layers.extend(hidden.windows(2).map(|widths| layer(widths[0], widths[1], 6f32.sqrt())));
        let outputs =
            outputs.iter().map(|&width| layer(hidden[hidden.len() - 1], width, output_gain)).collect();
        let encoder = Encoder { subject, hidden: layers, outputs };
        #[cfg(feature = "train")]
        parameters.encoders.push(encoder.clone());
        encoder
    }

    /// The last hidden layer for some rows of inputs.
    #[cfg(feature = "train")]
    pub(crate) fn last_hidden(&self, has_kernels: bool, inputs: Tensor<2>) -> Tensor<2> {
        self.hidden
            .iter()
            .fold(inputs, |rows, layer| affine(has_kernels, &rows, &[layer.val()], Activation::Relu))
    }

    /// Its tables, by plain float arithmetic, which is the same on every CPU.
    pub(crate) fn bake(&self, weights: &[f32]) -> Vec<Table> {
        let through = |rows: &[f32], layer: &Parameter| {
            let mut products = vec![0.0; rows.len() / layer.matrix.rows * layer.matrix.columns];
            dispatch!(Level::new(), _simd => relu_times(rows, layer, weights, &mut products));
            products
        };
        let inputs = self.subject.inputs().to_vec();
        let hidden = self.hidden.iter().fold(inputs, |rows, layer| through(&rows, layer));
        let table = |output: &Parameter| {
            let values = through(&hidden, output);
            let mut largest = vec![1e-6f32; output.matrix.columns];
            for row in values.chunks(largest.len()) {
                zip(&mut largest, row).for_each(|(most, number)| *most = most.max(number.abs()));
            }
            Table { subject: self.subject, values, largest }
        };
        self.outputs.iter().map(table).collect()
    }
}

/// Writes the ReLU of `rows` times a `layer` to `products`. An encoder's own inputs are never negative.
#[inline(always)]
fn relu_times(rows: &[f32], layer: &Parameter, weights: &[f32], products: &mut [f32]) {
    let (inputs, blocks) = (layer.matrix.rows, layer.matrix.columns / 16);
    let (matrix, _) = layer.of(weights).as_chunks::<16>();
    let mut active = vec![(0, 0.0); inputs];
    for (row, products) in zip(rows.chunks(inputs), products.as_chunks_mut::<16>().0.chunks_mut(blocks)) {
        // The positive inputs are listed without a branch, which would often be mispredicted.
        let mut count = 0;
        for (place, &input) in row.iter().enumerate() {
            active[count] = (place * blocks, input);
            count += usize::from(input > 0.0);
        }
        for (block, product) in products.iter_mut().enumerate() {
            let mut sums = [0.0; 16];
            for &(start, input) in &active[..count] {
                let weights = matrix[start + block];
                for lane in 0..16 {
                    sums[lane] += input * weights[lane];
                }
            }
            *product = sums;
        }
    }
}
