//! Putting exact values in place of a search's estimates.

use std::cmp::Reverse;

use crate::player::champion_network;
use uttt_game::{Position, Rules, Verdict, Wdl};
use uttt_search::solver::Solver;
use uttt_search::{Alarm, Analysis, Budget, Candidate};

const TABLE_BYTES: usize = 64 << 20;
/// With more open cells than this, the solver would only waste its time.
const MAX_OPEN_CELLS: usize = 60;
/// The solver's nodes for each move of a position whose value is known.
const MOVE_NODES: u64 = 100_000;

/// The solver's table does not fit.
#[derive(Debug, thiserror::Error)]
#[error("cannot get {} MiB of memory for the solver", TABLE_BYTES >> 20)]
pub struct NoMemory;

pub(crate) fn solver(rules: Rules) -> Result<Solver, NoMemory> {
    Solver::new(TABLE_BYTES, &champion_network(rules), 1).ok_or(NoMemory)
}

/// A solver with one allowance of time for all that it is asked.
pub struct Examiner {
    solver: Solver,
    alarm: Alarm,
}

impl Examiner {
    /// An examiner for the game that `position` is part of. It gives up when the time of `budget` has passed.
    pub fn new(position: &Position, budget: &Budget) -> Result<Examiner, NoMemory> {
        Ok(Examiner { solver: solver(position.rules())?, alarm: Alarm::start(budget, position) })
    }

    /// Makes the analysis of `position` exact, if `max_nodes` prove its value. Returns the nodes that this proof took.
    ///
    /// A move that keeps the value then comes first, and a move that is not proven has no chances.
    pub fn settle(&mut self, position: &Position, analysis: &mut Analysis, max_nodes: u64) -> u64 {
        let (value, nodes) = match analysis.proof {
            None if position.open_cells() <= MAX_OPEN_CELLS => {
                self.solver.value(position, max_nodes, &self.alarm)
            }
            known => (known, 0),
        };
        if let Some(value) = value {
            self.settle_moves(position, &mut analysis.candidates, value);
            analysis.best_move = analysis.candidates[0].line[0];
            analysis.wdl = Some(value.into());
            analysis.proof = Some(value);
        }
        nodes
    }

    fn settle_moves(&mut self, position: &Position, candidates: &mut Vec<Candidate>, value: Verdict) {
        for mv in position.legal_moves() {
            if candidates.iter().all(|each| each.line[0] != mv) {
                candidates.push(Candidate::bare(vec![mv]));
            }
        }
        for candidate in candidates.iter_mut().filter(|each| each.proof.is_none()) {
            let reply = position.play(candidate.line[0]);
            candidate.proof = match value {
                Verdict::Loss => Some(Verdict::Loss),
                _ => self.solver.value(&reply, MOVE_NODES, &self.alarm).0.map(Verdict::for_opponent),
            };
            candidate.wdl = candidate.proof.map(Wdl::from);
            // The search did not see this value, so its line need not lead there.
            candidate.line.truncate(1);
        }
        candidates.sort_by_key(|each| Reverse((each.proof == Some(value), each.proof.is_none(), each.proof)));
    }
}
