//! A position as a prover needs it. A move brings it up to date for one board, so nothing that is asked of it takes a loop.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::hashing::{WideKey, wide_key};
use uttt_game::tactics::best_result;
use uttt_game::{Position, Rules, Verdict, grid};

use crate::solver::table::Bounds;

/// The side to move, as an index into an [`Endgame`].
pub(crate) const MOVER: usize = 0;
/// The opponent of the side to move, as an index into an [`Endgame`].
pub(crate) const OTHER: usize = 1;

/// A position with no three boards in a row. Sets of boards have a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Endgame {
    /// Nine bits for each board. A closed one has no marks, since they cannot matter again.
    marks: [u128; 2],
    /// Four bits for each board: its empty cells, or 0 if it is closed.
    empty_counts: u64,
    /// The side to move: 0 for X.
    pub(crate) side: usize,
    rules: Rules,
    pub(crate) open_cells: usize,
    pub(crate) open: u16,
    pub(crate) playable: u16,
    pub(crate) won: [u16; 2],
    /// The open boards that one move would win.
    pub(crate) takeable: [u16; 2],
    /// The boards that are won, or still have room for a line.
    pub(crate) attainable: [u16; 2],
}

impl Endgame {
    pub(crate) fn new(position: &Position) -> Endgame {
        let sides = [position.side_to_move(), position.side_to_move().other()];
        let won = sides.map(|side| position.won_boards(side));
        let mut endgame = Endgame {
            marks: [0; 2],
            empty_counts: 0,
            side: sides[MOVER].index(),
            rules: position.rules(),
            open_cells: position.open_cells(),
            open: position.open_boards(),
            playable: position.playable_boards(),
            won,
            takeable: [0; 2],
            attainable: won,
        };
        for board in grid::places(endgame.open) {
            let cells = sides.map(|side| position.cells(side, board));
            let empty = grid::FULL & !(cells[MOVER] | cells[OTHER]);
            endgame.empty_counts |= (grid::count(empty) as u64) << (4 * board);
            for (who, &marks) in cells.iter().enumerate() {
                endgame.marks[who] |= u128::from(marks) << (9 * board);
                endgame.note(who, board, marks, empty);
            }
        }
        endgame
    }

    /// Each side's marks in an open board, and its empty cells.
    #[inline(always)]
    pub(crate) fn cells(&self, board: usize) -> [u16; 3] {
        let [ours, theirs] = self.marks.map(|marks| (marks >> (9 * board)) as u16 & grid::FULL);
        [ours, theirs, grid::FULL & !(ours | theirs)]
    }

    #[inline(always)]
    pub(crate) fn empty_count(&self, board: usize) -> usize {
        (self.empty_counts >> (4 * board)) as usize & 15
    }

    /// Brings the sets of `who` up to date with its `marks` in one board.
    #[inline(always)]
    fn note(&mut self, who: usize, board: usize, marks: u16, empty: u16) {
        let with = |set: u16, is_member: bool| set & !(1 << board) | u16::from(is_member) << board;
        self.takeable[who] = with(self.takeable[who], grid::completing(marks) & empty != 0);
        self.attainable[who] = with(self.attainable[who], grid::has_line(marks | empty));
    }

    /// The position after a legal move. The side to move must have no [decisive](Endgame::decisive) board to play in.
    #[inline(always)]
    pub(crate) fn after(&self, board: usize, cell: usize) -> Endgame {
        let [ours, theirs, empty] = self.cells(board);
        let ours = ours | 1 << cell;
        let takes = grid::has_line(ours);
        let empty = if takes { 0 } else { empty & !ours };
        let filled = self.empty_count(board) - grid::count(empty);
        let closed = u16::from(empty == 0);
        let kept = !(u128::from(closed * grid::FULL) << (9 * board));
        let open = self.open & !(closed << board);
        let mut next = Endgame {
            marks: [self.marks[OTHER] & kept, (self.marks[MOVER] | 1 << (9 * board + cell)) & kept],
            empty_counts: self.empty_counts - ((filled as u64) << (4 * board)),
            side: self.side ^ 1,
            rules: self.rules,
            open_cells: self.open_cells - filled,
            open,
            playable: if open >> cell & 1 == 0 { open } else { 1 << cell },
            won: [self.won[OTHER], self.won[MOVER] | u16::from(takes) << board],
            takeable: [self.takeable[OTHER], self.takeable[MOVER]],
            attainable: [self.attainable[OTHER], self.attainable[MOVER]],
        };
        next.note(MOVER, board, theirs, empty);
        next.note(OTHER, board, ours, empty);
        next
    }

    /// The boards in which one move by `who` would win the game.
    #[inline(always)]
    pub(crate) fn decisive(&self, who: usize) -> u16 {
        self.takeable[who] & grid::completing(self.won[who])
    }

    /// What is plain of its value without a search.
    #[inline(always)]
    pub(crate) fn bounds(&self) -> Bounds {
        let best_for = |who: usize| best_result(self.rules, self.attainable[who], self.won[1 - who]);
        let wins_now = self.decisive(MOVER) & self.playable != 0;
        Bounds {
            worst: if wins_now { Verdict::Win } else { best_for(OTHER).for_opponent() },
            best: best_for(MOVER),
        }
    }

    /// It is the same whichever side is to move, and so is the value.
    #[inline(always)]
    pub(crate) fn key(&self) -> WideKey {
        let boards =
            u64::from(self.won[MOVER]) | u64::from(self.won[OTHER]) << 9 | u64::from(self.open) << 18;
        wide_key(self.marks, boards, u64::from(self.playable) << 1 | self.rules as u64)
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_game::tactics::Outlook;

    use super::*;

    fn facts(endgame: Endgame) -> impl PartialEq + std::fmt::Debug {
        let Endgame { empty_counts, open_cells, open, won, takeable, attainable, .. } = endgame;
        (endgame.key(), empty_counts, open_cells, open, won, takeable, attainable)
    }

    #[test]
    fn a_move_gives_what_the_next_position_does_and_the_bounds_are_the_outlooks() {
        for rules in [Rules::Standard, Rules::Codingame] {
            for position in Rng::new(1).positions(rules).take(5000) {
                let endgame = Endgame::new(&position);
                let Bounds { worst, best } = endgame.bounds();
                if position.winning_move().is_some() {
                    assert_eq!((worst, best), (Verdict::Win, Verdict::Win));
                    continue;
                }
                assert_eq!((worst, best), Outlook::new(&position).bounds());
                for mv in position.legal_moves() {
                    assert_eq!(
                        facts(endgame.after(mv.board(), mv.cell())),
                        facts(Endgame::new(&position.play(mv)))
                    );
                }
            }
        }
    }
}
