//! The built-in players behind one type.

use std::sync::Arc;

use uttt_analysis::{Analysis, Budget, Limit, Report, Stop};
use uttt_classic::{Classic, ClassicBot};
use uttt_game::{Game, Position, Rules};
use uttt_network::{Model, Network};
use uttt_search::Search;

use crate::{Fault, OptionError, Player, PlayerError, PlayerOption, SearchOptions};

/// The bundled model for `rules`.
pub fn champion(rules: Rules) -> Model {
    let bytes = match rules {
        Rules::Standard => uttt_models::CHAMPION,
        Rules::Codingame => uttt_models::CHAMPION_CODINGAME,
    };
    Model::from_bytes(bytes).expect("the bundled models are sound")
}

/// Which built-in player to make. Clones share a network's weights.
#[derive(Clone)]
pub enum BotKind {
    /// A bot without a network.
    Classic(Classic),
    /// The tree search, guided by this network.
    Network(Arc<Network>, SearchOptions),
}

impl BotKind {
    /// The tree search with `model`, and the default options.
    pub fn from_model(model: &Model) -> BotKind {
        BotKind::Network(Arc::new(Network::new(model)), SearchOptions::default())
    }

    /// The limit for a player named without one. It is never a time, so ratings mean the same on any machine.
    pub fn default_limit(&self) -> Limit {
        match self {
            BotKind::Classic(classic) => classic.default_limit(),
            BotKind::Network(..) => Limit::Nodes(800),
        }
    }

    /// The threads that one of its searches uses.
    pub fn threads(&self) -> usize {
        match self {
            BotKind::Classic(_) => 1,
            BotKind::Network(_, options) => options.threads,
        }
    }

    /// Changes an option. The classic bots are frozen, and take none.
    pub fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        match self {
            BotKind::Classic(_) => Err(OptionError::unknown(key, [])),
            BotKind::Network(_, options) => options.set(key, value),
        }
    }
}

enum Method {
    Classic(Box<ClassicBot>),
    Network(Box<Search>),
}

/// A built-in player, with what it remembers from earlier moves of the game.
pub struct Bot {
    kind: BotKind,
    seed: u64,
    method: Method,
}

impl Bot {
    /// A fresh player. `seed` decides its random choices.
    pub fn new(kind: BotKind, seed: u64) -> Bot {
        let method = match &kind {
            BotKind::Classic(classic) => Method::Classic(Box::new(ClassicBot::new(*classic, seed))),
            BotKind::Network(network, options) => {
                Method::Network(Box::new(Search::new(network, options.constants)))
            }
        };
        Bot { kind, seed, method }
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
        match &mut self.method {
            _ if position.is_over() => None,
            Method::Classic(bot) => bot.search(position, budget, report),
            Method::Network(search) => Some(search.analyze(position, budget, self.kind.threads(), report)),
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

    fn options(&self) -> Vec<PlayerOption> {
        match &self.kind {
            BotKind::Classic(_) => Vec::new(),
            BotKind::Network(_, options) => options.list(),
        }
    }

    /// What was searched under the old options is forgotten.
    fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        self.kind.set_option(key, value)?;
        *self = Bot::new(self.kind.clone(), self.seed);
        Ok(())
    }
}
