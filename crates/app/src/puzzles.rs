//! The requests for a puzzle, and for what comes of a move in one.

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_bot::review::{Attempt, Puzzle};
use uttt_game::{Move, Position, Rules};
use uttt_search::Stop;

use crate::Refusal;
use crate::frame::{Frame, frames, names};

fn view(Puzzle { position, value, mut solutions }: Puzzle) -> Value {
    let all = names(solutions);
    let first = solutions.next().expect("a puzzle has a solution");
    json!({
        "rules": position.rules(),
        "value": value.to_string(),
        "solution": first.to_string(),
        "solutions": all,
        "positions": ([position, position.play(first)].map(|each| Frame::new(&each, None))),
    })
}

/// A request for a puzzle: a given position, or one from self-play.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PuzzleRequest {
    #[serde(default)]
    rules: Rules,
    position: Option<String>,
    seed: Option<u64>,
}

impl PuzzleRequest {
    /// Finds the puzzle. `seed` serves if the request has none.
    pub fn answer(&self, seed: u64, stop: &Stop) -> Result<Value, Refusal> {
        let puzzle = match &self.position {
            Some(text) => Puzzle::of(&Position::parse(self.rules, text).map_err(Refusal::bad)?, stop),
            None => Puzzle::from_self_play(self.rules, self.seed.unwrap_or(seed), stop),
        };
        Ok(json!({ "puzzle": puzzle.map_err(Refusal::busy)?.map(view) }))
    }
}

/// A request to follow a move in a puzzle.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct AttemptRequest {
    #[serde(default)]
    rules: Rules,
    position: String,
    #[serde(rename = "move")]
    mv: String,
}

impl AttemptRequest {
    /// Plays the move, and the best ones after it.
    pub fn answer(&self, stop: &Stop) -> Result<Value, Refusal> {
        let position = Position::parse(self.rules, &self.position).map_err(Refusal::bad)?;
        let mv: Move = self.mv.trim().parse().map_err(Refusal::bad)?;
        position.try_play(mv).map_err(|fault| Refusal::bad(format!("{mv} is illegal: {fault}")))?;
        let Attempt { value, line, next } = Attempt::new(&position, mv, stop).map_err(Refusal::busy)?;
        Ok(json!({
            "value": value.map(|value| value.to_string()),
            "moves": names(line.moves()),
            "positions": frames(&line, &[]),
            "next": next.map(view),
        }))
    }
}
