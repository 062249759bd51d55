//! Players: the one interface to whatever chooses a move, the built-in bots behind it, and their names and options.
//!
//! ```
//! use uttt_game::{Position, Rules};
//! use uttt_bot::player::{BuiltInBot, Spec};
//!
//! let spec: Spec = "champion@200,exploration=1.2".parse()?;
//! let kind = spec.bot_kind(Rules::Standard)?;
//! let limit = spec.limit().unwrap_or(kind.default_limit());
//! let analysis = BuiltInBot::new(kind, 1).analyze(&Position::new(Rules::Standard), limit);
//! assert_eq!(analysis.unwrap().nodes, 200);
//! # Ok::<(), uttt_bot::player::SpecError>(())
//! ```

mod batch;
mod books;
mod built_in;
mod champion;
mod interface;
mod level;
mod named;
mod options;
mod spec;
mod variety;

pub use batch::{Batch, evaluate};
pub use books::{BookError, FoundBook, book_path, book_text, load_book};
pub use built_in::{BotKind, BuiltInBot};
pub use champion::{champion, champion_network};
pub use interface::{Fault, Player, PlayerError};
pub use level::Level;
pub use named::NamedBot;
pub use options::{BOOK, LEVEL, MEMORY, OptionError, PlayerOption, SearchOptions, THREADS};
pub use spec::{Name, Parts, Spec, SpecError};
pub use variety::is_safe;
