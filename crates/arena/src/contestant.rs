//! A player that is loaded: one of ours, one of the calling program's, or the command that starts an outside engine.

use std::sync::Arc;

use uttt_bot::classic::Classic;
use uttt_bot::player::{BotKind, BuiltInBot, Name, Player, PlayerError, Spec, SpecError};
use uttt_game::Rules;
use uttt_network::Model;
use uttt_search::{Limit, Stop};

use crate::outside::{self, CodingameEngine, EngineCommand, Timeouts, UgiEngine};

#[derive(Clone)]
enum Source {
    BuiltIn(BotKind),
    Guest(Arc<dyn Fn() -> Box<dyn Player> + Send + Sync>),
    Ugi { command: EngineCommand, options: Vec<(String, String)> },
    Codingame { command: EngineCommand },
}

/// A loaded player, from which any number of copies can be started.
#[derive(Clone)]
pub struct Contestant {
    /// The name as it was given, with its parts.
    pub name: String,
    /// Its limit.
    pub limit: Limit,
    source: Source,
    /// For a model, a number that changes with its weights and its book.
    pub(crate) fingerprint: Option<u32>,
}

impl Contestant {
    /// Loads the player that `spec` names. An outside engine is not started yet.
    pub fn load(spec: &Spec, rules: Rules) -> Result<Contestant, SpecError> {
        let source = match spec.name() {
            Name::Classic(_) | Name::Champion | Name::Path(_) => Source::BuiltIn(spec.bot_kind(rules)?),
            Name::Ugi(command) => {
                let options = spec.parts().options.clone();
                Source::Ugi { command: EngineCommand::new(command, &options), options }
            }
            Name::Codingame(command) => Source::Codingame { command: EngineCommand::new(command, &[]) },
        };
        let fingerprint = match &source {
            Source::BuiltIn(BotKind::Network { network, book, .. }) => {
                // The champion's book is part of the build, as its search is. An empty book's checksum is 0.
                let own_book = spec.path().and(book.as_ref().as_ref().ok());
                Some(
                    network.fingerprint()
                        ^ own_book.map_or(0, |book| crc32fast::hash(book.to_string().as_bytes())),
                )
            }
            _ => None,
        };
        let default_limit =
            if let Source::BuiltIn(kind) = &source { kind.default_limit() } else { outside::DEFAULT_LIMIT };
        Ok(Contestant {
            name: spec.to_string(),
            limit: spec.limit().unwrap_or(default_limit),
            source,
            fingerprint,
        })
    }

    /// The tree search with `model`.
    pub fn from_model(name: String, model: &Model, limit: Limit) -> Contestant {
        let source = Source::BuiltIn(BotKind::from_model(model));
        Contestant { name, limit, source, fingerprint: Some(model.fingerprint()) }
    }

    /// A built-in player.
    pub fn from_kind(name: String, kind: BotKind, limit: Limit) -> Contestant {
        Contestant { name, limit, source: Source::BuiltIn(kind), fingerprint: None }
    }

    /// A player of the calling program's, of which `copy` makes one for each game. It keeps to no limit.
    pub fn guest(name: String, copy: impl Fn() -> Box<dyn Player> + Send + Sync + 'static) -> Contestant {
        Contestant { name, limit: Limit::Nodes(1), source: Source::Guest(Arc::new(copy)), fingerprint: None }
    }

    /// The threads of one of its searches. An outside engine is taken to use one.
    pub fn threads(&self) -> usize {
        if let Source::BuiltIn(kind) = &self.source { kind.threads() } else { 1 }
    }

    /// Gives a network's search this many threads. Other players keep their one.
    pub fn set_threads(&mut self, threads: usize) {
        if let Source::BuiltIn(BotKind::Network { options, .. }) = &mut self.source {
            options.threads = threads;
        }
    }

    /// Makes it an opponent for a person. See [`BotKind::face_person`].
    pub fn face_person(&mut self) {
        if let Source::BuiltIn(kind) = &mut self.source {
            kind.face_person();
        }
    }

    /// The classic bot that this is, if it is one.
    pub fn classic(&self) -> Option<Classic> {
        if let Source::BuiltIn(BotKind::Classic(classic)) = self.source { Some(classic) } else { None }
    }

    /// What it is, unless it is an outside engine.
    pub fn kind(&self) -> Option<&BotKind> {
        if let Source::BuiltIn(kind) = &self.source { Some(kind) } else { None }
    }

    /// What its user should know before it plays under `rules`: that it was made for others, or that its book is passed over.
    pub fn warnings(&self, rules: Rules) -> Vec<String> {
        let clash = match &self.source {
            Source::BuiltIn(kind) => {
                kind.network().and_then(|network| network.rules_clash(rules)).map(|clash| clash.to_string())
            }
            Source::Codingame { .. } if rules != Rules::Codingame => Some(format!(
                "a CodinGame engine expects the arena's tie-break by boards won, and is playing {rules} rules"
            )),
            _ => None,
        };
        let book = self.kind().and_then(|kind| kind.check_book(!self.limit.is_repeatable()).ok()?);
        let warnings = clash.into_iter().chain(book.map(|fault| fault.to_string()));
        warnings.map(|warning| format!("{}: {warning}", self.name)).collect()
    }

    /// Whether a pause of this process can change its moves, or make it forfeit.
    pub(crate) fn depends_on_time(&self) -> bool {
        !self.limit.is_repeatable() || self.command().is_some()
    }

    /// The command that starts it, if it is an outside engine.
    pub(crate) fn command(&self) -> Option<&EngineCommand> {
        match &self.source {
            Source::BuiltIn(_) | Source::Guest(_) => None,
            Source::Ugi { command, .. } | Source::Codingame { command } => Some(command),
        }
    }

    /// A copy of the player. Call [`Player::new_game`] before its first move.
    pub fn player(&self, rules: Rules, timeouts: Timeouts, stop: &Stop) -> Box<dyn Player> {
        match &self.source {
            Source::BuiltIn(kind) => Box::new(BuiltInBot::new(kind.clone(), 0)),
            Source::Guest(copy) => copy(),
            Source::Ugi { command, options } => {
                Box::new(UgiEngine::new(command, options, rules, timeouts, stop))
            }
            Source::Codingame { command } => Box::new(CodingameEngine::new(command, timeouts)),
        }
    }

    /// Checks that an outside engine starts, so that a missing one is an error and not a string of forfeits.
    pub fn check(&self, rules: Rules, timeouts: Timeouts, stop: &Stop) -> Result<(), PlayerError> {
        match &self.source {
            Source::BuiltIn(_) | Source::Guest(_) => Ok(()),
            Source::Ugi { .. } => self.player(rules, timeouts, stop).new_game(0),
            Source::Codingame { command } => CodingameEngine::check(command, stop),
        }
    }
}
