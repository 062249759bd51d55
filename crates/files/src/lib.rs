//! Reading and writing files: a checked envelope for binary data, writes that a crash cannot spoil, locks, and people's text and commands.

mod atomic;
mod format;
#[cfg(any(unix, windows))]
mod lock;
pub mod shell;
pub mod text;

pub use atomic::{TEMPORARY_PREFIX, check_writable, write_atomically, write_atomically_from};
pub use format::{Format, LoadError};
#[cfg(any(unix, windows))]
pub use lock::{Lock, LockError};
