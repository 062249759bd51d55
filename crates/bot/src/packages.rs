//! What the packages for Python, JavaScript and C need beyond the stable interface.

pub use uttt_files::text::join;
pub use uttt_files::write_atomically;
pub use uttt_game::tactics::TaggedMove;
pub use uttt_game::{Record, RulesChoice};
pub use uttt_network::{Evaluator, Model, Network, Prediction, load_model};
pub use uttt_search::solver::Solver;
pub use uttt_search::{Budget, Report, Stop, Summary};

pub use crate::player::{NamedBot, champion, champion_network, evaluate};
