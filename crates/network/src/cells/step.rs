//! What the layers of the CPU's learner read in one step, and where they add its gradient.

use super::encoder::{Encoder, EncoderRows};
use super::features::Features;
use super::layout::Layout;
use crate::math::{Part, TiledMatrix};
use crate::training::Losses;

/// The weights of one step, with each matrix ready for products.
pub(super) struct Parameters<'a> {
    pub(super) layout: &'a Layout,
    pub(super) weights: &'a [f32],
    pub(super) boards: Encoder,
    pub(super) cells: Encoder,
    /// The outputs of the boards' and the cells' encoders, row by row. Only the rows that the step's positions use are up to date.
    pub(super) tables: &'a mut [Vec<Part>; 2],
    /// For each round, the matrices of a board's own factor and of what it hears.
    pub(super) rounds: Vec<[TiledMatrix; 2]>,
    pub(super) move_source: TiledMatrix,
    pub(super) move_target: TiledMatrix,
    pub(super) move_global: TiledMatrix,
    pub(super) value_global: TiledMatrix,
    pub(super) value_moves: TiledMatrix,
}

/// The gradient of one slice, as far back as the encoders' outputs.
pub(super) struct SliceGradient {
    /// For the weights before the encoders'.
    pub(super) weights: Vec<f32>,
    pub(super) boards: EncoderRows,
    pub(super) cells: EncoderRows,
    pub(super) losses: Losses,
}

/// Where the rows for one position start, in a table of boards and in one of cells.
#[derive(Clone, Copy)]
pub(super) struct Starts {
    pub(super) boards: [usize; 9],
    pub(super) cells: [[usize; 9]; 9],
}

impl Parameters<'_> {
    /// The starts in its own tables.
    pub(super) fn starts(&self, features: &Features) -> Starts {
        let board_length = self.boards.row_length();
        let cell_length = self.cells.row_length();
        Starts {
            boards: features.boards.map(|board| usize::from(board.profile) * board_length),
            cells: features.boards.map(|board| board.classes.map(|class| usize::from(class) * cell_length)),
        }
    }
}

impl SliceGradient {
    /// Zeros, with room for so many `positions`.
    pub(super) fn new(parameters: &Parameters<'_>, positions: usize) -> SliceGradient {
        SliceGradient {
            weights: vec![0.0; parameters.layout.boards.hidden.range().start],
            boards: EncoderRows::new(&parameters.boards, 9 * positions),
            cells: EncoderRows::new(&parameters.cells, 40 * positions),
            losses: Losses::default(),
        }
    }

    /// The starts in its own tables, which get the rows that they lack.
    pub(super) fn starts(&mut self, features: &Features) -> Starts {
        Starts {
            boards: features.boards.map(|board| self.boards.start(board.profile)),
            cells: features.boards.map(|board| board.classes.map(|class| self.cells.start(class))),
        }
    }
}
