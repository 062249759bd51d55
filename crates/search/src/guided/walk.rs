//! Simulations: walks from the root to a new position or a proof, and back.
//!
//! A node's value comes from its moves, and visits are counted on the moves, so it does no harm that a position
//! has several parents (Czech et al. 2020). Proofs pass upward (Winands et al. 2008).
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::Relaxed;

use crate::solver::Prover;
use uttt_game::tactics::{Offer, Outlook, Tag};
use uttt_game::{Move, Position, Verdict};

use crate::guided::graph::Graph;
use crate::guided::node::{Edge, Node, NodeId};
use crate::guided::puct::{USUAL_DOUBT, proof_by_moves};
use crate::guided::searcher::Searcher;
use crate::guided::stats::{Estimate, Proof};

/// What lies behind a move that has no child yet.
enum Leaf {
    Proven(Proof),
    Node(NodeId),
}

/// The moves that are sorted at once. A board's nine fit, and so do whole vectors.
const GROUP: usize = 12;

/// For a group of the `priors` from `first`, the place of each in falling order. Counting the larger ones takes no branch.
#[inline(always)]
fn places_by_size(priors: &[f32], first: usize) -> [i32; GROUP] {
    // Positive floats rise with their bits. The lowest bits break ties.
    let key = |index: usize| (priors[index].to_bits() & 0x7fff_ff80) as i32 | (0x7f - index as i32);
    let keys: [i32; GROUP] = std::array::from_fn(|own| key((first + own).min(priors.len() - 1)));
    let mut places = [0; GROUP];
    for other in (0..priors.len()).map(key) {
        for (place, &own) in places.iter_mut().zip(&keys) {
            *place += i32::from(other > own);
        }
    }
    places
}

/// One thread's way through the graph. Its functions give `None`, or count no simulation, if the graph needs room.
///
/// `IS_SHARED` says whether other threads walk the graph too.
pub(crate) struct Walk<'a, const IS_SHARED: bool> {
    pub(crate) searcher: &'a mut Searcher,
    pub(crate) graph: &'a Graph,
    pub(crate) is_late: &'a dyn Fn() -> bool,
}

impl<const IS_SHARED: bool> Walk<'_, IS_SHARED> {
    /// Runs up to `budget` simulations, and counts them. Judging the root is one.
    pub(crate) fn simulate(&mut self, budget: u32) -> u32 {
        let graph = self.graph;
        match graph.fetch(graph.root.key(), IS_SHARED) {
            Some(root) => self.visit(graph.newer.node(root), &graph.root, budget, 0),
            None => u32::from(self.expand(&graph.root, &Outlook::new(&graph.root)).is_some()),
        }
    }

    /// Runs one simulation through the root's move `mv`, unless that or the root is proven.
    pub(crate) fn simulate_move(&mut self, mv: Move) -> Option<()> {
        let graph = self.graph;
        let root = graph.newer.node(graph.fetch(graph.root.key(), IS_SHARED)?);
        let edges = graph.newer.edges(root);
        let place = edges.iter().position(|edge| edge.mv() == mv).expect("the move is legal");
        let is_proven = root.stats.is_proven() || edges[place].stats.is_proven();
        (is_proven || self.try_move(root, edges, place, &graph.root, 1, 0) > 0).then_some(())
    }

    /// A well-visited move gets a batch of simulations for each selection, since choices change slowly there.
    /// So most simulations walk only the last few moves of a long line, and threads seldom meet.
    fn visit(&mut self, node: &Node, position: &Position, budget: u32, depth: u32) -> u32 {
        let edges = self.graph.newer.edges(node);
        // Several moves will be followed, and their nodes can come from memory side by side.
        if budget > 1 {
            let children = edges.iter().take(node.tried()).filter_map(Edge::child);
            children.for_each(|child| self.graph.newer.node(child).prefetch());
        }
        let mut done = 0;
        while done < budget && !node.stats.is_proven() {
            let place = self.searcher.constants.select(node, edges, depth, IS_SHARED);
            let batch = self.searcher.constants.batch(&edges[place]).min(budget - done);
            match self.try_move(node, edges, place, position, batch, depth) {
                0 => break,
                count => done += count,
            }
        }
        done
    }

    /// Runs simulations through a node's edge at `place`, and brings the node up to date.
    #[inline(always)]
    fn try_move(
        &mut self,
        node: &Node,
        edges: &[Edge],
        place: usize,
        position: &Position,
        budget: u32,
        depth: u32,
    ) -> u32 {
        let edge = &edges[place];
        node.mark_tried(place, IS_SHARED);
        if IS_SHARED {
            edge.threads.fetch_add(1, Relaxed);
        }
        let count = self.follow(edge, &position.play(edge.mv()), budget, depth + 1).unwrap_or(0);
        edge.stats.add_visits(count, IS_SHARED);
        if IS_SHARED {
            edge.threads.fetch_sub(1, Relaxed);
        }
        let before = node.stats.visits();
        self.searcher.constants.back_up(node, edges);
        if let Some(proof) = edge.stats.proof().and_then(|_| proof_by_moves(edges)) {
            node.stats.set_proof(Some(proof));
        } else if node.stats.visits().leading_zeros() < (before | 2).leading_zeros() {
            self.reconsider(node, edges, position, depth);
        }
        count
    }

    /// Searches `position`, to which `edge` leads, and gives the edge what was found.
    #[inline(always)]
    fn follow(&mut self, edge: &Edge, position: &Position, budget: u32, depth: u32) -> Option<u32> {
        self.searcher.depth = self.searcher.depth.max(depth);
        if edge.stats.is_proven() {
            return Some(budget);
        }
        let visits = edge.stats.visits();
        let child = match edge.child() {
            Some(child) => child,
            None => match self.judge(position, visits > 0)? {
                Leaf::Proven(proof) => {
                    edge.stats.set_proof(Some(proof.for_opponent()));
                    return Some(1);
                }
                Leaf::Node(child) => {
                    edge.set_child(child);
                    child
                }
            },
        };
        let child = self.graph.newer.node(child);
        // A move's first visit only takes over what is known of its position.
        let count = if visits == 0 { 1 } else { self.visit(child, position, budget, depth) };
        if let Some(proof) = child.stats.proof() {
            edge.stats.set_proof(Some(proof.for_opponent()));
            return Some(count.max(1));
        }
        let found = child.stats.unproven_estimate().for_opponent();
        // A child that was forgotten, and is being searched anew, knows less than the edge.
        edge.stats.set_estimate(match child.stats.visits() {
            own if own < visits / 2 => {
                edge.stats.unproven_estimate().toward(found, own as f32 / visits as f32)
            }
            _ => found,
        });
        Some(count)
    }

    /// Finds a position's node, or proves the position, or asks the network.
    ///
    /// It `was_reached` before if the move to it was copied from the older store with some visits.
    #[inline(never)]
    fn judge(&mut self, position: &Position, was_reached: bool) -> Option<Leaf> {
        if let Some(known) = was_reached.then(|| self.graph.fetch(position.key(), IS_SHARED)).flatten() {
            return Some(Leaf::Node(known));
        }
        if let Some(outcome) = position.outcome() {
            return Some(Leaf::Proven(Proof {
                verdict: outcome.for_side(position.side_to_move()),
                plies: 0,
            }));
        }
        let outlook = Outlook::new(position);
        let (worst, best) = outlook.bounds();
        if worst == best {
            return Some(Leaf::Proven(Proof { verdict: best, plies: 1 }));
        }
        match self.try_solver(position, 1, Estimate::default()) {
            Some(proof) => Some(Leaf::Proven(proof)),
            None => self.expand(position, &outlook).map(Leaf::Node),
        }
    }

    /// Adds a node with the network's opinion. A move's tag proves a win or a loss in one without a visit.
    ///
    /// Few new leaves are known already. So the network runs while the index is on its way from memory, and then that is read.
    fn expand(&mut self, position: &Position, outlook: &Outlook) -> Option<NodeId> {
        let Searcher { evaluator, moves, prediction, correction, constants, .. } = &mut *self.searcher;
        let key = position.key();
        self.graph.prefetch(key);
        let terms = correction.terms(position);
        moves.fill(outlook);
        let moves = moves.as_slice();
        evaluator.evaluate(position, moves, prediction);
        if let Some(known) = self.graph.fetch(key, IS_SHARED) {
            return Some(known);
        }
        let Estimate { value, draw } = Estimate::from(prediction.wdl);
        prediction.lean(constants.optimism);
        let (priors, doubt) = (prediction.policy(), prediction.doubt.unwrap_or(USUAL_DOUBT));
        let corrected = value + constants.correction_weight * correction.expected_error(&terms);
        self.graph.newer.add(key, moves.len(), IS_SHARED, |node, edges| {
            node.reset(Estimate { value: corrected.min(1.0 - draw).max(draw - 1.0), draw }, value, doubt);
            let mut has_proof = false;
            for first in (0..moves.len()).step_by(GROUP) {
                let places = places_by_size(priors, first);
                for ((each, &prior), &place) in moves[first..].iter().zip(&priors[first..]).zip(&places) {
                    let proof = match each.tag {
                        Tag::Wins => Some(Proof { verdict: Verdict::Win, plies: 0 }),
                        Tag::Plain(_, Offer::Game) => Some(Proof { verdict: Verdict::Loss, plies: 1 }),
                        Tag::Plain(..) => None,
                    };
                    has_proof |= proof.is_some();
                    edges[place as usize].reset(each.mv, prior, proof);
                }
            }
            if has_proof {
                node.stats.set_proof(proof_by_moves(edges));
            }
        })
    }

    /// What is done for a node each time that its visits have doubled.
    #[inline(never)]
    fn reconsider(&mut self, node: &Node, edges: &[Edge], position: &Position, depth: u32) {
        let Searcher { correction, constants, .. } = &mut *self.searcher;
        let estimate = node.stats.estimate();
        if constants.softening > 0.0 {
            constants.soften(edges);
        }
        if constants.correction_weight > 0.0 {
            correction.learn(position, estimate.value - node.network_value(), constants.correction_rate);
        }
        // The root needs a move, so only its moves can prove it.
        if depth == 0 {
            return;
        }
        if let Some(proof) = self.try_solver(position, node.stats.visits(), estimate) {
            node.stats.set_proof(Some(proof));
        }
    }

    /// Solves a position if that is likely to cost no more than its `visits` have.
    #[inline]
    fn try_solver(&mut self, position: &Position, visits: u32, estimate: Estimate) -> Option<Proof> {
        let constants = &self.searcher.constants;
        let max_cells = constants.solver_cells + constants.solver_growth * visits.ilog2() as f32;
        if constants.solver_effort == 0.0 || position.open_cells() as f32 > max_cells {
            return None;
        }
        self.solve(position, (constants.solver_effort * visits as f32) as u64, estimate)
    }

    fn solve(&mut self, position: &Position, max_nodes: u64, estimate: Estimate) -> Option<Proof> {
        let guess = if estimate.value > estimate.draw { Verdict::Win } else { Verdict::Draw };
        let mut prover = Prover::new(&mut self.searcher.order, &self.graph.proofs, max_nodes, self.is_late);
        Some(Proof { verdict: prover.value(position, guess)?, plies: position.open_cells() as u8 })
    }

    /// Makes a new root's proof rest on its moves, which take what the solver's table knows of them.
    pub(crate) fn recall_proofs(&mut self) -> Option<()> {
        let graph = self.graph;
        let root = graph.newer.node(graph.fetch(graph.root.key(), IS_SHARED)?);
        let edges = graph.newer.edges(root);
        if self.searcher.constants.solver_effort > 0.0 {
            for edge in edges.iter().filter(|edge| edge.stats.proof().is_none()) {
                let proof = self.solve(&graph.root.play(edge.mv()), 0, Estimate::default());
                edge.stats.set_proof(proof.map(Proof::for_opponent));
            }
        }
        root.stats.set_proof(proof_by_moves(edges));
        Some(())
    }
}

#[cfg(test)]
mod tests {
    use crate::Limit;
    use uttt_game::Game;

    use super::*;
    use crate::SearchConstants;
    use crate::guided::testing::{START, endgames, minimax, run, search, search_with};

    const NO_SOLVER: SearchConstants = SearchConstants { solver_effort: 0.0, ..SearchConstants::DEFAULT };

    #[test]
    fn each_prior_gets_a_place_of_its_own_and_ties_keep_their_order() {
        assert_eq!(places_by_size(&[0.2, 0.0, 0.5, 0.2, 0.1, 0.0], 0)[..6], [1, 4, 0, 2, 3, 5]);
        assert!(places_by_size(&[1.0 / 81.0; 81], 24).into_iter().eq(24..36));
    }

    #[test]
    fn small_endgames_are_proven_and_keep_their_value() {
        for (position, constants) in
            endgames(8).zip([NO_SOLVER, SearchConstants::DEFAULT].into_iter().cycle())
        {
            let analysis = run(&mut search_with(constants, 16), &position, Limit::Nodes(1 << 20), 1);
            let value = minimax(&position).0;
            assert_eq!(minimax(&position.play(analysis.best_move)).0.for_opponent(), value, "{position}");
            assert_eq!((analysis.proof, analysis.wdl), (Some(value), Some(value.into())), "{position}");
        }
    }

    #[test]
    fn the_solver_proves_what_simulations_alone_cannot_and_they_never_disagree() {
        let mut counts = [0; 2];
        for position in endgames(20) {
            let proofs = [NO_SOLVER, SearchConstants::DEFAULT].map(|constants| {
                run(&mut search_with(constants, 16), &position, Limit::Nodes(1000), 1).proof
            });
            assert!(proofs.contains(&None) || proofs[0] == proofs[1], "{position}");
            (0..2).for_each(|way| counts[way] += usize::from(proofs[way].is_some()));
        }
        assert!(counts[1] > counts[0] + 30, "{counts:?}");
    }

    #[test]
    fn two_orders_of_the_same_moves_meet_in_one_node() {
        let mut search = search();
        search.searchers[0].begin(&mut search.graph, &START);
        let mut walk = search.searchers[0].walk_alone(&mut search.graph, &|| false);
        let [first, second] = ["e5 d4 b2 e4 e2", "e5 e4 e2 d4 b2"].map(|moves| {
            let position = *Game::parse(START.rules(), moves).unwrap().position();
            let Some(Leaf::Node(node)) = walk.judge(&position, false) else { panic!() };
            node
        });
        assert_eq!(first, second);
    }
}
