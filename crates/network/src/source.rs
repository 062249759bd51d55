//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! The rules for these files are in `crates/codingame/src/lib.rs`.

use uttt_game::source::SourceFile;
use uttt_game::source_files;

/// What every architecture may use.
pub const PORTABLE: &[SourceFile] = source_files![
    "evaluator.rs",
    "math/mod.rs",
    "math/lanes.rs",
    "math/quantised.rs",
    "math/rows.rs",
    "math/strips.rs",
    "math/strip_matrix.rs",
    "matrix.rs",
    "patterns.rs",
    "places.rs"
];

/// One architecture's fast pass, as source.
#[derive(Clone, Copy, Debug)]
pub struct Portable {
    /// The architecture's portable files.
    pub files: &'static [SourceFile],
    /// The name of its function that does the work of [`Architecture::evaluator`](crate::Architecture::evaluator).
    pub constructor: &'static str,
}
