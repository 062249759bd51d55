//! Making a suite: playing games up to an endgame, and solving it.

use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use uttt_bot::player::champion_network;
use uttt_game::{Game, Rng, Rules, Symmetry, Verdict};
use uttt_network::{Evaluator, varied_move};
use uttt_search::solver::Solver;
use uttt_search::{Budget, Stop};

use super::table::FIRST_ROW_LINE;
use super::{Problem, Suite};

/// The most memory for each thread's solver.
const TABLE_BYTES: usize = 64 << 20;

/// What decides the positions of a new suite.
#[derive(Clone, Copy, Debug)]
pub struct SuitePlan {
    /// The rules.
    pub rules: Rules,
    /// How many positions it is to have.
    pub positions: usize,
    /// The empty cells in open boards that each position has, within [`SuitePlan::OPEN_CELLS`].
    pub open_cells: usize,
    /// Decides the games that they come from.
    pub seed: u64,
}

/// The problems that have been found. They are taken in the order of their games, whichever is solved first.
#[derive(Default)]
struct Harvest {
    problems: Vec<Problem>,
    /// Their positions, which are alike under symmetry.
    seen: HashSet<u64>,
    next_game: u64,
    /// What later games than that one gave.
    waiting: BTreeMap<u64, Option<Problem>>,
}

impl Harvest {
    fn add(&mut self, game: u64, problem: Option<Problem>) {
        self.waiting.insert(game, problem);
        while let Some(found) = self.waiting.remove(&self.next_game) {
            self.next_game += 1;
            if let Some(problem) = found
                && self.seen.insert(Symmetry::canonical_key(problem.game.position()))
            {
                self.problems.push(Problem { line: FIRST_ROW_LINE + self.problems.len(), ..problem });
            }
        }
    }
}

impl SuitePlan {
    /// With fewer, hardly a game leaves a choice. With more, a position may take hours.
    pub const OPEN_CELLS: RangeInclusive<usize> = 10..=50;

    /// Makes the suite on the current pool of threads, and reports how many positions it has so far.
    ///
    /// If `stop` is raised, it holds the first positions of the whole suite.
    pub fn make(&self, stop: &Stop, report: impl Fn(usize) + Sync) -> Result<Suite, String> {
        assert!(SuitePlan::OPEN_CELLS.contains(&self.open_cells), "the open cells were checked");
        let network = champion_network(self.rules);
        let budget = Budget { stop: stop.child(), ..Budget::default() };
        let games = AtomicU64::new(0);
        let harvest = Mutex::new(Harvest::default());
        let work = || {
            let mut solver = Solver::new(TABLE_BYTES, &network, 1)?;
            let mut evaluator = network.evaluator();
            loop {
                let number = games.fetch_add(1, Ordering::Relaxed);
                let problem =
                    self.play(number, &mut *evaluator).and_then(|game| pose(game, &mut solver, &budget));
                // A solution that was cut short may lack some of the best moves.
                if budget.stop.is_raised() {
                    return Some(());
                }
                let mut harvest = harvest.lock().expect("no thread panics");
                harvest.add(number, problem);
                report(harvest.problems.len().min(self.positions));
                if harvest.problems.len() >= self.positions {
                    budget.stop.raise();
                }
            }
        };
        // A thread that gets no memory leaves the work to the others.
        if rayon::broadcast(|_| work()).iter().all(Option::is_none) {
            return Err(format!("cannot get {} MiB of memory for the solver", TABLE_BYTES >> 20));
        }
        let mut problems = harvest.into_inner().expect("no thread panics").problems;
        problems.truncate(self.positions);
        Ok(Suite { rules: self.rules, problems })
    }

    /// The game of this number as far as the wanted open cells, unless it ends first or closes a board and skips them.
    fn play(&self, number: u64, evaluator: &mut dyn Evaluator) -> Option<Game> {
        let mut rng = Rng::derive(self.seed, &[u64::from_le_bytes(*b"problems"), number]);
        let mut game = Game::new(self.rules);
        while game.position().open_cells() > self.open_cells && !game.position().is_over() {
            game.play(varied_move(game.position(), evaluator, &mut rng)?).ok()?;
        }
        (game.position().open_cells() == self.open_cells && !game.position().is_over()).then_some(game)
    }
}

/// The problem at the end of `game`, if the choice matters there and no move wins at once.
fn pose(game: Game, solver: &mut Solver, budget: &Budget) -> Option<Problem> {
    let position = game.position();
    let choices = position.legal_moves().len();
    if choices == 1 || position.winning_move().is_some() {
        return None;
    }
    let solution = solver.solve(position, budget);
    let value = solution.value.filter(|&value| value != Verdict::Loss)?;
    (solution.best_moves.len() < choices).then_some(Problem {
        line: 0,
        game,
        value,
        best_moves: solution.best_moves,
    })
}

#[cfg(test)]
mod tests {
    use uttt_game::{Move, Position};

    use super::*;
    use crate::parse_suite;

    /// The value for the side to move, by plain minimax.
    fn minimax(position: &Position) -> Verdict {
        let values = position.legal_moves().map(|mv| minimax(&position.play(mv)).for_opponent());
        values.max().unwrap_or_else(|| position.outcome().unwrap().for_side(position.side_to_move()))
    }

    #[test]
    fn a_new_suite_agrees_with_minimax_and_reads_back() {
        for rules in Rules::ALL {
            let plan = SuitePlan { rules, positions: 20, open_cells: 10, seed: 1 };
            let suite = plan.make(&Stop::default(), |_| {}).unwrap();
            assert_eq!(suite.problems.len(), 20);
            for Problem { game, value, best_moves, .. } in &suite.problems {
                let position = game.position();
                assert_eq!((position.open_cells(), minimax(position)), (10, *value));
                let (best, worse): (Vec<Move>, Vec<Move>) = position
                    .legal_moves()
                    .partition(|&mv| minimax(&position.play(mv)).for_opponent() == *value);
                assert!(best == *best_moves && !worse.is_empty());
            }
            assert_eq!(parse_suite(&suite.to_string(), Default::default()), Ok(suite));
        }
    }

    #[test]
    fn a_stopped_suite_is_the_start_of_the_whole() {
        let plan = SuitePlan { rules: Rules::Standard, positions: 200, open_cells: 16, seed: 1 };
        let stop = Stop::default();
        let stop_at_five = |count: usize| {
            if count >= 5 {
                stop.raise();
            }
        };
        let part = plan.make(&stop, stop_at_five).unwrap().problems;
        assert!(part.len() >= 5 && plan.make(&Stop::default(), |_| {}).unwrap().problems.starts_with(&part));
    }
}
