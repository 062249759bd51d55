//! A position as the network sees it, from the side to move. One encoder serves training and play.

use uttt_game::{Move, Position, grid};

use super::patterns::{Kind, PATTERNS};
use crate::tactics::{Outlook, Tag};

/// The boards of each big line.
pub const LINES: [[usize; 3]; 8] =
    [[0, 1, 2], [3, 4, 5], [6, 7, 8], [0, 3, 6], [1, 4, 7], [2, 5, 8], [0, 4, 8], [2, 4, 6]];
/// Whether a line is an outer one, a middle one or a diagonal.
pub const LINE_CLASS: [usize; 8] = [0, 1, 0, 0, 1, 0, 2, 2];
/// Whether a board is a corner, an edge or the centre.
pub const PLACE_CLASS: [usize; 9] = [0, 1, 0, 1, 2, 1, 0, 1, 0];

/// A legal move.
#[derive(Clone, Copy)]
pub struct MoveFeatures {
    /// The move.
    pub mv: Move,
    pub(crate) tag: Tag,
}

impl MoveFeatures {
    /// A number for what the move does and offers, and for whether it sends the opponent to its own board.
    #[inline(always)]
    pub fn tag_number(self) -> usize {
        2 * self.tag.index() + usize::from(self.mv.board() == self.mv.cell())
    }
}

/// The network's inputs. One value is reused for many positions.
#[derive(Clone)]
pub struct Features {
    /// Each board's shape.
    pub shapes: [u16; 9],
    kinds: [[Kind; 9]; 9],
    /// The open boards, a bit for each.
    pub open: u16,
    /// The boards to play in, a bit for each.
    pub playable: u16,
    /// The boards that the legal moves send the opponent to, a bit for each.
    pub targets: u16,
    moves: [MoveFeatures; 81],
    move_count: usize,
}

impl Default for Features {
    fn default() -> Features {
        let moves = [MoveFeatures { mv: Move::new(0, 0), tag: Tag::Wins }; 81];
        Features {
            shapes: [0; 9],
            kinds: Default::default(),
            open: 0,
            playable: 0,
            targets: 0,
            moves,
            move_count: 0,
        }
    }
}

impl Features {
    /// The legal moves, in their usual order.
    #[inline(always)]
    pub fn moves(&self) -> &[MoveFeatures] {
        &self.moves[..self.move_count]
    }

    /// The kind of a cell: its use to each side, or that it cannot be played.
    #[inline(always)]
    pub fn kind(&self, board: usize, cell: usize) -> usize {
        self.kinds[board][cell] as usize
    }

    /// 3 × whether `board` is out of play, forced or one of a free choice, + its place's class.
    #[inline(always)]
    pub fn role(&self, board: usize) -> usize {
        let turn = if self.playable & (self.playable - 1) == 0 { 3 } else { 6 };
        usize::from(self.playable >> board & 1) * turn + PLACE_CLASS[board]
    }

    /// Replaces the contents with those for `position`, which must not be over.
    pub fn encode(&mut self, position: &Position) {
        self.encode_with(position, &Outlook::new(position));
    }

    #[inline(always)]
    pub(crate) fn encode_with(&mut self, position: &Position, outlook: &Outlook) {
        let patterns = &PATTERNS.all[..];
        let us = position.side_to_move();
        for board in 0..9 {
            let pattern =
                patterns[grid::pattern(position.cells(us, board), position.cells(us.other(), board))];
            self.shapes[board] = pattern.shape;
            self.kinds[board] = pattern.kinds;
        }
        let mut count = 0;
        let mut targets = 0;
        for board in grid::places(position.playable_boards()) {
            targets |= outlook.empty[board];
            for cell in grid::places(outlook.empty[board]) {
                self.moves[count] =
                    MoveFeatures { mv: Move::new(board, cell), tag: outlook.tag(board, cell) };
                count += 1;
            }
        }
        self.open = position.open_boards();
        self.playable = position.playable_boards();
        self.move_count = count;
        self.targets = targets;
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules, Symmetry};

    use super::*;

    #[test]
    fn encoding_commutes_with_every_symmetry() {
        let mut plain = Features::default();
        let mut turned = Features::default();
        for position in Position::random_walk(Rules::Standard, Rng::new(2)).take(2000) {
            plain.encode(&position);
            for symmetry in Symmetry::ALL {
                turned.encode(&symmetry.position(&position));
                for board in 0..9 {
                    let image = symmetry.place(board);
                    assert_eq!(
                        (plain.shapes[board], plain.role(board)),
                        (turned.shapes[image], turned.role(image))
                    );
                    assert!((0..9).all(|cell| plain.kinds[board][cell] == turned.kinds[image][symmetry.place(cell)]));
                }
                let mut images: Vec<_> =
                    plain.moves().iter().map(|each| (symmetry.square(each.mv), each.tag_number())).collect();
                images.sort();
                assert!(turned.moves().iter().map(|each| (each.mv, each.tag_number())).eq(images));
            }
        }
    }
}
