//! What a search found.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};
use uttt_game::{Move, Verdict};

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

/// A player's move and its reasons. Every value is for the side to move.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The move to play.
    pub best_move: Move,
    /// The chances, if this player estimates them.
    pub wdl: Option<Wdl>,
    /// The exact result, if the search proved it.
    pub proof: Option<Verdict>,
    /// The nodes or simulations spent.
    pub nodes: u64,
    /// The depth completed by alpha-beta, or that of a tree search's deepest simulation.
    pub depth: u32,
    /// The moves that the player weighed, the best first.
    pub candidates: Vec<Candidate>,
}

impl Analysis {
    /// A move that comes with no reasons.
    #[doc(hidden)]
    pub fn bare(best_move: Move) -> Analysis {
        Analysis { best_move, wdl: None, proof: None, nodes: 0, depth: 0, candidates: Vec::new() }
    }

    /// The moves that the player expects from both sides, starting with its own.
    pub fn main_line(&self) -> &[Move] {
        self.candidates.first().map_or(std::slice::from_ref(&self.best_move), |best| &best.line)
    }
}

/// One move that a search weighed. Every value is for the side that would make it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// The move, then the expected continuation. Never empty.
    pub line: Vec<Move>,
    /// The chances after the move, if it was searched.
    pub wdl: Option<Wdl>,
    /// The exact result after the move, if the search proved it.
    pub proof: Option<Verdict>,
    /// The simulations that began with the move, in a tree search.
    pub visits: Option<u32>,
    /// The network's probability for the move, before any search.
    pub prior: Option<f32>,
}
