//! The rules of Ultimate Tic-Tac-Toe, its symmetries, its tactics, its notation and game records.
//!
//! ```
//! use uttt_game::{Game, Rules};
//!
//! let game = Game::parse(Rules::Standard, "e5 d4")?;
//! assert_eq!(game.position().legal_moves().len(), 9);
//! # Ok::<(), uttt_game::MovesError>(())
//! ```

mod arrays;
mod book;
mod game;
pub mod grid;
pub mod hashing;
mod moves;
pub mod movetext;
mod notation;
mod other_readings;
mod position;
mod record;
mod rng;
mod rules;
mod rules_choice;
mod setup;
pub mod source;
mod symmetry;
pub mod tactics;
mod wdl;

pub use book::Book;
pub use game::{Game, MovesError, parse_choices};
pub use moves::{Move, MoveSet, ParseMoveError};
pub use position::{IllegalMove, Position};
pub use record::{Record, RecordError};
pub use rng::Rng;
pub use rules::{Outcome, Rules, Side, Verdict};
pub use rules_choice::{RulesChoice, RulesClash};
pub use setup::PositionError;
pub use symmetry::Symmetry;
pub use wdl::Wdl;
