//! A network's opinions of many positions as flat arrays, for the Python and JavaScript packages.

use uttt_game::{Position, Rules};
use uttt_network::Evaluator;

/// The opinions, one position after another.
#[derive(Default)]
pub struct Batch {
    /// 81 probabilities each, for the squares row by row.
    pub policy: Vec<f32>,
    /// The chances of a win, a draw and a loss for the side to move.
    pub wdl: Vec<f32>,
}

/// Judges each of `positions` by the `evaluator` for its rules, unless one is finished.
pub fn evaluate(
    positions: &[Position],
    evaluator: impl Fn(Rules) -> Box<dyn Evaluator>,
) -> Result<Batch, String> {
    if let Some(place) = positions.iter().position(Position::is_over) {
        return Err(format!("game {place} is over, so there is nothing to evaluate"));
    }
    let mut batch = Batch::default();
    for alike in positions.chunk_by(|a, b| a.rules() == b.rules()) {
        let mut evaluator = evaluator(alike[0].rules());
        for position in alike {
            let prediction = evaluator.predict(position);
            let mut squares = [0.0; 81];
            position
                .legal_moves()
                .zip(prediction.policy())
                .for_each(|(mv, &share)| squares[mv.square()] = share);
            batch.policy.extend(squares);
            batch.wdl.extend(prediction.wdl.to_array());
        }
    }
    Ok(batch)
}
