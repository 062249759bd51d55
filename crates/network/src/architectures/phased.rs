//! The architecture `cells-2`: a state for each local board, and messages that each cell gates by what playing there would do.
//!
//! Most of its weights cost no time in play: the encoders become tables, and each phase of the game reads one set of the rest.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use serde::Serialize;

use crate::Evaluator;
use crate::design::{Design, Dimension, Forward, Pass, ROUNDS, WIDTH};
use crate::integer::integer_evaluator;
use crate::layers::{BigLines, Encoder, HEAD_WIDTH, Heads, Round};
use crate::parameter::Parameters;

/// The width of both hidden layers of the cells' encoder.
const ENCODER: Dimension = Dimension { name: "encoder", allowed: &[32, 64, 96, 128, 160, 192, 224, 256] };
/// The variations of each matrix outside the encoders.
const VARIATIONS: Dimension = Dimension { name: "variations", allowed: &[0, 1, 2, 3, 4, 5, 6, 7] };

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Phased {
    pub(super) lines: BigLines,
    pub(super) rounds: Vec<Round>,
    pub(super) heads: Heads,
    /// A board's shares for and against a line, and the start of its state.
    pub(super) boards: Encoder,
    /// A cell's share in its move's state, and then two gates for each round.
    pub(super) cells: Encoder,
}

impl Design for Phased {
    const NAME: &'static str = "cells-2";
    const DIMENSIONS: &'static [Dimension] = &[WIDTH, ROUNDS, ENCODER, VARIATIONS];

    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Phased {
        let (width, round_count, encoder) = (dimensions[0], dimensions[1], dimensions[2]);
        let lines = BigLines::new(parameters, width);
        let rounds = (0..round_count).map(|_| Round::in_bytes(parameters, width)).collect();
        let heads = Heads::with_hints(parameters, width);
        parameters.add_variations(dimensions[3]);
        let boards = Encoder::of_boards(parameters, &[64; 2], &[width; 3]);
        let outputs = [vec![HEAD_WIDTH], vec![width; 2 * round_count]].concat();
        Phased { lines, rounds, heads, boards, cells: Encoder::of_cells(parameters, &[encoder; 2], &outputs) }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        integer_evaluator::<Phased>(dimensions, weights)
    }
}

impl<P: Pass> Forward<P> for Phased {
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
