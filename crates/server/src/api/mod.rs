//! The JSON routes. `docs/api.md` is their contract.

mod games;

use std::sync::Arc;

use axum::extract::State;
use axum::extract::rejection::JsonRejection;
use axum::http::{HeaderMap, Method, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::{Json, Router};
use serde_json::json;
use serde_json::value::RawValue;
use uttt_app::{GameIds, Opponents, Refusal, Request, Unrouted};

use crate::disk::blocking;
use crate::games::Lobby;
use crate::searches::{Searches, fresh_seed};

#[derive(Clone)]
struct App {
    lobby: Arc<Lobby>,
    opponents: Arc<Opponents>,
    searches: Arc<Searches>,
}

pub(crate) fn router(lobby: Arc<Lobby>, opponents: Arc<Opponents>, searches: Arc<Searches>) -> Router {
    Router::new().route("/api/{*route}", any(answer)).with_state(App { lobby, opponents, searches })
}

async fn answer(
    State(app): State<App>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Result<Json<Box<RawValue>>, JsonRejection>,
) -> Result<Response, Refusal> {
    let body = body.map_err(Refusal::from);
    let unrouted = Unrouted {
        method: &method,
        path: &uri.path()["/api/".len()..],
        query: uri.query().unwrap_or_default(),
        body: body.as_ref().map(|json| json.get()).map_err(Refusal::clone),
    };
    let answer = match unrouted.route()? {
        Request::Opponents => blocking(move || Ok(app.opponents.list())).await?,
        Request::Positions(request) => request.answer()?,
        Request::Read(request) => blocking(move || request.answer()).await?,
        Request::Kept(asked) => {
            json!(GameIds { games: blocking(move || app.lobby.store.kept(asked.games)).await? })
        }
        Request::Search(question) => {
            app.searches.request(move |stop| question.answer(&app.opponents, fresh_seed()?, stop)).await?
        }
        Request::NewGame(request) => return games::create(app, *request).await,
        Request::Game(id, action) => return games::act(&app.lobby, id, &headers, action).await,
    };
    Ok(Json(answer).into_response())
}

pub(crate) async fn wrong_method(method: Method) -> Refusal {
    Refusal::wrong_method(&method)
}
