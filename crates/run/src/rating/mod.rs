//! How strong a run's models are, how runs compare, and what is going wrong in one.
//!
//! Nothing here is stored as a rating. Each is fitted afresh to all the games, so later games revise earlier points.

mod comparison;
mod curve;
mod linking;
mod links;
mod pool;
mod run;
mod settings;
mod warnings;

use std::path::PathBuf;

pub use comparison::{Comparison, Lead, Point, Scale};
pub use curve::{Curve, MAX_FITTED, anchor};
pub use linking::{LinkOptions, link};
pub use run::{Run, Status, short_names};
pub use settings::Setting;
pub use warnings::{Symptom, Warning, warnings};

/// Why runs could not be read or rated.
#[derive(Debug, thiserror::Error)]
pub enum RatingError {
    /// A run cannot be read.
    #[error("{0}")]
    Run(#[from] crate::RunError),
    /// The directory is not a run.
    #[error("{0} is not a run; name a directory that `uttt train` or `uttt sweep` has worked in")]
    NoRun(PathBuf),
    /// There are too many runs.
    #[error("at most {} runs can be compared", Run::MAX_COMPARED)]
    TooMany,
    /// A file of linking games cannot be read or written, for this reason.
    #[error("cannot use {0}: {1}")]
    Links(PathBuf, String),
    /// Games could not be played.
    #[error("{0}")]
    Arena(#[from] uttt_arena::ArenaError),
}
