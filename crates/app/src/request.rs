//! The routes of `docs/api.md`. The server and the static site both read their requests here.

use http::{Method, StatusCode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use uttt_search::Stop;

use crate::{
    AttemptRequest, Join, LinesRequest, MoveRequest, NewGame, Opponents, Play, PositionsRequest,
    PuzzleRequest, ReadRequest, Refusal, RematchOffer, ReviewRequest,
};

/// A request that has been understood.
pub enum Request {
    /// The list of the bots on offer.
    Opponents,
    /// The positions of some moves.
    Positions(PositionsRequest),
    /// A pasted text.
    Read(ReadRequest),
    /// Which of these games are stored here.
    Kept(GameIds),
    /// A question that takes a search.
    Search(Question),
    /// A game to start.
    NewGame(Box<NewGame>),
    /// An action on the game with this id.
    Game(String, Action),
}

/// A question that takes a search, and needs no stored game.
pub enum Question {
    /// A bot's move.
    Move(MoveRequest),
    /// A game's review.
    Review(ReviewRequest),
    /// A position's best lines.
    Lines(LinesRequest),
    /// A puzzle.
    Puzzle(PuzzleRequest),
    /// What comes of a move in one.
    Attempt(AttemptRequest),
}

/// What a request does with a game.
pub enum Action {
    /// Shows it.
    Show(Wait),
    /// Gives its record.
    Record,
    /// Takes its free seat.
    Join(Join),
    /// Makes a move.
    Play(Play),
    /// Gives it up.
    Resign,
    /// Calls it off.
    Abort,
    /// Calls it off for whoever is invited.
    Decline,
    /// Offers another game.
    Rematch(RematchOffer),
}

/// Some games.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct GameIds {
    /// Their ids.
    pub games: Vec<String>,
}

/// When a game is to be shown.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wait {
    /// A version that the asker has seen. The answer waits for another.
    pub after: Option<u64>,
}

/// A request before its route is known.
pub struct Unrouted<'a> {
    /// Its HTTP method.
    pub method: &'a Method,
    /// Its path after `/api/`.
    pub path: &'a str,
    /// Its query, with no question mark.
    pub query: &'a str,
    /// Its JSON, or the refusal for a route that needs some.
    pub body: Result<&'a str, Refusal>,
}

impl Unrouted<'_> {
    /// Finds the route, and reads what that route takes.
    pub fn route(&self) -> Result<Request, Refusal> {
        Ok(match Vec::from_iter(self.path.split('/'))[..] {
            ["opponents"] => self.takes(Method::GET, Request::Opponents)?,
            ["positions"] => Request::Positions(self.posted()?),
            ["read"] => Request::Read(self.posted()?),
            ["kept"] => Request::Kept(self.posted()?),
            ["move"] => Request::Search(Question::Move(self.posted()?)),
            ["review"] => Request::Search(Question::Review(self.posted()?)),
            ["lines"] => Request::Search(Question::Lines(self.posted()?)),
            ["puzzle"] => Request::Search(Question::Puzzle(self.posted()?)),
            ["attempt"] => Request::Search(Question::Attempt(self.posted()?)),
            ["games"] => Request::NewGame(self.posted()?),
            ["games", id, ref action @ ..] => Request::Game(id.into(), self.action(action)?),
            _ => return Err(no_such_route()),
        })
    }

    fn action(&self, path: &[&str]) -> Result<Action, Refusal> {
        match path {
            [] => Ok(Action::Show(self.queried()?)),
            ["record"] => self.takes(Method::GET, Action::Record),
            ["join"] => Ok(Action::Join(self.posted()?)),
            ["moves"] => Ok(Action::Play(self.posted()?)),
            ["resign"] => self.takes(Method::POST, Action::Resign),
            ["abort"] => self.takes(Method::POST, Action::Abort),
            ["decline"] => self.takes(Method::POST, Action::Decline),
            ["rematch"] => Ok(Action::Rematch(self.posted()?)),
            _ => Err(no_such_route()),
        }
    }

    /// Gives `meaning` if the request has the method that its route allows.
    fn takes<T>(&self, allowed: Method, meaning: T) -> Result<T, Refusal> {
        let asked = if self.method == Method::HEAD { &Method::GET } else { self.method };
        if asked == allowed {
            return Ok(meaning);
        }
        Err(Refusal { allowed: Some(allowed), ..Refusal::wrong_method(self.method) })
    }

    fn queried<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let query = self.takes(Method::GET, self.query)?;
        serde_urlencoded::from_str(query)
            .map_err(|fault| Refusal::bad(format!("cannot read the query: {fault}")))
    }

    fn posted<T: DeserializeOwned>(&self) -> Result<T, Refusal> {
        let body = self.takes(Method::POST, self.body.clone())??;
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(body)).map_err(Refusal::bad)
    }
}

fn no_such_route() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such route")
}

impl Question {
    /// Searches until it has the answer, or until `stop` is raised.
    pub fn answer(self, opponents: &Opponents, seed: u64, stop: &Stop) -> Result<Value, Refusal> {
        match self {
            Question::Move(request) => request.answer(opponents, seed, stop),
            Question::Review(request) => request.answer(opponents, stop),
            Question::Lines(request) => request.answer(opponents, stop),
            Question::Puzzle(request) => request.answer(seed, stop),
            Question::Attempt(request) => request.answer(stop),
        }
    }
}
