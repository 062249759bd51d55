//! The routes of games that the server referees.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::extract::rejection::{PathRejection, QueryRejection};
use axum::extract::{FromRequestParts, Path, Query, State};
use axum::http::request::Parts;
use axum::http::{StatusCode, header};
use axum::response::IntoResponse;
use serde::Deserialize;
use serde_json::{Value, json};
use uttt_game::{Move, Rules, Side};
use uttt_network::Model;

use super::{Answer, App, Body};
use crate::frame::frames;
use crate::games::{ModelCopy, SIDES, Seat, Table, TimeControl, Visit};
use crate::refusal::{Refusal, blocking};

/// The longest that a request waits for a game to change.
const MAX_WAIT: Duration = Duration::from_secs(20);
const MAX_NAME: usize = 40;
const MAX_SECONDS: f64 = 3.0 * 3600.0;
const MAX_INCREMENT: f64 = 180.0;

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

/// The game as it is shown to whoever holds `sides`. No token is part of it.
fn view(table: &Table, sides: &[Side]) -> Value {
    let now = Instant::now();
    let [x, o] = SIDES.map(|side| {
        let seat = &table.seats[side.index()];
        let (kind, opponent) = match seat {
            Seat::Human { .. } => ("human", None),
            Seat::Bot { opponent, .. } => ("bot", Some(opponent)),
            Seat::Invite => ("invite", None),
        };
        json!({
            "kind": kind,
            "name": seat.name(),
            "opponent": opponent,
            "seconds_left": table.time_left(side, now).map(|left| left.as_secs_f64()),
            "seconds_to_return": table.return_by[side.index()].map(|limit| (limit - now).as_secs_f64()),
        })
    });
    let clock = |clock: TimeControl| {
        let seconds = clock.initial.as_secs_f64();
        let increment = clock.increment.as_secs_f64();
        json!({ "seconds": seconds, "increment": increment, "running": table.running_clock() })
    };
    let status = if table.ending.is_some() {
        "over"
    } else if table.is_playing() {
        "playing"
    } else {
        "waiting"
    };
    json!({
        "id": table.id,
        "version": table.version,
        "rules": table.game.position().rules(),
        "status": status,
        "x": x,
        "o": o,
        "you": sides,
        "moves": table.game.moves().iter().map(Move::to_string).collect::<Vec<_>>(),
        "positions": frames(&table.game, &table.chances),
        "clock": table.clock.map(clock),
        "ending": table.ending,
        "trouble": table.trouble,
    })
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum SeatRequest {
    Human { name: Option<String> },
    Bot { opponent: String },
    Invite {},
}

fn human(name: Option<&str>, token: &str) -> Result<Seat, Refusal> {
    let name = name.map(str::trim).filter(|name| !name.is_empty()).unwrap_or("Anonymous");
    if name.chars().count() > MAX_NAME || name.contains(char::is_control) {
        return Err(Refusal::bad(format!("a name is one line of at most {MAX_NAME} characters")));
    }
    Ok(Seat::Human { name: name.into(), token: token.into() })
}

impl SeatRequest {
    fn seat(&self, token: &str, app: &App) -> Result<Seat, Refusal> {
        match self {
            SeatRequest::Human { name } => human(name.as_deref(), token),
            SeatRequest::Bot { opponent } => {
                let offer = app.opponents.find(opponent)?;
                let keep = |model: Model| {
                    Ok::<_, Refusal>(ModelCopy {
                        id: app.lobby.store.keep_model(&model)?,
                        parts: offer.parts.to_string(),
                    })
                };
                let copy = offer.passing_model()?.map(keep).transpose()?;
                Ok(Seat::Bot { name: offer.name, opponent: offer.id, copy })
            }
            SeatRequest::Invite {} => Ok(Seat::Invite),
        }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ClockRequest {
    seconds: f64,
    #[serde(default)]
    increment: f64,
}

impl ClockRequest {
    fn clock(self) -> Result<TimeControl, Refusal> {
        if !(1.0..=MAX_SECONDS).contains(&self.seconds) || !(0.0..=MAX_INCREMENT).contains(&self.increment) {
            let reason =
                format!("a clock has 1 to {MAX_SECONDS} seconds, and an increment of 0 to {MAX_INCREMENT}");
            return Err(Refusal::bad(reason));
        }
        Ok(TimeControl::new(Duration::from_secs_f64(self.seconds), Duration::from_secs_f64(self.increment)))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct NewGame {
    x: SeatRequest,
    o: SeatRequest,
    #[serde(default)]
    rules: Rules,
    clock: Option<ClockRequest>,
}

pub(super) async fn create(
    State(app): State<App>,
    body: Body<NewGame>,
) -> Result<impl IntoResponse, Refusal> {
    let Json(NewGame { x, o, rules, clock }) = body?;
    let token = secret(16)?;
    let clock = clock.map(ClockRequest::clock).transpose()?;
    let own = token.clone();
    let lobby = Arc::clone(&app.lobby);
    let seats = blocking(move || Ok([x.seat(&own, &app)?, o.seat(&own, &app)?])).await?;
    let token = seats.iter().any(|seat| matches!(seat, Seat::Human { .. })).then_some(token);
    if token.is_none() && seats.contains(&Seat::Invite) {
        return Err(Refusal::bad("an invitation needs a human in the other seat"));
    }
    let table = Table::new(secret(8)?, rules, seats, clock, Instant::now());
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Join {
    name: Option<String>,
}

pub(super) async fn join(State(app): State<App>, visit: Visit, body: Body<Join>) -> Answer {
    let token = secret(16)?;
    let seat = human(body?.name.as_deref(), &token)?;
    let table = app.lobby.act(&visit, |table, _, _| table.join(seat)).await?;
    let visit = app.lobby.enter(table.id, Some(token.clone())).await?;
    Ok(Json(json!({ "token": token, "game": view(&visit.table(), &visit.sides) })))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Play {
    #[serde(rename = "move")]
    mv: String,
    number: Option<usize>,
}

pub(super) async fn play(State(app): State<App>, visit: Visit, body: Body<Play>) -> Answer {
    check_seated(&visit)?;
    let Json(Play { mv, number }) = body?;
    let mv: Move = mv.trim().parse().map_err(Refusal::bad)?;
    let table = app.lobby.act(&visit, move |table, sides, now| table.play(sides, mv, number, now)).await?;
    Ok(Json(view(&table, &visit.sides)))
}

pub(super) async fn resign(State(app): State<App>, visit: Visit) -> Answer {
    check_seated(&visit)?;
    Ok(Json(view(&app.lobby.act(&visit, Table::resign).await?, &visit.sides)))
}
