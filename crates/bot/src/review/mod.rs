//! What a search and the solver tell a player together: exact lines, where a game turned, and puzzles.

mod attempt;
mod examiner;
mod judgement;
mod puzzle;

pub use attempt::Attempt;
pub use examiner::{Examiner, NoMemory};
pub use judgement::{Judged, REVIEW_NODES, Review};
pub use puzzle::Puzzle;
