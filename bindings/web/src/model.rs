//! A network without its search.

use std::cell::OnceCell;

use uttt_game::Rules;
use uttt_network::{Model, Network};
use uttt_player::champion;
use wasm_bindgen::prelude::*;

use crate::game::CoreGame;
use crate::refusal;

/// What `Model` in `index.js` is made of.
#[wasm_bindgen]
pub struct CoreModel {
    /// `None` for the champion of each game's rules.
    own: Option<Network>,
    /// For the standard rules, and for CodinGame's.
    champions: [OnceCell<Network>; 2],
}

#[wasm_bindgen]
impl CoreModel {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: Option<Vec<u8>>) -> Result<CoreModel, JsError> {
        let model = bytes.map(|bytes| Model::from_bytes(&bytes)).transpose().map_err(refusal)?;
        Ok(CoreModel { own: model.as_ref().map(Network::new), champions: Default::default() })
    }

    /// Every game's policy, and then every game's chances.
    pub fn evaluate(&self, games: Vec<CoreGame>) -> Result<Vec<f32>, JsError> {
        let positions = Vec::from_iter(games.iter().map(|game| *game.0.position()));
        let champion = |rules| {
            self.champions[usize::from(rules == Rules::Codingame)]
                .get_or_init(|| Network::new(&champion(rules)))
        };
        let evaluator = |rules| self.own.as_ref().unwrap_or_else(|| champion(rules)).evaluator();
        let batch = uttt_player::evaluate(&positions, evaluator).map_err(refusal)?;
        Ok([batch.policy, batch.wdl].concat())
    }
}
