//! Self-play's root search: Gumbel sampling and sequential halving (Danihelka et al. 2022).
//!
//! It improves the policy even with a few simulations, and its noise makes the games differ.

use uttt_game::{Move, Position, Rng, Verdict, Wdl};
use uttt_network::softmax;

use crate::Search;
use crate::guided::choice::Choice;

/// The paper's `c_visit`.
const VISIT_OFFSET: f32 = 50.0;

/// How self-play searches each move.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct GumbelSettings {
    /// New simulations for each move.
    pub simulations: u32,
    /// The most moves that share the simulations.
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
    /// The score that each of those moves is expected to get, from 0 to 1, if it was tried or is proven.
    pub scores: Vec<Option<f32>>,
    /// The chances under that policy, for the side to move.
    pub wdl: Wdl,
}

impl Search {
    /// Searches `position`, which must not be over, for a self-play game.
    pub fn explore(&mut self, position: &Position, settings: &GumbelSettings, rng: &mut Rng) -> GumbelChoice {
        self.searchers[0].begin(&mut self.graph, position);
        let moves = self.graph.root_moves();
        let logits: Vec<f32> = moves.iter().map(|choice| choice.prior.max(1e-9).ln()).collect();
        let noise: Vec<f32> = logits.iter().map(|_| -(-rng.unit().ln()).ln()).collect();

        let mut contenders: Vec<usize> =
            (0..moves.len()).filter(|&place| moves[place].verdict() != Some(Verdict::Loss)).collect();
        contenders.sort_by(|&a, &b| (logits[b] + noise[b]).total_cmp(&(logits[a] + noise[a])));
        contenders.truncate(settings.candidates as usize);
        let mut left = settings.simulations as usize;
        while left > 0 && contenders.len() > 1 && self.graph.verdict().is_none() {
            let rounds = contenders.len().next_power_of_two().ilog2() as usize;
            let visits = ((left / rounds / contenders.len()).max(1) * contenders.len()).min(left);
            for &place in contenders.iter().cycle().take(visits) {
                let mv = moves[place].mv;
                while self.searchers[0].walk_alone(&mut self.graph, &|| false).simulate_move(mv).is_none() {}
            }
            left -= visits;
            let improved = self.improve(&logits, settings);
            contenders.sort_by(|&a, &b| (improved[b] + noise[b]).total_cmp(&(improved[a] + noise[a])));
            contenders.truncate(contenders.len().div_ceil(2));
        }

        let mut policy = self.improve(&logits, settings);
        // A proof outranks the halving: it may have refuted the winner, or found a win in another move.
        let winner = contenders.first().copied().filter(|&place| policy[place] > f32::MIN);
        let sampled =
            (0..policy.len()).max_by(|&a, &b| (policy[a] + noise[a]).total_cmp(&(policy[b] + noise[b])));
        softmax(&mut policy);
        let moves = self.graph.root_moves();
        let own = self.graph.root_estimate().wdl();
        let shares = moves.iter().zip(&policy).map(|(choice, &share)| choice.wdl().unwrap_or(own) * share);
        let wdl =
            shares.reduce(|sum, share| sum + share).filter(|_| self.graph.verdict().is_none()).unwrap_or(own);
        let scores = moves.iter().map(|choice| choice.wdl().map(Wdl::score)).collect();
        GumbelChoice { mv: moves[winner.or(sampled).unwrap_or(0)].mv, policy, scores, wdl }
    }

    /// The logits of the improved policy. Moves proven worse than another get `f32::MIN`.
    fn improve(&self, logits: &[f32], settings: &GumbelSettings) -> Vec<f32> {
        let moves = self.graph.root_moves();
        let most_visits = moves.iter().map(|choice| choice.visits).max().unwrap_or(0);
        let weight = (VISIT_OFFSET + most_visits as f32) * settings.value_weight;
        let least_allowed = self.graph.verdict().unwrap_or(Verdict::Draw);
        let is_out = |choice: &Choice| match choice.verdict() {
            Some(verdict) => verdict < least_allowed,
            None => least_allowed == Verdict::Win,
        };
        // An unvisited move counts as the prior's mean over the visited ones.
        let visited = moves.iter().filter(|choice| choice.visits > 0);
        let (sum, mass) = visited
            .fold((self.graph.root_estimate().value * 1e-3, 1e-3), |(sum, mass), choice| {
                (sum + choice.prior * choice.estimate.value, mass + choice.prior)
            });
        let value = |choice: &Choice| if choice.wdl().is_some() { choice.estimate.value } else { sum / mass };
        moves
            .iter()
            .zip(logits)
            .map(|(choice, logit)| if is_out(choice) { f32::MIN } else { logit + weight * value(choice) })
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SearchConstants;
    use crate::guided::stats::Proof;
    use crate::guided::testing::{START, endgames, minimax, search_with};

    const SETTINGS: GumbelSettings = GumbelSettings { simulations: 48, candidates: 8, value_weight: 0.5 };

    fn search() -> Search {
        search_with(SearchConstants::for_self_play(), 16)
    }

    #[test]
    fn sequential_halving_doubles_the_visits_of_the_better_half() {
        let mut search = search();
        let choice = search.explore(&START, &SETTINGS, &mut Rng::new(1));
        let mut moves = search.graph.root_moves();
        moves.sort_by_key(|each| std::cmp::Reverse(each.visits));
        assert_eq!(Vec::from_iter(moves[..9].iter().map(|each| each.visits)), [14, 14, 6, 6, 2, 2, 2, 2, 0]);
        assert!(moves[..2].iter().any(|each| each.mv == choice.mv));
    }

    #[test]
    fn the_target_is_the_prior_moved_by_the_completed_values() {
        let mut search = search();
        let choice = search.explore(&START, &SETTINGS, &mut Rng::new(1));
        let root = search.graph.root_estimate();
        let moves = search.graph.root_moves();
        let visited = || moves.iter().filter(|each| each.visits > 0);
        let mass: f32 = visited().map(|each| each.prior).sum();
        let sum: f32 = visited().map(|each| each.prior * each.estimate.value).sum();
        let mean = (sum + root.value / 1000.0) / (mass + 0.001);
        let weight = |each: &Choice| {
            each.prior * (32.0 * if each.visits > 0 { each.estimate.value } else { mean }).exp()
        };
        let total: f32 = moves.iter().map(weight).sum();
        let mut win = 0.0;
        for (each, share) in moves.iter().zip(&choice.policy) {
            assert!((weight(each) / total / share - 1.0).abs() < 1e-3);
            win += share * each.wdl().unwrap_or(root.wdl()).win;
        }
        assert!((choice.wdl.win - win).abs() < 1e-4);
    }

    #[test]
    fn noise_and_priors_pick_the_candidates_and_noise_and_the_improved_policy_the_move() {
        for seed in 0..100 {
            let mut search = search();
            let choice =
                search.explore(&START, &GumbelSettings { candidates: 2, ..SETTINGS }, &mut Rng::new(seed));
            let moves = search.graph.root_moves();
            // Adding Gumbel noise to a logit is dividing its weight by an exponential variable.
            let mut rng = Rng::new(seed);
            let divisors: Vec<f32> = moves.iter().map(|_| -rng.unit().ln()).collect();
            let ranked = |mut places: Vec<usize>, weight: &dyn Fn(usize) -> f32| {
                places.sort_by(|&a, &b| (weight(b) / divisors[b]).total_cmp(&(weight(a) / divisors[a])));
                places
            };
            let candidates = ranked((0..81).collect(), &|place| moves[place].prior)[..2].to_vec();
            assert!(candidates.iter().all(|&place| moves[place].visits == 24));
            assert_eq!(choice.mv.index(), ranked(candidates, &|place| choice.policy[place])[0]);
        }
    }

    #[test]
    fn a_proof_leaves_only_the_moves_that_keep_the_value() {
        let settings = GumbelSettings { simulations: 5000, candidates: 81, ..SETTINGS };
        for position in endgames(7) {
            let mut search = search();
            let choice = search.explore(&position, &settings, &mut Rng::new(1));
            let is_proven = search.graph.verdict().is_some();
            let value = minimax(&position).0;
            assert!(!is_proven || choice.wdl == value.into());
            for (each, share) in search.graph.root_moves().iter().zip(choice.policy) {
                let keeps = minimax(&position.play(each.mv)).0.for_opponent() == value;
                if !keeps && (is_proven || each.verdict() == Some(Verdict::Loss)) {
                    assert!(share < 1e-9 && each.mv != choice.mv, "{position}");
                }
            }
        }
    }

    #[test]
    fn of_several_winning_moves_each_is_drawn_by_its_share() {
        let wins =
            |position: &Position| position.legal_moves().filter(|&mv| position.play(mv).is_over()).count();
        let mut positions = Rng::new(1).positions(START.rules());
        let position =
            positions.find(|position| position.winning_move().is_some() && wins(position) == 2).unwrap();
        let mut search = search();
        search.explore(&position, &SETTINGS, &mut Rng::new(0));
        let edges = search.graph.peek(&position).unwrap().1;
        let place = edges.iter().rposition(|edge| edge.stats.verdict() == Some(Verdict::Win)).unwrap();
        edges[place].prior.set(3.0 * edges[place].prior.get());
        let favourite = edges[place].mv();
        let place = position.legal_moves().position(|mv| mv == favourite).unwrap();
        let mut rng = Rng::new(1);
        let settings = GumbelSettings { candidates: 0, ..SETTINGS };
        let choices: Vec<GumbelChoice> =
            (0..2000).map(|_| search.explore(&position, &settings, &mut rng)).collect();
        let share = choices.iter().filter(|choice| choice.mv == favourite).count() as f32 / 2000.0;
        assert!((share - choices[0].policy[place]).abs() < 0.03 && share > 0.6);
    }

    #[test]
    fn a_move_that_is_proven_to_lose_gets_no_share_and_one_that_draws_keeps_its_own() {
        let mut search = search();
        search.explore(&START, &SETTINGS, &mut Rng::new(1));
        let edges = search.graph.peek(&START).unwrap().1;
        for (mv, verdict) in START.legal_moves().zip([Verdict::Loss, Verdict::Draw]) {
            let edge = edges.iter().find(|edge| edge.mv() == mv).unwrap();
            edge.stats.set_proof(Some(Proof { verdict, plies: 1 }));
        }
        assert_eq!(search.improve(&[0.0; 81], &SETTINGS)[..2], [f32::MIN, 0.0]);
    }
}
