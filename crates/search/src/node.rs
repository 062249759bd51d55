//! A move in the tree, and its statistics.

use std::cmp::Ordering;
use std::ops::Range;

use uttt_game::{Move, Verdict, Wdl};

/// A move and what is known of it, for the side that made it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) mv: Move,
    pub(crate) proof: Option<Verdict>,
    /// With a proof, the length of the rest of its line.
    pub(crate) plies: u8,
    pub(crate) child_count: u8,
    /// The child that was last selected, and how many more simulations follow it with no new selection.
    pub(crate) favourite: u8,
    pub(crate) repeats: u8,
    pub(crate) first_child: u32,
    pub(crate) visits: u32,
    pub(crate) prior: f32,
    /// The mean chance of a win, less that of a loss.
    pub(crate) value: f32,
    /// The mean chance of a draw.
    pub(crate) draw: f32,
}

const _: () = assert!(size_of::<Node>() == 28);

impl Node {
    #[inline]
    pub(crate) fn new(mv: Move, prior: f32) -> Node {
        Node {
            mv,
            proof: None,
            plies: 0,
            child_count: 0,
            favourite: 0,
            repeats: 0,
            first_child: 0,
            visits: 0,
            prior,
            value: 0.0,
            draw: 0.0,
        }
    }

    #[inline]
    pub(crate) fn proven(self, verdict: Verdict, plies: u8) -> Node {
        let wdl = Wdl::from(verdict);
        Node { proof: Some(verdict), plies, value: wdl.win - wdl.loss, draw: wdl.draw, ..self }
    }

    #[inline]
    pub(crate) fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + usize::from(self.child_count)
    }

    /// Counts a visit that found this value and chance of a draw.
    #[inline]
    pub(crate) fn record(&mut self, value: f32, draw: f32) {
        self.visits = self.visits.saturating_add(1);
        self.shift(value - self.value, draw - self.draw);
    }

    /// Adds to the sums behind the means.
    #[inline]
    pub(crate) fn shift(&mut self, value: f32, draw: f32) {
        if self.proof.is_none() {
            let weight = 1.0 / self.visits as f32;
            self.value += value * weight;
            self.draw += draw * weight;
        }
    }

    /// The chances, if anything is known.
    pub(crate) fn wdl(&self) -> Option<Wdl> {
        let share = |sign: f32| ((1.0 - self.draw + sign * self.value) / 2.0).clamp(0.0, 1.0);
        (self.visits > 0 || self.proof.is_some()).then(|| Wdl {
            win: share(1.0),
            draw: self.draw,
            loss: share(-1.0),
        })
    }

    /// Orders moves to play: the quickest proven win, then by visits, and last the slowest proven loss.
    pub(crate) fn preference(&self, other: &Node) -> Ordering {
        let rank = |node: &Node| match node.proof {
            Some(Verdict::Win) => (2, -i64::from(node.plies)),
            Some(Verdict::Loss) => (0, i64::from(node.plies)),
            _ => (1, i64::from(node.visits)),
        };
        rank(self)
            .cmp(&rank(other))
            .then(self.value.total_cmp(&other.value))
            .then(self.prior.total_cmp(&other.prior))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::node;

    #[test]
    fn a_node_keeps_the_mean_chances_until_it_is_proven() {
        let mut node = node(0, 0, 0.0, 1.0);
        assert_eq!(node.wdl(), None);
        node.record(1.0, 0.0);
        node.record(-0.5, 0.5);
        assert_eq!(node.wdl(), Some(Wdl { win: 0.5, draw: 0.25, loss: 0.25 }));
        for verdict in [Verdict::Win, Verdict::Draw, Verdict::Loss] {
            let mut proven = node.proven(verdict, 1);
            proven.record(0.3, 0.3);
            assert_eq!((proven.wdl(), proven.visits), (Some(verdict.into()), 3));
        }
    }

    #[test]
    fn quick_wins_come_first_and_quick_losses_last() {
        let proven = |verdict, plies| node(0, 9, 0.0, 0.0).proven(verdict, plies);
        let rising = [
            proven(Verdict::Loss, 1),
            proven(Verdict::Loss, 30),
            node(0, 0, 0.0, 0.1),
            node(0, 0, 0.0, 0.2),
            node(0, 5, 0.9, 0.9),
            node(0, 6, -0.9, 0.9),
            node(0, 6, -0.8, 0.1),
            proven(Verdict::Win, 30),
            proven(Verdict::Win, 2),
        ];
        assert!(rising.windows(2).all(|pair| pair[0].preference(&pair[1]).is_lt()));
    }
}
