//! Other programs as players.

mod codingame;
mod command;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod family;
mod process;
mod ugi;

use std::time::Duration;

pub(crate) use codingame::CodingameEngine;
pub(crate) use command::{EngineCommand, stamp};
pub(crate) use ugi::UgiEngine;
use uttt_game::Side;
use uttt_search::{Budget, Limit};

/// The limit of an outside engine that is named without one: the CodinGame arena's.
pub(crate) const DEFAULT_LIMIT: Limit = Limit::Time(Duration::from_millis(100));

/// How long to wait for a player.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeouts {
    /// How far a move may overrun its time or its clock.
    pub margin: Duration,
    /// The longest wait for an answer that has no time limit of its own.
    pub timeout: Duration,
}

impl Default for Timeouts {
    fn default() -> Timeouts {
        Timeouts { margin: Duration::from_millis(100), timeout: Duration::from_secs(10) }
    }
}

impl Timeouts {
    /// The longest wait for `side`'s move under `budget`.
    fn for_move(self, budget: &Budget, side: Side) -> Duration {
        let clock = budget.clocks.map(|clocks| clocks[side.index()].left);
        match budget.time.into_iter().chain(clock).min() {
            Some(time) => time + self.margin,
            None if budget.is_open_ended() => Duration::MAX,
            None => self.timeout,
        }
    }
}
