//! The requests that the champion and the solver answer together: a position's best lines, and a review.

use std::collections::VecDeque;
use std::sync::Mutex;

use serde::Deserialize;
use serde_json::{Value, json};
use uttt_bot::review::{Examiner, Review};
use uttt_game::{Record, Rules, RulesChoice};
use uttt_search::{Budget, Limit, Stop, Summary};

use crate::frame::{self, frames};
use crate::limits::budget;
use crate::questions::{Moves, TOP_MOVES, game};
use crate::reading::Picked;
use crate::{Opponents, Refusal};

/// The champion's search in each position of a review: about a second for a whole game.
const REVIEW: Limit = Limit::Nodes(4000);
/// The solver's nodes for a whole review. No clock limits it, so a game's marks are the same on a busy machine.
const SOLVER_NODES: u64 = 3_000_000;
/// How many reviews stay in memory.
const KEPT_REVIEWS: usize = 32;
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

/// The newest reviews' `moves`, `positions` and `analyses`.
static REVIEWS: Mutex<VecDeque<(Record, [Value; 3])>> = Mutex::new(VecDeque::new());

impl ReviewRequest {
    /// Reviews the game, unless that has just been done.
    pub fn answer(&self, opponents: &Opponents, stop: &Stop) -> Result<Value, Refusal> {
        let picked = Picked::from_text(&self.record, RulesChoice::new(self.rules, []), self.game)?;
        let reviews = || REVIEWS.lock().expect("no holder panics");
        let known = reviews().iter().find(|(record, _)| *record == picked.record).cloned();
        let parts = match known {
            Some((_, parts)) => parts,
            None => {
                let parts = review(&picked.record, opponents, stop)?;
                if !stop.is_raised() {
                    let mut reviews = reviews();
                    reviews.push_front((picked.record.clone(), parts.clone()));
                    reviews.truncate(KEPT_REVIEWS);
                }
                parts
            }
        };
        let mut answer = picked.view();
        for (key, part) in ["moves", "positions", "analyses"].into_iter().zip(parts) {
            answer[key] = part;
        }
        Ok(answer)
    }
}

/// Searches each position, and solves as many as it can.
fn review(record: &Record, opponents: &Opponents, stop: &Stop) -> Result<[Value; 3], Refusal> {
    let game = &record.game;
    let budget = Budget::new(REVIEW, stop);
    let review = Review::new(record, |game| {
        opponents
            .judge(game.position(), &budget)
            .ok_or_else(|| Refusal::internal("the champion gave no move"))
    })?;
    let mut examiner = Examiner::new(game.start(), &budget).map_err(Refusal::busy)?;
    let (moves, analyses) = review.conclude(&mut examiner, SOLVER_NODES);

    let chances = game.positions().enumerate().map(|(index, position)| {
        frame::chances(&position, analyses.get(index).and_then(|analysis| analysis.wdl))
    });
    let summaries = game.positions().zip(&analyses);
    let summaries = summaries.map(|(position, analysis)| Summary::new(&position, Some(analysis), TOP_MOVES));
    Ok([json!(moves), json!(frames(game, &Vec::from_iter(chances))), json!(Vec::from_iter(summaries))])
}
