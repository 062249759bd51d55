//! The bots without a network. They are the rating scale, so their moves must never change:
//! a better one is added under a new name. They share no search code with the rest, and tests pin their play.

mod alphabeta;
mod greedy;
mod heuristics;
mod rollout;

use std::fmt;

use uttt_game::{Position, Rng};
use uttt_search::{Analysis, Budget, Limit, Report};

use crate::classic::alphabeta::AlphaBeta;
use crate::classic::heuristics::{Control, Lines};
use crate::classic::rollout::Rollout;

/// A bot without a network.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Classic {
    /// A random legal move.
    Randy,
    /// Wins the game, else takes a board, else blocks one, else moves at random.
    Greedy,
    /// Shallow alpha-beta on board control.
    Jardinerito,
    /// Deep alpha-beta on the chances of completing each big line.
    Jardinero,
    /// Tree search on random playouts.
    Rollout,
}

impl Classic {
    /// All of them, the weakest first.
    pub const ALL: [Classic; 5] =
        [Classic::Randy, Classic::Greedy, Classic::Jardinerito, Classic::Jardinero, Classic::Rollout];

    /// The name by which a command knows the bot.
    pub fn name(self) -> &'static str {
        match self {
            Classic::Randy => "randy",
            Classic::Greedy => "greedy",
            Classic::Jardinerito => "jardinerito",
            Classic::Jardinero => "jardinero",
            Classic::Rollout => "rollout",
        }
    }

    /// The limit at which the bot is rated. It is never a time, so ratings mean the same on any machine.
    pub fn default_limit(self) -> Limit {
        match self {
            Classic::Randy | Classic::Greedy => Limit::Nodes(1),
            Classic::Jardinerito => Limit::Depth(5),
            Classic::Jardinero => Limit::Depth(8),
            Classic::Rollout => Limit::Nodes(10_000),
        }
    }
}

impl fmt::Display for Classic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

enum Method {
    Randy,
    Greedy,
    Jardinerito(AlphaBeta<Control>),
    Jardinero(AlphaBeta<Lines>),
    Rollout(Rollout),
}

/// A classic bot, with what it remembers from earlier moves of the game.
pub struct ClassicBot {
    method: Method,
    rng: Rng,
}

impl ClassicBot {
    /// A fresh bot. `seed` decides its random choices.
    pub fn new(classic: Classic, seed: u64) -> ClassicBot {
        let method = match classic {
            Classic::Randy => Method::Randy,
            Classic::Greedy => Method::Greedy,
            Classic::Jardinerito => Method::Jardinerito(AlphaBeta::new()),
            Classic::Jardinero => Method::Jardinero(AlphaBeta::new()),
            Classic::Rollout => Method::Rollout(Rollout::default()),
        };
        ClassicBot { method, rng: Rng::new(seed) }
    }

    /// Searches `position` within `budget`; `None` if the game is over.
    pub fn search(&mut self, position: &Position, budget: &Budget, report: Report<'_>) -> Option<Analysis> {
        let rng = &mut self.rng;
        match &mut self.method {
            _ if position.is_over() => None,
            Method::Randy => match budget.only {
                Some(mut only) => only.nth(rng.below(only.len())).map(Analysis::bare),
                None => rng.legal_move(position).map(Analysis::bare),
            },
            Method::Greedy => greedy::choose(position, budget.root_moves(position), rng).map(Analysis::bare),
            Method::Jardinerito(search) => Some(search.analyze(position, budget, rng, report)),
            Method::Jardinero(search) => Some(search.analyze(position, budget, rng, report)),
            Method::Rollout(search) => Some(search.analyze(position, budget, rng, report)),
        }
    }
}
