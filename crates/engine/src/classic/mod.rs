//! The bots without a network. They are the rating scale, so their moves must never change:
//! a better one is added under a new name.

mod alphabeta;
mod evaluation;
mod rollout;

use std::fmt;

pub(crate) use alphabeta::{AlphaBeta, take_best};
pub(crate) use evaluation::{Control, Evaluator, Lines};
pub(crate) use rollout::Rollout;
use uttt_game::{Move, MoveSet, Outcome, Position, Rng};

/// A bot without a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Classic {
    /// A random legal move.
    Randy,
    /// Wins the game, else takes a board, else blocks one, else moves at random.
    Greedy,
    /// Shallow alpha-beta on board control.
    Jardinerito,
    /// Deep alpha-beta on the chances of completing each big line.
    Jardinero,
    /// Tree search on random playouts.
    Rollout,
}

impl Classic {
    /// All of them, the weakest first.
    pub const ALL: [Classic; 5] =
        [Classic::Randy, Classic::Greedy, Classic::Jardinerito, Classic::Jardinero, Classic::Rollout];

    /// The name by which a command knows the bot.
    pub fn name(self) -> &'static str {
        match self {
            Classic::Randy => "randy",
            Classic::Greedy => "greedy",
            Classic::Jardinerito => "jardinerito",
            Classic::Jardinero => "jardinero",
            Classic::Rollout => "rollout",
        }
    }
}

impl fmt::Display for Classic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// Greedy's move: a random one of the best kind that there is.
pub(crate) fn greedy(position: &Position, rng: &mut Rng) -> Option<Move> {
    let us = position.side_to_move();
    let completes = |side, mv: Move| position.threats(side, mv.board()) & 1 << mv.cell() != 0;
    let kind = |mv: Move| match position.play(mv).outcome() {
        Some(Outcome::Win(winner)) if winner == us => 3,
        _ if completes(us, mv) => 2,
        _ => u8::from(completes(us.other(), mv)),
    };
    let best = position.legal_moves().map(kind).max()?;
    let mut moves: MoveSet = position.legal_moves().filter(|&mv| kind(mv) == best).collect();
    moves.nth(rng.below(moves.len()))
}
