//! The architecture `tied-1`, the design page's worked example: all rounds share one pair of gates, so its tables are small.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use serde::Serialize;

use crate::Evaluator;
use crate::design::{Design, Dimension, Forward, Pass, ROUNDS, WIDTH};
use crate::integer::integer_evaluator;
use crate::layers::{BigLines, Encoder, HEAD_WIDTH, Heads, Round};
use crate::parameter::Parameters;

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Tied {
    boards: Encoder,
    cells: Encoder,
    lines: BigLines,
    rounds: Vec<Round>,
    heads: Heads,
}

impl Design for Tied {
    const NAME: &'static str = "tied-1";
    const DIMENSIONS: &'static [Dimension] = &[WIDTH, ROUNDS];

    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Tied {
        let (width, rounds) = (dimensions[0], dimensions[1]);
        Tied {
            boards: Encoder::of_boards(parameters, &[64], &[width; 3]),
            cells: Encoder::of_cells(parameters, &[32, 32], &[HEAD_WIDTH, width, width]),
            lines: BigLines::new(parameters, width),
            rounds: (0..rounds).map(|_| Round::new(parameters, width)).collect(),
            heads: Heads::new(parameters, width),
        }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        integer_evaluator::<Tied>(dimensions, weights)
    }
}

impl<P: Pass> Forward<P> for Tied {
    fn forward(&self, pass: &mut P) -> P::Output {
        let boards = pass.encode(&self.boards);
        let cells = pass.encode(&self.cells);
        let mut states = pass.big_lines(&self.lines, &boards);
        for round in &self.rounds {
            states = pass.round(round, &states, &cells[1..]);
        }
        pass.heads(&self.heads, &states, &cells[0])
    }
}
