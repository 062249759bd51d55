//! The bytes of the bundled models. `README.md` beside them says how they were trained.

/// For the standard rules.
pub static CHAMPION: &[u8] = include_bytes!("champion.uttt");

/// For CodinGame's rules.
pub static CHAMPION_CODINGAME: &[u8] = include_bytes!("champion-codingame.uttt");
