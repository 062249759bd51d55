//! A position as the network sees it, from the side to move. One encoder serves training and play.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::{Position, grid};

use crate::patterns::{Kind, PATTERNS};
use crate::places::role;

/// The network's inputs, beside the legal moves.
#[derive(Clone, Default)]
pub(super) struct Features {
    /// Each board's profile.
    pub(super) profiles: [u16; 9],
    kinds: [[Kind; 9]; 9],
    /// The open boards, a bit for each.
    pub(super) open: u16,
    /// The boards to play in, a bit for each.
    pub(super) playable: u16,
}

impl Features {
    /// The inputs for `position`, which must not be over.
    #[inline(always)]
    pub(super) fn new(position: &Position) -> Features {
        let patterns = &PATTERNS.all[..];
        let us = position.side_to_move();
        let playable = position.playable_boards();
        let mut features = Features { open: position.open_boards(), playable, ..Features::default() };
        for board in 0..9 {
            let ours = position.cells(us, board);
            let theirs = position.cells(us.other(), board);
            let pattern = patterns[grid::pattern(ours, theirs)];
            features.profiles[board] = pattern.profile;
            features.kinds[board] = pattern.kinds;
        }
        features
    }

    /// The kind of a cell: its use to each side, or that it cannot be played.
    #[inline(always)]
    pub(super) fn kind(&self, board: usize, cell: usize) -> usize {
        self.kinds[board][cell] as usize
    }

    #[inline(always)]
    pub(super) fn role(&self, board: usize) -> usize {
        role(self.playable, board)
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::tactics::TaggedMoves;
    use uttt_game::{Rng, Rules, Symmetry};

    use super::*;
    use crate::places::tag_number;

    #[test]
    fn encoding_commutes_with_every_symmetry() {
        let tags = |position: &Position, symmetry: Symmetry| {
            let moves = TaggedMoves::new(position);
            let mut tags: Vec<_> =
                moves.as_slice().iter().map(|&each| (symmetry.square(each.mv), tag_number(each))).collect();
            tags.sort();
            tags
        };
        for position in Rng::new(2).positions(Rules::Standard).take(2000) {
            let plain = Features::new(&position);
            for symmetry in Symmetry::ALL {
                let turned = Features::new(&symmetry.position(&position));
                for board in 0..9 {
                    let image = symmetry.place(board);
                    assert_eq!(plain.profiles[board], turned.profiles[image]);
                    assert_eq!(plain.role(board), turned.role(image));
                    assert!(
                        (0..9)
                            .all(|cell| plain.kind(board, cell) == turned.kind(image, symmetry.place(cell)))
                    );
                }
                assert_eq!(tags(&position, symmetry), tags(&symmetry.position(&position), Symmetry::ALL[0]));
            }
        }
    }
}
