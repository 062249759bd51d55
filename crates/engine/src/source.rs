//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust, and in one namespace.

/// The network and its search.
pub const PORTABLE: &[&str] = &[
    include_str!("analysis.rs"),
    include_str!("network/features.rs"),
    include_str!("network/forward.rs"),
    include_str!("network/layout.rs"),
    include_str!("network/mod.rs"),
    include_str!("network/model.rs"),
    include_str!("network/patterns.rs"),
    include_str!("network/quantised.rs"),
    include_str!("network/rows.rs"),
    include_str!("search/mod.rs"),
    include_str!("search/tree.rs"),
    include_str!("tactics.rs"),
];
