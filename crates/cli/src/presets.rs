//! The settings files of `configs/`, which are part of the binary.

use uttt_run::settings::Presets;

/// The first holds the defaults.
pub(crate) const PRESETS: Presets = Presets(&[
    ("quick", include_str!("../../../configs/quick.toml")),
    ("smoke", include_str!("../../../configs/smoke.toml")),
    ("blitz", include_str!("../../../configs/blitz.toml")),
    ("continue", include_str!("../../../configs/continue.toml")),
    ("standard", include_str!("../../../configs/standard.toml")),
    ("champion", include_str!("../../../configs/champion.toml")),
    ("champion-standard", include_str!("../../../configs/champion-standard.toml")),
    ("champion-codingame", include_str!("../../../configs/champion-codingame.toml")),
    ("large", include_str!("../../../configs/large.toml")),
]);
