//! Whatever chooses a move: the classic bots, the network and its tree search, the solver,
//! and the protocols that offer any of them to other programs.
//!
//! ```
//! use uttt_engine::{Bot, Classic, Limit};
//! use uttt_game::{Position, Rules};
//!
//! let position = Position::new(Rules::Standard);
//! let analysis = Bot::classic(Classic::Jardinero, 1).analyze(&position, Limit::Depth(4));
//! assert!(position.legal_moves().contains(analysis.unwrap().best_move));
//! ```

mod analysis;
mod bot;
mod budget;
mod classic;
pub mod network;
mod player;
pub mod protocol;
mod review;
mod search;
mod solver;
pub mod source;
pub mod store;
mod summary;
mod tactics;

pub use analysis::{Analysis, Candidate, Wdl};
pub use bot::{Bot, BotKind};
pub use budget::{Budget, Clock, Limit, ParseLimitError, Stop, parse_duration};
pub use classic::Classic;
pub use network::{Model, Network, Size};
pub use player::{Fault, Player, PlayerError, Report};
pub use review::{Judged, review};
pub use search::{Exploration, Explored, Search};
pub use solver::{Solution, Solver};
pub use summary::Summary;
