//! The routes of games that the server referees.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::json;
use uttt_site::{Join, NewGame, Play, Refusal, RematchOffer, Table, view};

use super::{Answer, App, Body};
use crate::disk::blocking;
use crate::games::Visit;

/// The longest that a request waits for a game to change.
const MAX_WAIT: Duration = Duration::from_secs(20);

/// `bytes` random bytes, in hexadecimal.
fn secret(bytes: usize) -> Result<String, Refusal> {
    let mut random = vec![0; bytes];
    getrandom::fill(&mut random).map_err(Refusal::internal)?;
    Ok(random.iter().map(|byte| format!("{byte:02x}")).collect())
}

/// A request's visit to the game in its path, with the token in its `Authorization` header.
impl FromRequestParts<App> for Visit {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Visit, Refusal> {
        let id: Result<Path<String>, PathRejection> = Path::from_request_parts(parts, app).await;
        let token = parts.headers.get(header::AUTHORIZATION).and_then(|value| {
            // Any other scheme is meant for a proxy in front of the server.
            let (scheme, token) = value.to_str().ok()?.split_once(' ')?;
            scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
        });
        app.lobby.enter(id?.0, token).await
    }
}

fn check_seated(visit: &Visit) -> Result<(), Refusal> {
    let reason = "only a player may do that; send the seat's token as `Authorization: Bearer TOKEN`";
    if visit.sides.is_empty() { Err(Refusal::forbidden(reason)) } else { Ok(()) }
}

pub(super) async fn create(
    State(app): State<App>,
    body: Body<NewGame>,
) -> Result<impl IntoResponse, Refusal> {
    let Json(request) = body?;
    let token = secret(16)?;
    let own = token.clone();
    let lobby = Arc::clone(&app.lobby);
    let table = blocking(move || {
        request.table(secret(8)?, &own, &app.opponents, &|model| app.lobby.store.keep_model(model))
    });
    let table = table.await?;
    let token = (!table.has_only_bots()).then_some(token);
    let visit = lobby.create(table, token.clone()).await?;
    Ok((StatusCode::CREATED, Json(json!({ "token": token, "game": view(&visit.table(), &visit.sides) }))))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wait {
    after: Option<u64>,
}

pub(super) async fn show(visit: Visit, wait: Result<Query<Wait>, QueryRejection>) -> Answer {
    if let Some(seen) = wait?.after {
        // After the longest wait, the answer is the game as it was.
        let _ = tokio::time::timeout(MAX_WAIT, visit.changed_from(seen)).await;
    }
    Ok(Json(view(&visit.table(), &visit.sides)))
}

pub(super) async fn record(visit: Visit) -> impl IntoResponse {
    let table = visit.table();
    let download = format!("attachment; filename=\"uttt-{}.txt\"", table.id);
    ([(header::CONTENT_DISPOSITION, download)], table.record().to_string())
}

pub(super) async fn join(State(app): State<App>, visit: Visit, body: Body<Join>) -> Answer {
    let Json(request) = body?;
    let token = request.token.clone().map_or_else(|| secret(16), Ok)?;
    let own = token.clone();
    let table = app.lobby.act(&visit, move |table, _, _| request.make(table, &own)).await?;
    let visit = app.lobby.enter(table.id, Some(token.clone())).await?;
    Ok(Json(json!({ "token": token, "game": view(&visit.table(), &visit.sides) })))
}

pub(super) async fn play(State(app): State<App>, visit: Visit, body: Body<Play>) -> Answer {
    check_seated(&visit)?;
    let Json(request) = body?;
    let table = app.lobby.act(&visit, move |table, sides, now| request.make(table, sides, now)).await?;
    Ok(Json(view(&table, &visit.sides)))
}

pub(super) async fn resign(State(app): State<App>, visit: Visit) -> Answer {
    check_seated(&visit)?;
    Ok(Json(view(&app.lobby.act(&visit, Table::resign).await?, &visit.sides)))
}

pub(super) async fn abort(State(app): State<App>, visit: Visit) -> Answer {
    check_seated(&visit)?;
    Ok(Json(view(&app.lobby.act(&visit, |table, _, now| table.abort(now)).await?, &visit.sides)))
}

pub(super) async fn rematch(State(app): State<App>, visit: Visit, body: Body<RematchOffer>) -> Answer {
    check_seated(&visit)?;
    let Json(request) = body?;
    let next = app.lobby.enter(request.game()?.into(), None).await?.table();
    let table = app.lobby.act(&visit, move |table, sides, _| request.make(table, sides[0], &next)).await?;
    Ok(Json(view(&table, &visit.sides)))
}
