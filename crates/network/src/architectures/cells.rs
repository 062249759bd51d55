//! The architecture `cells-1`: `cells-2` with small encoders, one set of weights for the whole game, and rounds in 16 bits.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use serde::Serialize;

use super::phased::Phased;
use crate::Evaluator;
use crate::design::{Design, Dimension, Forward, Pass, ROUNDS, WIDTH};
use crate::integer::integer_evaluator;
use crate::layers::{BigLines, Encoder, HEAD_WIDTH, Heads, Round};
use crate::parameter::Parameters;

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
#[serde(transparent)]
pub(crate) struct Cells {
    layers: Phased,
}

impl Design for Cells {
    const NAME: &'static str = "cells-1";
    const DIMENSIONS: &'static [Dimension] = &[WIDTH, ROUNDS];

    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Cells {
        let (width, rounds) = (dimensions[0], dimensions[1]);
        let layers = Phased {
            lines: BigLines::new(parameters, width),
            rounds: (0..rounds).map(|_| Round::new(parameters, width)).collect(),
            heads: Heads::new(parameters, width),
            boards: Encoder::of_boards(parameters, &[64], &[width; 3]),
            cells: Encoder::of_cells(
                parameters,
                &[32],
                &[vec![HEAD_WIDTH], vec![width; 2 * rounds]].concat(),
            ),
        };
        Cells { layers }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        integer_evaluator::<Cells>(dimensions, weights)
    }
}

impl<P: Pass> Forward<P> for Cells {
    fn forward(&self, pass: &mut P) -> P::Output {
        self.layers.forward(pass)
    }
}
