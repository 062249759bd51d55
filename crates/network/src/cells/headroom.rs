//! How much room the 16-bit sums of play need.
//!
//! A state and a factor have limits, which the floats share. The sums between them have none, and scaling those for the
//! worst case would leave them too few bits. So each is measured on some games when a model is loaded.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::{Position, Rules};

use crate::math::Strip;

/// The games on which the sums are measured.
const PROBE_GAMES: u32 = 4;
/// A sum that passes this in those games gets more room. The rest of its range is for positions that are more extreme.
const CROWDED: u16 = 1 << 14;
/// With this many doublings, the sums of the largest weights fit.
const MAX_DOUBLINGS: u32 = 40;

/// A kind of sum that has no limit in floats.
#[derive(Clone, Copy)]
pub(super) enum Sum {
    /// A board's first state, before it is held to its limit.
    FirstState,
    /// A move's state, and each of its terms.
    MoveState,
    /// The value's hidden layer, and each of its terms.
    ValueHidden,
    /// What a board hears in the round with this number.
    Heard(usize),
}

impl Sum {
    #[inline(always)]
    fn index(self) -> usize {
        match self {
            Sum::FirstState => 0,
            Sum::MoveState => 1,
            Sum::ValueHidden => 2,
            Sum::Heard(round) => 3 + round,
        }
    }
}

/// For each kind of sum, how often its usual range is doubled.
#[derive(Clone)]
pub(super) struct Headroom(Vec<u32>);

impl Headroom {
    /// The usual ranges, for a network of so many rounds.
    pub(super) fn usual(rounds: usize) -> Headroom {
        Headroom(vec![0; Sum::Heard(rounds).index()])
    }

    #[inline(always)]
    pub(super) fn doublings(&self, sum: Sum) -> u32 {
        self.0[sum.index()]
    }

    /// How many times its usual range a sum has.
    pub(super) fn factor(&self, sum: Sum) -> f32 {
        (1u64 << self.doublings(sum)) as f32
    }

    /// Doubles the range of each sum that was crowded, and says whether there was one.
    pub(super) fn widen(&mut self, crowding: &Crowding) -> bool {
        let before = self.0.clone();
        for (index, doublings) in self.0.iter_mut().enumerate() {
            *doublings = MAX_DOUBLINGS.min(*doublings + (crowding.0 >> index & 1));
        }
        self.0 != before
    }
}

/// The kinds of sum that have come near the end of their range, a bit for each.
#[derive(Clone, Default)]
pub(super) struct Crowding(u32);

impl Crowding {
    #[inline(never)]
    pub(super) fn note(&mut self, sum: Sum, values: &[Strip]) {
        let is_large =
            |&pair: &i32| (pair as i16).unsigned_abs().max(((pair >> 16) as i16).unsigned_abs()) > CROWDED;
        self.0 |= u32::from(values.iter().any(|strip| strip.0.iter().any(is_large))) << sum.index();
    }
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
