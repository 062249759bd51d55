//! A model and its search as one Rust source file, for the CodinGame arena.
//!
//! The file is made from the engine's own source, so the exported bot cannot drift from the engine. Each portable
//! file becomes a module (`modules`), the items that `arena/main.rs` does not need are left out (`prune`), and the
//! rest gets short names (`minify`, `dictionary`). The weights take the room that remains (`sensitivity`, `rounding`, `packing`).
//!
//! # The rules for portable files
//!
//! 1. **A portable file is listed and marked.** The list is in its crate's `source.rs`, or in the list of
//!    architectures. The mark is the last line of its module comment, which begins "This file is portable".
//! 2. **Its code uses only the standard library and portable files, and reaches those files by imports at its top.**
//!    The imports name each item or module, with no `*`. `arena/simd.rs` stands in for `fearless_simd` and for
//!    `Lanes`, so a new vector operation needs a counterpart there.
//! 3. **Its code builds in every edition of Rust,** since the arena's plain `rustc` compiles Rust 2015.
//!    So it has no let chain, for example.
//!
//! The last two rules bind only the code that the bot needs. That never includes an item under `#[cfg]`, a field
//! or a statement with a semicolon under `#[cfg(feature)]`, an implementation of `Debug`, `Display`, `FromStr` or `TryFrom`, or a derive of serde's.
//!
//! `cargo test -p uttt-codingame` names the file and the rule that a change breaks.

mod dictionary;
mod file;
#[cfg(feature = "train")]
mod gradients;
mod minify;
mod modules;
mod packing;
mod prune;
mod rounding;
#[cfg(test)]
mod rules;
mod sensitivity;
mod tokens;

pub use file::{ArenaBot, ArenaFile, ExportError, export};
