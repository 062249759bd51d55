//! The server's routes for one browser that has no server. Its caller stores the games.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use http::{Method, StatusCode};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use uttt_bot::player::{BotKind, Parts};
use uttt_game::Rng;
use uttt_network::Model;
use uttt_search::Stop;
use web_time::{Instant, SystemTime, UNIX_EPOCH};

use crate::limits::MAX_BODY;
use crate::{Action, NewGame, Offer, Opponents, Refusal, Request, Seat, Table, Unrouted, Wait, view};

/// Every person's seat is this browser's, so one token serves them all.
const TOKEN: &str = "local";

/// The answer to a request.
pub struct Reply {
    /// The response's body.
    pub body: String,
    /// If a game has changed, its id and the text to store under it.
    pub changed: Option<(String, String)>,
}

/// A game as it is stored. Its time lets a clock run on while no page is open.
#[derive(Deserialize, Serialize)]
struct Stored {
    #[serde(flatten)]
    table: Table,
    /// Since 1970.
    saved_at: Option<Duration>,
}

fn since_1970() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

impl Stored {
    fn read(text: &str) -> Result<Table, Refusal> {
        let damaged = |fault| Refusal::internal(format!("the stored game is damaged: {fault}"));
        let Stored { mut table, saved_at } = serde_json::from_str(text).map_err(damaged)?;
        table.charge_for(saved_at.map_or(Duration::ZERO, |then| since_1970().saturating_sub(then)));
        Ok(table)
    }
}

/// The referee of the games in one browser.
pub struct Local {
    opponents: Opponents,
    rng: Rng,
    /// The games that have been asked about. Their clocks run while they are here.
    tables: HashMap<String, Table>,
}

fn needs_server() -> Refusal {
    Refusal::bad("a game by link needs a server")
}

impl Local {
    /// `seed` should differ each time: it decides the games' ids and the bots' random choices.
    pub fn new(seed: u64) -> Local {
        Local { opponents: Opponents::new(1), rng: Rng::new(seed), tables: HashMap::new() }
    }

    /// Offers the model in `bytes` as `name`, and returns its id, which comes from its `key`.
    /// One that `is_withdrawn` is not listed, but its games go on.
    pub fn add_model(
        &mut self,
        key: &str,
        name: &str,
        bytes: &[u8],
        is_withdrawn: bool,
    ) -> Result<String, Refusal> {
        let model =
            Model::from_bytes(bytes).map_err(|fault| Refusal::bad(format!("cannot read {name}: {fault}")))?;
        let id = Opponents::model_id(key, &Parts::default());
        let mut offer =
            Offer::of_model(id.clone(), name.into(), BotKind::from_model(&model), Parts::default());
        offer.is_withdrawn = is_withdrawn;
        self.opponents.add(offer);
        Ok(id)
    }

    /// Offers only the built-in bots again.
    pub fn forget_models(&mut self) {
        self.opponents = Opponents::new(1);
    }

    /// Answers the `route` that follows `/api/`. `stored` is the text of the game that it names, if there is one.
    /// For the route `kept`, it is the id of each game, on a line of its own.
    /// A request with no `body` is a GET.
    ///
    /// Nothing happens between requests: one with `?after=VERSION` lets a bot move or a flag fall, and never waits.
    pub fn answer(&mut self, route: &str, body: &str, stored: Option<&str>) -> Result<Reply, Refusal> {
        let (path, query) = route.split_once('?').unwrap_or((route, ""));
        let method = if body.is_empty() { &Method::GET } else { &Method::POST };
        let body = if body.len() > MAX_BODY { Err(Refusal::too_large()) } else { Ok(body) };
        let answer = match (Unrouted { method, path, query, body }).route()? {
            Request::Opponents => self.opponents.list(),
            Request::Positions(request) => request.answer()?,
            Request::Read(request) => request.answer()?,
            Request::Kept(mut asked) => {
                let kept: HashSet<&str> = stored.unwrap_or_default().lines().collect();
                asked.games.retain(|id| kept.contains(id.as_str()));
                json!(asked)
            }
            Request::Search(question) => {
                question.answer(&self.opponents, self.rng.next_u64(), &Stop::default())?
            }
            Request::NewGame(request) => return self.create(*request),
            Request::Game(id, action) => {
                let table = self.load(&id, stored)?;
                return self.act(table, action);
            }
        };
        Ok(Reply { body: answer.to_string(), changed: None })
    }

    fn create(&mut self, request: NewGame) -> Result<Reply, Refusal> {
        let id = format!("{:016x}", self.rng.next_u64());
        let table = request.table(
            id,
            TOKEN,
            &self.opponents,
            &|_| Err(Refusal::internal("there are no runs here")),
            None,
        )?;
        if table.seats.contains(&Seat::Invite) {
            return Err(needs_server());
        }
        let token = (!table.has_only_bots()).then_some(TOKEN);
        self.save(table, |game| json!({ "token": token, "game": game }))
    }

    /// The newer of the game in memory and the stored one, which another tab may have changed.
    fn load(&mut self, id: &str, stored: Option<&str>) -> Result<Table, Refusal> {
        let stored = stored.map(Stored::read).transpose()?;
        let newest = stored.into_iter().chain(self.tables.remove(id)).max_by_key(|table| table.version);
        let table =
            newest.ok_or_else(|| Refusal::new(StatusCode::NOT_FOUND, "this browser has no such game"))?;
        self.tables.insert(id.into(), table.clone());
        Ok(table)
    }

    fn act(&mut self, before: Table, action: Action) -> Result<Reply, Refusal> {
        let mut table = before.clone();
        let sides = table.sides(TOKEN);
        match action {
            Action::Show(Wait { after }) if after == Some(table.version) => self.advance(&mut table)?,
            Action::Show(_) => {}
            Action::Record => return Ok(Reply { body: table.record().to_string(), changed: None }),
            Action::Play(play) => play.make(&mut table, &sides, Instant::now())?,
            Action::Resign => table.resign(&sides, Instant::now())?,
            Action::Abort => table.abort(Instant::now())?,
            Action::Join(_) | Action::Decline | Action::Rematch(_) => return Err(needs_server()),
        }
        if table == before {
            return Ok(Reply { body: view(&table, &sides).to_string(), changed: None });
        }
        self.save(table, |game| game)
    }

    fn advance(&mut self, table: &mut Table) -> Result<(), Refusal> {
        table.tick([None; 2], Instant::now());
        let Some(id) = table.bot_to_move() else { return Ok(()) };
        let opponent = self.opponents.load(id, table.game.position().rules());
        match opponent.and_then(|opponent| opponent.choose(table, self.rng.next_u64(), &Stop::default())) {
            Ok((mv, spent)) => {
                table.trouble = None;
                table.play_for_bot(mv, spent, Instant::now())
            }
            Err(refusal) => {
                table.trouble = Some(refusal.reason);
                Ok(())
            }
        }
    }

    fn save(&mut self, mut table: Table, answer: impl FnOnce(Value) -> Value) -> Result<Reply, Refusal> {
        table.stamp(|position| self.opponents.advantage(position));
        let stored = Stored { table: table.clone(), saved_at: Some(since_1970()) };
        let stored = serde_json::to_string(&stored).map_err(Refusal::internal)?;
        let body = answer(view(&table, &table.sides(TOKEN))).to_string();
        let id = table.id.clone();
        self.tables.insert(id.clone(), table);
        Ok(Reply { body, changed: Some((id, stored)) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn moves(reply: &Reply) -> usize {
        serde_json::from_str::<Value>(&reply.body).unwrap()["moves"].as_array().unwrap().len()
    }

    #[test]
    fn a_game_goes_on_from_its_stored_text_and_never_back_to_an_older_one() {
        let seats = r#"{"x": {"kind": "human"}, "o": {"kind": "bot", "opponent": "champion@level=2"}}"#;
        let (id, first) = Local::new(1).answer("games", seats, None).unwrap().changed.unwrap();
        let mut local = Local::new(2);
        let mut ask = |action: &str, body| local.answer(&format!("games/{id}{action}"), body, Some(&first));
        assert_eq!(moves(&ask("/moves", r#"{"move": "e5"}"#).unwrap()), 1);
        assert_eq!(ask("/moves", r#"{"move": "d4"}"#).err().unwrap().reason, "it is O's turn");
        assert_eq!(moves(&ask("?after=1", "").unwrap()), 1);
        assert_eq!(moves(&ask("?after=2", "").unwrap()), 2);
        assert!(ask("?after=3", "").unwrap().changed.is_none());
    }

    #[test]
    fn a_game_from_a_position_is_stored_with_its_start() {
        let seats =
            r#"{"x": {"kind": "human"}, "o": {"kind": "human"}, "position": "9/9/9/5x3/9/9/9/9/9 o 2"}"#;
        let (id, stored) = Local::new(1).answer("games", seats, None).unwrap().changed.unwrap();
        let record = Local::new(2).answer(&format!("games/{id}/record"), "", Some(&stored)).unwrap().body;
        assert!(record.contains("start: 9/9/9/5x3/9/9/9/9/9 o 2"));
    }

    #[test]
    fn a_missing_game_a_damaged_one_an_invitation_and_an_unknown_action_are_refused() {
        let invitation = r#"{"x": {"kind": "human"}, "o": {"kind": "invite"}}"#;
        for (route, body, stored, reason) in [
            ("games/1", "", None, "no such game"),
            ("games/1", "", Some("{"), "damaged"),
            ("games", invitation, None, "needs a server"),
            ("games/1/undo", "{}", None, "no such route"),
            ("games/1/resign", "", None, "does not take GET"),
        ] {
            assert!(Local::new(1).answer(route, body, stored).err().unwrap().reason.contains(reason));
        }
    }
}
