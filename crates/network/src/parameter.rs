//! A module's parameters. A model stores them as one list of floats, matrix after matrix.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::ops::Range;

#[cfg(feature = "train")]
use burn::{Tensor, module::Param, tensor::Device};
use serde::Serialize;

use crate::phases::Variation;

/// Where a parameter lies among a model's weights, row by row.
#[derive(Clone, Copy, Debug)]
pub struct Matrix {
    start: usize,
    /// The number of rows.
    pub rows: usize,
    /// The length of each.
    pub columns: usize,
    /// Its untrained weights lie evenly within this distance of zero.
    pub(crate) spread: f32,
    /// The kind of its layer, and its number among that kind. A larger network finds its own match by these.
    pub(crate) layer: (&'static str, usize),
    /// Its columns are this many blocks, each of which grows on its own.
    pub(crate) blocks: usize,
    /// Whether it starts at zero in a layer that is added to a trained network, so that the layer changes nothing.
    pub(crate) is_switch: bool,
    pub(crate) variation: Option<Variation>,
}

impl Matrix {
    /// Its place among the weights.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start..self.start + self.rows * self.columns
    }
}

/// A matrix of weights in a module. Training gives it a tensor, and play reads it from the model's list.
#[derive(Serialize)]
#[serde(transparent)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Parameter {
    /// Its place among the network's parameters.
    #[cfg_attr(feature = "train", module(skip))]
    pub(crate) number: usize,
    #[serde(skip)]
    #[cfg_attr(feature = "train", module(skip))]
    pub(crate) matrix: Matrix,
    /// Its id is that number.
    #[serde(skip)]
    #[cfg(feature = "train")]
    pub(crate) tensor: Param<Tensor<2>>,
}

impl Parameter {
    /// Its share of a model's `weights`.
    #[inline(always)]
    pub(crate) fn of<'a>(&self, weights: &'a [f32]) -> &'a [f32] {
        &weights[self.matrix.range()]
    }

    /// Its rows in a model's `weights`. `N` must be its number of columns.
    #[inline(always)]
    pub(crate) fn rows<'a, const N: usize>(&self, weights: &'a [f32]) -> &'a [[f32; N]] {
        self.of(weights).as_chunks().0
    }

    #[cfg(feature = "train")]
    pub(crate) fn val(&self) -> Tensor<2> {
        self.tensor.val()
    }
}

/// Makes a module's parameters, and lists them.
#[derive(Default)]
pub(crate) struct Parameters {
    pub(crate) matrices: Vec<Matrix>,
    /// The kind of each layer so far.
    layers: Vec<&'static str>,
    /// The module's encoders, which the CPU's learner runs apart from the rest.
    #[cfg(feature = "train")]
    pub(crate) encoders: Vec<crate::layers::Encoder>,
}

impl Parameters {
    /// The parameters that follow belong to a new layer of this kind.
    pub(crate) fn begin_layer(&mut self, kind: &'static str) {
        self.layers.push(kind);
    }

    /// A parameter whose untrained weights lie within `spread` of zero.
    pub(crate) fn add(&mut self, rows: usize, columns: usize, spread: f32) -> Parameter {
        let start = self.weight_count();
        let kind = self.layers.last().copied().unwrap_or_default();
        let layer = (kind, self.layers.iter().filter(|&&other| other == kind).count());
        let matrix =
            Matrix { start, rows, columns, spread, layer, blocks: 1, is_switch: false, variation: None };
        let number = self.matrices.len();
        self.matrices.push(matrix);
        Parameter {
            number,
            matrix,
            #[cfg(feature = "train")]
            tensor: Param::uninitialized(
                (number as u64).into(),
                |_, _| unreachable!("a model's weights are bound before a module runs"),
                Device::flex(),
                true,
                [rows, columns].into(),
            ),
        }
    }

    /// Gives each matrix so far this many variations over the phases of the game. An encoder can have none.
    pub(crate) fn add_variations(&mut self, count: usize) {
        assert!(!self.layers.contains(&"encoder"), "encoders must be made after the variations");
        for of in 0..self.matrices.len() {
            for crossings in 1..=count {
                let variation = Some(Variation { of, crossings });
                self.matrices.push(Matrix {
                    start: self.weight_count(),
                    spread: 0.0,
                    variation,
                    ..self.matrices[of]
                });
            }
        }
    }

    pub(crate) fn weight_count(&self) -> usize {
        self.matrices.last().map_or(0, |last| last.range().end)
    }

    /// The last `count` matrices, to say how they grow.
    pub(crate) fn newest(&mut self, count: usize) -> &mut [Matrix] {
        let first = self.matrices.len() - count;
        &mut self.matrices[first..]
    }

    /// The weights of a dense layer, which start within 1/√inputs.
    pub(crate) fn dense(&mut self, inputs: usize, outputs: usize) -> Parameter {
        self.add(inputs, outputs, (inputs as f32).sqrt().recip())
    }
}
