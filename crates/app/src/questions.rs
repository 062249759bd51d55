//! The requests for a bot's move, and for the positions of a list of moves.

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_files::text;
use uttt_game::{Game, Rules, RulesChoice};
use uttt_search::{Limit, Stop, Summary};

use crate::frame::{frames, names};
use crate::limits::{self, budget};
use crate::{Opponents, Refusal};

/// The moves listed for a position.
pub(crate) const TOP_MOVES: usize = 5;

/// Moves as one text, or as a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "moves must be text such as \"e5 d4\", or a list such as [\"e5\", \"d4\"]")]
pub(crate) enum Moves {
    Text(String),
    List(Vec<String>),
}

/// A limit as text, or a number of nodes.
#[derive(Deserialize)]
#[serde(untagged, expecting = "limit must be a number of nodes, or text such as \"100ms\" or \"d6\"")]
enum LimitText {
    Nodes(u64),
    Text(String),
}

pub(crate) fn game(rules: RulesChoice, start: Option<&str>, moves: Option<&Moves>) -> Result<Game, Refusal> {
    let moves = match moves {
        Some(Moves::Text(text)) => text.clone(),
        Some(Moves::List(list)) => text::join(list),
        None => String::new(),
    };
    rules.read_game(start, &moves).map_err(Refusal::bad)
}

/// A request for a bot's move.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MoveRequest {
    rules: Option<Rules>,
    position: Option<String>,
    moves: Option<Moves>,
    opponent: Option<String>,
    limit: Option<LimitText>,
    seed: Option<u64>,
}

impl LimitText {
    fn limit(&self) -> Result<Limit, Refusal> {
        let text = match self {
            LimitText::Nodes(nodes) => &nodes.to_string(),
            LimitText::Text(text) => text,
        };
        limits::check(text.parse().map_err(Refusal::bad)?).map_err(Refusal::bad)
    }
}

impl MoveRequest {
    /// Searches. `seed` serves if the request has none.
    pub fn answer(&self, opponents: &Opponents, seed: u64, stop: &Stop) -> Result<Value, Refusal> {
        let id = self.opponent.as_deref().unwrap_or("champion");
        let rules = RulesChoice::new(self.rules, opponents.find(id)?.own_rules()?);
        let position = *game(rules, self.position.as_deref(), self.moves.as_ref())?.position();
        let limit = self.limit.as_ref().map(LimitText::limit).transpose()?;
        let opponent = opponents.load(id, position.rules())?;
        let budget = budget(limit.unwrap_or(opponent.limit), stop);
        let analysis = opponent.analyze(&position, &budget, self.seed.unwrap_or(seed));
        Ok(json!(Summary::new(&position, analysis.as_ref(), TOP_MOVES)))
    }
}

/// A request for each position of a list of moves.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PositionsRequest {
    rules: Option<Rules>,
    position: Option<String>,
    moves: Option<Moves>,
}

impl PositionsRequest {
    /// Plays the moves.
    pub fn answer(&self) -> Result<Value, Refusal> {
        let game = game(RulesChoice::new(self.rules, []), self.position.as_deref(), self.moves.as_ref())?;
        let moves = names(game.moves());
        Ok(json!({ "rules": game.position().rules(), "moves": moves, "positions": frames(&game, &[]) }))
    }
}
