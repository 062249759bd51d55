//! How much room the 16-bit sums of play need.
//!
//! A state and a factor have limits, which the floats share. The sums between them have none, and scaling those for the
//! worst case would leave them too few bits. So each is measured on some games when a model is loaded.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::{Position, Rules, grid};

use crate::math::Vector;

/// The games on which the sums are measured.
const PROBE_GAMES: u32 = 4;
/// A sum that passes this in those games gets more room. The rest of its range is for positions that are more extreme.
const CROWDED: u16 = 1 << 14;
/// With this many doublings, the sums of the largest weights fit.
const MAX_DOUBLINGS: u32 = 40;

/// The range of a sum that has no limit in floats.
#[derive(Clone, Copy)]
pub(crate) struct Headroom {
    /// The sum's number in its network.
    pub(super) sum: usize,
    /// How often its usual range is doubled.
    pub(crate) doublings: u32,
    /// How many of those doublings must stay unused in the measured games.
    pub(super) spare: u32,
}

impl Headroom {
    /// How many times its usual range the sum has.
    pub(crate) fn factor(self) -> f32 {
        (1u64 << self.doublings) as f32
    }
}

/// For each sum, whether it has come near the end of its range. In play it is empty, and notes nothing.
#[derive(Clone, Default)]
pub(crate) struct Saturation(Vec<bool>);

impl Saturation {
    pub(super) fn watching(sums: usize) -> Saturation {
        Saturation(vec![false; sums])
    }

    /// Looks at the `rows` of `values`, which have a bit for each.
    #[inline(always)]
    pub(crate) fn note(&mut self, headroom: Headroom, values: &[Vector], rows: u16) {
        if let Some(is_crowded) = self.0.get_mut(headroom.sum) {
            *is_crowded |= has_large(values, rows, CROWDED >> headroom.spare);
        }
    }

    /// Adds to the `doublings` of each sum that was crowded, and says whether there was one.
    pub(super) fn widen(self, doublings: &mut Vec<u32>) -> bool {
        doublings.resize(self.0.len(), 0);
        let crowded =
            doublings.iter_mut().zip(self.0).filter(|(own, crowded)| *crowded && **own < MAX_DOUBLINGS);
        crowded.map(|(own, _)| *own += 1).count() > 0
    }
}

#[cold]
#[inline(never)]
fn has_large(values: &[Vector], rows: u16, limit: u16) -> bool {
    let is_large =
        |&pair: &i32| (pair as i16).unsigned_abs().max(((pair >> 16) as i16).unsigned_abs()) > limit;
    grid::places(rows).any(|row| values[row].0.iter().any(is_large))
}

/// The positions of some random games. They never change, so a model always gets the same integers.
pub(super) fn probe_positions() -> Vec<Position> {
    let mut positions = Vec::new();
    let mut random: u32 = 1;
    for _ in 0..PROBE_GAMES {
        let mut position = Position::new(Rules::Standard);
        while !position.is_over() {
            positions.push(position);
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let mut moves = position.legal_moves();
            position = position.play(moves.nth((random >> 16) as usize % moves.len()).unwrap());
        }
    }
    positions
}
