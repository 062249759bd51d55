//! The requests that need no game at a table: a bot's move, the positions of a move list, and a review.

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_analysis::{Limit, Stop, Summary};
use uttt_game::{Game, Record, Rules, parse_game, text};

use crate::frame::{self, frames};
use crate::limits::{self, budget};
use crate::{Opponents, Refusal};

/// The champion's search in each position of a review: about a second for a whole game.
const REVIEW: Limit = Limit::Nodes(4000);
/// The moves listed for a position.
const TOP_MOVES: usize = 5;

/// Moves as one text, or as a list.
#[derive(Deserialize)]
#[serde(untagged, expecting = "moves must be text such as \"e5 d4\", or a list such as [\"e5\", \"d4\"]")]
enum Moves {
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

fn game(rules: Rules, start: Option<&str>, moves: Option<&Moves>) -> Result<Game, Refusal> {
    let moves = match moves {
        Some(Moves::Text(text)) => text.clone(),
        Some(Moves::List(list)) => text::join(list),
        None => String::new(),
    };
    parse_game(rules, start, &moves).map_err(Refusal::bad)
}

/// A request for a bot's move.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MoveRequest {
    #[serde(default)]
    rules: Rules,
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
        let position = *game(self.rules, self.position.as_deref(), self.moves.as_ref())?.position();
        let limit = self.limit.as_ref().map(LimitText::limit).transpose()?;
        let opponent = opponents.load(self.opponent.as_deref().unwrap_or("champion"), self.rules)?;
        let budget = budget(limit.unwrap_or(opponent.limit), stop);
        let analysis = opponent.analyze(&position, &budget, self.seed.unwrap_or(seed));
        Ok(json!(Summary::new(&position, analysis.as_ref(), TOP_MOVES)))
    }
}

/// A request for each position of a list of moves.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PositionsRequest {
    #[serde(default)]
    rules: Rules,
    position: Option<String>,
    moves: Option<Moves>,
}

impl PositionsRequest {
    /// Plays the moves.
    pub fn answer(&self) -> Result<Value, Refusal> {
        let game = game(self.rules, self.position.as_deref(), self.moves.as_ref())?;
        Ok(json!({ "positions": frames(&game, &[]) }))
    }
}

/// A request for the champion's review of a game.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    record: String,
    #[serde(default)]
    rules: Rules,
    /// Which game of the text, from 1; the last if none.
    game: Option<usize>,
}

impl ReviewRequest {
    /// Searches each position.
    pub fn answer(&self, opponents: &Opponents, stop: &Stop) -> Result<Value, Refusal> {
        let text = text::tidy(&self.record);
        let records = Record::parse_all(&text, self.rules).map_err(Refusal::bad)?;
        let count = records.len();
        let (number, record) =
            Record::pick(records, self.game).map_err(|reason| Refusal::bad(format!("the text {reason}")))?;
        let game = &record.game;
        let mut analyses = Vec::new();
        let mut chances = Vec::new();
        let budget = budget(REVIEW, stop);
        let moves = uttt_analysis::review(&record, |game| {
            let analysis = opponents.judge(game.position(), &budget);
            analyses.push(Summary::new(game.position(), analysis.as_ref(), TOP_MOVES));
            let found = analysis.and_then(|analysis| Some((analysis.best_move, analysis.wdl?)));
            chances.push(frame::chances(game.position(), found.map(|(_, wdl)| wdl)));
            found.ok_or_else(|| Refusal::internal("the champion gave no chances"))
        })?;
        chances.extend(game.position().is_over().then(|| frame::chances(game.position(), None)));
        Ok(json!({
            "game": number,
            "games": count,
            "rules": game.position().rules(),
            "tags": record.tags,
            "result": record.result.map(|result| result.to_string()),
            "record": record.to_string(),
            "moves": moves,
            "positions": frames(game, &chances),
            "analyses": analyses,
        }))
    }
}
