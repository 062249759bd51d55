//! Measuring a search against its budget.

use std::time::{Duration, Instant};

use uttt_game::Position;

use crate::{Budget, Stop};

/// Counts one search's nodes, and watches its time.
pub struct Meter {
    nodes: u64,
    max_depth: u32,
    max_nodes: u64,
    deadline: Option<Instant>,
    next_report: Instant,
    stop: Stop,
    /// The nodes between looks at the clock, less one. It is a power of two.
    stride_mask: u64,
    spent: bool,
}

impl Meter {
    /// Starts the clock. `stride` nodes, a power of two, should take some tens of microseconds.
    pub fn start(budget: &Budget, position: &Position, stride: u64) -> Meter {
        let now = Instant::now();
        let allotted = budget.clocks.map(|clocks| clocks[position.side_to_move().index()].allot(position));
        Meter {
            nodes: 0,
            max_depth: budget.depth.unwrap_or(u32::MAX),
            max_nodes: budget.nodes.unwrap_or(u64::MAX),
            deadline: budget.time.into_iter().chain(allotted).min().and_then(|time| now.checked_add(time)),
            next_report: now + Duration::from_millis(250),
            stop: budget.stop.clone(),
            stride_mask: stride - 1,
            spent: false,
        }
    }

    /// Counts a node, and says whether the budget is now spent.
    #[inline]
    pub fn count(&mut self) -> bool {
        self.nodes += 1;
        self.spent |= self.nodes >= self.max_nodes;
        if self.nodes & self.stride_mask == 0 {
            self.spent |=
                self.stop.is_raised() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        }
        self.spent
    }

    /// The nodes counted so far.
    #[inline]
    pub fn nodes(&self) -> u64 {
        self.nodes
    }

    /// The depth at which the search ends, which the search itself must watch. With no such limit, `u32::MAX`.
    #[inline]
    pub fn max_depth(&self) -> u32 {
        self.max_depth
    }

    /// Whether the budget was spent at the last count.
    #[inline]
    pub fn is_spent(&self) -> bool {
        self.spent
    }

    /// Whether it is time to report progress. True about twice a second.
    #[inline]
    pub fn report_is_due(&mut self) -> bool {
        let due = self.nodes.is_multiple_of(4096) && Instant::now() >= self.next_report;
        if due {
            self.next_report = Instant::now() + Duration::from_millis(500);
        }
        due
    }
}
