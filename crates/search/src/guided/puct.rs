//! The search's formulas: which move to try, and what a position is worth by its moves.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::Relaxed;

use uttt_game::Verdict;

use crate::SearchConstants;
use crate::guided::node::{Edge, Node};
use crate::guided::stats::{Estimate, Proof, Stats};

/// The doubt that leaves exploration as it is. A network that states none is given this one.
pub(crate) const USUAL_DOUBT: f32 = 0.125;

impl SearchConstants {
    /// The place of the most urgent move that is not a proven loss, in a node at `depth`.
    ///
    /// A proven draw is visited for its parent's value, which at the root decides nothing.
    #[inline(always)]
    pub(crate) fn select(&self, node: &Node, edges: &[Edge], depth: u32, is_shared: bool) -> usize {
        let tried = node.tried();
        if tried == 0 && !edges[0].stats.is_proven() {
            return 0;
        }
        let draw_worth = if depth.is_multiple_of(2) { -self.draw_aversion } else { self.draw_aversion };
        let worth = |stats: &Stats| {
            let estimate = stats.unproven_estimate();
            estimate.value + draw_worth * estimate.draw
        };
        let reach = self.reach(node);
        let unvisited = worth(&node.stats) - self.unvisited_penalty;
        let mut best = (0, f32::NEG_INFINITY);
        for (place, edge) in edges.iter().enumerate() {
            let visits = edge.stats.visits();
            let value = match edge.stats.is_proven() {
                false if visits == 0 => unvisited,
                false => worth(&edge.stats),
                true if depth > 0 && edge.stats.verdict() == Some(Verdict::Draw) => draw_worth,
                true => continue,
            };
            // A thread below a move counts as a lost visit, which steers others away (Chaslot et al. 2008).
            let threads = if is_shared { edge.threads.load(Relaxed) } else { 0 };
            let crowding = if threads == 0 { 0.0 } else { self.virtual_loss * f32::from(threads) };
            let urgency = value + (reach * edge.prior.get() - crowding) / (1.0 + visits as f32);
            best = if urgency > best.1 { (place, urgency) } else { best };
            // The later moves are untried too, and less likely.
            if place >= tried && crowding == 0.0 {
                break;
            }
        }
        best.0
    }

    /// The weight of the priors against the values in `node`. The further those may be off, the less they decide.
    #[inline(always)]
    fn reach(&self, node: &Node) -> f32 {
        let visits = node.stats.visits();
        let growth = 1.0 + self.exploration_growth * (visits >> 4 | 1).ilog2() as f32;
        let doubt = 1.0 + self.doubt_weight * (node.doubt.get() / USUAL_DOUBT - 1.0);
        self.exploration * growth * doubt * (visits as f32).sqrt()
    }

    /// How many simulations follow a move that was just selected.
    #[inline(always)]
    pub(crate) fn batch(&self, edge: &Edge) -> u32 {
        1 + (edge.stats.visits() as f32 * self.repeat_share) as u32
    }

    /// Works out a node's visits and estimate from those of its moves. A move that is proven to lose has no weight.
    #[inline(always)]
    pub(crate) fn back_up(&self, node: &Node, edges: &[Edge]) {
        let mut visits: u64 = 1;
        let mut weight = self.own_weight;
        let first = node.first_estimate();
        let mut sum = Estimate { value: weight * first.value, draw: weight * first.draw };
        let mut best = Estimate { value: f32::NEG_INFINITY, draw: 0.0 };
        let mut can_draw = false;
        for edge in &edges[..node.tried().min(edges.len())] {
            let count = edge.stats.visits();
            visits += u64::from(count);
            let mut estimate = edge.stats.unproven_estimate();
            if edge.stats.is_proven() {
                if edge.stats.verdict() != Some(Verdict::Draw) {
                    continue;
                }
                can_draw = true;
                estimate = Estimate { value: 0.0, draw: 1.0 };
            }
            if count == 0 {
                continue;
            }
            weight += count as f32;
            sum.value += count as f32 * estimate.value;
            sum.draw += count as f32 * estimate.draw;
            best = if estimate.value > best.value { estimate } else { best };
        }
        let mean = Estimate { value: sum.value / weight, draw: sum.draw / weight };
        let mixed = if weight > self.own_weight { mean.toward(best, self.minimax_weight) } else { mean };
        node.stats.set_visits(visits.min(u32::MAX.into()) as u32);
        node.stats.set_estimate(if can_draw && mixed.value < 0.0 {
            Estimate { value: 0.0, draw: 1.0 }
        } else {
            mixed
        });
    }

    /// Flattens the priors a little: they move toward their square roots, which are the policy at temperature 2.
    pub(crate) fn soften(&self, edges: &[Edge]) {
        let factor = self.softening / edges.iter().map(|edge| edge.prior.get().sqrt()).sum::<f32>();
        for edge in edges {
            let prior = edge.prior.get();
            edge.prior.set((1.0 - self.softening) * prior + factor * prior.sqrt());
        }
    }
}

/// What a position's moves prove: one wins, or all are proven. The winner hurries, and the loser delays.
#[inline]
pub(crate) fn proof_by_moves(edges: &[Edge]) -> Option<Proof> {
    let proofs = || edges.iter().filter_map(|edge| edge.stats.proof());
    let verdict = proofs().map(|proof| proof.verdict).max()?;
    let lengths = proofs().filter(|proof| proof.verdict == verdict).map(|proof| proof.plies);
    let plies = match verdict {
        Verdict::Win => lengths.min()?,
        _ if proofs().count() == edges.len() => lengths.max()?,
        _ => return None,
    };
    Some(Proof { verdict, plies: plies + 1 })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::guided::testing::{edge, node};

    fn decisive(value: f32) -> Estimate {
        Estimate { value, draw: 0.0 }
    }

    fn selected(constants: SearchConstants, node: &Node, edges: &[Edge], depth: u32) -> usize {
        constants.select(node, edges, depth, true)
    }

    #[test]
    fn urgency_is_the_value_and_a_share_of_the_prior_that_grows_with_visits() {
        let constants =
            SearchConstants { exploration: 2.0, exploration_growth: 0.25, ..SearchConstants::DEFAULT };
        // The reach is 2 × 1.5 × 8, so the first move's urgency is 0.1 + 24 × 0.5 / 40.
        let against = |value| {
            let edges = [edge(0, 39, decisive(0.1), 0.5, None), edge(1, 23, decisive(value), 0.1, None)];
            selected(constants, &node(64, 0.0, 0.0), &edges, 0)
        };
        assert_eq!([against(0.29), against(0.31)], [0, 1]);
    }

    #[test]
    fn a_share_of_the_reach_follows_the_doubt() {
        let constants = SearchConstants { exploration: 1.0, doubt_weight: 0.5, ..SearchConstants::DEFAULT };
        let parent = node(4, 0.0, 0.0);
        let reach = |doubt| {
            parent.doubt.set(doubt);
            constants.reach(&parent)
        };
        assert_eq!([0.0, USUAL_DOUBT, 2.0 * USUAL_DOUBT].map(reach), [1.0, 2.0, 3.0]);
    }

    #[test]
    fn an_unvisited_move_is_a_little_worse_than_its_parent() {
        let constants =
            SearchConstants { exploration: 0.0, unvisited_penalty: 0.2, ..SearchConstants::DEFAULT };
        let against = |value| {
            let edges = [edge(0, 0, decisive(0.0), 0.5, None), edge(1, 3, decisive(value), 0.5, None)];
            selected(constants, &node(4, 0.5, 0.0), &edges, 0)
        };
        assert_eq!([against(0.29), against(0.31)], [0, 1]);
    }

    #[test]
    fn of_the_untried_moves_only_the_first_that_is_open_and_free_is_looked_at() {
        let edges = [0.1, 0.2, 0.3, 0.4].map(|prior| edge(0, 0, decisive(0.0), prior, None));
        let parent = node(1, 0.0, 0.0);
        parent.reset(decisive(0.0), 0.0, USUAL_DOUBT);
        let choice = || selected(SearchConstants::DEFAULT, &parent, &edges, 0);
        assert_eq!(choice(), 0);
        edges[0].stats.set_proof(Some(Proof { verdict: Verdict::Loss, plies: 1 }));
        assert_eq!(choice(), 1);
        edges[1].threads.store(1, Relaxed);
        assert_eq!(choice(), 2);
        parent.mark_tried(3, false);
        assert_eq!(choice(), 3);
    }

    #[test]
    fn we_avoid_draws_and_expect_the_opponent_to_seek_them() {
        let constants = SearchConstants { draw_aversion: 0.3, ..SearchConstants::DEFAULT };
        let edges =
            [edge(0, 5, Estimate { value: 0.0, draw: 0.9 }, 0.5, None), edge(1, 5, decisive(0.0), 0.5, None)];
        assert_eq!([0, 1, 2].map(|depth| selected(constants, &node(11, 0.0, 0.0), &edges, depth)), [1, 0, 1]);
    }

    #[test]
    fn a_move_with_another_thread_below_it_is_avoided() {
        let edges = [edge(0, 5, decisive(0.1), 0.5, None), edge(1, 5, decisive(0.0), 0.5, None)];
        edges[0].threads.store(1, Relaxed);
        assert_eq!(selected(SearchConstants::DEFAULT, &node(11, 0.0, 0.0), &edges, 0), 1);
    }

    #[test]
    fn a_node_is_worth_a_mix_of_its_mean_and_its_best_move_without_the_lost_ones() {
        let constants = SearchConstants { minimax_weight: 0.25, own_weight: 3.0, ..SearchConstants::DEFAULT };
        let parent = node(1, 0.6, 0.0);
        let edges = [
            edge(0, 6, decisive(0.1), 0.3, None),
            edge(1, 3, decisive(0.4), 0.3, None),
            edge(2, 5, decisive(-1.0), 0.3, Some(Verdict::Loss)),
        ];
        constants.back_up(&parent, &edges);
        assert_eq!(parent.stats.visits(), 15);
        assert!((parent.stats.estimate().value - (0.75 * 0.3 + 0.25 * 0.4)).abs() < 1e-4);
    }

    #[test]
    fn a_node_with_a_proven_draw_is_worth_at_least_that() {
        let parent = node(1, -0.5, 0.0);
        let drawn = Estimate { value: 0.0, draw: 1.0 };
        let edges = [edge(0, 9, decisive(-0.8), 0.5, None), edge(1, 1, drawn, 0.5, Some(Verdict::Draw))];
        SearchConstants::DEFAULT.back_up(&parent, &edges);
        assert_eq!((parent.stats.estimate().value, parent.stats.estimate().draw), (0.0, 1.0));
    }

    #[test]
    fn a_value_still_moves_after_a_hundred_million_visits() {
        let parent = node(1, 0.0, 0.0);
        let after = |value| {
            SearchConstants::DEFAULT.back_up(&parent, &[edge(0, 100_000_000, decisive(value), 1.0, None)]);
            parent.stats.estimate().value
        };
        assert!((after(0.5) - 0.5).abs() < 1e-4 && (after(0.499) - 0.499).abs() < 1e-4);
        assert_eq!(parent.stats.visits(), 100_000_001);
    }

    #[test]
    fn a_batch_grows_with_a_moves_visits() {
        let constants = SearchConstants { repeat_share: 0.125, ..SearchConstants::DEFAULT };
        let batch = |visits| constants.batch(&edge(0, visits, decisive(0.0), 1.0, None));
        assert_eq!([0, 7, 8, 80].map(batch), [1, 1, 2, 11]);
    }

    #[test]
    fn softening_moves_priors_toward_their_square_roots() {
        let edges = [edge(0, 0, decisive(0.0), 0.9, None), edge(1, 0, decisive(0.0), 0.1, None)];
        SearchConstants { softening: 0.5, ..SearchConstants::DEFAULT }.soften(&edges);
        // Halfway to 0.75 and 0.25.
        assert!((edges[0].prior.get() - 0.825).abs() < 1e-3 && (edges[1].prior.get() - 0.175).abs() < 1e-3);
    }
}
