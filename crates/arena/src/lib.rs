//! Matches between players: the referee, engines and their protocols, the statistics of the results, and tuning by them.

mod contestant;
mod journal;
mod lineup;
mod openings;
mod outside;
mod pauses;
pub mod protocol;
mod referee;
mod results;
pub mod stats;
mod suite;
mod tournament;
pub mod tuning;

pub use contestant::Contestant;
pub use journal::{Journal, JournalError};
pub use lineup::{Lineup, parse_games};
pub use openings::{OpeningList, Openings, OpeningsError};
pub use outside::Timeouts;
pub use results::{Forfeits, Pairing, Results, Standing, Tally};
pub use suite::{Problem, Suite, SuitePlan, parse_suite};
pub use tournament::{ArenaError, MatchEvent, Tournament};
