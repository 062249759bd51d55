//! Why a run stops.

use uttt_arena::ArenaError;
use uttt_run::RunError;
use uttt_run::rating::RatingError;

/// Why a run could not start or go on. The files of its last whole generation are untouched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TrainError {
    /// The run cannot be read, written or resumed.
    #[error("{0}")]
    Run(#[from] RunError),
    /// An evaluation match failed.
    #[error("{0}")]
    Arena(#[from] ArenaError),
    /// Runs could not be read or rated.
    #[error("{0}")]
    Rating(#[from] RatingError),
    /// The weights became unusable in this generation.
    #[error(
        "training diverged in generation {0}: {1}; the last good model is kept, so resume with a lower learner.learning_rate"
    )]
    Diverged(u32, String),
    /// The device is not built in, is absent, or has failed.
    #[error("cannot use the device: {0}")]
    Device(String),
    /// burn could not save or load its optimiser.
    #[error("cannot save or load the optimiser's state: {0}")]
    Optimizer(String),
    /// The copy of the data could not be read back.
    #[error("cannot read the run's copy of its data: {0}")]
    Data(std::io::Error),
    /// A stop came while the run was being opened.
    #[error("stopped before any training, so nothing has changed")]
    Stopped,
    /// The threads could not be started.
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
}
