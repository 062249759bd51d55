//! The requests that the champion and the solver answer together: a position's best lines, a review and a puzzle.

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_bot::review::{Examiner, Puzzle, REVIEW_NODES, Review};
use uttt_files::text;
use uttt_game::{Position, Record, Rules, RulesChoice};
use uttt_search::{Limit, Stop, Summary};

use crate::frame::{self, Frame, frames};
use crate::limits::budget;
use crate::questions::{Moves, TOP_MOVES, game};
use crate::{Opponents, Refusal};

/// The champion's search in each position of a review: about a second for a whole game.
const REVIEW: Limit = Limit::Nodes(4000);
/// The solver's nodes for each simulation, which take about as long.
const NODES_PER_SIMULATION: u64 = 50;

/// A request for the best lines in a position, with exact values where they can be had.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LinesRequest {
    rules: Option<Rules>,
    position: Option<String>,
    moves: Option<Moves>,
    simulations: Option<u32>,
}

impl LinesRequest {
    /// Searches, and then tries the solver.
    pub fn answer(&self, opponents: &Opponents, stop: &Stop) -> Result<Value, Refusal> {
        let position =
            *game(RulesChoice::new(self.rules, []), self.position.as_deref(), self.moves.as_ref())?
                .position();
        let simulations = u64::from(self.simulations.unwrap_or(20_000).max(2));
        let budget = budget(Limit::Nodes(simulations), stop);
        let mut analysis = opponents.judge(&position, &budget);
        if let Some(analysis) = &mut analysis {
            let mut examiner = Examiner::new(&position, &budget).map_err(Refusal::busy)?;
            examiner.settle(&position, analysis, NODES_PER_SIMULATION * simulations);
        }
        Ok(json!(Summary::new(&position, analysis.as_ref(), TOP_MOVES)))
    }
}

/// A request for the champion's review of a game.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ReviewRequest {
    record: String,
    rules: Option<Rules>,
    /// Which game of the text, from 1; the last if none.
    game: Option<usize>,
}

impl ReviewRequest {
    /// Searches each position, and solves as many as it can.
    pub fn answer(&self, opponents: &Opponents, stop: &Stop) -> Result<Value, Refusal> {
        let text = text::tidy(&self.record);
        let records = Record::parse_all(&text, RulesChoice::new(self.rules, [])).map_err(Refusal::bad)?;
        let count = records.len();
        let (number, record) =
            Record::pick(records, self.game).map_err(|reason| Refusal::bad(format!("the text {reason}")))?;
        let game = &record.game;
        let budget = budget(REVIEW, stop);
        let review = Review::new(&record, |game| {
            opponents
                .judge(game.position(), &budget)
                .ok_or_else(|| Refusal::internal("the champion gave no move"))
        })?;
        let mut examiner = Examiner::new(game.start(), &budget).map_err(Refusal::busy)?;
        let (moves, analyses) = review.conclude(&mut examiner, REVIEW_NODES);

        let chances = game.positions().enumerate().map(|(index, position)| {
            frame::chances(&position, analyses.get(index).and_then(|analysis| analysis.wdl))
        });
        let summaries = game.positions().zip(&analyses);
        let summaries =
            summaries.map(|(position, analysis)| Summary::new(&position, Some(analysis), TOP_MOVES));
        Ok(json!({
            "game": number,
            "games": count,
            "rules": game.position().rules(),
            "warning": record.warning(),
        "tags": record.tags,
            "result": record.result.map(|result| result.to_string()),
            "record": record.to_string(),
            "moves": moves,
            "positions": frames(game, &Vec::from_iter(chances)),
            "analyses": Vec::from_iter(summaries),
        }))
    }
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
        let puzzle = puzzle.map_err(Refusal::busy)?.map(|Puzzle { position, value, solution }| {
            json!({
                "rules": self.rules,
                "value": value.to_string(),
                "solution": solution.to_string(),
                "positions": ([position, position.play(solution)].map(|each| Frame::new(&each, None))),
            })
        });
        Ok(json!({ "puzzle": puzzle }))
    }
}
