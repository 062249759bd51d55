//! The numbers that tune the search. Each is also an option of a player, under its name here.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

/// The numbers that tune the search. Values run from -1, a loss, to 1, a win.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchConstants {
    /// The weight of the prior against the values (Silver et al. 2017).
    pub(crate) exploration: f32,
    /// The share of that weight which follows the network's doubt about a position, if it states one.
    pub(crate) doubt_weight: f32,
    /// How far the priors move from the network's policy toward its optimistic one, if it has one.
    pub(crate) optimism: f32,
    /// An unvisited move is taken to be this much worse than its parent.
    pub(crate) unvisited_penalty: f32,
    /// A draw counts as this much of a loss for us. That costs nothing against an equal,
    /// and beats weaker players more often.
    pub(crate) draw_aversion: f32,
    /// A selected move is followed again, with no new selection, for this share of its visits. Choices change slowly
    /// once they have many visits, and selecting at every level of a deep line costs as much as the network.
    pub(crate) repeat_share: f32,
    /// The most such repeats.
    pub(crate) max_repeats: f32,
    /// The move to play has the best value less this ÷ √visits.
    pub(crate) caution: f32,
    /// It must have this share of the most visited move's visits.
    pub(crate) rival_share: f32,
    /// Exploration grows by this share each time that a node's visits double, from 16 on.
    pub(crate) exploration_growth: f32,
    /// At each doubling, the priors move this far toward those of temperature 2.
    pub(crate) softening: f32,
    /// The weight of the best move's value in a node's, against the mean of its visits.
    pub(crate) minimax_weight: f32,
    /// In that mean, the network's opinion of the position itself counts as this many visits.
    pub(crate) own_weight: f32,
    /// A new position's value is moved by this share of the network's error in similar positions.
    pub(crate) correction_weight: f32,
    /// How quickly that error follows what the search finds.
    pub(crate) correction_rate: f32,
    /// The solver tries a new position that has at most this many open cells.
    pub(crate) solver_cells: f32,
    /// It tries a node again at each doubling of its visits, allowing this many more cells.
    pub(crate) solver_growth: f32,
    /// It gives up after this many nodes for each visit. 0 is no solver.
    pub(crate) solver_effort: f32,
    /// The most simulations spent on the move that is hardest to answer, in a proven draw or loss.
    pub(crate) trap_simulations: f32,
    /// How much a move is avoided for each other thread that is below it.
    pub(crate) virtual_loss: f32,
    /// On a game clock, a clear choice gets this many even shares of the time.
    pub(crate) clock_base: f32,
    /// It gets this many more, times the share of the visits that went to other moves.
    pub(crate) clock_doubt: f32,
}

impl Default for SearchConstants {
    fn default() -> SearchConstants {
        SearchConstants::DEFAULT
    }
}

impl SearchConstants {
    pub(crate) const DEFAULT: SearchConstants = SearchConstants {
        exploration: 0.57,
        doubt_weight: 0.8,
        optimism: 1.2,
        unvisited_penalty: 0.135,
        draw_aversion: 0.15,
        repeat_share: 0.23,
        max_repeats: 31.0,
        caution: 2.2,
        rival_share: 0.125,
        exploration_growth: 0.14,
        softening: 0.13,
        minimax_weight: 0.38,
        own_weight: 3.3,
        correction_weight: 0.6,
        correction_rate: 0.08,
        solver_cells: 7.7,
        solver_growth: 1.3,
        solver_effort: 40.0,
        trap_simulations: 2000.0,
        virtual_loss: 1.0,
        clock_base: 1.0,
        clock_doubt: 3.0,
    };

    /// The most simulations that follow one selection at the root, and so the most between looks at the clock.
    pub(crate) fn max_batch(&self) -> u64 {
        1 + self.max_repeats as u64
    }

    /// The constants of self-play: plain PUCT, which takes a draw for what it is worth.
    ///
    /// They are part of what a run's settings mean, so tuning the defaults must not move them.
    pub fn for_self_play() -> SearchConstants {
        SearchConstants {
            exploration: 1.0,
            doubt_weight: 0.0,
            optimism: 0.0,
            unvisited_penalty: 0.15,
            draw_aversion: 0.0,
            repeat_share: 0.125,
            max_repeats: 15.0,
            exploration_growth: 0.0,
            softening: 0.0,
            minimax_weight: 0.0,
            own_weight: 1.0,
            correction_weight: 0.0,
            solver_effort: 0.0,
            ..SearchConstants::DEFAULT
        }
    }
}
