//! The tree search that a network guides: PUCT with proven results, tree reuse and a memory cap.

mod budgeted;
mod constants;
mod gumbel;
mod node;
mod parallel;
mod puct;
pub mod source;
#[cfg(test)]
mod testing;
mod tree;

pub use constants::{Constant, SearchConstants};
pub use gumbel::{GumbelChoice, GumbelSettings};
use uttt_analysis::{Analysis, Budget, Candidate, Report};
use uttt_game::Position;
use uttt_network::Network;

use crate::puct::Puct;
use crate::tree::{MAX_NODES, Tree};

/// A network's search, with the tree that it keeps from move to move.
pub struct Search {
    tree: Tree,
    puct: Puct,
}

impl Search {
    /// The most threads of one search.
    pub const MAX_THREADS: usize = 64;

    /// A search with an empty tree.
    pub fn new(network: &Network, constants: SearchConstants) -> Search {
        Search { tree: Tree::new(MAX_NODES), puct: Puct::new(network.evaluator(), constants) }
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
            self.bare_policy(position)
        } else if threads > 1 {
            self.analyze_in_parallel(position, budget, threads.min(Search::MAX_THREADS), report)
        } else {
            self.run(position, budget, report, |search, progress| {
                progress.count(search.tree.simulate(&mut search.puct, None));
            })
        }
    }

    /// The network's own opinion, without even the one-move proofs that the tree starts with.
    fn bare_policy(&mut self, position: &Position) -> Analysis {
        let prediction = self.puct.evaluator.predict(position);
        let mut moves: Vec<_> = position.legal_moves().zip(prediction.policy()).collect();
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
