//! Load a trained Ultimate Tic-Tac-Toe bot and ask it for moves.
//!
//! With `default-features = false`, this crate builds without burn. It is the project's one stable Rust
//! interface: the `uttt-*` crates behind it are its parts, and may change in any release.
//! So may the methods that this documentation hides.
//!
//! ```
//! use uttt::{Bot, Game, Limit, Rules};
//!
//! let mut bot = Bot::champion(Rules::Standard);
//! let mut game = Game::parse(Rules::Standard, "e5 d4")?;
//! if let Some(analysis) = bot.analyze(game.position(), Limit::Nodes(800)) {
//!     game.play(analysis.best_move)?;
//! }
//! assert_eq!(game.moves().len(), 3);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod champions;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use uttt_engine::{Analysis, Candidate, Clock, Limit, ParseLimitError, Wdl};
use uttt_engine::{BotKind, Model, Network};
pub use uttt_game::{
    Game, IllegalMove, Move, MoveSet, MovesError, Outcome, ParseMoveError, Position, PositionError, Rules,
    Side, Verdict,
};

/// A model with its tree search. It keeps its tree from one move of a game to the next.
pub struct Bot(uttt_engine::Bot);

/// Why a model could not be loaded. The message names the cause and a remedy.
#[derive(Debug)]
pub struct LoadError(String);

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

impl Bot {
    fn new(model: &Model) -> Bot {
        Bot(uttt_engine::Bot::new(BotKind::Network(Arc::new(Network::new(model))), 0))
    }

    /// The bundled model, for games under `rules`.
    pub fn champion(rules: Rules) -> Bot {
        Bot::new(&champions::CHAMPIONS.load(rules).expect("the bundled models are sound"))
    }

    /// Loads a model file, a checkpoint, or the best model of a run directory.
    pub fn load(path: impl AsRef<Path>) -> Result<Bot, LoadError> {
        uttt_run::load_model(path.as_ref())
            .map(|model| Bot::new(&model))
            .map_err(|fault| LoadError(fault.to_string()))
    }

    /// Reads the bytes of a model file, such as those of `include_bytes!`.
    pub fn from_bytes(bytes: &[u8]) -> Result<Bot, LoadError> {
        Model::from_bytes(bytes).map(|model| Bot::new(&model)).map_err(|fault| LoadError(fault.to_string()))
    }

    /// Searches `position` within `limit`; `None` if the game is over.
    pub fn analyze(&mut self, position: &Position, limit: Limit) -> Option<Analysis> {
        self.0.analyze(position, limit)
    }
}
