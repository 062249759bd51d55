//! Files that last: a checked envelope for binary data, and writes that a crash cannot spoil.

mod atomic;
mod format;

pub use atomic::{TEMPORARY_PREFIX, write_atomically};
pub use format::{Format, LoadError};
