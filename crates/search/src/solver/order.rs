//! The order in which a prover tries moves. It decides how fast a value is found, but never which.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::{Outlook, TaggedMoves};
use uttt_game::{Position, Verdict, grid};
use uttt_network::{Evaluator, Prediction};

use crate::solver::endgame::{Endgame, MOVER, OTHER};

/// A board, and a cell of it.
pub(crate) type Square = (usize, usize);

/// Moves, to be taken in the order of their promise.
pub(crate) struct RankedMoves {
    /// Each is a promise, above four bits for the board and four for the cell.
    ranks: [i32; 81],
    count: usize,
}

#[inline]
fn square(rank: i32) -> Square {
    (rank as usize >> 4 & 15, rank as usize & 15)
}

impl Default for RankedMoves {
    #[inline]
    fn default() -> RankedMoves {
        RankedMoves { ranks: [0; 81], count: 0 }
    }
}

impl RankedMoves {
    #[inline]
    fn push(&mut self, (board, cell): Square, promise: i32) {
        self.ranks[self.count] = promise << 8 | (board << 4 | cell) as i32;
        self.count += 1;
    }

    /// The moves that are left, in no order.
    #[inline]
    pub(crate) fn squares(&self) -> impl Iterator<Item = Square> + '_ {
        self.ranks[..self.count].iter().map(|&rank| square(rank))
    }

    #[inline]
    pub(crate) fn take_best(&mut self) -> Option<Square> {
        let (best, rest) = self.ranks[..self.count].split_last_mut()?;
        let mut best = *best;
        for rank in rest {
            (best, *rank) = (best.max(*rank), best.min(*rank));
        }
        self.count -= 1;
        Some(square(best))
    }
}

/// One thread's means to order moves: a network for large positions, and threats and history for small ones.
pub struct MoveOrder {
    evaluator: Box<dyn Evaluator>,
    moves: TaggedMoves,
    prediction: Prediction,
    /// For each side and square, how often that move has decided a position lately.
    history: [[i32; 81]; 2],
}

impl MoveOrder {
    /// An order that has learned nothing yet.
    pub fn new(evaluator: Box<dyn Evaluator>) -> MoveOrder {
        MoveOrder {
            evaluator,
            moves: TaggedMoves::default(),
            prediction: Prediction::default(),
            history: [[0; 81]; 2],
        }
    }

    /// Adds the moves to `ranked`, except some that lose at once. The weights were fitted to the node counts of endgames.
    #[inline(always)]
    pub(crate) fn rank(&self, endgame: &Endgame, ranked: &mut RankedMoves) {
        let Endgame { open, playable, won, takeable, attainable, .. } = *endgame;
        let history = &self.history[endgame.side];
        // The boards that would make three in a row.
        let wanted = grid::completing(won[MOVER]) & attainable[MOVER];
        let feared = grid::completing(won[OTHER]) & attainable[OTHER];
        let has = |set: u16, place: usize| i32::from(set >> place & 1);
        // Of sending the opponent to a board. One that it can take soon closes, which makes the proof smaller.
        let cost = |target: usize| {
            260 * has(!open, target) + 18 * endgame.empty_count(target) as i32
                - 90 * has(takeable[OTHER], target)
                + 80 * has(takeable[MOVER], target)
                + 90 * has(wanted, target)
        };
        for board in grid::places(playable) {
            let [ours, _, empty] = endgame.cells(board);
            let winning = grid::completing(ours);
            let deadly = endgame.decisive(OTHER) & !(1 << board);
            let losing = if deadly == 0 { 0 } else { deadly | !open };
            let makes_threat = grid::completing(won[MOVER] | 1 << board) & attainable[MOVER] & !wanted != 0;
            let taking = 280 + 160 * i32::from(makes_threat) + 100 * has(feared, board);
            let threatening = 50 + 210 * has(wanted, board);
            for cell in grid::places(empty & !losing) {
                let threatens = grid::completing(ours | 1 << cell) & empty & !winning != 0;
                let gain = (taking * has(winning, cell)).max(threatening * i32::from(threatens));
                ranked.push((board, cell), gain - cost(cell) + (history[9 * board + cell] >> 6));
            }
        }
    }

    /// Puts `ranked`, which are moves of `position`, in the network's order.
    pub(crate) fn ask_network(&mut self, position: &Position, ranked: &mut RankedMoves) {
        if ranked.count < 2 {
            return;
        }
        self.moves.fill(&Outlook::new(position));
        self.evaluator.evaluate(position, self.moves.as_slice(), &mut self.prediction);
        let mut priors = [0.0; 81];
        for (each, &prior) in self.moves.as_slice().iter().zip(self.prediction.policy()) {
            priors[each.mv.index()] = prior;
        }
        for rank in &mut ranked.ranks[..ranked.count] {
            let (board, cell) = square(*rank);
            *rank = ((priors[9 * board + cell] * 1e6) as i32) << 8 | *rank & 0xff;
        }
    }

    /// The result that the network finds likeliest, as far as a prover cares.
    pub(crate) fn guess(&mut self, position: &Position) -> Verdict {
        let is_winning = !position.is_over() && self.evaluator.predict(position).wdl.win > 0.5;
        if is_winning { Verdict::Win } else { Verdict::Draw }
    }

    /// Notes whether a move reached the goal.
    #[inline]
    pub(crate) fn learn(&mut self, side: usize, (board, cell): Square, works: bool) {
        let history = &mut self.history[side][9 * board + cell];
        *history += if works { 256 } else { -256 } - *history / 32;
    }
}
