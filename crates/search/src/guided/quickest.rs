//! The quickest of the wins in a position that is proven won. A proof stops at the first win that it finds, however long.

use uttt_game::{Move, Outcome, Position, Verdict};

use crate::Search;
use crate::guided::stats::Proof;

/// The moves that may be tried for each simulation that the budget has left.
const TRIES_PER_SIMULATION: u64 = 40;
/// The most such tries: about two milliseconds.
const MAX_TRIES: u64 = 200_000;
/// The tries between looks at the clock.
const TRIES_PER_LOOK: u64 = 4096;

/// A search for a forced win within some turns. Each question gets `None` once its budget is spent.
struct WinSearch<'a> {
    tries_left: u64,
    is_late: &'a dyn Fn() -> bool,
}

impl WinSearch<'_> {
    /// Whether the side that has just moved wins in at most `turns` more moves of its own, whatever the replies.
    fn has_win_within(&mut self, position: &Position, turns: u8) -> Option<bool> {
        self.tries_left = self.tries_left.checked_sub(1)?;
        if self.tries_left.is_multiple_of(TRIES_PER_LOOK) && (self.is_late)() {
            return None;
        }
        let win = Some(Outcome::Win(position.side_to_move().other()));
        if position.is_over() || turns == 0 {
            return Some(position.outcome() == win);
        }
        'replies: for after in position.legal_moves().map(|reply| position.play(reply)) {
            for mv in after.legal_moves() {
                if self.has_win_within(&after.play(mv), turns - 1)? {
                    continue 'replies;
                }
            }
            if after.outcome() != win {
                return Some(false);
            }
        }
        Some(true)
    }
}

impl Search {
    /// If the root is proven won, the move that ends the game soonest. Of several, it is the search's favourite.
    /// A win on the next turn is always found, and later ones as far as `simulations` allow.
    pub(crate) fn quickest_win(&self, simulations: u64, is_late: &dyn Fn() -> bool) -> Option<Move> {
        let graph = &self.graph;
        graph.verdict().filter(|&verdict| verdict == Verdict::Win)?;
        let moves = self.searchers[0].constants.rank(graph);
        let mut search = WinSearch { tries_left: u64::MAX, is_late: &|| false };
        for turns in 0..=graph.root.open_cells() as u8 / 2 {
            if turns == 2 {
                let tries_left = simulations.saturating_mul(TRIES_PER_SIMULATION).min(MAX_TRIES);
                search = WinSearch { tries_left, is_late };
            }
            for mv in moves.iter().map(|choice| choice.mv) {
                if search.has_win_within(&graph.root.play(mv), turns)? {
                    let edge = graph.peek(&graph.root)?.1.iter().find(|edge| edge.mv() == mv)?;
                    edge.stats.set_proof(Some(Proof { verdict: Verdict::Win, plies: 2 * turns }));
                    return Some(mv);
                }
            }
        }
        None
    }
}
