//! A compiled network, and the evaluator that runs it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, grid};

use super::headroom::Saturation;
use crate::features::Features;
use crate::layers::{HeadsMemory, IntegerHeads, IntegerLines, IntegerMessages, IntegerProduct};
use crate::math::{I16x16, Lanes, Tile};
use crate::{Evaluator, Prediction};

/// The most vectors in a table's row. With a fixed length, one bounds check serves all rows.
pub(super) const MAX_ROW: usize = 256;

/// Every encoded output for boards, or for cells. It ends in zeros, so that [`MAX_ROW`] can be read from any row.
pub(super) struct IntegerTable {
    pub(super) vectors: Vec<I16x16>,
    pub(super) stride: usize,
}

impl IntegerTable {
    #[inline(always)]
    fn row(&self, entry: u16) -> &[I16x16; MAX_ROW] {
        self.vectors[usize::from(entry) * self.stride..].first_chunk().unwrap()
    }
}

/// A layer, with the slots that it reads.
pub(super) enum Instruction {
    Lines(IntegerLines),
    Messages(IntegerMessages, usize),
    Product(IntegerProduct, usize, usize),
}

/// What all evaluators of one model share.
pub(crate) struct Program {
    pub(super) boards: IntegerTable,
    pub(super) cells: IntegerTable,
    /// Each with the slot that it writes.
    pub(super) instructions: Vec<(Instruction, usize)>,
    /// With the slot that they read.
    pub(super) heads: (IntegerHeads, usize),
    /// The tiles in each slot.
    pub(super) slots: Vec<usize>,
}

/// A position's rows in the tables.
pub(crate) struct Encoded<'a> {
    /// Each board's row in a tile. The open boards come first, since only they change.
    pub(crate) rows: [usize; 9],
    /// The number of open boards.
    pub(crate) open: usize,
    /// The boards to play in, a bit for each.
    pub(crate) playable: u16,
    pub(crate) boards: [&'a [I16x16; MAX_ROW]; 9],
    /// By the rows of two boards, the cell of the first that sends to the second.
    pub(crate) cells: [[&'a [I16x16; MAX_ROW]; 9]; 9],
}

impl Program {
    #[inline(always)]
    fn encode(&self, features: &Features) -> Encoded<'_> {
        let open = grid::count(features.open);
        let blank = self.cells.row(0);
        let (mut rows, mut boards, mut cells) = ([0; 9], [blank; 9], [[blank; 9]; 9]);
        let mut next = [open, 0];
        for board in 0..9 {
            let group = usize::from(features.open >> board & 1);
            rows[board] = next[group];
            next[group] += 1;
            boards[board] = self.boards.row(features.boards[board].profile);
        }
        for board in grid::places(features.open) {
            for cell in 0..9 {
                cells[rows[board]][rows[cell]] = self.cells.row(features.boards[board].classes[cell]);
            }
        }
        Encoded { rows, open, playable: features.playable, boards, cells }
    }
}

#[derive(Clone)]
pub(super) struct IntegerEvaluator {
    program: Arc<Program>,
    /// The best vector instructions that this CPU has.
    pub(super) level: Level,
    slots: Vec<Vec<Tile>>,
    move_states: HeadsMemory,
    pub(super) saturation: Saturation,
}

impl IntegerEvaluator {
    pub(super) fn new(program: Program) -> IntegerEvaluator {
        IntegerEvaluator {
            slots: program.slots.iter().map(|&tiles| vec![Tile::default(); tiles]).collect(),
            program: Arc::new(program),
            level: Level::new(),
            move_states: [Default::default(); 81],
            saturation: Saturation::default(),
        }
    }
}

impl Evaluator for IntegerEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let IntegerEvaluator { program, level, slots, move_states, saturation } = self;
        dispatch!(*level, simd => {
            let lanes = Lanes(simd);
            let position = &program.encode(&Features::new(position));
            for (instruction, slot) in &program.instructions {
                let mut output = std::mem::take(&mut slots[*slot]);
                match instruction {
                    Instruction::Lines(layer) => layer.run(lanes, position, &mut output, saturation),
                    Instruction::Messages(layer, states) => layer.run(lanes, position, &slots[*states], &mut output, saturation),
                    Instruction::Product(layer, states, messages) => {
                        layer.run(lanes, position.open, [&slots[*states], &slots[*messages]], &mut output);
                    }
                }
                slots[*slot] = output;
            }
            let (heads, states) = (&program.heads.0, &mut slots[program.heads.1]);
            let policy = prediction.policy_mut(moves.len());
            heads.policy(lanes, position, states, (moves, policy), move_states, saturation);
            prediction.wdl = heads.value(lanes, states, policy, move_states, saturation);
        });
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}
