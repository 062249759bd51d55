//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust, and in one namespace.

/// What every architecture may use.
pub const PORTABLE: &[&str] = &[
    include_str!("evaluator.rs"),
    include_str!("math/mod.rs"),
    include_str!("math/lanes.rs"),
    include_str!("math/quantised.rs"),
    include_str!("math/rows.rs"),
    include_str!("math/strips.rs"),
    include_str!("math/strip_matrix.rs"),
    include_str!("matrix.rs"),
    include_str!("patterns.rs"),
    include_str!("places.rs"),
];

/// One architecture's fast pass, as source.
#[derive(Clone, Copy, Debug)]
pub struct Portable {
    /// The text of its files.
    pub files: &'static [&'static str],
    /// The name of its function that does the work of [`Architecture::evaluator`](crate::Architecture::evaluator).
    pub constructor: &'static str,
}
