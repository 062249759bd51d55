//! A setting that cannot be used.

use uttt_files::text::printable;

/// The origin of `--set`.
pub(crate) const COMMAND_LINE: &str = "the command line";

/// A setting that cannot be used, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {reason}")]
pub struct SettingsError {
    origin: String,
    reason: String,
}

impl SettingsError {
    /// The error for a fault in what `origin` names.
    pub fn new(origin: &str, reason: impl Into<String>) -> SettingsError {
        SettingsError { origin: printable(origin), reason: reason.into() }
    }

    /// The error for a fault in the arguments.
    pub fn usage(reason: impl Into<String>) -> SettingsError {
        SettingsError::new(COMMAND_LINE, reason)
    }

    /// This error, with advice at its end.
    #[must_use]
    pub fn with_remedy(self, remedy: &str) -> SettingsError {
        SettingsError { reason: format!("{}; {remedy}", self.reason), ..self }
    }

    /// Whether the fault is in an argument, not in a file.
    pub fn is_usage(&self) -> bool {
        self.origin == COMMAND_LINE
    }
}
