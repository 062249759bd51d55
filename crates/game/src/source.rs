//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! The rules for these files are in `crates/codingame/src/lib.rs`.

/// One file of a crate's source.
#[derive(Clone, Copy, Debug)]
pub struct SourceFile {
    /// The crate's name, as code spells it.
    pub crate_name: &'static str,
    /// The file's path from the crate's `src`.
    pub path: &'static str,
    /// The file's contents.
    pub text: &'static str,
}

/// A slice with a [`SourceFile`] for each of these paths from the calling crate's `src`.
#[doc(hidden)]
#[macro_export]
macro_rules! source_files {
    ($($path:expr),* $(,)?) => {
        &[$($crate::source::SourceFile {
            crate_name: env!("CARGO_CRATE_NAME"),
            path: $path,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/", $path)),
        }),*]
    };
}

/// The rules and the tactics.
pub const PORTABLE: &[SourceFile] = source_files![
    "book.rs",
    "grid.rs",
    "hashing.rs",
    "moves.rs",
    "position.rs",
    "rules.rs",
    "symmetry.rs",
    "tactics.rs",
    "wdl.rs"
];
