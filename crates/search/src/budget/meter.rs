//! Measuring a search against its budget.

use std::time::Duration;

use uttt_game::Position;
use web_time::Instant;

use crate::{Alarm, Budget};

/// Counts one search's nodes, and watches its time.
pub struct Meter {
    nodes: u64,
    max_depth: u32,
    max_nodes: u64,
    alarm: Alarm,
    next_report: Instant,
    /// The nodes between looks at the clock, less one. It is a power of two.
    stride_mask: u64,
    spent: bool,
}

impl Meter {
    /// Starts the clock. `stride` nodes, a power of two, should take some tens of microseconds.
    pub fn start(budget: &Budget, position: &Position, stride: u64) -> Meter {
        Meter {
            nodes: 0,
            max_depth: budget.depth.unwrap_or(u32::MAX),
            max_nodes: budget.nodes.unwrap_or(u64::MAX),
            alarm: Alarm::start(budget, position),
            next_report: Instant::now() + Duration::from_millis(250),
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
            self.spent |= self.alarm.has_rung();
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
