//! A game as a table stores it: its rules, its moves, and its start unless that is the empty board.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use uttt_game::{Game, Rules, RulesChoice};

#[derive(Serialize, Deserialize)]
struct Stored(Rules, String, #[serde(default, skip_serializing_if = "Option::is_none")] Option<String>);

pub(crate) fn serialize<S: Serializer>(game: &Game, serializer: S) -> Result<S::Ok, S::Error> {
    let start = game.start();
    Stored(start.rules(), game.notation(), (start.ply() > 0).then(|| start.to_string())).serialize(serializer)
}

/// The moves are checked again.
pub(crate) fn deserialize<'a, D: Deserializer<'a>>(deserializer: D) -> Result<Game, D::Error> {
    let Stored(rules, moves, start) = Stored::deserialize(deserializer)?;
    RulesChoice::from(rules).read_game(start.as_deref(), &moves).map_err(D::Error::custom)
}
