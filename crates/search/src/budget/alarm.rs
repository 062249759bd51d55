//! The end of a search's time, for any thread to watch.

use std::time::Duration;

use uttt_game::Position;
use web_time::Instant;

use crate::{Budget, Clock, Stop};

/// Rings when a search's time is up, or when it is told to stop. Clones ring together.
#[derive(Clone, Debug)]
pub struct Alarm {
    deadline: Option<Instant>,
    stop: Stop,
}

impl Alarm {
    /// Starts the time for a move in `position`. On a clock, that is an even share.
    pub fn start(budget: &Budget, position: &Position) -> Alarm {
        Alarm::with_shares(budget, position, 1.0)
    }

    /// Starts the time for a move in `position`. On a clock, that is so many even shares, as far as the clock can spare them.
    pub fn with_shares(budget: &Budget, position: &Position, shares: f32) -> Alarm {
        let allot = |clock: Clock| {
            let wanted = Duration::try_from_secs_f64(clock.allot(position).as_secs_f64() * f64::from(shares));
            wanted.unwrap_or(Duration::MAX).min(clock.longest_move())
        };
        let time = budget.time.into_iter().chain(budget.clock(position).map(allot)).min();
        Alarm { deadline: time.and_then(|time| Instant::now().checked_add(time)), stop: budget.stop.child() }
    }

    /// Whether the search must end.
    #[inline]
    pub fn has_rung(&self) -> bool {
        self.stop.is_raised() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Rings it early. The budget's own `stop` is left alone.
    pub fn ring(&self) {
        self.stop.raise();
    }

    /// An alarm for part of the work: it rings with this one, but not the other way round.
    #[must_use]
    pub fn child(&self) -> Alarm {
        Alarm { deadline: self.deadline, stop: self.stop.child() }
    }
}
