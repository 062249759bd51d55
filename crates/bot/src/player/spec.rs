//! Players as people name them: `NAME[@PART[,PART]...]`, where a part is a limit or `KEY=VALUE`.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use crate::classic::Classic;
use uttt_files::text::{excerpt, nearest, printable};
use uttt_files::{LoadError, shell};
use uttt_game::Rules;
use uttt_network::{Model, ModelFileError, load_model};
use uttt_search::{Limit, ParseLimitError};

use crate::player::champion::champion_book;
use crate::player::{BookError, BotKind, FoundBook, OptionError, SearchOptions, champion, load_book};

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
    File(#[from] ModelFileError),
    /// Its opening book cannot be read.
    #[error("{0}")]
    Book(#[from] BookError),
    /// This file is a program.
    #[error(
        "{0} is a program, not a model; to play it as an engine, name its protocol: `ugi:{0}` or `codingame:{0}`"
    )]
    Program(String),
    /// One of its options cannot be set.
    #[error("{0}")]
    Option(#[from] OptionError),
}

/// What stands before a player's `@`.
#[derive(Clone, Debug, PartialEq)]
pub enum Name {
    /// A classic bot.
    Classic(Classic),
    /// The bundled model for the rules in force.
    Champion,
    /// A model file, a checkpoint or a run directory.
    Path(PathBuf),
    /// The command that starts a UGI engine.
    Ugi(Vec<String>),
    /// The command that starts a CodinGame engine.
    Codingame(Vec<String>),
}

/// What follows `prefix` in `text`, in either case.
fn after<'a>(prefix: &str, text: &'a str) -> Option<&'a str> {
    text.split_at_checked(prefix.len())
        .and_then(|(start, rest)| start.eq_ignore_ascii_case(prefix).then_some(rest))
}

impl FromStr for Name {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Name, SpecError> {
        let words = |command: &str| {
            let words = shell::split(command).filter(|words| !words.is_empty());
            words.ok_or_else(|| {
                SpecError::Unsuitable(format!("{} needs a command, with its quotes closed", excerpt(text)))
            })
        };
        let classic = Classic::ALL.into_iter().find(|classic| text.eq_ignore_ascii_case(classic.name()));
        Ok(if let Some(classic) = classic {
            Name::Classic(classic)
        } else if text.eq_ignore_ascii_case("champion") {
            Name::Champion
        } else if let Some(command) = after("ugi:", text) {
            Name::Ugi(words(command)?)
        } else if let Some(command) = after("codingame:", text) {
            Name::Codingame(words(command)?)
        } else {
            Name::Path(text.into())
        })
    }
}

/// What follows a player's `@`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    /// The limit, if one was given.
    pub limit: Option<Limit>,
    /// Each option's key and value, in order.
    pub options: Vec<(String, String)>,
}

impl FromStr for Parts {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Parts, SpecError> {
        let mut parts = Parts::default();
        for part in text.split(',') {
            if let Some((key, value)) = part.split_once('=') {
                parts.options.push((key.trim().into(), value.trim().into()));
            } else if parts.limit.replace(part.parse()?).is_some() {
                return Err(SpecError::Unsuitable(format!("{} has two limits; give one", excerpt(text))));
            }
        }
        Ok(parts)
    }
}

impl fmt::Display for Parts {
    /// With the `@`, unless there is no part.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let limit = self.limit.map(|limit| limit.to_string());
        let options = self.options.iter().map(|(key, value)| format!("{key}={value}"));
        let parts: Vec<String> = limit.into_iter().chain(options).collect();
        if parts.is_empty() { Ok(()) } else { write!(f, "@{}", parts.join(",")) }
    }
}

impl Parts {
    /// What follows the last `@` of `player`, whatever stands before it.
    pub fn after_name(player: &str) -> Result<Parts, SpecError> {
        player.rsplit_once('@').map_or(Ok(Parts::default()), |(_, tail)| tail.parse())
    }

    /// Whether the limit is a time or a clock.
    pub fn is_timed(&self) -> bool {
        self.limit.is_some_and(|limit| !limit.is_repeatable())
    }

    /// `kind` with these options.
    pub fn apply(&self, mut kind: BotKind) -> Result<BotKind, OptionError> {
        self.options.iter().try_for_each(|(key, value)| kind.set_option(key, value))?;
        Ok(kind)
    }

    /// Whether `tail`, which follows the last `@` of a command, is meant as parts. It need not be,
    /// as in `ugi:ssh me@host engine`.
    fn follow_command(tail: &str) -> bool {
        let first = tail.split(',').next().unwrap_or(tail);
        let is_key = |key: &str| key.chars().all(|c| c.is_alphanumeric() || matches!(c, '_' | '-'));
        first.parse::<Limit>().is_ok()
            || first.starts_with(|c: char| c.is_ascii_digit()) && !first.contains([' ', '/'])
            || first.split_once('=').is_some_and(|(key, _)| is_key(key))
    }
}

/// A parsed player. Nothing is loaded or started yet.
#[derive(Clone, Debug, PartialEq)]
pub struct Spec {
    text: String,
    name: Name,
    parts: Parts,
}

impl FromStr for Spec {
    type Err = SpecError;

    fn from_str(text: &str) -> Result<Spec, SpecError> {
        let text = text.trim();
        let is_command = after("ugi:", text).or(after("codingame:", text)).is_some();
        // A path or a command may hold an `@` of its own.
        let is_parts =
            |tail: &str| if is_command { Parts::follow_command(tail) } else { !Path::new(text).exists() };
        let (name, parts) = match text.rsplit_once('@').filter(|(_, tail)| is_parts(tail)) {
            Some((name, tail)) => (name.trim(), tail.parse()?),
            None => (text, Parts::default()),
        };
        let spec = Spec { text: printable(text), name: name.parse()?, parts };
        spec.check_parts()?;
        Ok(spec)
    }
}

impl fmt::Display for Spec {
    /// As it was written.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Spec {
    fn check_parts(&self) -> Result<(), SpecError> {
        let mut options = self.parts.options.iter();
        match self.name {
            Name::Codingame(_) if self.parts.limit.is_some_and(Limit::is_repeatable) => {
                Err(SpecError::Unsuitable(
                    "CodinGame's protocol has no node or depth limit; give a time, such as @100ms".into(),
                ))
            }
            Name::Classic(_) | Name::Codingame(_) => {
                options.next().map_or(Ok(()), |(key, _)| Err(OptionError::unknown(key, []).into()))
            }
            Name::Champion | Name::Path(_) => {
                Ok(options.try_for_each(|(key, value)| SearchOptions::default().set(key, value))?)
            }
            // Only the engine knows its options.
            Name::Ugi(_) => Ok(()),
        }
    }

    /// The model at `path`, with this player's limit and options.
    #[must_use]
    pub fn with_path(&self, path: PathBuf) -> Spec {
        let text = printable(&format!("{}{}", path.display(), self.parts));
        Spec { text, name: Name::Path(path), parts: self.parts.clone() }
    }

    /// This player, with an option of a model's search unless it states one. It is shown as before.
    #[must_use]
    pub fn with_default(&self, key: &str, value: &str) -> Spec {
        let mut spec = self.clone();
        if matches!(self.name, Name::Champion | Name::Path(_)) {
            spec.parts.options.insert(0, (key.into(), value.into()));
        }
        spec
    }

    /// The rules that it was made for, if it has one rule set and can be read. The champion and the classic bots have both.
    pub fn own_rules(&self) -> Option<Rules> {
        match &self.name {
            Name::Path(path) => load_model(path).ok().map(|model| model.rules()),
            Name::Codingame(_) => Some(Rules::Codingame),
            _ => None,
        }
    }

    /// What it names.
    pub fn name(&self) -> &Name {
        &self.name
    }

    /// Its limit and its options.
    pub fn parts(&self) -> &Parts {
        &self.parts
    }

    /// The file or directory that this names, if it names one.
    pub fn path(&self) -> Option<&Path> {
        if let Name::Path(path) = &self.name { Some(path) } else { None }
    }

    /// The limit, if one was given.
    pub fn limit(&self) -> Option<Limit> {
        self.parts.limit
    }

    /// The model that this names, for `rules` if there is a choice.
    pub fn model(&self, rules: Rules) -> Result<Model, SpecError> {
        match &self.name {
            Name::Champion => Ok(champion(rules)),
            Name::Path(path) if matches!(path.try_exists(), Ok(false)) => {
                Err(unknown(&path.to_string_lossy()))
            }
            Name::Path(path) => load_model(path).map_err(|fault| match fault {
                ModelFileError::Read(_, LoadError::Foreign(_)) if is_program(path) => {
                    SpecError::Program(printable(&path.to_string_lossy()))
                }
                fault => fault.into(),
            }),
            _ => Err(SpecError::Unsuitable(format!(
                "{} has no model; name a run, a checkpoint, a model file or champion",
                excerpt(&self.text)
            ))),
        }
    }

    /// The opening book of `model`, which this names.
    pub fn book(&self, model: &Model) -> FoundBook {
        self.path().map_or_else(|| champion_book(model), |path| load_book(path, model))
    }

    /// The built-in player that this names, with its options.
    pub fn bot_kind(&self, rules: Rules) -> Result<BotKind, SpecError> {
        let kind = self.parts.apply(match self.name {
            Name::Classic(classic) => BotKind::Classic(classic),
            Name::Champion => BotKind::champion(rules),
            _ => {
                let model = self.model(rules)?;
                BotKind::with_book(&model, self.book(&model))
            }
        })?;
        kind.check_book(self.parts.is_timed())?;
        Ok(kind)
    }
}

fn is_program(path: &Path) -> bool {
    #[cfg(unix)]
    if path.metadata().is_ok_and(|file| std::os::unix::fs::MetadataExt::mode(&file) & 0o111 != 0) {
        return true;
    }
    path.extension().is_some_and(|extension| {
        ["exe", "jar", "py", "sh"].iter().any(|own| extension.eq_ignore_ascii_case(own))
    })
}

fn unknown(name: &str) -> SpecError {
    let known = Classic::ALL.map(Classic::name).into_iter().chain(["champion"]);
    let hint = nearest(name, known).map_or(String::new(), |known| format!(" (did you mean {known}?)"));
    SpecError::Unknown { name: format!("`{}`", printable(name)), hint }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parts(text: &str) -> (Name, String) {
        let spec: Spec = text.parse().unwrap();
        (spec.name, spec.parts.to_string())
    }

    fn words(words: &[&str]) -> Vec<String> {
        words.iter().map(|word| word.to_string()).collect()
    }

    #[test]
    fn the_limit_is_what_follows_the_last_at_sign() {
        assert_eq!(parts(" Jardinero@D6 "), (Name::Classic(Classic::Jardinero), "@d6".into()));
        assert_eq!(
            parts("runs/a@b/best.uttt@20ms"),
            (Name::Path("runs/a@b/best.uttt".into()), "@20ms".into())
        );
        assert_eq!(
            parts("ugi:ssh me@box 'my bot'"),
            (Name::Ugi(words(&["ssh", "me@box", "my bot"])), String::new())
        );
        assert_eq!(
            parts("UGI:./bot $HOME;x@1s+0"),
            (Name::Ugi(words(&["./bot", "$HOME;x"])), "@1s+0".into())
        );
    }

    #[test]
    fn a_windows_command_keeps_its_backslashes() {
        assert_eq!(parts(r"ugi:C:\bots\my.exe@5"), (Name::Ugi(words(&[r"C:\bots\my.exe"])), "@5".into()));
    }

    #[test]
    fn options_may_stand_before_the_limit_after_it_or_alone() {
        assert_eq!(parts("champion@ caution = 2, 20ms"), (Name::Champion, "@20ms,caution=2".into()));
        assert_eq!(parts("a.uttt@threads=2"), (Name::Path("a.uttt".into()), "@threads=2".into()));
        assert_eq!(parts("ugi:bot@5,Hash=64"), (Name::Ugi(words(&["bot"])), "@5,Hash=64".into()));
        assert_eq!(parts("ugi:bot@Hash=64"), (Name::Ugi(words(&["bot"])), "@Hash=64".into()));
        assert_eq!(parts("ugi:ssh me@box bot a=b").1, "");
    }

    #[test]
    fn bad_players_are_refused() {
        for text in [
            "randy@",
            "randy@0",
            "champion@fast",
            "ugi:",
            "ugi:'open",
            "ugi:bot@0",
            "codingame:bot@800",
            "champion@5,6",
            "champion@5,",
            "champion@=1",
            "champion@threads=99",
            "rollout@threads=2",
            "codingame:bot@1s,a=b",
        ] {
            assert!(text.parse::<Spec>().is_err(), "{text}");
        }
    }
}
