//! The chances of each result.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};

use crate::Verdict;

/// The chances of a win, a draw and a loss. They sum to 1.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Wdl {
    /// The chance of winning.
    pub win: f32,
    /// The chance of a draw.
    pub draw: f32,
    /// The chance of losing.
    pub loss: f32,
}

impl Wdl {
    /// The same chances, seen from the other side.
    #[must_use]
    pub fn for_opponent(self) -> Wdl {
        Wdl { win: self.loss, draw: self.draw, loss: self.win }
    }

    /// The expected score, from 0 to 1.
    pub fn score(self) -> f32 {
        self.win + self.draw / 2.0
    }

    /// `[win, draw, loss]`.
    pub fn to_array(self) -> [f32; 3] {
        [self.win, self.draw, self.loss]
    }
}

impl From<Verdict> for Wdl {
    fn from(verdict: Verdict) -> Wdl {
        let is = |other: Verdict| f32::from(verdict == other);
        Wdl { win: is(Verdict::Win), draw: is(Verdict::Draw), loss: is(Verdict::Loss) }
    }
}

impl Add for Wdl {
    type Output = Wdl;

    fn add(self, other: Wdl) -> Wdl {
        Wdl { win: self.win + other.win, draw: self.draw + other.draw, loss: self.loss + other.loss }
    }
}

impl Mul<f32> for Wdl {
    type Output = Wdl;

    fn mul(self, factor: f32) -> Wdl {
        Wdl { win: self.win * factor, draw: self.draw * factor, loss: self.loss * factor }
    }
}
