//! How long a player may think.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use uttt_game::Position;
use uttt_game::text::excerpt;

/// The longest time that text may ask for, so that sums of times cannot overflow.
const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// What follows the `@` of a player: `800`, `20ms`, `d6` or `10s+0.1s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Nodes or simulations for each move. One simulation is a network's bare policy.
    Nodes(u64),
    /// Time for each move.
    Time(Duration),
    /// Depth, in moves of either side.
    Depth(u32),
    /// Time for the whole game.
    Clock(Clock),
}

/// One side's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// The time left.
    pub left: Duration,
    /// The time added after each move.
    pub increment: Duration,
}

impl Clock {
    /// The time to spend on a move in `position`.
    fn allot(self, position: &Position) -> Duration {
        // For pipes and the scheduler, which the referee counts against us.
        const RESERVE: Duration = Duration::from_millis(30);
        if position.legal_moves().len() == 1 {
            return Duration::ZERO;
        }
        // Games end with about a fifth of the cells unplayed, and the last moves are proven quickly.
        let moves_left = position.open_cells() as u32 / 4 + 3;
        let usable = self.left.saturating_sub(RESERVE);
        (usable / moves_left + self.increment * 3 / 4).min(usable / 2)
    }
}

impl Limit {
    /// Whether a search under this limit gives the same move on a slower machine.
    #[doc(hidden)]
    pub fn is_repeatable(self) -> bool {
        matches!(self, Limit::Nodes(_) | Limit::Depth(_))
    }
}

/// Text that is not a limit.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0} is not a limit; write nodes (800), time for a move (20ms, 2s), depth (d1 to d81) or a clock (10s+0.1s), above zero"
)]
pub struct ParseLimitError(String);

/// Reads a time such as `20ms`, `0.5s` or `2m`, of at most a year.
pub fn parse_duration(text: &str) -> Option<Duration> {
    let text = text.trim().to_ascii_lowercase();
    let has_unit = text.ends_with(|c: char| c.is_ascii_alphabetic());
    humantime::parse_duration(&text).ok().filter(|&time| text == "0" || has_unit && time <= LONGEST)
}

impl FromStr for Limit {
    type Err = ParseLimitError;

    fn from_str(text: &str) -> Result<Limit, ParseLimitError> {
        let word = text.trim();
        let positive = |time: &str| parse_duration(time).filter(|time| !time.is_zero());
        let limit = if let Some((left, increment)) = word.split_once('+') {
            positive(left)
                .zip(parse_duration(increment))
                .map(|(left, increment)| Limit::Clock(Clock { left, increment }))
        } else if let Some(depth) = word.strip_prefix(['d', 'D']) {
            depth.parse().ok().filter(|depth| (1..=81).contains(depth)).map(Limit::Depth)
        } else if let Ok(nodes) = word.parse() {
            (nodes > 0).then_some(Limit::Nodes(nodes))
        } else {
            positive(word).map(Limit::Time)
        };
        limit.ok_or_else(|| ParseLimitError(excerpt(text)))
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |time: &Duration| format!("{time:?}").replace('µ', "u");
        match self {
            Limit::Nodes(nodes) => write!(f, "{nodes}"),
            Limit::Time(each) => f.write_str(&time(each)),
            Limit::Depth(depth) => write!(f, "d{depth}"),
            Limit::Clock(clock) if clock.increment.is_zero() => write!(f, "{}+0", time(&clock.left)),
            Limit::Clock(clock) => write!(f, "{}+{}", time(&clock.left), time(&clock.increment)),
        }
    }
}

/// A flag that asks work on other threads to end. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Stop {
    raised: Arc<AtomicBool>,
    parent: Option<Arc<Stop>>,
}

impl From<Arc<AtomicBool>> for Stop {
    fn from(raised: Arc<AtomicBool>) -> Stop {
        Stop { raised, parent: None }
    }
}

impl Stop {
    /// Asks the work to end.
    pub fn raise(&self) {
        self.raised.store(true, Ordering::Relaxed);
    }

    /// Whether the work should end.
    pub fn is_raised(&self) -> bool {
        self.raised.load(Ordering::Relaxed) || self.parent.as_ref().is_some_and(|parent| parent.is_raised())
    }

    /// A flag for part of the work: raising this one raises it, but not the other way round.
    #[must_use]
    pub fn child(&self) -> Stop {
        Stop { raised: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }
}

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
    /// Ends the search early, with the best move so far.
    pub stop: Stop,
    /// The threads of a network's search, if more than one. Other players use one.
    pub threads: usize,
}

impl Budget {
    /// The most threads of one search.
    pub const MAX_THREADS: usize = 64;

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

    /// Whether nothing but `stop` ends the search.
    pub fn is_open_ended(&self) -> bool {
        self.nodes.is_none() && self.depth.is_none() && self.time.is_none() && self.clocks.is_none()
    }
}

/// Measures one search against its budget.
pub(crate) struct Meter {
    pub(crate) nodes: u64,
    pub(crate) max_depth: u32,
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
    pub(crate) fn start(budget: &Budget, position: &Position, stride: u64) -> Meter {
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
    pub(crate) fn count(&mut self) -> bool {
        self.nodes += 1;
        self.spent |= self.nodes >= self.max_nodes;
        if self.nodes & self.stride_mask == 0 {
            self.spent |=
                self.stop.is_raised() || self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        }
        self.spent
    }

    #[inline]
    pub(crate) fn is_spent(&self) -> bool {
        self.spent
    }

    /// Whether it is time to report progress. True about twice a second.
    #[inline]
    pub(crate) fn report_is_due(&mut self) -> bool {
        let due = self.nodes.is_multiple_of(4096) && Instant::now() >= self.next_report;
        if due {
            self.next_report = Instant::now() + Duration::from_millis(500);
        }
        due
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rules;

    use super::*;

    #[test]
    fn limits_round_trip() {
        for text in ["1", "800", "20ms", "2s", "1.5s", "500us", "d6", "10s+100ms", "60s+0"] {
            assert_eq!(text.parse::<Limit>().unwrap().to_string(), text);
        }
        assert_eq!(" 10S+0.1s ".parse::<Limit>().unwrap().to_string(), "10s+100ms");
    }

    #[test]
    fn zero_negative_and_huge_limits_are_refused() {
        for text in
            ["", "0", "-5", "0ms", "d0", "d82", "1.5", "fast", "0s+1s", "1s+", "1s+5", "9999999999h", "nan"]
        {
            assert!(text.parse::<Limit>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_move_never_takes_more_than_half_the_clock() {
        let position = Position::new(Rules::Standard);
        for (left, increment) in [(0, 0), (20, 5000), (100, 1000), (60_000, 0)] {
            let clock =
                Clock { left: Duration::from_millis(left), increment: Duration::from_millis(increment) };
            assert!(clock.allot(&position) <= clock.left / 2);
        }
    }
}
