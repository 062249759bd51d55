//! The game in one of CodinGame's replays.

use std::cmp::Ordering;

use serde::Deserialize;
use serde_json::Value;
use uttt_files::text::excerpt;

use crate::{Game, Move, Outcome, Rules, Side};

/// The keys under which the site's services wrap a replay.
const WRAPPERS: [&str; 2] = ["success", "gameResult"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Replay {
    frames: Vec<Frame>,
    /// A game that was played in the site's editor has none.
    agents: Option<Vec<Value>>,
    /// Each seat's place, where the lower is the better.
    ranks: Option<Vec<f64>>,
    /// Each seat's points.
    scores: Option<Vec<f64>>,
    game_id: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Frame {
    /// The seat whose turn it is, which is an agent's `index`. The referee's own frames have -1.
    agent_id: Option<i64>,
    stdout: Option<String>,
    /// What the referee says of the turn.
    summary: Option<String>,
}

impl Frame {
    fn seat(&self) -> Option<usize> {
        self.agent_id?.try_into().ok()
    }

    /// The line that the referee read. What an agent printed after its time ran out does not count.
    fn answer(&self) -> Option<&str> {
        let summary = self.summary.as_deref().unwrap_or_default();
        let is_late = summary.contains(" timeout!") && !summary.contains(" played (");
        self.stdout.as_deref()?.trim().lines().next().filter(|_| !is_late)
    }
}

/// A row and a column, which a message may follow.
fn parse_move(answer: &str) -> Option<Move> {
    let mut numbers = answer.split_whitespace().map(|word| word.parse().ok());
    Move::at(numbers.next()??, numbers.next()??)
}

impl Replay {
    fn find(mut json: &Value) -> Result<Replay, String> {
        while json.get("frames").is_none() {
            let inner = WRAPPERS.iter().find_map(|key| json.get(key).filter(|inner| inner.is_object()));
            json = inner.ok_or("this JSON is not a CodinGame replay, since it has no `frames`")?;
        }
        Replay::deserialize(json)
            .map_err(|reason| format!("it is not in CodinGame's form: {}", excerpt(&reason.to_string())))
    }

    fn name(&self, seat: usize) -> Option<&str> {
        let is_seated = |(place, agent): &(usize, &Value)| {
            agent["index"].as_u64().map_or(*place, |index| index as usize) == seat
        };
        let (_, agent) = self.agents.as_ref()?.iter().enumerate().find(is_seated)?;
        agent["codingamer"]["pseudo"].as_str().or(agent["arenaboss"]["nickname"].as_str())
    }

    /// The result by its ranks, and the result by its scores. `seats` has X's seat and O's.
    fn results(&self, [x, o]: [usize; 2]) -> Vec<Outcome> {
        let result = |figures: &Option<Vec<f64>>, better: Ordering| {
            let figures = figures.as_ref()?;
            Some(match figures.get(x)?.partial_cmp(figures.get(o)?)? {
                Ordering::Equal => Outcome::Draw,
                order => Outcome::Win(if order == better { Side::X } else { Side::O }),
            })
        };
        result(&self.ranks, Ordering::Less)
            .into_iter()
            .chain(result(&self.scores, Ordering::Greater))
            .collect()
    }

    /// Each answer with its seat.
    fn turns(&self) -> impl Iterator<Item = (usize, &str)> {
        self.frames.iter().filter_map(|frame| frame.seat().zip(frame.answer()))
    }

    /// The game, and the last answer if that was no legal move and so lost it.
    fn play(&self, seats: [usize; 2]) -> Result<(Game, Option<&str>), String> {
        let mut game = Game::new(Rules::Codingame);
        let mut turns = self.turns().peekable();
        while let Some((seat, answer)) = turns.next() {
            let side = game.position().side_to_move();
            let number = game.moves().len() + 1;
            if seat != seats[side.index()] {
                return Err(self.other_game(&format!("move {number} is made out of turn")));
            }
            if parse_move(answer).is_some_and(|mv| game.play(mv).is_ok()) {
                continue;
            }
            let has_lost =
                self.results(seats).first().is_none_or(|&result| result == Outcome::Win(side.other()));
            if turns.peek().is_none() && has_lost && !game.position().is_over() {
                return Ok((game, Some(answer)));
            }
            return Err(self.other_game(&format!("move {number}, {}, is not legal", excerpt(answer))));
        }
        Ok((game, None))
    }

    /// The error for a replay that `evidence` shows to be of another game.
    fn other_game(&self, evidence: &str) -> String {
        let mut moves = self.turns().filter_map(|(_, answer)| parse_move(answer)).peekable();
        if moves.peek().is_some() && moves.all(|mv| mv.board() == 0) {
            "it is plain 3×3 tic-tac-toe from the arena's first league; give a replay from a higher league"
                .into()
        } else {
            format!("it is not a game of Ultimate Tic-Tac-Toe: {evidence}")
        }
    }
}

/// The keys and values of the record that says the same as the replay `json`.
pub(super) fn fields(json: &Value) -> Result<Vec<(&'static str, String)>, String> {
    let replay = Replay::find(json)?;
    let first_mover =
        replay.turns().map(|(seat, _)| seat).chain(replay.frames.iter().filter_map(Frame::seat)).next();
    let seats = match first_mover.ok_or("none of its frames has a player's turn")? {
        0 => [0, 1],
        _ => [1, 0],
    };
    if replay.ranks.iter().chain(&replay.scores).any(|figures| figures.len() > 2) {
        return Err("it is not a game of Ultimate Tic-Tac-Toe: it has more than two players".into());
    }
    let (game, bad_answer) = replay.play(seats)?;
    let stated = replay.results(seats);
    let mover_loses = Outcome::Win(game.position().side_to_move().other());
    let result = match game.position().outcome() {
        Some(actual) if !stated.is_empty() && !stated.contains(&actual) => {
            return Err(format!("it gives the result as {}, but by its moves it is {actual}", stated[0]));
        }
        Some(actual) => Some(actual),
        None => bad_answer.map(|_| mover_loses).or(stated.first().copied()),
    };
    let forfeit = match bad_answer {
        Some(answer) => Some(format!("illegal move: {}", excerpt(answer))),
        None => (!game.position().is_over() && result == Some(mover_loses)).then(|| "timeout".into()),
    };
    let id = replay.game_id.as_ref().map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
    let fields = [
        ("rules", Some(Rules::Codingame.to_string())),
        ("x", replay.name(seats[0]).map(String::from)),
        ("o", replay.name(seats[1]).map(String::from)),
        ("replay", id),
        ("forfeit", forfeit),
        ("moves", Some(game.notation())),
        ("result", result.map(|result| result.to_string())),
    ];
    Ok(fields.into_iter().filter_map(|(key, value)| Some((key, value?))).collect())
}
