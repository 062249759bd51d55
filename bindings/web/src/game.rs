//! The rules.

use uttt_bot::Move;
use uttt_bot::packages::RulesChoice;
use wasm_bindgen::prelude::*;

use crate::refusal;

/// What `Game` in `index.js` is made of.
#[wasm_bindgen]
pub struct CoreGame(pub(crate) uttt_bot::Game);

#[wasm_bindgen]
impl CoreGame {
    #[wasm_bindgen(constructor)]
    pub fn new(rules: Option<String>, moves: &str, position: Option<String>) -> Result<CoreGame, JsError> {
        let rules = rules.map(|rules| rules.parse()).transpose().map_err(refusal)?;
        RulesChoice::new(rules, []).read_game(position.as_deref(), moves).map(CoreGame).map_err(refusal)
    }

    /// Everything that can be asked of it, as JSON.
    pub fn state(&self) -> String {
        let position = self.0.position();
        let start = self.0.start();
        let state = serde_json::json!({
            "rules": position.rules(),
            "start": (start.ply() > 0).then(|| start.to_string()),
            "moves": Vec::from_iter(self.0.moves().iter().map(Move::to_string)),
            "legal": Vec::from_iter(position.legal_moves().map(|mv| mv.to_string())),
            "turn": position.side_to_move(),
            "outcome": position.outcome().map(|outcome| outcome.to_string()),
            "position": position.to_string(),
            "squares": Vec::from_iter(Move::row_by_row().map(|square| position.mark(square))),
            "boards": Vec::from_iter((0..9).map(|board| position.board_outcome(board).map(|outcome| outcome.to_string()))),
        });
        state.to_string()
    }

    pub fn play(&mut self, square: &str) -> Result<(), JsError> {
        let mv: Move = square.trim().parse().map_err(refusal)?;
        self.0.play(mv).map_err(|reason| refusal(format!("{mv} is illegal: {reason}")))
    }

    pub fn undo(&mut self) -> Result<String, JsError> {
        self.0.undo().map(|mv| mv.to_string()).ok_or_else(|| refusal("there is no move to take back"))
    }
}
