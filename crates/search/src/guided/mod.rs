//! The search that a network guides: PUCT on a graph, with proven results, a solver for endgames and a memory cap.

mod alone;
mod budgeted;
mod choice;
mod constants;
mod correction;
mod graph;
mod gumbel;
mod index;
mod named;
mod node;
mod only;
mod parallel;
mod puct;
mod quickest;
mod searcher;
mod stats;
mod store;
#[cfg(test)]
mod testing;
mod walk;

use std::time::Duration;

use crate::{Analysis, Budget, Candidate, Report};
pub use constants::SearchConstants;
pub use gumbel::{GumbelChoice, GumbelSettings};
pub use named::Constant;
use uttt_game::{Move, MoveSet, Position};
use uttt_network::Network;

use crate::guided::graph::Graph;
use crate::guided::searcher::Searcher;

/// A network's search, with the graph that it keeps from move to move.
pub struct Search {
    graph: Graph,
    /// One for each thread that it has ever used.
    searchers: Vec<Searcher>,
}

impl Search {
    /// The most threads of one search.
    pub const MAX_THREADS: usize = 64;
    /// The usual cap on its memory, in MiB.
    pub const DEFAULT_MEMORY: usize = 256;

    /// A search with an empty graph, which may grow to `memory` MiB.
    pub fn new(network: &Network, constants: SearchConstants, memory: usize) -> Search {
        Search {
            graph: Graph::new(memory.saturating_mul(1 << 20)),
            searchers: vec![Searcher::new(network.evaluator(), constants)],
        }
    }

    /// Searches `position`, which must not be over, until the budget is spent or its result is proven.
    ///
    /// With more than one thread, the search is not repeatable.
    pub fn analyze(
        &mut self,
        position: &Position,
        budget: &Budget,
        threads: usize,
        report: Report<'_>,
    ) -> Analysis {
        if budget.nodes == Some(1) {
            return self.bare_policy(position, budget.root_moves(position));
        }
        let threads = threads.clamp(1, Search::MAX_THREADS);
        while self.searchers.len() < threads {
            let first = &self.searchers[0];
            self.searchers.push(Searcher::new(first.evaluator.fork(), first.constants));
        }
        let Some(only) = budget.only else { return self.run(position, budget, threads, report) };
        self.restrict_root(position, only);
        let analysis = self.run(position, budget, threads, report);
        self.graph.clear();
        analysis
    }

    /// Searches `position`, and plays `mv` unless that gives up a proven result. A move's own time still serves the next, and a clock is spared.
    pub fn prepare(
        &mut self,
        position: &Position,
        mv: Move,
        budget: &Budget,
        threads: usize,
        report: Report<'_>,
    ) -> Analysis {
        let time = budget.clocks.map(|_| Duration::ZERO).or(budget.time);
        let nodes = budget.nodes.map(|nodes| nodes.max(2));
        let simulations =
            self.analyze(position, &Budget { time, nodes, ..budget.clone() }, threads, report).nodes;
        let gives_up_proof = self.graph.verdict().is_some_and(|value| {
            self.graph.root_moves().iter().any(|each| each.mv == mv && each.verdict() != Some(value))
        });
        self.findings(simulations, (!gives_up_proof).then_some(mv))
    }

    /// The network's own opinion, without even the one-move proofs that a node starts with.
    fn bare_policy(&mut self, position: &Position, only: MoveSet) -> Analysis {
        let prediction = self.searchers[0].evaluator.predict(position);
        let mut moves: Vec<_> = position.legal_moves().zip(prediction.policy()).collect();
        moves.retain(|&(mv, _)| only.contains(mv));
        moves.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        let candidates = moves.into_iter().map(|(mv, &prior)| {
            let mut candidate = Candidate::bare(vec![mv]);
            candidate.visits = Some(0);
            candidate.prior = Some(prior);
            candidate
        });
        let mut analysis = Analysis::from_candidates(candidates.collect(), 1, 0);
        analysis.wdl = Some(prediction.wdl);
        analysis
    }
}
