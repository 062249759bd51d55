//! Where a game turned.

use serde::Serialize;
use uttt_game::{Game, Move, Record, Wdl};

use crate::summary::rounded;

/// A move turns the game if it costs this much of the mover's expected score.
const TURNING_LOSS: f64 = 0.15;

/// A move, judged for the side that made it.
#[derive(Clone, Debug, Serialize)]
pub struct Judged {
    /// Its number in the game, from 1.
    pub number: usize,
    /// `X` or `O`.
    pub side: String,
    /// The move.
    #[serde(rename = "move")]
    pub played: String,
    /// The judge's choice.
    pub best_move: String,
    /// The expected score with that choice, from 0 to 1.
    pub score_before: f64,
    /// The expected score after the move.
    pub score_after: f64,
    /// Whether the judge prefers another move, and by much.
    pub turning_point: bool,
}

/// Judges each move of a record. `judge` gives the best move and the chances in each unfinished position, in order.
///
/// An opening move that was imposed on its player is never a turning point.
pub fn review<E>(
    record: &Record,
    mut judge: impl FnMut(&Game) -> Result<(Move, Wdl), E>,
) -> Result<Vec<Judged>, E> {
    let game = &record.game;
    let mut opinion = |game: &Game| match game.position().outcome() {
        Some(outcome) => Ok((None, outcome.for_side(game.position().side_to_move()).into())),
        None => judge(game).map(|(best, wdl)| (Some(best), wdl)),
    };
    let mut so_far = Game::from_position(*game.start());
    let mut moves = Vec::new();
    let mut before: (Option<Move>, Wdl) = opinion(&so_far)?;
    for (position, mv) in game.steps() {
        so_far.play(mv).expect("a game's moves are legal");
        let after = opinion(&so_far)?;
        let best = before.0.unwrap_or(mv);
        let score_before = rounded(before.1.score());
        let score_after = rounded(after.1.for_opponent().score());
        moves.push(Judged {
            number: position.ply() + 1,
            side: position.side_to_move().to_string(),
            played: mv.to_string(),
            best_move: best.to_string(),
            score_before,
            score_after,
            turning_point: moves.len() >= record.imposed_moves()
                && best != mv
                && score_before - score_after >= TURNING_LOSS,
        });
        before = after;
    }
    Ok(moves)
}
