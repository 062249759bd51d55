//! Running simulations within a budget, and reading off what they found.

use std::time::Duration;

use crate::{Alarm, Analysis, Budget, Candidate, Report};
use uttt_game::{Move, Position, Verdict};
use web_time::Instant;

use crate::guided::choice::Choice;
use crate::guided::graph::Graph;
use crate::guided::parallel::run_in_parallel;
use crate::guided::{Search, SearchConstants};

/// The simulations for each thread between chances to report.
const STRETCH: u64 = 4096;
/// In a smaller graph, threads would only spread the search thin.
const SIMULATIONS_ALONE: u64 = 64;
/// A search that only a depth limits could dwell on a proven draw for ever.
const MAX_SIMULATIONS_TO_A_DEPTH: u64 = 8 << 20;
const FIRST_REPORT: Duration = Duration::from_millis(250);
const LATER_REPORTS: Duration = Duration::from_millis(500);

fn max_simulations(budget: &Budget) -> u64 {
    let for_depth = budget.depth.map(|_| MAX_SIMULATIONS_TO_A_DEPTH);
    budget.nodes.into_iter().chain(for_depth).min().unwrap_or(u64::MAX)
}

impl SearchConstants {
    /// How many even shares of a clock a move gets, for a doubt from 0 to 1.
    fn even_shares(&self, doubt: f32) -> f32 {
        self.clock_base + self.clock_doubt * doubt
    }

    /// The share of the root's visits that went to other moves than the one to play.
    fn doubt(&self, graph: &Graph) -> f32 {
        let moves = self.rank(graph);
        let open = moves.iter().filter(|choice| choice.proof.is_none());
        let visits: f32 = open.map(|choice| choice.visits as f32).sum();
        if moves[0].proof.is_some() { 0.5 } else { 1.0 - moves[0].visits as f32 / visits.max(1.0) }
    }
}

impl Search {
    /// Searches until the budget is spent or the root is proven.
    pub(crate) fn run(
        &mut self,
        position: &Position,
        budget: &Budget,
        threads: usize,
        report: Report<'_>,
    ) -> Analysis {
        let start = Instant::now();
        let constants = self.searchers[0].constants;
        let even_share = budget.even_share(position);
        let alarm = Alarm::with_shares(budget, position, constants.even_shares(1.0));
        let is_late = || alarm.has_rung();
        let max_simulations = max_simulations(budget);
        let mut next_report = start + FIRST_REPORT;
        self.searchers.iter_mut().for_each(|searcher| searcher.depth = 0);
        let mut done = self.searchers[0].begin(&mut self.graph, position);
        while done < max_simulations && self.graph.verdict().is_none() {
            let stretch =
                if even_share.is_some() { (done / 16).clamp(SIMULATIONS_ALONE, STRETCH) } else { STRETCH };
            let left = max_simulations - done;
            done += match threads {
                1 if budget.depth.is_some() => self.searchers[0].run(&mut self.graph, 1, &is_late),
                1 => self.searchers[0].run(&mut self.graph, left.min(stretch), &is_late),
                _ if done < SIMULATIONS_ALONE => self.searchers[0].run(&mut self.graph, 1, &is_late),
                _ => {
                    let stretch = left.min(stretch * threads as u64);
                    run_in_parallel(&mut self.searchers[..threads], &mut self.graph, stretch, &alarm)
                }
            };
            let has_had_its_share = even_share.is_some_and(|share| {
                start.elapsed().as_secs_f32()
                    >= share.as_secs_f32() * constants.even_shares(constants.doubt(&self.graph))
            });
            if is_late() || has_had_its_share || budget.depth.is_some_and(|depth| self.depth() >= depth) {
                break;
            }
            if Instant::now() >= next_report {
                report(&self.findings(done, None));
                next_report = Instant::now() + LATER_REPORTS;
            }
        }
        let left = max_simulations.saturating_sub(done);
        match self.searchers[0].hardest_move(&self.graph, left, &is_late) {
            Some((mv, more)) => self.findings(done + more, Some(mv)),
            None => self.findings(done, self.quickest_win(left, &is_late)),
        }
    }

    fn depth(&self) -> u32 {
        self.searchers.iter().map(|searcher| searcher.depth).max().unwrap_or(0)
    }

    /// What the graph says, with `first` as the move to play if it is given.
    pub(crate) fn findings(&mut self, simulations: u64, first: Option<Move>) -> Analysis {
        let mut moves = self.searchers[0].constants.rank(&self.graph);
        moves.sort_by_key(|choice| Some(choice.mv) != first);
        // The graph's priors are optimistic, and have been softened.
        let prediction = self.searchers[0].evaluator.predict(&self.graph.root);
        let candidates = moves.iter().map(|choice| {
            let place = self.graph.root.legal_moves().take_while(|&mv| mv != choice.mv).count();
            self.candidate(choice, prediction.policy()[place])
        });
        let mut analysis = Analysis::from_candidates(candidates.collect(), simulations, self.depth());
        analysis.wdl = analysis.wdl.or(Some(prediction.wdl));
        analysis.proof = self.graph.verdict();
        analysis
    }

    fn candidate(&self, first: &Choice, prior: f32) -> Candidate {
        let mut position = self.graph.root;
        let mut value = first.verdict();
        let reply = |&mv: &Move| {
            position = position.play(mv);
            value = value.map(Verdict::for_opponent).or(self.graph.peek(&position)?.0.stats.verdict());
            // The solver proves a position without its moves. A line ends where none is known to keep the value.
            let keeps_value =
                |choice: &Choice| matches!(value, None | Some(Verdict::Loss)) || choice.verdict() == value;
            let best =
                self.graph.moves(&position).into_iter().filter(keeps_value).max_by(Choice::preference)?;
            value = value.or(best.verdict());
            best.wdl().map(|_| best.mv)
        };
        let mut candidate = Candidate::bare(std::iter::successors(Some(first.mv), reply).collect());
        candidate.wdl = first.wdl();
        candidate.proof = first.verdict();
        candidate.visits = Some(first.visits);
        candidate.prior = Some(prior);
        candidate
    }
}

#[cfg(test)]
mod tests {
    use crate::{Clock, Limit, Stop};
    use uttt_game::Rng;

    use super::*;
    use crate::guided::testing::{START, run, search};

    const HOUR: Clock = Clock { left: Duration::from_secs(3600), increment: Duration::ZERO };

    #[test]
    fn one_node_is_the_bare_policy() {
        let mut search = search();
        let analysis = run(&mut search, &START, Limit::Nodes(1), 1);
        let prediction = search.searchers[0].evaluator.predict(&START);
        assert_eq!((analysis.nodes, analysis.wdl), (1, Some(prediction.wdl)));
        assert!(analysis.candidates.is_sorted_by(|a, b| a.prior >= b.prior));
        assert_eq!(analysis.candidates[0].prior, Some(prediction.policy()[analysis.best_move.index()]));
    }

    #[test]
    fn a_depth_ends_the_search_at_the_first_simulation_that_reaches_it() {
        let deep = run(&mut search(), &START, Limit::Depth(4), 1);
        assert_eq!(deep.depth, 4);
        let sooner = Budget { depth: Some(4), nodes: Some(deep.nodes - 1), ..Budget::default() };
        assert_eq!(search().analyze(&START, &sooner, 1, &mut |_| {}).depth, 3);
    }

    #[test]
    fn only_a_search_to_a_depth_gives_up_by_itself() {
        assert_eq!(
            max_simulations(&Budget { depth: Some(9), ..Budget::default() }),
            MAX_SIMULATIONS_TO_A_DEPTH
        );
        assert_eq!(max_simulations(&Budget::default()), u64::MAX);
    }

    #[test]
    fn a_long_search_reports_on_its_way() {
        let stop = Stop::default();
        let mut reported = 0;
        let budget = Budget::new(Limit::Time(Duration::from_secs(20)), &stop);
        let analysis = search().analyze(&START, &budget, 1, &mut |found| {
            reported = found.nodes;
            stop.raise();
        });
        assert!(reported >= STRETCH && (reported..reported + 256).contains(&analysis.nodes));
    }

    #[test]
    fn a_clock_is_spent_on_no_forced_proven_or_known_move() {
        let positions = || Rng::new(1).positions(START.rules());
        let forced = positions().find(|position| position.legal_moves().len() == 1).unwrap();
        let won = positions().find(|position| position.winning_move().is_some()).unwrap();
        for position in [forced, won] {
            assert!(run(&mut search(), &position, Limit::Clock(HOUR), 1).nodes < 256);
        }
        let corner = Move::new(0, 0);
        let budget = Budget::new(Limit::Clock(HOUR), &Stop::default());
        let known = search().prepare(&START, corner, &budget, 1, &mut |_| {});
        assert!(known.best_move == corner && known.nodes < 256);
    }

    #[test]
    fn a_close_choice_gets_more_of_the_clock_than_a_clear_one() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(2), 1);
        let constants = SearchConstants { clock_base: 0.5, clock_doubt: 2.0, ..SearchConstants::default() };
        let shares = |visits: [u32; 2]| {
            let edges = search.graph.peek(&START).unwrap().1;
            for (place, edge) in edges.iter().enumerate() {
                edge.stats.reset(visits.get(place).copied().unwrap_or(0), Default::default(), None);
            }
            constants.even_shares(constants.doubt(&search.graph))
        };
        assert_eq!([shares([100, 0]), shares([75, 25]), shares([50, 50])], [0.5, 1.0, 1.5]);
    }
}
