//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! The rules for these files are in `crates/codingame/src/lib.rs`.

use uttt_game::source::SourceFile;
use uttt_game::source_files;

/// The search and the solver, on one thread.
pub const PORTABLE: &[SourceFile] = source_files![
    "guided/alone.rs",
    "guided/choice.rs",
    "guided/constants.rs",
    "guided/correction.rs",
    "guided/graph.rs",
    "guided/index.rs",
    "guided/node.rs",
    "guided/puct.rs",
    "guided/searcher.rs",
    "guided/stats.rs",
    "guided/store.rs",
    "guided/walk.rs",
    "solver/claims.rs",
    "solver/endgame.rs",
    "solver/order.rs",
    "solver/prover.rs",
    "solver/table.rs"
];
