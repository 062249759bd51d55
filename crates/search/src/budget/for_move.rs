//! All that ends one search.

use std::time::Duration;

use uttt_game::{MoveSet, Position};

use crate::{Clock, Limit, Stop};

/// The limits on one move. The first one reached ends the search; with none, it runs until `stop`.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// Nodes or simulations.
    pub nodes: Option<u64>,
    /// Depth.
    pub depth: Option<u32>,
    /// Time for this move.
    pub time: Option<Duration>,
    /// X's and O's clocks.
    pub clocks: Option<[Clock; 2]>,
    /// The legal moves to choose among, if not all are wanted. Never empty.
    pub only: Option<MoveSet>,
    /// Ends the search early, with the best move so far.
    pub stop: Stop,
}

impl Budget {
    /// `limit`, unless `stop` comes first.
    pub fn new(limit: Limit, stop: &Stop) -> Budget {
        let open = Budget { stop: stop.clone(), ..Budget::default() };
        match limit {
            Limit::Nodes(nodes) => Budget { nodes: Some(nodes), ..open },
            Limit::Time(time) => Budget { time: Some(time), ..open },
            Limit::Depth(depth) => Budget { depth: Some(depth), ..open },
            Limit::Clock(clock) => Budget { clocks: Some([clock; 2]), ..open },
        }
    }

    /// The moves to choose among in `position`.
    pub fn root_moves(&self, position: &Position) -> MoveSet {
        self.only.unwrap_or(position.legal_moves())
    }

    /// On a clock, an even share of the time for a move in `position`. A forced move gets none.
    pub fn even_share(&self, position: &Position) -> Option<Duration> {
        self.clock(position).map(|clock| clock.allot(position))
    }

    pub(crate) fn clock(&self, position: &Position) -> Option<Clock> {
        self.clocks.map(|clocks| clocks[position.side_to_move().index()])
    }

    /// Whether nothing but `stop` ends the search.
    pub fn is_open_ended(&self) -> bool {
        self.nodes.is_none() && self.depth.is_none() && self.time.is_none() && self.clocks.is_none()
    }
}
