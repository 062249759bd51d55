//! The architecture `cells-1`: `cells-2` with small encoders, one set of weights for the whole game, and rounds in 16 bits.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use crate::Evaluator;
use crate::design::{Design, Dimension, Forward, Pass, ROUNDS, WIDTH};
use crate::integer::integer_evaluator;
use crate::layers::{BigLines, Encoder, HEAD_WIDTH, Heads, Round};
use crate::parameter::Parameters;

#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Cells {
    lines: BigLines,
    rounds: Vec<Round>,
    heads: Heads,
    /// A board's shares for and against a line, and the start of its state.
    boards: Encoder,
    /// A cell's share in its move's state, and then two gates for each round.
    cells: Encoder,
}

impl Design for Cells {
    const NAME: &'static str = "cells-1";
    const DIMENSIONS: &'static [Dimension] = &[WIDTH, ROUNDS];

    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Cells {
        let (width, rounds) = (dimensions[0], dimensions[1]);
        Cells {
            lines: BigLines::new(parameters, width),
            rounds: (0..rounds).map(|_| Round::new(parameters, width)).collect(),
            heads: Heads::new(parameters, width),
            boards: Encoder::of_boards(parameters, &[64], &[width; 3]),
            cells: Encoder::of_cells(
                parameters,
                &[32],
                &[vec![HEAD_WIDTH], vec![width; 2 * rounds]].concat(),
            ),
        }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        integer_evaluator::<Cells>(dimensions, weights)
    }
}

impl<P: Pass> Forward<P> for Cells {
    fn forward(&self, pass: &mut P) -> P::Output {
        let boards = pass.encode(&self.boards);
        let cells = pass.encode(&self.cells);
        let mut states = pass.big_lines(&self.lines, &boards);
        for (round, gates) in self.rounds.iter().zip(cells[1..].chunks(2)) {
            states = pass.round(round, &states, gates);
        }
        pass.heads(&self.heads, &states, &cells[0])
    }
}
