//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! What it takes must build with the standard library alone, in every edition of Rust, and in one namespace.

/// The prover and its table.
pub const PORTABLE: &[&str] = &[
    include_str!("claims.rs"),
    include_str!("endgame.rs"),
    include_str!("order.rs"),
    include_str!("prover.rs"),
    include_str!("table.rs"),
];
