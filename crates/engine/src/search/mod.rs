//! The tree search that a network guides: PUCT with proven results, tree reuse and a memory cap.

mod budgeted;
mod gumbel;
mod parallel;
pub(crate) mod tree;

use std::sync::Arc;

pub use gumbel::{Exploration, Explored};
use tree::{Guide, Leaf, Node, Tree};
use uttt_game::{Position, Verdict};

use crate::network::{Evaluation, Features, MoveFeatures};
use crate::tactics::{Offer, Outlook, Tag};
use crate::{Analysis, Budget, Network, Report, Wdl};

/// The weight of the prior against values from -1 to 1 (Silver et al. 2017).
const EXPLORATION: f32 = 1.0;
/// An unvisited move is taken to be this much worse than its parent.
const UNVISITED_PENALTY: f32 = 0.15;

/// In play, a draw counts as this much of a loss for us. That costs nothing against an equal, and beats weaker players more often.
const DRAW_AVERSION: f32 = 0.3;

/// A network's search, with the tree that it keeps from move to move.
pub struct Search {
    tree: Tree,
    guide: Puct,
}

struct Puct {
    network: Arc<Network>,
    features: Features,
    evaluation: Evaluation,
    draw_aversion: f32,
}

impl Puct {
    fn new(network: Arc<Network>) -> Puct {
        Puct {
            network,
            features: Features::default(),
            evaluation: Evaluation::default(),
            draw_aversion: DRAW_AVERSION,
        }
    }
}

impl Guide for Puct {
    const STRIDE: u64 = 16;
    const HAS_PRIORS: bool = true;
    const MAX_REPEATS: u32 = 15;
    const DRAW_WORTH: Option<f32> = Some(-DRAW_AVERSION);

    #[inline]
    fn urgency(&self, parent: &Node, is_ours: bool) -> impl Fn(&Node) -> f32 {
        let draw = if is_ours { -self.draw_aversion } else { self.draw_aversion };
        let reach = EXPLORATION * (parent.visits as f32).sqrt();
        let unvisited = draw * parent.draw - parent.value - UNVISITED_PENALTY;
        move |child| {
            let value = if child.visits == 0 { unvisited } else { child.value + draw * child.draw };
            value + reach * child.prior / (1.0 + child.visits as f32)
        }
    }

    #[inline]
    fn expand(&mut self, position: &Position, is_root: bool, nodes: &mut Vec<Node>) -> Leaf {
        let outlook = Outlook::new(position);
        let (worst, best) = outlook.bounds(position.rules());
        if worst == best && !is_root {
            return Leaf::Proven(best);
        }
        self.network.evaluate_with(position, &outlook, &mut self.features, &mut self.evaluation);
        let moves = self.features.moves().iter().zip(self.evaluation.policy());
        nodes.extend(moves.map(|(&MoveFeatures { mv, tag }, &prior)| match tag {
            Tag::Wins => Node::new(mv, prior).proven(Verdict::Win, 0),
            Tag::Plain(_, Offer::Game) => Node::new(mv, prior).proven(Verdict::Loss, 1),
            Tag::Plain(..) => Node::new(mv, prior),
        }));
        Leaf::Estimated(self.evaluation.wdl)
    }
}

impl Search {
    /// A search for self-play, which takes a draw for what it is worth.
    pub fn for_self_play(network: Arc<Network>) -> Search {
        Search { tree: Tree::new(tree::MAX_NODES), guide: Puct { draw_aversion: 0.0, ..Puct::new(network) } }
    }

    pub(crate) fn new(network: Arc<Network>) -> Search {
        Search { tree: Tree::new(tree::MAX_NODES), guide: Puct::new(network) }
    }

    pub(crate) fn analyze(&mut self, position: &Position, budget: &Budget, report: Report<'_>) -> Analysis {
        if budget.nodes == Some(1) {
            return self.bare_policy(position);
        }
        if budget.threads > 1 {
            let guide = |_| Puct::new(Arc::clone(&self.guide.network));
            let mut guides: Vec<Puct> = (0..budget.threads.min(Budget::MAX_THREADS)).map(guide).collect();
            return self.tree.analyze_together(&mut guides, position, budget, report);
        }
        self.tree.analyze(&mut self.guide, position, budget, report)
    }

    /// The network's own opinion, without even the one-move proofs that the tree starts with.
    fn bare_policy(&mut self, position: &Position) -> Analysis {
        let Puct { network, features, evaluation, .. } = &mut self.guide;
        network.evaluate(position, features, evaluation);
        let mut moves: Vec<Node> =
            position.legal_moves().zip(evaluation.policy()).map(|(mv, &p)| Node::new(mv, p)).collect();
        moves.sort_by(|a, b| b.prior.total_cmp(&a.prior));
        let wdl: Wdl = evaluation.wdl;
        let candidates = moves.iter().map(|node| node.candidate(vec![node.mv], true)).collect();
        Analysis { wdl: Some(wdl), nodes: 1, candidates, ..Analysis::bare(moves[0].mv) }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::{Limit, Model, Size, Stop};

    fn search() -> Search {
        Search::new(Arc::new(Network::new(&Model::random(Rules::Standard, Size::SMALLEST, &mut Rng::new(1)))))
    }

    fn run(search: &mut Search, position: &Position, nodes: u64) -> Analysis {
        search.analyze(position, &Budget::new(Limit::Nodes(nodes), &Stop::default()), &mut |_| {})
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
        let budget = Budget { nodes: Some(30_000), threads: 4, ..Budget::default() };
        let analysis = search.analyze(&Position::new(Rules::Standard), &budget, &mut |_| {});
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
