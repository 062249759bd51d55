//! What the Python and JavaScript packages need beyond the stable interface.

pub use uttt_files::text::join;
pub use uttt_game::RulesChoice;
pub use uttt_network::{Model, Network, load_model};
pub use uttt_search::solver::Solver;
pub use uttt_search::{Budget, Stop, Summary};

pub use crate::player::{NamedBot, champion_network, evaluate};
