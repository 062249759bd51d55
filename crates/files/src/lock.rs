//! A file that one process at a time may work under.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::Handle;

/// Why a lock could not be had.
#[derive(Debug, thiserror::Error)]
pub enum LockError {
    /// Its file cannot be made or opened.
    #[error("{0}")]
    Open(#[from] io::Error),
    /// Another process has it.
    #[error("another process holds its lock")]
    Held,
    /// The file system cannot lock files.
    #[error(
        "its file system has no locks ({0}), so nothing could keep a second writer out; choose a directory on another one"
    )]
    Unsupported(io::Error),
}

/// A file that is locked until this value is dropped or its process ends.
pub struct Lock {
    path: PathBuf,
    handle: Handle,
}

impl Lock {
    /// Locks the file at `path`, making it if need be.
    pub fn acquire(path: &Path) -> Result<Lock, LockError> {
        // Windows refuses to lock a file that is open only for appending.
        let file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let mut attempt = file.try_lock();
        // A look by `is_held` has the lock for a moment.
        for _ in 0..10 {
            if matches!(attempt, Err(TryLockError::WouldBlock)) {
                std::thread::sleep(Duration::from_millis(20));
                attempt = file.try_lock();
            }
        }
        attempt.map_err(|fault| match fault {
            TryLockError::WouldBlock => LockError::Held,
            TryLockError::Error(fault) => LockError::Unsupported(fault),
        })?;
        Ok(Lock { path: path.to_owned(), handle: Handle::from_file(file)? })
    }

    /// Whether some process has the file at `path` locked.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The file, open for reading and writing.
    pub fn file(&self) -> &File {
        self.handle.as_file()
    }

    /// Whether its path still leads to it. If not, it was deleted or replaced, and keeps nobody out.
    pub fn is_in_place(&self) -> bool {
        match Handle::from_path(&self.path) {
            Ok(found) => found == self.handle,
            // Other faults, such as a lack of open files, say nothing of the path.
            Err(fault) => !matches!(fault.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory),
        }
    }
}
