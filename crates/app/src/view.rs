//! A game at a table, as the pages and other programs are told of it.

use serde_json::{Value, json};
use uttt_game::{RulesClash, Side};
use web_time::Instant;

use crate::frame::{frames, names};
use crate::table::TimeControl;
use crate::{SIDES, Seat, Table};

/// The game as it is shown to whoever holds `sides`. No token is part of it.
pub fn view(table: &Table, sides: &[Side]) -> Value {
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
    let rules = table.game.position().rules();
    let clash = table.seats.iter().find_map(|seat| RulesClash::between(seat.trained_for()?, rules));
    json!({
        "id": table.id,
        "version": table.version,
        "rules": rules,
        "warning": clash.map(|clash| clash.to_string()),
        "status": status,
        "x": x,
        "o": o,
        "you": sides,
        "moves": names(table.game.moves()),
        "positions": frames(&table.game, &table.chances),
        "clock": table.clock.map(clock),
        "ending": table.ending,
        "rematch": table.rematch.as_ref().filter(|_| !sides.is_empty()),
        "trouble": table.trouble,
    })
}
