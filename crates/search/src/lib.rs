//! Searching a position: the budget that a search is given, the analysis that it gives back,
//! the tree search that a network guides, and the solver.

mod analysis;
mod budget;
mod guided;
pub mod solver;
pub mod source;
mod summary;

pub use analysis::{Analysis, Candidate, Report};
pub use budget::{Alarm, Budget, Clock, Limit, Meter, ParseLimitError, Stop, parse_duration};
pub use guided::{Constant, GumbelChoice, GumbelSettings, Search, SearchConstants};
pub use summary::{Summary, rounded};
