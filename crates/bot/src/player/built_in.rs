//! The built-in players behind one type.

use std::sync::Arc;

use crate::classic::{Classic, ClassicBot};
use uttt_game::{Book, Game, Position, Rng, Rules};
use uttt_network::{Model, Network};
use uttt_search::Search;
use uttt_search::{Analysis, Budget, Limit, Report, Stop};

use crate::player::champion::ready_champion;
use crate::player::{
    BookError, Fault, FoundBook, Level, OptionError, Player, PlayerError, PlayerOption, SearchOptions,
    variety,
};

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
        book: Arc<FoundBook>,
        /// How it plays.
        options: SearchOptions,
    },
}

impl BotKind {
    /// The tree search with `model`, no book, and the default options.
    pub fn from_model(model: &Model) -> BotKind {
        BotKind::from_network(Arc::new(Network::new(model)))
    }

    /// The tree search with a network that is ready, no book, and the default options.
    pub fn from_network(network: Arc<Network>) -> BotKind {
        BotKind::Network { network, book: Arc::new(Ok(Book::default())), options: SearchOptions::default() }
    }

    /// The tree search with `model`, `book` and the default options.
    pub fn with_book(model: &Model, book: FoundBook) -> BotKind {
        let network = Arc::new(Network::new(model));
        BotKind::Network { network, book: Arc::new(book), options: SearchOptions::default() }
    }

    /// The bundled model for `rules`, with its book.
    pub fn champion(rules: Rules) -> BotKind {
        let (network, book) = ready_champion(rules);
        BotKind::Network { network, book, options: SearchOptions::default() }
    }

    /// The options of its search, unless it is a classic bot.
    pub fn options(&self) -> Option<&SearchOptions> {
        if let BotKind::Network { options, .. } = self { Some(options) } else { None }
    }

    /// The network that guides it, unless it is a classic bot.
    pub fn network(&self) -> Option<&Network> {
        if let BotKind::Network { network, .. } = self { Some(network) } else { None }
    }

    /// Fails if the book that it would play from is damaged, or is asked for and belongs to another model.
    /// If such a book is only passed over, that is returned as a warning.
    pub fn check_book(&self, is_timed_game: bool) -> Result<Option<BookError>, BookError> {
        let BotKind::Network { book, options, .. } = self else { return Ok(None) };
        match book.as_ref().as_ref().err().filter(|_| options.uses_book(is_timed_game)).cloned() {
            Some(fault @ BookError::OtherModel(_)) if options.book.is_none() => Ok(Some(fault)),
            Some(fault) => Err(fault),
            None => Ok(None),
        }
    }

    /// The limit for a player named without one. It is never a time, so ratings mean the same on any machine.
    pub fn default_limit(&self) -> Limit {
        match self {
            BotKind::Classic(classic) => classic.default_limit(),
            BotKind::Network { options, .. } => Limit::Nodes(options.level.map_or(800, Level::simulations)),
        }
    }

    /// The threads that one of its searches uses.
    pub fn threads(&self) -> usize {
        self.options().map_or(1, |options| options.threads)
    }

    /// Makes it an opponent for a person: one that varies its moves, unless its options say how.
    pub fn face_person(&mut self) {
        if let BotKind::Network { options, .. } = self {
            options.faces_person = true;
        }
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

impl Method {
    fn new(kind: &BotKind, seed: u64) -> Method {
        match kind {
            BotKind::Classic(classic) => Method::Classic(Box::new(ClassicBot::new(*classic, seed))),
            BotKind::Network { network, options, .. } => {
                Method::Network(Box::new(Search::new(network, options.constants, options.memory)))
            }
        }
    }
}

/// A built-in player, with what it remembers from earlier moves of the game.
pub struct BuiltInBot {
    kind: BotKind,
    seed: u64,
    method: Method,
    /// For a network's book, level, temperature and variety.
    rng: Rng,
}

impl BuiltInBot {
    /// A fresh player. `seed` decides its random choices.
    pub fn new(kind: BotKind, seed: u64) -> BuiltInBot {
        BuiltInBot { method: Method::new(&kind, seed), kind, seed, rng: Rng::new(seed) }
    }

    /// What it is.
    pub fn kind(&self) -> &BotKind {
        &self.kind
    }

    /// Makes it another player, whose random choices go on from its own.
    pub(crate) fn set_kind(&mut self, kind: BotKind) {
        self.method = Method::new(&kind, self.seed);
        self.kind = kind;
    }

    /// Drops what a network's search has found.
    pub(crate) fn forget_search(&mut self) {
        if let Method::Network(_) = self.method {
            self.method = Method::new(&self.kind, self.seed);
        }
    }

    /// Forgets everything, and starts its random choices from `seed`.
    pub fn reset(&mut self, seed: u64) {
        *self = BuiltInBot::new(self.kind.clone(), seed);
    }

    /// A fresh classic bot.
    pub fn classic(classic: Classic, seed: u64) -> BuiltInBot {
        BuiltInBot::new(BotKind::Classic(classic), seed)
    }

    /// Searches `position` within `limit`; `None` if the game is over.
    pub fn analyze(&mut self, position: &Position, limit: Limit) -> Option<Analysis> {
        self.search(position, &Budget::new(limit, &Stop::default()), &mut |_| {})
    }

    /// Searches `position` within a budget, with reports on the way. The book is used only if an option asks for it.
    pub fn search(&mut self, position: &Position, budget: &Budget, report: Report<'_>) -> Option<Analysis> {
        self.think(position, budget, false, report)
    }

    fn think(
        &mut self,
        position: &Position,
        budget: &Budget,
        is_timed_game: bool,
        report: Report<'_>,
    ) -> Option<Analysis> {
        if position.is_over() {
            return None;
        }
        let handicap = self.kind.options().and_then(SearchOptions::handicap);
        // So a level is as strong in a match as on a server, which keeps no search between moves.
        if handicap.is_some() {
            self.forget_search();
        }
        let (search, network, book, options) = match (&mut self.method, &self.kind) {
            (Method::Classic(bot), _) => return bot.search(position, budget, report),
            (Method::Network(search), BotKind::Network { network, book, options }) => {
                (search, network, book, options)
            }
            (Method::Network(_), BotKind::Classic(_)) => unreachable!("the method is made from the kind"),
        };
        let nodes = budget.nodes.into_iter().chain(handicap.map(Level::simulations)).min();
        let budget = &Budget { nodes, ..budget.clone() };
        let rules_clash = network.rules_clash(position.rules());
        if options.uses_book(is_timed_game)
            && budget.only.is_none()
            && let Ok(book) = &**book
            && let answers = Vec::from_iter(book.answers(position))
            && !answers.is_empty()
        {
            let mv = answers[self.rng.below(answers.len())];
            let mut analysis = search.prepare(position, mv, budget, options.threads, report);
            analysis.rules_clash = rules_clash;
            return Some(analysis);
        }
        let seen = handicap.map_or(*position, |level| level.sight(position, &mut self.rng));
        let mut analysis = search.analyze(&seen, budget, options.threads, report);
        analysis.candidates.retain(|each| position.legal_moves().contains(each.line[0]));
        analysis.best_move = analysis.candidates[0].line[0];
        let points = options.variety(nodes != Some(1));
        if !(handicap.is_some() && super::level::wins_at_once(position, analysis.best_move)) {
            analysis.best_move = variety::draw(&analysis, options.temperature(), points, &mut self.rng);
        }
        analysis.rules_clash = rules_clash;
        Some(analysis)
    }
}

impl Player for BuiltInBot {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        self.reset(seed);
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
        let mut kind = self.kind.clone();
        kind.set_option(key, value)?;
        kind.check_book(false).map_err(|fault| OptionError(fault.to_string()))?;
        *self = BuiltInBot::new(kind, self.seed);
        Ok(())
    }
}
