//! Load a trained Ultimate Tic-Tac-Toe bot and ask it for moves.
//!
//! This crate has the rules, the bundled models and the search, and nothing of training or serving.
//! What this page documents is the project's stable Rust interface.
//! The modules `classic`, `packages`, `player` and `review` serve the commands and the other packages. They may change in any release, and so may the other `uttt-*` crates.
//!
//! ```
//! use uttt_bot::{Bot, Game, Limit, Rules};
//!
//! let mut bot = Bot::champion(Rules::Standard);
//! let mut game = Game::parse(Rules::Standard, "e5 d4")?;
//! if let Some(analysis) = bot.analyze(game.position(), Limit::Nodes(800)) {
//!     game.play(analysis.best_move)?;
//! }
//! assert_eq!(game.moves().len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[doc(hidden)]
pub mod classic;
#[doc(hidden)]
pub mod packages;
#[doc(hidden)]
pub mod player;
#[doc(hidden)]
pub mod review;

use std::path::Path;

pub use crate::player::OptionError;
use crate::player::{BotKind, BuiltInBot, Player, load_book};
pub use uttt_game::{
    Game, IllegalMove, Move, MoveSet, MovesError, Outcome, ParseMoveError, Position, PositionError, Rules,
    RulesClash, Side, Verdict, Wdl,
};
use uttt_network::{Model, Network, load_model};
pub use uttt_search::{Analysis, Candidate, Clock, Limit, ParseLimitError};

/// A model with its tree search. It keeps its tree from one move of a game to the next.
pub struct Bot(BuiltInBot);

/// Why a model could not be loaded. The message names the cause and a remedy.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct LoadError(String);

impl Bot {
    fn new(kind: BotKind) -> Bot {
        Bot(BuiltInBot::new(kind, 0))
    }

    /// The bundled model, for games under `rules`.
    pub fn champion(rules: Rules) -> Bot {
        Bot::new(BotKind::champion(rules))
    }

    /// Loads a model file, a checkpoint, or the best model of a run directory, with the opening book beside it.
    pub fn load(path: impl AsRef<Path>) -> Result<Bot, LoadError> {
        let model = load_model(path.as_ref()).map_err(|fault| LoadError(fault.to_string()))?;
        Ok(Bot::new(BotKind::with_book(&model, load_book(path.as_ref(), &model))))
    }

    /// Reads the bytes of a model file, such as those of `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Bot, LoadError> {
        let model = Model::from_bytes(bytes).map_err(|fault| LoadError(fault.to_string()))?;
        Ok(Bot::new(BotKind::from_model(&model)))
    }

    /// The rules that its model was trained for. Under others, each analysis has a [`Analysis::rules_clash`].
    pub fn rules(&self) -> Rules {
        self.0.kind().network().and_then(Network::rules).expect("it has a model")
    }

    /// Sets one of the options that follow a player's `@` on the command line, and forgets the tree.
    ///
    /// ```
    /// let mut bot = uttt_bot::Bot::champion(uttt_bot::Rules::Standard);
    /// bot.set_option("exploration", "1.2")?;
    /// assert!(bot.set_option("explortion", "1.2").is_err());
    /// # Ok::<(), uttt_bot::OptionError>(())
    /// ```
    pub fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        self.0.set_option(key, value)
    }

    /// Sets the seed of the random choices that `level`, `temperature` and `variety` make, and forgets the tree.
    /// It is 0 at first.
    pub fn set_seed(&mut self, seed: u64) {
        self.0.reset(seed);
    }

    /// Searches `position` within `limit`; `None` if the game is over.
    pub fn analyze(&mut self, position: &Position, limit: Limit) -> Option<Analysis> {
        self.0.analyze(position, limit)
    }
}
