//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust.

/// The module `grid`, which is taken whole.
pub const GRID: &str = include_str!("grid.rs");

/// The rules and the tactics.
pub const PORTABLE: &[&str] = &[
    include_str!("book.rs"),
    include_str!("hashing.rs"),
    include_str!("moves.rs"),
    include_str!("position.rs"),
    include_str!("rules.rs"),
    include_str!("symmetry.rs"),
    include_str!("tactics.rs"),
    include_str!("wdl.rs"),
];
