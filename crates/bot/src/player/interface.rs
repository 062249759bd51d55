//! The one interface to our bots and to outside engines.

use std::fmt;

use uttt_game::Game;
use uttt_search::{Analysis, Budget, Report};

use crate::player::{OptionError, PlayerOption};

/// Anything that chooses moves.
pub trait Player: Send {
    /// Forgets the last game. `seed` decides any random choices in the next.
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError>;

    /// Gets ready to move in `game`, before the clock starts. Call it before each [`Player::choose`].
    fn prepare(&mut self, _game: &Game, _budget: &Budget) -> Result<(), PlayerError> {
        Ok(())
    }

    /// Whether its next move includes its start-up, which no clock should count.
    fn is_starting(&self) -> bool {
        false
    }

    /// Chooses a legal move in `game`, which must not be over. A crash or silence is an error the referee can score.
    fn choose(&mut self, game: &Game, budget: &Budget, report: Report<'_>) -> Result<Analysis, PlayerError>;

    /// Its options, with the values in force.
    fn options(&self) -> Vec<PlayerOption> {
        Vec::new()
    }

    /// Changes one of them.
    fn set_option(&mut self, key: &str, _value: &str) -> Result<(), OptionError> {
        Err(OptionError::unknown(key, []))
    }
}

/// The ways in which a player can fail to move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Its program ended.
    Crash,
    /// It did not answer in time.
    Timeout,
    /// Its answer was not a legal move.
    IllegalMove,
    /// It cannot play this game at all, which is no forfeit.
    Unusable,
    /// The budget's `stop` was raised first, which is no forfeit.
    Stopped,
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Fault::Crash => "crash",
            Fault::Timeout => "time-out",
            Fault::IllegalMove => "illegal move",
            Fault::Unusable => "cannot play",
            Fault::Stopped => "stopped",
        })
    }
}

/// Why a player gave no move.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault}: {detail}")]
pub struct PlayerError {
    /// The kind of failure.
    pub fault: Fault,
    /// What happened, as one printable line.
    pub detail: String,
}

impl PlayerError {
    /// An error of this kind.
    pub fn new(fault: Fault, detail: impl Into<String>) -> PlayerError {
        PlayerError { fault, detail: detail.into() }
    }
}
