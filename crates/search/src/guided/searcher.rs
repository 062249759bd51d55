//! One thread of a search.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::TaggedMoves;
use uttt_network::{Evaluator, Prediction};

use crate::SearchConstants;
use crate::guided::correction::Correction;
use crate::solver::MoveOrder;

/// What one thread has to itself.
pub(crate) struct Searcher {
    pub(crate) constants: SearchConstants,
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub(crate) moves: TaggedMoves,
    pub(crate) prediction: Prediction,
    pub(crate) correction: Correction,
    pub(crate) order: MoveOrder,
    /// The depth of its deepest simulation since the root was set.
    pub(crate) depth: u32,
}

impl Searcher {
    pub(crate) fn new(evaluator: Box<dyn Evaluator>, constants: SearchConstants) -> Searcher {
        Searcher {
            constants,
            order: MoveOrder::new(evaluator.fork()),
            evaluator,
            moves: TaggedMoves::default(),
            prediction: Prediction::default(),
            correction: Correction::default(),
            depth: 0,
        }
    }
}
