//! The tree search that a network guides: PUCT with proven results, tree reuse and a memory cap.

mod budgeted;
mod constants;
mod gumbel;
mod node;
mod parallel;
mod puct;
pub mod source;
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

#[cfg(test)]
mod tests {
    use uttt_analysis::{Limit, Stop};
    use uttt_game::{Rng, Rules};
    use uttt_network::{Model, Shape};

    use super::*;

    fn search() -> Search {
        let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
        Search::new(&Network::new(&model), SearchConstants::default())
    }

    fn run(search: &mut Search, position: &Position, nodes: u64) -> Analysis {
        search.analyze(position, &Budget::new(Limit::Nodes(nodes), &Stop::default()), 1, &mut |_| {})
    }

    #[test]
    fn a_long_search_stays_within_its_cap() {
        let mut search = Search { tree: Tree::new(3000), ..search() };
        let analysis = run(&mut search, &Position::new(Rules::Standard), 20_000);
        assert!(search.tree.nodes.capacity() <= 3000);
        let visits: u32 = analysis.candidates.iter().filter_map(|candidate| candidate.visits).sum();
        assert_eq!((analysis.nodes, visits), (20_000, 19_999));
    }

    #[test]
    fn threads_share_the_budget_and_the_cap() {
        let mut search = Search { tree: Tree::new(20_000), ..search() };
        let budget = Budget { nodes: Some(30_000), ..Budget::default() };
        let analysis = search.analyze(&Position::new(Rules::Standard), &budget, 4, &mut |_| {});
        assert!(search.tree.nodes.capacity() <= 20_000);
        assert_eq!((analysis.nodes, search.tree.root().visits), (30_000, 30_000));
        // With every assumed value corrected, the root's mean is that of its children.
        let children = search.tree.root_children().iter();
        let sum: f32 = children.map(|child| child.value * child.visits as f32).sum();
        assert!((sum / 30_000.0 + search.tree.root().value).abs() < 1e-3);
    }

    #[test]
    fn the_tree_is_kept_across_a_move_and_its_reply() {
        let mut search = search();
        let start = Position::new(Rules::Standard);
        let line = run(&mut search, &start, 20_000).main_line().to_vec();
        let next = run(&mut search, &start.play(line[0]).play(line[1]), 2);
        assert!(next.candidates.iter().filter_map(|candidate| candidate.visits).sum::<u32>() > 10);
    }
}
