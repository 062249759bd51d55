//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust, and in one namespace.

/// The search on one thread.
pub const PORTABLE: &[&str] = &[
    include_str!("constants.rs"),
    include_str!("node.rs"),
    include_str!("puct.rs"),
    include_str!("tree.rs"),
];
