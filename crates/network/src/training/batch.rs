//! Positions with what to learn from them.

use uttt_game::{Position, Wdl};

/// Some samples. They are not turned at random: every architecture is the same under each symmetry, so one teaches all eight.
#[derive(Default)]
pub struct Batch {
    /// The positions, none of which is over.
    pub positions: Vec<Position>,
    /// For each legal move of each position, its target probability.
    pub policy: Vec<f32>,
    /// For each legal move too, the score that the search expected of it, from 0 to 1, if it was tried.
    pub move_scores: Vec<Option<f32>>,
    /// For each position, its target chances.
    pub wdl: Vec<Wdl>,
}

/// A batch in parts, which threads take up one at a time. The positions of each are of one phase.
pub struct Slices<'a> {
    /// How many there are.
    pub count: usize,
    /// Fetches the samples of the slice with this number.
    pub gather: &'a (dyn Fn(usize) -> Batch + Sync),
}
