//! Players as people name them, `NAME[@LIMIT]`, and what those names stand for.

use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::sync::Arc;

use uttt_engine::store::LoadError;
use uttt_engine::{Bot, BotKind, Classic, Limit, Model, Network, ParseLimitError, Player, PlayerError, Stop};
use uttt_game::Rules;
use uttt_game::text::{excerpt, printable};
use uttt_run::{RunDir, RunError, load_model};

use crate::outside::{self, CodingameEngine, Patience, UgiEngine};

/// The bundled models' files, by the rules that they are used for.
#[derive(Clone, Copy, Debug)]
pub struct Champions {
    /// For the standard rules.
    pub standard: &'static [u8],
    /// For CodinGame's rules.
    pub codingame: &'static [u8],
}

impl Champions {
    /// The bundled model for `rules`.
    pub fn load(&self, rules: Rules) -> Result<Model, LoadError> {
        Model::from_bytes(if rules == Rules::Codingame { self.codingame } else { self.standard })
    }
}

/// Why text does not name a player.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SpecError {
    /// The limit cannot be read.
    #[error("{0}")]
    Limit(#[from] ParseLimitError),
    /// The name is no bot and no file.
    #[error(
        "there is no player or file {name}{hint}; a player is randy, greedy, jardinerito, jardinero, rollout, champion, \
         a model, a checkpoint, a run directory, ugi:COMMAND or codingame:COMMAND"
    )]
    Unknown {
        /// The name, quoted.
        name: String,
        /// A similar name, if there is one.
        hint: String,
    },
    /// The player cannot be used like this.
    #[error("{0}")]
    Unsuitable(String),
    /// Its file cannot be read.
    #[error("{0}")]
    File(#[from] RunError),
    /// The bundled model cannot be read.
    #[error("cannot read the bundled model: {0}")]
    Champion(#[from] LoadError),
}

#[derive(Clone, Debug, PartialEq)]
enum Name {
    Classic(Classic),
    Champion,
    Path(PathBuf),
    Ugi(Vec<String>),
    Codingame(Vec<String>),
}

/// A parsed `NAME[@LIMIT]`. Nothing is loaded or started yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    text: String,
    name: Name,
    limit: Option<Limit>,
}

impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Spec, SpecError> {
        let text = text.trim();
        let command_after = |name: &str, prefix: &str| {
            name.split_at_checked(prefix.len()).filter(|(start, _)| start.eq_ignore_ascii_case(prefix)).map(
                |(_, command)| {
                    let words = shlex::split(command).filter(|words| !words.is_empty());
                    words.ok_or_else(|| {
                        SpecError::Unsuitable(format!(
                            "{} needs a command, with its quotes closed",
                            excerpt(name)
                        ))
                    })
                },
            )
        };
        let is_command = command_after(text, "ugi:").or(command_after(text, "codingame:")).is_some();
        // A path or a command may hold an `@` of its own, as in `ugi:ssh me@host engine`.
        let is_limit = |tail: &str| match is_command {
            true => {
                tail.parse::<Limit>().is_ok()
                    || tail.starts_with(|c: char| c.is_ascii_digit()) && !tail.contains([' ', '/'])
            }
            false => !Path::new(text).exists(),
        };
        let (name, limit) = match text.rsplit_once('@').filter(|(_, tail)| is_limit(tail)) {
            Some((name, limit)) => (name.trim(), Some(limit.parse()?)),
            None => (text, None),
        };
        let name = if let Some(classic) =
            Classic::ALL.into_iter().find(|classic| name.eq_ignore_ascii_case(classic.name()))
        {
            Name::Classic(classic)
        } else if name.eq_ignore_ascii_case("champion") {
            Name::Champion
        } else if let Some(command) = command_after(name, "ugi:") {
            Name::Ugi(command?)
        } else if let Some(command) = command_after(name, "codingame:") {
            if limit.is_some_and(Limit::is_repeatable) {
                return Err(SpecError::Unsuitable(
                    "CodinGame's protocol has no node or depth limit; give a time, such as @100ms".into(),
                ));
            }
            Name::Codingame(command?)
        } else {
            Name::Path(name.into())
        };
        Ok(Spec { text: printable(text), name, limit })
    }
}

impl Spec {
    /// For a run directory, a player for each of its checkpoints, with the same limit. Otherwise this player alone.
    pub fn each_checkpoint(self) -> Vec<Spec> {
        let Name::Path(path) = &self.name else { return vec![self] };
        let run = RunDir::new(path);
        let suffix = self.limit.map_or(String::new(), |limit| format!("@{limit}"));
        let paths = run.checkpoints().into_iter().map(|generation| run.checkpoint(generation));
        let spec = |path: PathBuf| Spec {
            text: printable(&format!("{}{suffix}", path.display())),
            name: Name::Path(path),
            limit: self.limit,
        };
        let specs: Vec<Spec> = paths.map(spec).collect();
        if specs.is_empty() { vec![self] } else { specs }
    }

    /// The file or directory that this names, if it names one.
    pub fn path(&self) -> Option<&Path> {
        if let Name::Path(path) = &self.name { Some(path) } else { None }
    }

    /// The limit, if one was given.
    pub fn limit(&self) -> Option<Limit> {
        self.limit
    }

    /// Whether this names a different model under each rule set.
    pub fn depends_on_rules(&self) -> bool {
        self.name == Name::Champion
    }

    /// The model that this names, for `rules` if there is a choice.
    pub fn model(&self, rules: Rules, champions: &Champions) -> Result<Model, SpecError> {
        match &self.name {
            Name::Champion => Ok(champions.load(rules)?),
            Name::Path(path) if matches!(path.try_exists(), Ok(false)) => {
                Err(unknown(&path.to_string_lossy()))
            }
            Name::Path(path) => Ok(load_model(path)?),
            _ => Err(SpecError::Unsuitable(format!(
                "{} has no model; name a run, a checkpoint, a model file or champion",
                excerpt(&self.text)
            ))),
        }
    }

    /// Loads the player. An outside engine is not started yet.
    pub fn load(&self, rules: Rules, champions: &Champions) -> Result<Contestant, SpecError> {
        let name = self.text.clone();
        let outside_limit = self.limit.unwrap_or(outside::DEFAULT_LIMIT);
        let outside = |source: Source| Contestant {
            name: name.clone(),
            limit: outside_limit,
            source,
            fingerprint: None,
        };
        Ok(match &self.name {
            Name::Classic(classic) => Contestant::built_in(name, BotKind::Classic(*classic), self.limit),
            Name::Champion | Name::Path(_) => {
                Contestant::from_model(name, &self.model(rules, champions)?, self.limit)
            }
            Name::Ugi(command) => outside(Source::Ugi(command.clone())),
            Name::Codingame(command) => outside(Source::Codingame(command.clone())),
        })
    }
}

fn unknown(name: &str) -> SpecError {
    let known = Classic::ALL.map(Classic::name).into_iter().chain(["champion"]);
    let typed: String = name.to_lowercase().chars().take(20).collect();
    let closest = known.map(|known| (strsim::damerau_levenshtein(known, &typed), known)).min();
    let hint = closest
        .filter(|(distance, _)| *distance <= 2)
        .map_or(String::new(), |(_, known)| format!(" (did you mean {known}?)"));
    SpecError::Unknown { name: format!("`{}`", printable(name)), hint }
}

#[derive(Clone)]
enum Source {
    BuiltIn(BotKind),
    Ugi(Vec<String>),
    Codingame(Vec<String>),
}

/// A loaded player, from which any number of copies can be started.
#[derive(Clone)]
pub struct Contestant {
    /// The name as it was given, with its limit.
    pub name: String,
    /// Its limit.
    pub limit: Limit,
    source: Source,
    /// For a model, a number that changes with its weights.
    pub(crate) fingerprint: Option<u32>,
}

impl Contestant {
    fn built_in(name: String, kind: BotKind, limit: Option<Limit>) -> Contestant {
        Contestant {
            name,
            limit: limit.unwrap_or(kind.default_limit()),
            source: Source::BuiltIn(kind),
            fingerprint: None,
        }
    }

    /// The tree search with `model`.
    pub fn from_model(name: String, model: &Model, limit: Option<Limit>) -> Contestant {
        let kind = BotKind::Network(Arc::new(Network::new(model)));
        Contestant { fingerprint: Some(model.fingerprint()), ..Contestant::built_in(name, kind, limit) }
    }

    /// The classic bot that this is, if it is one.
    pub fn classic(&self) -> Option<Classic> {
        if let Source::BuiltIn(BotKind::Classic(classic)) = self.source { Some(classic) } else { None }
    }

    /// The rules that its model was trained for, if it has one.
    pub fn trained_for(&self) -> Option<Rules> {
        if let Source::BuiltIn(BotKind::Network(network)) = &self.source {
            Some(network.rules())
        } else {
            None
        }
    }

    /// Whether it runs inside this process.
    pub(crate) fn is_built_in(&self) -> bool {
        matches!(self.source, Source::BuiltIn(_))
    }

    /// A copy of the player. Call [`Player::new_game`] before its first move.
    pub fn player(&self, rules: Rules, patience: Patience, stop: &Stop) -> Box<dyn Player> {
        match &self.source {
            Source::BuiltIn(kind) => Box::new(Bot::new(kind.clone(), 0)),
            Source::Ugi(command) => Box::new(UgiEngine::new(command, rules, patience, stop)),
            Source::Codingame(command) => Box::new(CodingameEngine::new(command, patience)),
        }
    }

    /// Checks that an outside engine starts, so that a missing one is an error and not a string of forfeits.
    pub fn check(&self, rules: Rules, patience: Patience, stop: &Stop) -> Result<(), PlayerError> {
        match &self.source {
            Source::BuiltIn(_) => Ok(()),
            Source::Ugi(_) => self.player(rules, patience, stop).new_game(0),
            Source::Codingame(command) => CodingameEngine::check(command, stop),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> (Name, Option<String>) {
        let spec: Spec = text.parse().unwrap();
        (spec.name, spec.limit.map(|limit| limit.to_string()))
    }

    fn words(words: &[&str]) -> Vec<String> {
        words.iter().map(|word| word.to_string()).collect()
    }

    #[test]
    fn the_limit_is_what_follows_the_last_at_sign() {
        assert_eq!(parts(" Jardinero@D6 "), (Name::Classic(Classic::Jardinero), Some("d6".into())));
        assert_eq!(
            parts("runs/a@b/best.uttt@20ms"),
            (Name::Path("runs/a@b/best.uttt".into()), Some("20ms".into()))
        );
        assert_eq!(parts("ugi:ssh me@box 'my bot'"), (Name::Ugi(words(&["ssh", "me@box", "my bot"])), None));
        assert_eq!(
            parts("UGI:./bot $HOME;x@1s+0"),
            (Name::Ugi(words(&["./bot", "$HOME;x"])), Some("1s+0".into()))
        );
    }

    #[test]
    fn bad_players_are_refused() {
        for text in
            ["randy@", "randy@0", "champion@fast", "ugi:", "ugi:'open", "ugi:bot@0", "codingame:bot@800"]
        {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
