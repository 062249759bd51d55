//! The routes of games that the server referees.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;
use uttt_app::{Action, Join, NewGame, Refusal, Table, view};

use super::App;
use crate::disk::blocking;
use crate::games::{Lobby, Visit};

/// The longest that a request waits for a game to change.
const MAX_WAIT: Duration = Duration::from_secs(20);

/// `bytes` random bytes, in hexadecimal.
fn secret(bytes: usize) -> Result<String, Refusal> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(Refusal::internal)?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// The token in a request's `Authorization` header.
fn bearer(headers: &HeaderMap) -> Option<String> {
    // Any other scheme is meant for a proxy in front of the server.
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

/// Gives the `visit` back if it is a player's.
fn seated(visit: &Visit) -> Result<&Visit, Refusal> {
    let reason = "only a player may do that; send the seat's token as `Authorization: Bearer TOKEN`";
    if visit.sides.is_empty() { Err(Refusal::forbidden(reason)) } else { Ok(visit) }
}

pub(super) async fn create(app: App, request: NewGame) -> Result<Response, Refusal> {
    let token = secret(16)?;
    let own = token.clone();
    let lobby = Arc::clone(&app.lobby);
    let table = blocking(move || {
        let store = &app.lobby.store;
        let earlier = request.rematch_of.as_deref().map(|id| store.load(id)).transpose()?;
        request.table(secret(8)?, &own, &app.opponents, &|model| store.keep_model(model), earlier.as_ref())
    });
    let table = table.await?;
    let token = (!table.has_only_bots()).then_some(token);
    let visit = lobby.create(table, token.clone()).await?;
    let answer = json!({ "token": token, "game": view(&visit.table(), &visit.sides) });
    Ok((StatusCode::CREATED, Json(answer)).into_response())
}

pub(super) async fn act(
    lobby: &Arc<Lobby>,
    id: String,
    headers: &HeaderMap,
    action: Action,
) -> Result<Response, Refusal> {
    let visit = &lobby.enter(id, bearer(headers)).await?;
    let table = match action {
        Action::Show(wait) => {
            if let Some(seen) = wait.after {
                // After the longest wait, the answer is the game as it was.
                let _ = tokio::time::timeout(MAX_WAIT, visit.changed_from(seen)).await;
            }
            visit.table()
        }
        Action::Record => return Ok(record(&visit.table())),
        Action::Join(request) => return join(lobby, visit, request).await,
        Action::Play(play) => {
            lobby.act(seated(visit)?, move |table, sides, now| play.make(table, sides, now)).await?
        }
        Action::Resign => lobby.act(seated(visit)?, Table::resign).await?,
        Action::Abort => lobby.act(seated(visit)?, |table, _, now| table.abort(now)).await?,
        Action::Decline => lobby.act(visit, |table, _, now| table.decline(now)).await?,
        Action::Rematch(offer) => {
            let visit = seated(visit)?;
            let next = lobby.enter(offer.game()?.into(), None).await?.table();
            lobby.act(visit, move |table, sides, _| offer.make(table, sides[0], &next)).await?
        }
    };
    Ok(Json(view(&table, &visit.sides)).into_response())
}

fn record(table: &Table) -> Response {
    let download = format!("attachment; filename=\"uttt-{}.txt\"", table.id);
    ([(header::CONTENT_DISPOSITION, download)], table.record().to_string()).into_response()
}

async fn join(lobby: &Arc<Lobby>, visit: &Visit, request: Join) -> Result<Response, Refusal> {
    let token = request.token.clone().map_or_else(|| secret(16), Ok)?;
    let own = token.clone();
    let table = lobby.act(visit, move |table, _, _| request.make(table, &own)).await?;
    let visit = lobby.enter(table.id, Some(token.clone())).await?;
    Ok(Json(json!({ "token": token, "game": view(&visit.table(), &visit.sides) })).into_response())
}
