//! Why a run cannot be read, written or resumed.

use std::io;
use std::path::{Path, PathBuf};

use crate::SourceError;
use crate::settings::SettingsError;
use uttt_files::{LoadError, LockError};

/// A fault in a run's files.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RunError {
    /// A file could not be read.
    #[error("cannot read {path}: {fault}")]
    Read {
        /// The file.
        path: PathBuf,
        /// What was wrong.
        fault: LoadError,
    },
    /// A file could not be written.
    #[error("cannot write {path}: {fault}{}", remedy(fault))]
    Write {
        /// The file.
        path: PathBuf,
        /// What was wrong.
        fault: io::Error,
    },
    /// Another process holds the lock.
    #[error("another trainer is working in {0}; wait for it, or choose another directory with --run")]
    Locked(PathBuf),
    /// The directory is not a run, but training there would overwrite this file.
    #[error("{0} exists and does not belong to a uttt run; choose another directory with --run")]
    Occupied(PathBuf),
    /// A setting cannot be used.
    #[error("{0}")]
    Settings(#[from] SettingsError),
    /// Games from elsewhere cannot be read.
    #[error("{0}")]
    Source(#[from] SourceError),
    /// The request is sound, but for another run than this.
    #[error("{0}")]
    Conflict(SettingsError),
    /// The run cannot be locked, though nobody else works in it.
    #[error("cannot lock {0}: {1}")]
    Unlockable(PathBuf, LockError),
    /// The run's lock is gone.
    #[error("{0} was deleted, moved or replaced while this trainer worked in it, so it has stopped")]
    Gone(PathBuf),
    /// The run has started before, and cannot go on for this reason.
    #[error(
        "no checkpoint to resume from: {0}; to train on from its best model, start another run with --run and --init"
    )]
    NoCheckpoint(String),
}

fn remedy(fault: &io::Error) -> &'static str {
    match fault.kind() {
        io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
            "; make room, and the same command resumes from the last checkpoint"
        }
        _ => "",
    }
}

impl RunError {
    /// Makes the error for a failure to read `path`.
    pub fn reading(path: &Path) -> impl FnOnce(LoadError) -> RunError {
        move |fault| RunError::Read { path: path.to_owned(), fault }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> RunError {
        move |fault| RunError::Write { path: path.to_owned(), fault }
    }
}
