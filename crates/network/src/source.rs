//! This crate's own source, from which `uttt export --format codingame` takes what it needs.
//!
//! The rules for these files are in `crates/codingame/src/lib.rs`.

use uttt_game::source::SourceFile;
use uttt_game::source_files;

/// What every architecture may use.
pub const PORTABLE: &[SourceFile] = source_files![
    "cache.rs",
    "design.rs",
    "evaluator.rs",
    "features.rs",
    "integer/headroom.rs",
    "integer/program.rs",
    "integer/quantiser.rs",
    "integer/tables.rs",
    "layers/big_lines.rs",
    "layers/encoder.rs",
    "layers/heads.rs",
    "layers/messages.rs",
    "layers/round.rs",
    "math/bytes.rs",
    "math/dense.rs",
    "math/floats.rs",
    "math/lanes.rs",
    "math/mod.rs",
    "parameter.rs",
    "patterns.rs",
    "phases.rs",
    "places.rs"
];
