//! The requests that make a game at a table, and that change it.

use std::ops::RangeInclusive;
use std::time::Duration;

use serde::Deserialize;
use uttt_game::{Move, Rules, RulesChoice, Side};
use uttt_network::Model;
use web_time::Instant;

use crate::table::TimeControl;
use crate::{ModelCopy, Opponents, Refusal, Seat, Table};

const MAX_NAME: usize = 40;
/// The lengths of a token that a request brings. A shorter one could be guessed.
const TOKEN_LENGTHS: RangeInclusive<usize> = 32..=64;
const ID_LENGTHS: RangeInclusive<usize> = 1..=32;
const MAX_SECONDS: f64 = 3.0 * 3600.0;
const MAX_INCREMENT: f64 = 180.0;

/// Stores a copy of a model, and returns its number.
type KeepModel<'a> = &'a dyn Fn(&Model) -> Result<i64, Refusal>;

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

fn check_word(what: &str, text: &str, lengths: RangeInclusive<usize>) -> Result<(), Refusal> {
    if lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Ok(());
    }
    Err(Refusal::bad(format!("{what} has {} to {} letters and digits", lengths.start(), lengths.end())))
}

impl SeatRequest {
    /// The seat of `earlier` that has this bot with a copy of its model.
    fn kept_in(&self, earlier: &Table) -> Option<Seat> {
        let SeatRequest::Bot { opponent: asked } = self else { return None };
        let is_it =
            |seat: &&Seat| matches!(seat, Seat::Bot { opponent, copy: Some(_), .. } if opponent == asked);
        earlier.seats.iter().find(is_it).cloned()
    }

    fn seat(&self, token: &str, opponents: &Opponents, keep_model: KeepModel<'_>) -> Result<Seat, Refusal> {
        match self {
            SeatRequest::Human { name } => human(name.as_deref(), token),
            SeatRequest::Bot { opponent } => {
                let offer = opponents.find(opponent)?;
                let keep = |model: Model| {
                    Ok::<_, Refusal>(ModelCopy { id: keep_model(&model)?, parts: offer.parts.to_string() })
                };
                let copy = offer.passing_model()?.map(keep).transpose()?;
                let trained_for = offer.own_rules()?;
                Ok(Seat::Bot { name: offer.name, opponent: offer.id, copy, trained_for })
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

/// A request for a new game.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewGame {
    x: SeatRequest,
    o: SeatRequest,
    rules: Option<Rules>,
    position: Option<String>,
    clock: Option<ClockRequest>,
    /// The id of a game whose bots play on with the models that they had there.
    pub rematch_of: Option<String>,
}

impl NewGame {
    /// The table `id`, with `token` for each person's seat. `keep_model` stores a model whose file may not last.
    /// `earlier` is the game that it is a rematch of.
    pub fn table(
        self,
        id: String,
        token: &str,
        opponents: &Opponents,
        keep_model: KeepModel<'_>,
        earlier: Option<&Table>,
    ) -> Result<Table, Refusal> {
        let clock = self.clock.map(ClockRequest::clock).transpose()?;
        let seat = |request: &SeatRequest| match earlier.and_then(|earlier| request.kept_in(earlier)) {
            Some(kept) => Ok(kept),
            None => request.seat(token, opponents, keep_model),
        };
        let seats = [seat(&self.x)?, seat(&self.o)?];
        let rules = RulesChoice::new(self.rules, seats.iter().filter_map(Seat::trained_for)).decide(None);
        let start = *RulesChoice::from(rules)
            .read_game(self.position.as_deref(), "")
            .map_err(Refusal::bad)?
            .position();
        if start.is_over() {
            return Err(Refusal::bad("the game is over in that position"));
        }
        if seats.contains(&Seat::Invite) && !seats.iter().any(|seat| matches!(seat, Seat::Human { .. })) {
            return Err(Refusal::bad("an invitation needs a human in the other seat"));
        }
        Ok(Table::new(id, start, seats, clock, Instant::now()))
    }
}

/// A request for a game's free seat.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Join {
    name: Option<String>,
    /// The token that the seat is to have, if the person has chosen it. Their request can then be repeated.
    pub token: Option<String>,
}

impl Join {
    /// Seats the person, who gets `token`, unless that has its seat already.
    pub fn make(&self, table: &mut Table, token: &str) -> Result<(), Refusal> {
        check_word("a token", token, TOKEN_LENGTHS)?;
        if table.sides(token).is_empty() { table.join(human(self.name.as_deref(), token)?) } else { Ok(()) }
    }
}

/// A player's word to the other, that a new game waits for them.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RematchOffer {
    game: String,
    replaces: Option<String>,
}

impl RematchOffer {
    /// The id of the game on offer.
    pub fn game(&self) -> Result<&str, Refusal> {
        check_word("a game's id", &self.game, ID_LENGTHS).map(|()| &*self.game)
    }

    /// Offers the game `next` for the player of `side`.
    pub fn make(&self, table: &mut Table, side: Side, next: &Table) -> Result<(), Refusal> {
        table.offer_rematch(side, next, self.replaces.as_deref())
    }
}

/// A request to move.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Play {
    #[serde(rename = "move")]
    mv: String,
    number: Option<usize>,
}

impl Play {
    /// Makes the move for whoever holds `sides`.
    pub fn make(&self, table: &mut Table, sides: &[Side], now: Instant) -> Result<(), Refusal> {
        let mv: Move = self.mv.trim().parse().map_err(Refusal::bad)?;
        table.play(sides, mv, self.number, now)
    }
}
