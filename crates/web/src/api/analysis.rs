//! The routes that need no game on the server: a bot's move, the positions of a move list, and a review.

use axum::Json;
use axum::extract::State;
use serde::Deserialize;
use serde_json::json;
use uttt_analysis::{Limit, Summary};
use uttt_game::{Game, Record, Rng, Rules, parse_game, text};

use super::{Answer, App, Body};
use crate::frame::{self, frames};
use crate::opponents::fresh_rng;
use crate::refusal::Refusal;
use crate::searches::{self, budget};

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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct MoveRequest {
    #[serde(default)]
    rules: Rules,
    position: Option<String>,
    moves: Option<Moves>,
    opponent: Option<String>,
    limit: Option<LimitText>,
    seed: Option<u64>,
}

pub(super) async fn best_move(State(app): State<App>, body: Body<MoveRequest>) -> Answer {
    let Json(request) = body?;
    let position = *game(request.rules, request.position.as_deref(), request.moves.as_ref())?.position();
    let limit = request.limit.map(|limit| {
        let text = match limit {
            LimitText::Nodes(nodes) => nodes.to_string(),
            LimitText::Text(text) => text,
        };
        searches::check(text.parse().map_err(Refusal::bad)?).map_err(Refusal::bad)
    });
    let limit = limit.transpose()?;
    let mut rng = request.seed.map(Rng::new).map_or_else(fresh_rng, Ok)?;
    let search = move |stop: &_| {
        let opponent =
            app.opponents.load(request.opponent.as_deref().unwrap_or("champion"), request.rules)?;
        let analysis = opponent.analyze(&position, &budget(limit.unwrap_or(opponent.limit), stop), &mut rng);
        Ok(Json(json!(Summary::new(&position, analysis.as_ref(), TOP_MOVES))))
    };
    app.searches.request(search).await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PositionsRequest {
    #[serde(default)]
    rules: Rules,
    position: Option<String>,
    moves: Option<Moves>,
}

pub(super) async fn positions(body: Body<PositionsRequest>) -> Answer {
    let Json(request) = body?;
    let game = game(request.rules, request.position.as_deref(), request.moves.as_ref())?;
    Ok(Json(json!({ "positions": frames(&game, &[]) })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ReviewRequest {
    record: String,
    #[serde(default)]
    rules: Rules,
    /// Which game of the text, from 1; the last if none.
    game: Option<usize>,
}

pub(super) async fn review(State(app): State<App>, body: Body<ReviewRequest>) -> Answer {
    let Json(request) = body?;
    let text = text::tidy(&request.record);
    let records = Record::parse_all(&text, request.rules).map_err(Refusal::bad)?;
    let count = records.len();
    let (number, record) =
        Record::pick(records, request.game).map_err(|reason| Refusal::bad(format!("the text {reason}")))?;
    let search = move |stop: &_| {
        let game = &record.game;
        let mut analyses = Vec::new();
        let mut chances = Vec::new();
        let budget = budget(REVIEW, stop);
        let moves = uttt_analysis::review(&record, |game| {
            let analysis = app.opponents.judge(game.position(), &budget);
            analyses.push(Summary::new(game.position(), analysis.as_ref(), TOP_MOVES));
            let found = analysis.and_then(|analysis| Some((analysis.best_move, analysis.wdl?)));
            chances.push(frame::chances(game.position(), found.map(|(_, wdl)| wdl)));
            found.ok_or_else(|| Refusal::internal("the champion gave no chances"))
        })?;
        chances.extend(game.position().is_over().then(|| frame::chances(game.position(), None)));
        Ok(Json(json!({
            "game": number,
            "games": count,
            "rules": game.position().rules(),
            "tags": record.tags,
            "result": record.result.map(|result| result.to_string()),
            "record": record.to_string(),
            "moves": moves,
            "positions": frames(game, &chances),
            "analyses": analyses,
        })))
    };
    app.searches.request(search).await
}
