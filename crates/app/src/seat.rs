//! Who plays a side at a table.

use serde::{Deserialize, Serialize};
use uttt_game::Rules;

/// Who plays a side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Seat {
    /// A person.
    Human {
        /// What others see.
        name: String,
        /// The secret that moves this side.
        token: String,
    },
    /// A bot on offer.
    Bot {
        /// What people see.
        name: String,
        /// Its id.
        opponent: String,
        /// For a model of a run, which its trainer may replace or delete in the middle of the game.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        copy: Option<ModelCopy>,
        /// The rules that its model was trained for, unless it has both rule sets.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        trained_for: Option<Rules>,
    },
    /// Free for the first who follows the game's link.
    Invite,
}

/// A model in the server's own file, and how it plays.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelCopy {
    /// Its number there.
    pub id: i64,
    /// Its limit and options, as they follow a player's name.
    pub parts: String,
}

impl Seat {
    pub(crate) fn trained_for(&self) -> Option<Rules> {
        if let Seat::Bot { trained_for, .. } = self { *trained_for } else { None }
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Seat::Human { name, .. } | Seat::Bot { name, .. } => Some(name),
            Seat::Invite => None,
        }
    }
}
