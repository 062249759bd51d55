//! What every symmetry keeps of the places of boards, lines and moves.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::TaggedMove;

/// The boards of each big line.
pub(crate) const LINES: [[usize; 3]; 8] =
    [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
/// Whether a line is an outer one, a middle one or a diagonal.
pub(crate) const LINE_CLASS: [usize; 8] = [0, 1, 0, 0, 1, 0, 2, 2];
/// Each board's diagonals among the lines, where 8 is none.
pub(crate) const DIAGONALS: [[usize; 2]; 9] =
    [[6, 8], [8, 8], [7, 8], [8, 8], [6, 7], [8, 8], [7, 8], [8, 8], [6, 8]];
/// Whether a board is a corner, an edge or the centre.
pub(crate) const PLACE_CLASS: [usize; 9] = [0, 1, 0, 1, 2, 1, 0, 1, 0];

/// A number for what a move does and offers, and for whether it sends the opponent to its own board.
#[inline(always)]
pub(crate) fn tag_number(tagged: TaggedMove) -> usize {
    2 * tagged.tag.index() + usize::from(tagged.mv.board() == tagged.mv.cell())
}

/// 3 × whether `board` is out of play, forced or one of a free choice, + its place's class.
#[inline(always)]
pub(crate) fn role(playable: u16, board: usize) -> usize {
    let turn = if playable & (playable - 1) == 0 { 3 } else { 6 };
    usize::from(playable >> board & 1) * turn + PLACE_CLASS[board]
}
