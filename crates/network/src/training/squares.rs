//! The board's geometry and its legal moves, as tensors for any architecture.

use burn_tensor::{Device, Tensor};
use uttt_game::Position;
use uttt_game::tactics::{Tag, TaggedMoves};

use super::{Indices, Logits, tensor};
use crate::places::{LINES, tag_number};

/// The legal moves of some positions, by position and square.
pub(crate) struct MoveInputs {
    pub(crate) tags: Indices,
    /// 0 for a legal move, and otherwise [`Logits::ILLEGAL`].
    pub(crate) penalties: Tensor<2>,
}

impl MoveInputs {
    pub(crate) fn new(positions: &[Position], device: &Device) -> MoveInputs {
        let count = positions.len();
        let mut tags = vec![0; 81 * count];
        let mut penalties = vec![Logits::ILLEGAL; 81 * count];
        for (number, position) in positions.iter().enumerate() {
            for &each in TaggedMoves::new(position).as_slice() {
                tags[81 * number + each.mv.index()] = tag_number(each);
                penalties[81 * number + each.mv.index()] = 0.0;
            }
        }
        MoveInputs {
            tags: Indices::new(tags, 2 * Tag::COUNT, device),
            penalties: tensor(penalties, [count, 81], device),
        }
    }
}

/// 1 × 8 × 9: whether each big line has each board.
pub(crate) fn big_lines(device: &Device) -> Tensor<3> {
    let on_line = LINES.iter().flat_map(|line| (0..9).map(|board| f32::from(line.contains(&board))));
    tensor(on_line.collect(), [1, 8, 9], device)
}
