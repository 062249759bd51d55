//! How much one request may ask for.

use std::time::Duration;

use uttt_search::{Budget, Limit, Stop};

/// The largest body of a request, in bytes.
pub const MAX_BODY: usize = 64 << 10;
/// The longest that any search may take.
const MAX_SEARCH: Duration = Duration::from_secs(3);

/// `limit`, cut off at [`MAX_SEARCH`].
pub(crate) fn budget(limit: Limit, stop: &Stop) -> Budget {
    let budget = Budget::new(limit, stop);
    Budget { time: Some(budget.time.unwrap_or(MAX_SEARCH).min(MAX_SEARCH)), ..budget }
}

/// Refuses a limit that cannot be kept to.
pub(crate) fn check(limit: Limit) -> Result<Limit, String> {
    match limit {
        Limit::Time(time) if time > MAX_SEARCH => {
            Err(format!("a search here may take {MAX_SEARCH:?} at most"))
        }
        Limit::Clock(_) => Err("give nodes, a depth or a time for each move, not a clock".into()),
        _ => Ok(limit),
    }
}
