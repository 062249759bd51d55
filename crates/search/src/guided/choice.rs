//! Reading a graph's moves, and choosing the one to play.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::cmp::Ordering;

use uttt_game::{Move, Position, Verdict, Wdl};

use crate::SearchConstants;
use crate::guided::graph::Graph;
use crate::guided::stats::{Estimate, Proof};

/// What is known of a move at one moment, for the side that makes it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Choice {
    pub(crate) mv: Move,
    pub(crate) prior: f32,
    pub(crate) visits: u32,
    pub(crate) estimate: Estimate,
    pub(crate) proof: Option<Proof>,
}

impl Choice {
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.proof.map(|proof| proof.verdict)
    }

    /// The chances, if anything is known.
    pub(crate) fn wdl(&self) -> Option<Wdl> {
        (self.visits > 0 || self.proof.is_some()).then(|| self.estimate.wdl())
    }

    /// Orders moves to play: the quickest proven win, then by visits, and last the slowest proven loss.
    pub(crate) fn preference(&self, other: &Choice) -> Ordering {
        let rank = |choice: &Choice| match choice.proof {
            Some(Proof { verdict: Verdict::Win, plies }) => (2, -i64::from(plies)),
            Some(Proof { verdict: Verdict::Loss, plies }) => (0, i64::from(plies)),
            _ => (1, i64::from(choice.visits)),
        };
        rank(self)
            .cmp(&rank(other))
            .then(self.estimate.value.total_cmp(&other.estimate.value))
            .then(self.prior.total_cmp(&other.prior))
    }
}

impl Graph {
    /// The legal moves of `position` in their usual order, or none if it has no node.
    pub(crate) fn moves(&self, position: &Position) -> Vec<Choice> {
        let edges = self.peek(position).map_or(&[][..], |(_, edges)| edges);
        let choices = edges.iter().map(|edge| Choice {
            mv: edge.mv(),
            prior: edge.prior.get(),
            visits: edge.stats.visits(),
            estimate: edge.stats.estimate(),
            proof: edge.stats.proof(),
        });
        let mut choices = Vec::from_iter(choices);
        choices.sort_unstable_by_key(|choice| choice.mv.index());
        choices
    }

    pub(crate) fn root_moves(&self) -> Vec<Choice> {
        self.moves(&self.root)
    }

    /// The root's chances for the side to move.
    pub(crate) fn root_estimate(&self) -> Estimate {
        self.peek(&self.root).map_or(Estimate::default(), |(root, _)| root.stats.estimate())
    }

    /// The root's exact value for the side to move, if it is proven.
    #[inline]
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.peek(&self.root)?.0.stats.verdict()
    }
}

impl SearchConstants {
    /// The root's moves, the one to play first.
    pub(crate) fn rank(&self, graph: &Graph) -> Vec<Choice> {
        self.rank_moves(graph.root_moves())
    }

    fn rank_moves(&self, mut moves: Vec<Choice>) -> Vec<Choice> {
        moves.sort_by(|a, b| b.preference(a));
        let Some(open) = (0..moves.len()).find(|&place| moves[place].proof.is_none()) else { return moves };
        let surest = self.surest(&moves[open..]);
        moves[open..=open + surest].rotate_right(1);
        // A proven draw gets no more visits, so it competes by value.
        let draw = (0..moves.len()).find(|&place| moves[place].verdict() == Some(Verdict::Draw));
        if let Some(draw) = draw.filter(|_| moves[0].verdict() != Some(Verdict::Win)) {
            let best = if moves[open].estimate.value > 0.0 { open } else { draw };
            moves[..=best].rotate_right(1);
        }
        moves
    }

    /// The place of the unproven move with the best lower bound on its value. `moves` starts with the most visited.
    ///
    /// Visits follow a sharp prior, and are slow to turn when the values disagree with it.
    fn surest(&self, moves: &[Choice]) -> usize {
        let least_visits = (f64::from(moves[0].visits) * f64::from(self.rival_share)).max(1.0);
        let is_rival = |choice: &Choice| choice.proof.is_none() && f64::from(choice.visits) >= least_visits;
        let bound = |Choice { estimate, visits, .. }: &Choice| {
            estimate.value - self.draw_aversion * estimate.draw - self.caution / (*visits as f32).sqrt()
        };
        let rivals = (1..moves.len()).filter(|&place| is_rival(&moves[place]));
        rivals.fold(0, |best, place| if bound(&moves[place]) > bound(&moves[best]) { place } else { best })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn choice(number: usize, visits: u32, value: f32, prior: f32) -> Choice {
        Choice {
            mv: Move::new(0, number),
            prior,
            visits,
            estimate: Estimate { value, draw: 0.0 },
            proof: None,
        }
    }

    fn proven(number: usize, visits: u32, verdict: Verdict, plies: u8) -> Choice {
        let estimate = Wdl::from(verdict).into();
        Choice { estimate, proof: Some(Proof { verdict, plies }), ..choice(number, visits, 0.0, 0.1) }
    }

    #[test]
    fn quick_wins_come_first_and_quick_losses_last() {
        let rising = [
            proven(0, 9, Verdict::Loss, 1),
            proven(0, 9, Verdict::Loss, 30),
            choice(0, 0, 0.0, 0.1),
            choice(0, 0, 0.0, 0.2),
            choice(0, 5, 0.9, 0.9),
            choice(0, 6, -0.9, 0.9),
            choice(0, 6, -0.8, 0.1),
            proven(0, 9, Verdict::Win, 30),
            proven(0, 9, Verdict::Win, 2),
        ];
        assert!(rising.windows(2).all(|pair| pair[0].preference(&pair[1]).is_lt()));
    }

    #[test]
    fn the_move_to_play_has_the_surest_value_among_the_well_visited() {
        let constants = SearchConstants {
            caution: 2.0,
            draw_aversion: 0.3,
            rival_share: 0.125,
            ..SearchConstants::DEFAULT
        };
        let chosen = |moves: &[Choice]| constants.rank_moves(moves.to_vec())[0].mv.cell();
        let drawish = |value| Choice { estimate: Estimate { value, draw: 0.5 }, ..choice(1, 100, 0.0, 0.1) };
        // Its bound is 0.3 - 2 / 20.
        let favourite = choice(0, 400, 0.3, 0.5);
        assert_eq!(chosen(&[favourite, choice(1, 100, 0.41, 0.1)]), 1);
        assert_eq!(chosen(&[favourite, choice(1, 100, 0.39, 0.1)]), 0);
        assert_eq!(chosen(&[favourite, drawish(0.56)]), 1);
        assert_eq!(chosen(&[favourite, drawish(0.54)]), 0);
        assert_eq!(chosen(&[favourite, choice(1, 50, 0.9, 0.1)]), 1);
        assert_eq!(chosen(&[favourite, choice(1, 49, 0.9, 0.1)]), 0);

        for visits in [1, 500] {
            let draw = proven(2, visits, Verdict::Draw, 3);
            assert_eq!(chosen(&[draw, favourite]), 0);
            assert_eq!(chosen(&[draw, favourite, choice(1, 100, 0.41, 0.1)]), 1);
            assert_eq!(chosen(&[draw, choice(0, 400, 0.0, 0.5)]), 2);
        }
    }
}
