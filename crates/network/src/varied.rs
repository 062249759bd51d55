//! Varied games from a policy alone, which give positions like those of real play.

use uttt_game::{Move, Position, Rng};

use crate::Evaluator;

/// The share of the moves that are random, so that the positions are not only the network's own.
const RANDOM_SHARE: f32 = 0.1;

/// Usually a move that is drawn from the policy, and sometimes any move. `position` must not be over.
pub fn varied_move(position: &Position, evaluator: &mut dyn Evaluator, rng: &mut Rng) -> Option<Move> {
    if rng.unit() < RANDOM_SHARE {
        return rng.legal_move(position);
    }
    position.legal_moves().nth(rng.weighted(evaluator.predict(position).policy()))
}
