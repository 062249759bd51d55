//! A network's opinions of many positions as flat arrays, for the Python and JavaScript packages.

use uttt_game::{Position, RulesClash};
use uttt_network::Network;

use crate::player::champion_network;

/// The opinions, one position after another.
#[derive(Default)]
pub struct Batch {
    /// 81 probabilities each, for the squares row by row.
    pub policy: Vec<f32>,
    /// The chances of a win, a draw and a loss for the side to move.
    pub wdl: Vec<f32>,
    /// The doubt about each value, if the network gives hints.
    pub doubt: Vec<f32>,
    /// Beside a doubt, 81 hopes each.
    pub hopes: Vec<f32>,
    /// Set if some position is under other rules than the network's.
    pub rules_clash: Option<RulesClash>,
}

/// Judges each of `positions` by `network`, or else by the champion for its rules, unless one is finished.
pub fn evaluate(positions: &[Position], network: Option<&Network>) -> Result<Batch, String> {
    if let Some(place) = positions.iter().position(Position::is_over) {
        return Err(format!("game {place} is over, so there is nothing to evaluate"));
    }
    let mut batch = Batch::default();
    for alike in positions.chunk_by(|a, b| a.rules() == b.rules()) {
        let mut evaluator =
            network.map_or_else(|| champion_network(alike[0].rules()).evaluator(), Network::evaluator);
        let clash = network.and_then(|network| network.rules_clash(alike[0].rules()));
        batch.rules_clash = batch.rules_clash.or(clash);
        for position in alike {
            let prediction = evaluator.predict(position);
            batch.policy.extend(position.legal_moves().by_square(prediction.policy().iter().copied()));
            batch.wdl.extend(prediction.wdl.to_array());
            batch.doubt.extend(prediction.doubt);
            if let Some(hopes) = prediction.hopes() {
                batch.hopes.extend(position.legal_moves().by_square(hopes.iter().copied()));
            }
        }
    }
    Ok(batch)
}
