//! Matches and ratings: who plays, the referee, outside engines, and the statistics of the results.

mod contestant;
mod journal;
mod openings;
mod outside;
mod pauses;
mod referee;
mod results;
pub mod stats;
mod suite;
mod tournament;

pub use contestant::Contestant;
pub use journal::{Journal, JournalError};
pub use openings::{OpeningList, Openings, OpeningsError};
pub use outside::Timeouts;
pub use results::{Forfeits, Pairing, Results, Standing, Tally};
pub use suite::{Problem, Suite, parse_suite};
pub use tournament::{ArenaError, Event, Tournament};
