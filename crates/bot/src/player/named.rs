//! A built-in player by its name, for programs that hand it whole games: the packages for Python, JavaScript and C.

use std::sync::Arc;

use uttt_game::{Game, Rules};
use uttt_network::{Evaluator, Model, Network};
use uttt_search::{Analysis, Budget, Limit, Stop};

use crate::player::{BookError, BotKind, BuiltInBot, Name, Parts, Player, Spec, SpecError};

/// It takes the rules from each game, and keeps its search's findings for as long as one game goes on.
pub struct NamedBot {
    parts: Parts,
    is_champion: bool,
    bot: BuiltInBot,
    /// The game that it was last asked about.
    game: Game,
}

impl NamedBot {
    /// The player that `player` names.
    pub fn new(player: &str, seed: u64) -> Result<NamedBot, SpecError> {
        let spec: Spec = player.parse()?;
        if matches!(spec.name(), Name::Ugi(_) | Name::Codingame(_)) {
            return Err(SpecError::Unsuitable("an outside engine can play only in a gauntlet".into()));
        }
        let kind = spec.bot_kind(Rules::Standard)?;
        Ok(NamedBot::of(kind, spec.parts().clone(), *spec.name() == Name::Champion, seed))
    }

    /// `model`, or else the champion, with the limit and options of `player`. The name before those means nothing.
    pub fn with_model(player: &str, model: Option<&Model>, seed: u64) -> Result<NamedBot, SpecError> {
        let parts = Parts::after_name(player)?;
        let kind =
            parts.apply(model.map_or_else(|| BotKind::champion(Rules::Standard), BotKind::from_model))?;
        Ok(NamedBot::of(kind, parts, model.is_none(), seed))
    }

    /// The same with a network from outside, which is taken to know any rules.
    pub fn with_evaluator(
        player: &str,
        evaluator: Box<dyn Evaluator>,
        seed: u64,
    ) -> Result<NamedBot, SpecError> {
        let parts = Parts::after_name(player)?;
        let kind = parts.apply(BotKind::from_network(Arc::new(Network::from_evaluator(evaluator))))?;
        Ok(NamedBot::of(kind, parts, false, seed))
    }

    fn of(kind: BotKind, parts: Parts, is_champion: bool, seed: u64) -> NamedBot {
        NamedBot { parts, is_champion, bot: BuiltInBot::new(kind, seed), game: Game::new(Rules::Standard) }
    }

    /// Whether it plays the bundled model for each game's rules.
    pub fn is_champion(&self) -> bool {
        self.is_champion
    }

    /// The rules that it was made for, if it has one rule set.
    pub fn own_rules(&self) -> Option<Rules> {
        self.bot.kind().network().filter(|_| !self.is_champion)?.rules()
    }

    /// What it is under `rules`.
    pub fn kind(&self, rules: Rules) -> BotKind {
        if self.is_champion {
            self.parts.apply(BotKind::champion(rules)).expect("both champions take the same options")
        } else {
            self.bot.kind().clone()
        }
    }

    /// Its limit for each move.
    pub fn limit(&self) -> Limit {
        self.parts.limit.unwrap_or(self.bot.kind().default_limit())
    }

    /// Why the book beside its model is passed over, if it is.
    pub fn warning(&self) -> Option<BookError> {
        self.bot.kind().check_book(self.parts.is_timed()).ok().flatten()
    }

    /// The threads that one of its searches uses.
    pub fn threads(&self) -> usize {
        self.bot.kind().threads()
    }

    /// Forgets everything, and takes a new seed.
    pub fn reset(&mut self, seed: u64) {
        self.bot.reset(seed);
    }

    /// Drops what its search has found.
    pub fn forget_search(&mut self) {
        self.bot.forget_search();
    }

    /// Its move in `game` with its reasons, or why it has none.
    pub fn analyze(&mut self, game: &Game, stop: &Stop) -> Result<Analysis, String> {
        let rules = game.position().rules();
        if self.is_champion && rules != self.game.position().rules() {
            self.bot.set_kind(self.kind(rules));
        } else if game.start() != self.game.start() || !game.moves().starts_with(self.game.moves()) {
            self.bot.forget_search();
        }
        self.game = game.clone();
        self.bot.choose(game, &Budget::new(self.limit(), stop), &mut |_| {}).map_err(|fault| fault.detail)
    }
}
