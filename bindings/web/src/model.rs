//! A network without its search.

use uttt_bot::packages::{Model, Network};
use wasm_bindgen::prelude::*;

use crate::game::CoreGame;
use crate::refusal;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = console)]
    fn warn(text: &str);
}

/// What `Model` in `index.js` is made of.
#[wasm_bindgen]
pub struct CoreModel {
    /// `None` for the champion of each game's rules.
    own: Option<Network>,
}

#[wasm_bindgen]
impl CoreModel {
    #[wasm_bindgen(constructor)]
    pub fn new(bytes: Option<Vec<u8>>) -> Result<CoreModel, JsError> {
        let model = bytes.map(|bytes| Model::from_bytes(&bytes)).transpose().map_err(refusal)?;
        Ok(CoreModel { own: model.as_ref().map(Network::new) })
    }

    /// Every game's policy, and then every game's chances.
    pub fn evaluate(&self, games: Vec<CoreGame>) -> Result<Vec<f32>, JsError> {
        let positions = Vec::from_iter(games.iter().map(|game| *game.0.position()));
        let batch = uttt_bot::packages::evaluate(&positions, self.own.as_ref()).map_err(refusal)?;
        batch.rules_clash.iter().for_each(|clash| warn(&clash.to_string()));
        Ok([batch.policy, batch.wdl].concat())
    }
}
