//! The architecture `cells-1`: a state for each local board, and messages that each cell gates by what playing there would do.
//! `docs/design.md` lists its layers.
//!
//! Only what survives a rotation or reflection is told apart, so the network gives the same answer under all eight symmetries.

mod baked;
#[cfg(feature = "train")]
mod definition;
#[cfg(feature = "train")]
mod encoder;
mod features;
#[cfg(feature = "train")]
mod fused;
mod headroom;
#[cfg(feature = "train")]
mod heads;
mod inference;
mod layout;
#[cfg(feature = "train")]
mod step;
#[cfg(feature = "train")]
mod trunk;

use uttt_game::source_files;

use self::layout::{Layout, ROUNDS, WIDTHS};
use crate::source::Portable;
#[cfg(feature = "train")]
use crate::training::Definition;
use crate::{Architecture, Dimension, Evaluator, Matrix};

pub(crate) struct Cells;

impl Architecture for Cells {
    fn name(&self) -> &'static str {
        "cells-1"
    }

    fn dimensions(&self) -> &'static [Dimension] {
        &[
            // The numbers in each board's state.
            Dimension { name: "width", allowed: WIDTHS },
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
            "cells/baked.rs",
            "cells/features.rs",
            "cells/headroom.rs",
            "cells/inference.rs",
            "cells/layout.rs"
        ];
        Portable { files, constructor: "new_evaluator" }
    }

    #[cfg(feature = "train")]
    fn definition(&self, dimensions: &[usize]) -> Box<dyn Definition> {
        Box::new(definition::CellsDefinition::new(Layout::new(dimensions)))
    }
}
