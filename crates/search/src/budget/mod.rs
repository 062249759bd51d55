//! What ends a search: limits, clocks and a request to stop.

mod alarm;
mod clock;
mod for_move;
mod limit;
mod meter;
mod stop;

pub use alarm::Alarm;
pub use clock::Clock;
pub use for_move::Budget;
pub use limit::{Limit, ParseLimitError, parse_duration};
pub use meter::Meter;
pub use stop::Stop;
