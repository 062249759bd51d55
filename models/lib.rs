//! The bytes of the bundled models, books and suites. `README.md` beside them says how they were made.

/// For the standard rules.
pub static CHAMPION: &[u8] = include_bytes!("champion.uttt");

/// For CodinGame's rules.
pub static CHAMPION_CODINGAME: &[u8] = include_bytes!("champion-codingame.uttt");

/// The opening book of [`CHAMPION`].
pub static BOOK: &str = include_str!("champion.book");

/// The opening book of [`CHAMPION_CODINGAME`].
pub static BOOK_CODINGAME: &str = include_str!("champion-codingame.book");

/// Solved positions under the standard rules.
pub static SUITE: &str = include_str!("suite.tsv");

/// Solved positions under CodinGame's rules.
pub static SUITE_CODINGAME: &str = include_str!("suite-codingame.tsv");
