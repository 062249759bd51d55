//! Greedy, which looks no further than its own move.

use uttt_game::{Move, MoveSet, Outcome, Position, Rng};

/// A random move of the best kind that there is among `choices`.
pub(crate) fn choose(position: &Position, choices: MoveSet, rng: &mut Rng) -> Option<Move> {
    let us = position.side_to_move();
    let completes = |side, mv: Move| position.threats(side, mv.board()) & 1 << mv.cell() != 0;
    let kind = |mv: Move| match position.play(mv).outcome() {
        Some(Outcome::Win(winner)) if winner == us => 3,
        _ if completes(us, mv) => 2,
        _ => u8::from(completes(us.other(), mv)),
    };
    let best = choices.map(kind).max()?;
    let mut moves: MoveSet = choices.filter(|&mv| kind(mv) == best).collect();
    moves.nth(rng.below(moves.len()))
}
