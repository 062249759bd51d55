//! A player.

use uttt_bot::packages::{Model, NamedBot, Stop, Summary};
use wasm_bindgen::prelude::*;

use crate::game::CoreGame;
use crate::refusal;

/// What `Bot` in `index.js` has in its worker.
#[wasm_bindgen]
pub struct CoreBot(NamedBot);

#[wasm_bindgen]
impl CoreBot {
    /// `model` is a file's bytes, or empty for the champion. Without it, the player's name counts.
    #[wasm_bindgen(constructor)]
    pub fn new(player: &str, seed: u64, model: Option<Vec<u8>>) -> Result<CoreBot, JsError> {
        let bot = match model.as_deref() {
            None => NamedBot::new(player, seed),
            Some([]) => NamedBot::with_model(player, None, seed),
            Some(bytes) => {
                NamedBot::with_model(player, Some(&Model::from_bytes(bytes).map_err(refusal)?), seed)
            }
        };
        let bot = bot.map_err(refusal)?;
        if bot.threads() > 1 {
            return Err(refusal("a search in a browser has one thread"));
        }
        Ok(CoreBot(bot))
    }

    /// Its analysis, as JSON.
    pub fn analyze(&mut self, game: &CoreGame) -> Result<String, JsError> {
        let analysis = self.0.analyze(&game.0, &Stop::default()).map_err(refusal)?;
        Ok(serde_json::to_string(&Summary::new(game.0.position(), Some(&analysis), usize::MAX))?)
    }
}
