//! A search over some of the root's moves alone.

use uttt_game::{MoveSet, Position};

use crate::Search;
use crate::guided::graph::Graph;

impl Search {
    /// Makes `position` the root, with no other moves than `only`, which must be legal.
    ///
    /// What is then found of the root is untrue of the position, so the graph must be cleared afterwards.
    pub(crate) fn restrict_root(&mut self, position: &Position, only: MoveSet) {
        self.graph.clear();
        self.searchers[0].begin(&mut self.graph, position);
        self.graph.swap_stores();
        self.graph.make_room(1);
        let (whole, all_edges) = self.graph.peek(position).expect("the root has just been judged");
        let kept = Vec::from_iter(all_edges.iter().filter(|edge| only.contains(edge.mv())));
        let total: f32 = kept.iter().map(|edge| edge.prior.get()).sum();
        self.graph.newer.add(position.key(), kept.len(), false, |root, edges| {
            root.reset(whole.first_estimate(), whole.network_value(), whole.doubt.get());
            for (edge, own) in edges.iter().zip(&kept) {
                edge.reset(own.mv(), own.prior.get() / total.max(f32::MIN_POSITIVE), own.stats.proof());
            }
        });
    }
}

impl Graph {
    /// Forgets every node. The solver's proofs stay.
    pub(crate) fn clear(&mut self) {
        self.older.clear();
        self.newer.clear();
    }
}

#[cfg(test)]
mod tests {
    use crate::{Budget, Limit};

    use super::*;
    use crate::guided::testing::{endgames, minimax, run, search};

    #[test]
    fn the_value_is_that_of_the_named_moves_and_the_next_search_is_not_misled() {
        let mut search = search();
        for position in endgames(9) {
            let only = MoveSet::from_iter(position.legal_moves().take(2));
            let best = only.map(|mv| minimax(&position.play(mv)).0.for_opponent()).max();
            let budget = Budget { only: Some(only), nodes: Some(100_000), ..Budget::default() };
            let found = search.analyze(&position, &budget, 1, &mut |_| {});
            assert_eq!(found.proof, best);
            assert_eq!(MoveSet::from_iter(found.candidates.iter().map(|each| each.line[0])), only);
            assert_eq!(
                run(&mut search, &position, Limit::Nodes(100_000), 1).proof,
                Some(minimax(&position).0)
            );
        }
    }
}
