//! Matches from any number of sources, and one fit to them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Entrant, Match, Metrics};
use serde::{Deserialize, Serialize};
use uttt_arena::stats::{Elo, Pairs, fit_finite_ratings};

/// Whatever has one strength. A model with another budget is another participant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Participant {
    /// The same weights are the same player, whichever runs they come from.
    Model {
        fingerprint: u32,
        simulations: u32,
    },
    /// A model that is known only by its place. `run` tells apart the runs of one pool.
    #[serde(skip)]
    Generation {
        run: usize,
        generation: u32,
        simulations: u32,
    },
    Opponent(String),
}

/// Each participant's lead over an anchor. One that no games link to the anchor is absent.
pub(crate) type Ratings = BTreeMap<Participant, Elo>;

/// A set of matches. One that arrives twice, as from a run and its fork, counts once.
#[derive(Clone, Default)]
pub(crate) struct Pool(BTreeSet<(Participant, Participant, [u32; 5])>);

impl Pool {
    pub(crate) fn add(&mut self, Match { player, opponent, mut pairs }: Match<Participant>) {
        if player == opponent || pairs == [0; 5] {
            return;
        }
        if player < opponent {
            self.0.insert((player, opponent, pairs));
        } else {
            pairs.reverse();
            self.0.insert((opponent, player, pairs));
        }
    }

    /// Adds the matches of the newest `most` evaluations of a run. `model` names a generation at a number of simulations.
    pub(crate) fn add_history(
        &mut self,
        history: &[Metrics],
        most: usize,
        usual_simulations: u32,
        model: impl Fn(u32, u32) -> Participant,
    ) {
        let evaluations = history.iter().filter_map(|metrics| metrics.evaluation.as_ref());
        for evaluation in evaluations.rev().take(most) {
            let participant = |entrant: Entrant| match entrant {
                Entrant::Generation(generation) => {
                    model(generation, evaluation.simulations.unwrap_or(usual_simulations))
                }
                Entrant::Opponent(name) => Participant::Opponent(name),
            };
            for Match { player, opponent, pairs } in evaluation.matches.iter().cloned() {
                self.add(Match { player: participant(player), opponent: participant(opponent), pairs });
            }
        }
    }

    pub(crate) fn have_met(&self, a: &Participant, b: &Participant) -> bool {
        let key = |pairs| (a.min(b).clone(), a.max(b).clone(), pairs);
        self.0.range(key([0; 5])..=key([u32::MAX; 5])).next().is_some()
    }

    pub(crate) fn ratings(&self, anchor: &Participant) -> Ratings {
        let everyone: BTreeSet<&Participant> =
            self.0.iter().flat_map(|(a, b, _)| [a, b]).chain([anchor]).collect();
        let everyone = Vec::from_iter(everyone);
        let index = |participant: &Participant| everyone.partition_point(|other| *other < participant);
        let matches: Vec<_> =
            self.0.iter().map(|(a, b, pairs)| (index(a), index(b), Pairs(pairs.map(f64::from)))).collect();
        let fitted = fit_finite_ratings(everyone.len(), &matches, index(anchor));
        everyone.iter().copied().cloned().zip(fitted).filter(|(_, elo)| elo.elo.is_some()).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn named(name: &str) -> Participant {
        Participant::Opponent(name.into())
    }

    #[test]
    fn a_match_counts_once_from_either_side_and_a_clean_sweep_gets_a_finite_rating() {
        let mut pool = Pool::default();
        pool.add(Match { player: named("b"), opponent: named("a"), pairs: [1, 2, 3, 4, 5] });
        pool.add(Match { player: named("c"), opponent: named("b"), pairs: [0, 0, 0, 0, 15] });
        pool.add(Match { player: named("y"), opponent: named("z"), pairs: [1; 5] });
        let ratings = pool.ratings(&named("a"));
        pool.add(Match { player: named("a"), opponent: named("b"), pairs: [5, 4, 3, 2, 1] });
        assert_eq!(pool.ratings(&named("a")), ratings);
        assert_eq!(Vec::from_iter(ratings.values().map(|elo| elo.elo.unwrap().round())), [0.0, 120.0, 835.0]);
        assert!(pool.have_met(&named("c"), &named("b")) && !pool.have_met(&named("a"), &named("c")));
    }
}
