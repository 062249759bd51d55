//! The architecture `boards-1`: a state for each local board, and rounds of messages between them.
//! `docs/design.md` lists its layers.
//!
//! Every board is treated alike, and only what survives a rotation or reflection is told apart,
//! so the network gives the same answer under all eight symmetries.

#[cfg(feature = "train")]
mod backward;
mod baked;
#[cfg(feature = "train")]
mod definition;
#[cfg(feature = "train")]
mod encoder;
mod features;
#[cfg(feature = "train")]
mod forward;
#[cfg(feature = "train")]
mod fused;
mod heads;
mod inference;
mod layout;

use uttt_game::source_files;

use self::layout::{Layout, ROUNDS};
use crate::source::Portable;
#[cfg(feature = "train")]
use crate::training::Definition;
use crate::{Architecture, Dimension, Evaluator, Matrix};

pub(crate) struct Boards;

impl Architecture for Boards {
    fn name(&self) -> &'static str {
        "boards-1"
    }

    fn dimensions(&self) -> &'static [Dimension] {
        &[
            // The numbers in each board's state.
            Dimension { name: "width", allowed: &[32, 64] },
            // How often the boards exchange messages.
            Dimension { name: "rounds", allowed: ROUNDS },
        ]
    }

    fn matrices(&self, dimensions: &[usize]) -> Vec<Matrix> {
        Layout::new(dimensions).matrices
    }

    fn evaluator(&self, dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        inference::new_evaluator(dimensions, weights)
    }

    fn portable(&self) -> Portable {
        let files = source_files![
            "boards/baked.rs",
            "boards/features.rs",
            "boards/heads.rs",
            "boards/inference.rs",
            "boards/layout.rs"
        ];
        Portable { files, constructor: "new_evaluator" }
    }

    #[cfg(feature = "train")]
    fn definition(&self, dimensions: &[usize]) -> Box<dyn Definition> {
        Box::new(definition::BoardsDefinition::new(Layout::new(dimensions)))
    }
}
