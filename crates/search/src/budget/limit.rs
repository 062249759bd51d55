//! A limit on thinking, as people write it.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use uttt_files::text::excerpt;

use crate::Clock;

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

impl Limit {
    /// Whether a search under this limit gives the same move on a slower machine.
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

/// Reads a clock as cutechess writes one, where a bare number is seconds: `10+0.1`, `1:00+1` or `0+5ms`.
fn parse_clock(text: &str) -> Option<Clock> {
    let time = |text: &str| match text.trim().parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok().filter(|&time| time <= LONGEST),
        Err(_) => parse_duration(text),
    };
    let (start, increment) = text.split_once('+').unwrap_or((text, "0"));
    let (minutes, seconds) = start.split_once(':').unwrap_or(("0", start));
    let minutes = Duration::from_secs(60 * u64::from(minutes.trim().parse::<u32>().ok()?));
    let start = minutes + time(seconds)?;
    let increment = time(increment)?;
    // With an increment alone, the first move has one too.
    let left = if start.is_zero() { increment } else { start };
    (!left.is_zero() && left <= LONGEST).then_some(Clock { left, increment })
}

impl FromStr for Limit {
    type Err = ParseLimitError;

    fn from_str(text: &str) -> Result<Limit, ParseLimitError> {
        let word = text.trim();
        let positive = |time: &str| parse_duration(time).filter(|time| !time.is_zero());
        let limit = if word.contains(['+', ':']) {
            parse_clock(word).map(Limit::Clock)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn limits_round_trip() {
        for text in ["1", "800", "20ms", "2s", "1.5s", "500us", "d6", "10s+100ms", "60s+0"] {
            assert_eq!(text.parse::<Limit>().unwrap().to_string(), text);
        }
        assert_eq!(" 10S+0.1s ".parse::<Limit>().unwrap().to_string(), "10s+100ms");
    }

    #[test]
    fn clocks_read_as_in_cutechess() {
        for (text, meaning) in
            [("10+0.1", "10s+100ms"), ("1:00+1", "60s+1s"), ("2:30", "150s+0"), ("0s+5ms", "5ms+5ms")]
        {
            assert_eq!(text.parse::<Limit>().unwrap().to_string(), meaning);
        }
    }

    #[test]
    fn zero_negative_and_huge_limits_are_refused() {
        for text in [
            "",
            "0",
            "-5",
            "0ms",
            "d0",
            "d82",
            "1.5",
            "fast",
            "0+0",
            "1s+",
            "1:+1",
            "1+-1",
            "inf+1",
            "40/60+1",
            "4000000000:00",
            "9999999999h",
            "nan",
        ] {
            assert!(text.parse::<Limit>().is_err(), "{text}");
        }
    }
}
