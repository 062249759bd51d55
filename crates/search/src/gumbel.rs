//! Self-play's root search: Gumbel sampling and sequential halving (Danihelka et al. 2022).
//!
//! It improves the policy even with a few simulations, and its noise makes the games differ.

use uttt_game::{Move, Position, Rng, Verdict, Wdl};
use uttt_network::softmax;

use crate::Search;
use crate::node::Node;

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

/// How self-play searches each move.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct GumbelSettings {
    /// New simulations for each move.
    pub simulations: u32,
    /// The most moves that share them.
    pub candidates: u32,
    /// The weight of search values, from -1 to 1, against the network's logits: the paper's `c_scale`.
    pub value_weight: f32,
}

/// A move to play, and apart from it, what to learn from the search.
#[derive(Clone, Debug, PartialEq)]
pub struct GumbelChoice {
    /// The move to play.
    pub mv: Move,
    /// The improved policy: a probability for each legal move, in their usual order.
    pub policy: Vec<f32>,
    /// The chances under that policy, for the side to move.
    pub wdl: Wdl,
}

impl Search {
    /// Searches `position`, which must not be over, for a self-play game.
    pub fn explore(&mut self, position: &Position, settings: &GumbelSettings, rng: &mut Rng) -> GumbelChoice {
        self.tree.set_root(position);
        if self.tree.root_children().is_empty() {
            self.tree.simulate(&mut self.puct, None);
        }
        let logits: Vec<f32> =
            self.tree.root_children().iter().map(|child| child.prior.max(1e-9).ln()).collect();
        let noise: Vec<f32> = logits.iter().map(|_| -(-rng.unit().ln()).ln()).collect();
        let is_refuted =
            |search: &Search, index: usize| search.tree.root_children()[index].proof == Some(Verdict::Loss);

        let mut contenders: Vec<usize> =
            (0..logits.len()).filter(|&index| !is_refuted(self, index)).collect();
        contenders.sort_by(|&a, &b| (logits[b] + noise[b]).total_cmp(&(logits[a] + noise[a])));
        contenders.truncate(settings.candidates as usize);
        let mut left = settings.simulations as usize;
        while left > 0 && contenders.len() > 1 && self.tree.root().proof.is_none() {
            let rounds = contenders.len().next_power_of_two().ilog2() as usize;
            let visits = ((left / rounds / contenders.len()).max(1) * contenders.len()).min(left);
            for &index in contenders.iter().cycle().take(visits) {
                if self.tree.root_children()[index].proof.is_none() && self.tree.root().proof.is_none() {
                    self.tree.simulate(&mut self.puct, Some(index));
                }
            }
            left -= visits;
            let improved = self.improve(&logits, settings);
            contenders.sort_by(|&a, &b| (improved[b] + noise[b]).total_cmp(&(improved[a] + noise[a])));
            contenders.truncate(contenders.len().div_ceil(2));
        }

        let mut policy = self.improve(&logits, settings);
        // A proof outranks the halving: it may have refuted the winner, or found a win in another move.
        let winner = contenders.first().copied().filter(|&index| policy[index] > f32::MIN);
        let sampled =
            (0..policy.len()).max_by(|&a, &b| (policy[a] + noise[a]).total_cmp(&(policy[b] + noise[b])));
        softmax(&mut policy);
        let root = self.tree.root();
        let children = self.tree.root_children();
        let own = root.wdl().unwrap_or(Verdict::Draw.into()).for_opponent();
        let shares = children.iter().zip(&policy).map(|(child, &share)| child.wdl().unwrap_or(own) * share);
        let wdl = shares.reduce(|sum, share| sum + share).filter(|_| root.proof.is_none()).unwrap_or(own);
        GumbelChoice { mv: children[winner.or(sampled).unwrap_or(0)].mv, policy, wdl }
    }

    /// The logits of the improved policy. Moves proven worse than another get `f32::MIN`.
    fn improve(&self, logits: &[f32], settings: &GumbelSettings) -> Vec<f32> {
        let root = self.tree.root();
        let children = self.tree.root_children();
        let most_visits = children.iter().map(|child| child.visits).max().unwrap_or(0);
        let weight = (VISIT_OFFSET + most_visits as f32) * settings.value_weight;
        let least_allowed = root.proof.map_or(Verdict::Draw, Verdict::for_opponent);
        let is_out = |child: &Node| match child.proof {
            Some(proof) => proof < least_allowed,
            None => least_allowed == Verdict::Win,
        };
        // An unvisited move counts as the prior's mean over the visited ones.
        let visited = children.iter().filter(|child| child.visits > 0);
        let (sum, mass) = visited.fold((-root.value * 1e-3, 1e-3), |(sum, mass), child| {
            (sum + child.prior * child.value, mass + child.prior)
        });
        let value =
            |child: &Node| if child.visits > 0 || child.proof.is_some() { child.value } else { sum / mass };
        children
            .iter()
            .zip(logits)
            .map(|(child, logit)| if is_out(child) { f32::MIN } else { logit + weight * value(child) })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{START, endgames, minimax, search};

    const SETTINGS: GumbelSettings = GumbelSettings { simulations: 48, candidates: 8, value_weight: 0.5 };

    #[test]
    fn sequential_halving_doubles_the_visits_of_the_better_half() {
        let mut search = search();
        let choice = search.explore(&START, &SETTINGS, &mut Rng::new(1));
        let mut moves = search.tree.root_children().to_vec();
        moves.sort_by_key(|node| std::cmp::Reverse(node.visits));
        assert_eq!(Vec::from_iter(moves[..9].iter().map(|node| node.visits)), [14, 14, 6, 6, 2, 2, 2, 2, 0]);
        assert!(moves[..2].iter().any(|node| node.mv == choice.mv));
    }

    #[test]
    fn the_target_is_the_prior_moved_by_the_completed_values() {
        let mut search = search();
        let choice = search.explore(&START, &SETTINGS, &mut Rng::new(1));
        let root = search.tree.root();
        let children = search.tree.root_children();
        let visited = || children.iter().filter(|child| child.visits > 0);
        let mass: f32 = visited().map(|child| child.prior).sum();
        let mean = (visited().map(|child| child.prior * child.value).sum::<f32>() - root.value / 1000.0)
            / (mass + 0.001);
        let weight =
            |child: &Node| child.prior * (32.0 * if child.visits > 0 { child.value } else { mean }).exp();
        let total: f32 = children.iter().map(weight).sum();
        let mut win = 0.0;
        for (child, share) in children.iter().zip(&choice.policy) {
            assert!((weight(child) / total / share - 1.0).abs() < 1e-3);
            win += share * child.wdl().map_or(root.wdl().unwrap().loss, |wdl| wdl.win);
        }
        assert!((choice.wdl.win - win).abs() < 1e-4);
    }

    #[test]
    fn noise_and_priors_pick_the_candidates_and_noise_and_the_improved_policy_the_move() {
        for seed in 0..100 {
            let mut search = search();
            let choice =
                search.explore(&START, &GumbelSettings { candidates: 2, ..SETTINGS }, &mut Rng::new(seed));
            let children = search.tree.root_children();
            // Adding Gumbel noise to a logit is dividing its weight by an exponential variable.
            let mut rng = Rng::new(seed);
            let divisors: Vec<f32> = children.iter().map(|_| -rng.unit().ln()).collect();
            let ranked = |mut places: Vec<usize>, weight: &dyn Fn(usize) -> f32| {
                places.sort_by(|&a, &b| (weight(b) / divisors[b]).total_cmp(&(weight(a) / divisors[a])));
                places
            };
            let candidates = ranked((0..81).collect(), &|place| children[place].prior)[..2].to_vec();
            assert!(candidates.iter().all(|&place| children[place].visits == 24));
            assert_eq!(choice.mv.index(), ranked(candidates, &|place| choice.policy[place])[0]);
        }
    }

    #[test]
    fn a_proof_leaves_only_the_moves_that_keep_the_value() {
        let settings = GumbelSettings { simulations: 5000, candidates: 81, ..SETTINGS };
        for position in endgames() {
            let mut search = search();
            let choice = search.explore(&position, &settings, &mut Rng::new(1));
            let is_proven = search.tree.root().proof.is_some();
            let value = minimax(&position).0;
            assert!(!is_proven || choice.wdl == value.into());
            for (child, share) in search.tree.root_children().iter().zip(choice.policy) {
                let keeps = minimax(&position.play(child.mv)).0.for_opponent() == value;
                if !keeps && (is_proven || child.proof == Some(Verdict::Loss)) {
                    assert!(share < 1e-9 && child.mv != choice.mv, "{position}");
                }
            }
        }
    }

    #[test]
    fn of_several_winning_moves_each_is_drawn_by_its_share() {
        let wins =
            |position: &Position| position.legal_moves().filter(|&mv| position.play(mv).is_over()).count();
        let position = Rng::new(1)
            .positions(START.rules())
            .find(|position| position.winning_move().is_some() && wins(position) == 2)
            .unwrap();
        let mut search = search();
        search.explore(&position, &SETTINGS, &mut Rng::new(0));
        let favourite = search.tree.nodes.iter().rposition(|node| node.proof == Some(Verdict::Win)).unwrap();
        search.tree.nodes[favourite].prior *= 3.0;
        let mut rng = Rng::new(1);
        let settings = GumbelSettings { candidates: 0, ..SETTINGS };
        let choices: Vec<GumbelChoice> =
            (0..2000).map(|_| search.explore(&position, &settings, &mut rng)).collect();
        let share = choices.iter().filter(|choice| choice.mv == search.tree.nodes[favourite].mv).count()
            as f32
            / 2000.0;
        assert!((share - choices[0].policy[favourite - 1]).abs() < 0.03 && share > 0.6);
    }

    #[test]
    fn a_move_that_is_proven_to_lose_gets_no_share_and_one_that_draws_keeps_its_own() {
        let mut search = search();
        search.explore(&START, &SETTINGS, &mut Rng::new(1));
        search.tree.nodes[1] = search.tree.nodes[1].proven(Verdict::Loss, 1);
        search.tree.nodes[2] = search.tree.nodes[2].proven(Verdict::Draw, 1);
        assert_eq!(search.improve(&[0.0; 81], &SETTINGS)[..2], [f32::MIN, 0.0]);
    }
}
