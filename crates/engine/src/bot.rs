//! The built-in players behind one type.

use std::sync::Arc;

use uttt_game::{Game, Position, Rng};

use crate::classic::{self, AlphaBeta, Control, Lines, Rollout};
use crate::{Analysis, Budget, Classic, Fault, Limit, Network, Player, PlayerError, Report, Search, Stop};

/// Which built-in player to make. Clones share a network's weights.
#[derive(Clone)]
pub enum BotKind {
    /// A bot without a network.
    Classic(Classic),
    /// The tree search, guided by this network.
    Network(Arc<Network>),
}

impl BotKind {
    /// The limit for a player named without one. It is never a time, so ratings mean the same on any machine.
    pub fn default_limit(&self) -> Limit {
        match self {
            BotKind::Classic(Classic::Randy | Classic::Greedy) => Limit::Nodes(1),
            BotKind::Classic(Classic::Jardinerito) => Limit::Depth(5),
            BotKind::Classic(Classic::Jardinero) => Limit::Depth(8),
            BotKind::Classic(Classic::Rollout) => Limit::Nodes(10_000),
            BotKind::Network(_) => Limit::Nodes(800),
        }
    }
}

enum Method {
    Randy,
    Greedy,
    Jardinerito(AlphaBeta<Control>),
    Jardinero(AlphaBeta<Lines>),
    Rollout(Rollout),
    Network(Box<Search>),
}

/// A built-in player, with what it remembers from earlier moves of the game.
pub struct Bot {
    kind: BotKind,
    method: Method,
    rng: Rng,
}

impl Bot {
    /// A fresh player. `seed` decides its random choices.
    pub fn new(kind: BotKind, seed: u64) -> Bot {
        let method = match &kind {
            BotKind::Classic(Classic::Randy) => Method::Randy,
            BotKind::Classic(Classic::Greedy) => Method::Greedy,
            BotKind::Classic(Classic::Jardinerito) => Method::Jardinerito(AlphaBeta::new()),
            BotKind::Classic(Classic::Jardinero) => Method::Jardinero(AlphaBeta::new()),
            BotKind::Classic(Classic::Rollout) => Method::Rollout(Rollout::new()),
            BotKind::Network(network) => Method::Network(Box::new(Search::new(Arc::clone(network)))),
        };
        Bot { kind, method, rng: Rng::new(seed) }
    }

    /// A fresh classic bot.
    pub fn classic(classic: Classic, seed: u64) -> Bot {
        Bot::new(BotKind::Classic(classic), seed)
    }

    /// Searches `position` within `limit`; `None` if the game is over.
    pub fn analyze(&mut self, position: &Position, limit: Limit) -> Option<Analysis> {
        self.search(position, &Budget::new(limit, &Stop::default()), &mut |_| {})
    }

    /// The same within a budget, with reports on the way.
    pub fn search(&mut self, position: &Position, budget: &Budget, report: Report<'_>) -> Option<Analysis> {
        let rng = &mut self.rng;
        match &mut self.method {
            _ if position.is_over() => None,
            Method::Randy => position.random_move(rng).map(Analysis::bare),
            Method::Greedy => classic::greedy(position, rng).map(Analysis::bare),
            Method::Jardinerito(search) => Some(search.analyze(position, budget, rng, report)),
            Method::Jardinero(search) => Some(search.analyze(position, budget, rng, report)),
            Method::Rollout(search) => Some(search.analyze(position, budget, rng, report)),
            Method::Network(search) => Some(search.analyze(position, budget, report)),
        }
    }
}

impl Player for Bot {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        *self = Bot::new(self.kind.clone(), seed);
        Ok(())
    }

    fn choose(&mut self, game: &Game, budget: &Budget, report: Report<'_>) -> Result<Analysis, PlayerError> {
        self.search(game.position(), budget, report)
            .ok_or_else(|| PlayerError::new(Fault::Unusable, "the game is over"))
    }
}
