//! The built-in players behind one type.

use std::sync::Arc;

use uttt_analysis::{Analysis, Budget, Limit, Report, Stop};
use uttt_classic::{Classic, ClassicBot};
use uttt_game::{Book, Game, Position, Rules};
use uttt_network::{Model, Network};
use uttt_search::Search;

use crate::{Fault, OptionError, Player, PlayerError, PlayerOption, SearchOptions, champion_book};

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
    /// The tree search.
    Network {
        /// What guides it.
        network: Arc<Network>,
        /// Its opening book, which may be empty.
        book: Arc<Book>,
        /// How it plays.
        options: SearchOptions,
    },
}

impl BotKind {
    /// The tree search with `model`, no book, and the default options.
    pub fn from_model(model: &Model) -> BotKind {
        BotKind::with_book(model, Book::default())
    }

    /// The same with a book.
    pub fn with_book(model: &Model, book: Book) -> BotKind {
        let network = Arc::new(Network::new(model));
        BotKind::Network { network, book: Arc::new(book), options: SearchOptions::default() }
    }

    /// The bundled model for `rules`, with its book.
    pub fn champion(rules: Rules) -> BotKind {
        BotKind::with_book(&champion(rules), champion_book(rules))
    }

    /// The options of its search, unless it is a classic bot.
    pub fn options(&self) -> Option<&SearchOptions> {
        if let BotKind::Network { options, .. } = self { Some(options) } else { None }
    }

    /// The limit for a player named without one. It is never a time, so ratings mean the same on any machine.
    pub fn default_limit(&self) -> Limit {
        match self {
            BotKind::Classic(classic) => classic.default_limit(),
            BotKind::Network { .. } => Limit::Nodes(800),
        }
    }

    /// The threads that one of its searches uses.
    pub fn threads(&self) -> usize {
        self.options().map_or(1, |options| options.threads)
    }

    /// Changes an option. The classic bots are frozen, and take none.
    pub fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        match self {
            BotKind::Classic(_) => Err(OptionError::unknown(key, [])),
            BotKind::Network { options, .. } => options.set(key, value),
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
            BotKind::Network { network, options, .. } => {
                Method::Network(Box::new(Search::new(network, options.constants, options.memory)))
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

    /// The same within a budget, with reports on the way. The book is used only if an option asks for it.
    pub fn search(&mut self, position: &Position, budget: &Budget, report: Report<'_>) -> Option<Analysis> {
        self.think(position, budget, false, report)
    }

    fn think(
        &mut self,
        position: &Position,
        budget: &Budget,
        book_by_default: bool,
        report: Report<'_>,
    ) -> Option<Analysis> {
        let book_move = match &self.kind {
            BotKind::Network { book, options, .. } if options.book.unwrap_or(book_by_default) => {
                book.answer(position)
            }
            _ => None,
        };
        match (&mut self.method, book_move) {
            _ if position.is_over() => None,
            (Method::Classic(bot), _) => bot.search(position, budget, report),
            (Method::Network(search), None) => {
                Some(search.analyze(position, budget, self.kind.threads(), report))
            }
            (Method::Network(search), Some(mv)) => {
                Some(search.prepare(position, mv, budget, self.kind.threads(), report))
            }
        }
    }
}

impl Player for Bot {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        *self = Bot::new(self.kind.clone(), seed);
        Ok(())
    }

    fn choose(&mut self, game: &Game, budget: &Budget, report: Report<'_>) -> Result<Analysis, PlayerError> {
        // Under other limits, a game measures the model alone.
        let is_timed = budget.time.is_some() || budget.clocks.is_some();
        self.think(game.position(), budget, is_timed, report)
            .ok_or_else(|| PlayerError::new(Fault::Unusable, "the game is over"))
    }

    fn options(&self) -> Vec<PlayerOption> {
        self.kind.options().map_or(Vec::new(), SearchOptions::list)
    }

    /// What was searched under the old options is forgotten.
    fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        self.kind.set_option(key, value)?;
        *self = Bot::new(self.kind.clone(), self.seed);
        Ok(())
    }
}
