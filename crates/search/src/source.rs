//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust, and in one namespace.

/// The search on one thread.
pub const PORTABLE: &[&str] = &[
    include_str!("choice.rs"),
    include_str!("constants.rs"),
    include_str!("correction.rs"),
    include_str!("graph.rs"),
    include_str!("node.rs"),
    include_str!("puct.rs"),
    include_str!("searcher.rs"),
    include_str!("stats.rs"),
    include_str!("store.rs"),
    include_str!("walk.rs"),
];
