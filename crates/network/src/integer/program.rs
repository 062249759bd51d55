//! A compiled network, and the evaluator that runs it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::Arc;

use fearless_simd::{Level, Simd, dispatch};
use uttt_game::tactics::TaggedMove;
use uttt_game::{Position, grid};

use super::headroom::Saturation;
use super::tables::{IntegerTable, MAX_ROW};
use crate::features::{Board, pattern};
use crate::layers::{HeadsMemory, IntegerHeads, IntegerLines, IntegerRound};
use crate::math::{Lanes, Tile, Vector};
use crate::phases::phase;
use crate::{Evaluator, Prediction, prefetch};

/// The vectors at the start of a cell's row that are fetched ahead of their use.
const PREFETCHED: usize = 4;

/// A layer, with the slots that it reads.
pub(super) enum Instruction {
    Lines(IntegerLines),
    Round(IntegerRound, usize),
}

/// The layers, with the weights of one phase.
pub(crate) struct Routine {
    /// Each with the slot that it writes.
    pub(super) instructions: Vec<(Instruction, usize)>,
    /// With the slot that they read.
    pub(super) heads: (IntegerHeads, usize),
}

/// What all evaluators of one model share.
pub(super) struct Program {
    pub(super) boards: IntegerTable,
    pub(super) cells: IntegerTable,
    /// One for each phase.
    pub(super) routines: Vec<Routine>,
    /// The tiles in each slot.
    pub(super) slots: Vec<usize>,
}

/// A position's rows in the tables.
pub(crate) struct Encoded<'a> {
    /// The open boards, a bit for each.
    pub(crate) open: u16,
    /// The same as a list, with the first once more at its end.
    open_list: [usize; 10],
    /// The boards to play in, a bit for each.
    pub(crate) playable: u16,
    pub(crate) boards: [&'a [Vector; MAX_ROW]; 9],
    /// By two boards, the cell of the first that sends to the second.
    pub(crate) cells: [[&'a [Vector; MAX_ROW]; 9]; 9],
}

impl Encoded<'_> {
    /// The open boards two by two, so that they share the loads of weights. One may come twice.
    #[inline(always)]
    pub(crate) fn open_pairs(&self) -> &[[usize; 2]] {
        &self.open_list.as_chunks().0[..grid::count(self.open).div_ceil(2)]
    }
}

impl Program {
    /// `seen` holds the patterns of the last position with this side to move, whose rows are likely to be in the caches.
    #[inline(always)]
    fn encode(&self, position: &Position, seen: &mut [usize; 9]) -> Encoded<'_> {
        let all = Board::all();
        let open = position.open_boards();
        let blank = self.cells.row(0);
        let mut encoded = Encoded {
            open,
            open_list: [0; 10],
            playable: position.playable_boards(),
            boards: [blank; 9],
            cells: [[blank; 9]; 9],
        };
        let mut count = 0;
        let mut changed = 0;
        // In a short loop of their own, these reads miss the cache side by side.
        let mut boards = [Board::default(); 9];
        for (board, seen) in seen.iter_mut().enumerate() {
            let pattern = pattern(position, board);
            changed |= u16::from(pattern != *seen) << board;
            *seen = pattern;
            boards[board] = all[pattern];
        }
        for (board, own) in boards.iter().enumerate() {
            encoded.open_list[count] = board;
            count += usize::from(open >> board & 1);
            encoded.boards[board] = self.boards.row(own.profile);
            for cell in 0..9 {
                encoded.cells[board][cell] = self.cells.row(own.classes[cell]);
            }
        }
        encoded.open_list[count] = encoded.open_list[0];
        for board in grid::places(changed & open) {
            for row in &encoded.cells[board] {
                row[..PREFETCHED].iter().for_each(prefetch);
            }
        }
        encoded
    }
}

#[derive(Clone)]
pub(super) struct IntegerEvaluator {
    program: Arc<Program>,
    /// The best vector instructions that this CPU has.
    pub(super) level: Level,
    slots: Vec<Vec<Tile>>,
    /// Room for a round's own use, as large as the largest slot.
    scratch: Vec<Tile>,
    /// For each side to move, the patterns of the last position.
    seen: [[usize; 9]; 2],
    move_states: HeadsMemory,
    pub(super) saturation: Saturation,
}

impl IntegerEvaluator {
    pub(super) fn new(program: Program) -> IntegerEvaluator {
        IntegerEvaluator {
            slots: program.slots.iter().map(|&tiles| vec![Tile::default(); tiles]).collect(),
            scratch: vec![Tile::default(); program.slots.iter().copied().max().unwrap_or(0)],
            program: Arc::new(program),
            level: Level::new(),
            seen: Default::default(),
            move_states: [Vector::default(); 81],
            saturation: Saturation::default(),
        }
    }

    /// If the network `IS_NARROW`, every slot has one tile. Its code then has no loops over tiles.
    #[inline(always)]
    fn run<S: Simd, const IS_NARROW: bool>(
        &mut self,
        lanes: Lanes<S>,
        position: &Position,
        moves: &[TaggedMove],
        prediction: &mut Prediction,
    ) {
        let IntegerEvaluator { program, slots, scratch, seen, move_states, saturation, .. } = self;
        let routine = &program.routines[phase(position.open_cells(), program.routines.len())];
        let position = &program.encode(position, &mut seen[position.side_to_move().index()]);
        for (instruction, slot) in &routine.instructions {
            let mut taken = std::mem::take(&mut slots[*slot]);
            let tiles = if IS_NARROW { 1 } else { taken.len() };
            let output = &mut taken[..tiles];
            match instruction {
                Instruction::Lines(layer) => layer.run(lanes, position, output, saturation),
                Instruction::Round(layer, states) => {
                    layer.run(
                        lanes,
                        position,
                        &slots[*states][..tiles],
                        [&mut scratch[..tiles], output],
                        saturation,
                    );
                }
            }
            slots[*slot] = taken;
        }
        let (heads, states) = (&routine.heads.0, &mut slots[routine.heads.1][..]);
        let states = if IS_NARROW { &mut states[..1] } else { states };
        let policy = prediction.policy_mut(moves.len());
        heads.policy(lanes, position, states, (moves, policy), move_states, saturation);
        heads.value(lanes, states, prediction, move_states, saturation);
    }
}

impl Evaluator for IntegerEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        if self.scratch.len() == 1 {
            dispatch!(self.level, simd => self.run::<_, true>(Lanes(simd), position, moves, prediction));
        } else {
            dispatch!(self.level, simd => self.run::<_, false>(Lanes(simd), position, moves, prediction));
        }
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}
