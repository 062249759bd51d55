//! Load a trained Ultimate Tic-Tac-Toe bot and ask it for moves.
//!
//! This is the crate `uttt-bot`, under the name of the program. Depend on that one to compile nothing of the commands.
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

pub use uttt_bot::{
    Analysis, Bot, Candidate, Clock, Game, IllegalMove, Limit, LoadError, Move, MoveSet, MovesError,
    OptionError, Outcome, ParseLimitError, ParseMoveError, Position, PositionError, Rules, RulesClash, Side,
    Verdict, Wdl,
};
