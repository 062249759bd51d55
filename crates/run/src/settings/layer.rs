//! One source of settings, as a list of dotted keys.

use std::path::Path;

use toml::{Table, Value};
use uttt_files::text::{self, excerpt, printable};

use crate::settings::error::COMMAND_LINE;
use crate::settings::{Settings, SettingsError};

/// The largest settings file.
const MAX_BYTES: u64 = 64 << 10;

/// The text of a preset or of a settings file.
#[derive(Clone, Debug)]
pub struct Config {
    /// What messages call it.
    pub origin: String,
    /// Its TOML.
    pub text: String,
}

impl Config {
    /// Reads a settings file.
    pub fn read(path: &Path) -> Result<Config, SettingsError> {
        let origin = path.display().to_string();
        let text =
            text::read(path, MAX_BYTES).map_err(|fault| SettingsError::new(&origin, fault.to_string()))?;
        Ok(Config { origin, text })
    }
}

/// Some settings by dotted key.
#[derive(Clone, Debug)]
pub struct Layer {
    /// What messages call it.
    pub origin: String,
    pub(crate) entries: Vec<(String, Value)>,
}

/// Whether a key is one of those that decide the network's shape.
pub fn is_network(key: &str) -> bool {
    key.starts_with("network.")
}

/// A key as the settings spell it.
pub fn normalise(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

pub(crate) fn flatten(table: Table, prefix: &str, entries: &mut Vec<(String, Value)>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => flatten(inner, &format!("{prefix}{}.", normalise(&key)), entries),
            value => entries.push((format!("{prefix}{}", normalise(&key)), value)),
        }
    }
}

impl Layer {
    /// The keys that `config` itself states.
    pub fn parse(config: &Config) -> Result<Layer, SettingsError> {
        let table = config.text.parse::<Table>().map_err(|fault| {
            let line = fault
                .span()
                .and_then(|span| config.text.get(..span.start))
                .map_or(0, |before| before.matches('\n').count());
            let shown = excerpt(config.text.lines().nth(line).unwrap_or_default().trim());
            SettingsError::new(
                &config.origin,
                format!("line {}, {shown}: {}", line + 1, printable(fault.message())),
            )
        })?;
        let mut entries = Vec::new();
        flatten(table, "", &mut entries);
        match (1..entries.len())
            .find(|&index| entries[..index].iter().any(|(key, _)| *key == entries[index].0))
        {
            Some(index) => Err(SettingsError::new(
                &config.origin,
                format!("{} is given twice", excerpt(&entries[index].0)),
            )),
            None => Ok(Layer { origin: config.origin.clone(), entries }),
        }
    }

    /// The layer of some `KEY=VALUE` arguments. A value that is not TOML is taken as text.
    pub fn from_assignments(assignments: &[String]) -> Result<Layer, SettingsError> {
        let entry = |assignment: &String| match assignment.split_once('=') {
            Some((key, value)) => {
                Ok((normalise(key), value.trim().parse().unwrap_or_else(|_| value.trim().into())))
            }
            None => {
                Err(SettingsError::new(COMMAND_LINE, format!("{} is not KEY=VALUE", excerpt(assignment))))
            }
        };
        Ok(Layer {
            origin: COMMAND_LINE.into(),
            entries: assignments.iter().map(entry).collect::<Result<_, _>>()?,
        })
    }

    /// Refuses a key that `settings` have no use for.
    pub(crate) fn check_effect(&self, settings: &Settings) -> Result<(), SettingsError> {
        let has_data = !settings.data.sources.is_empty();
        let (plays, has_teacher) = (settings.selfplay.games > 0, !settings.data.teacher.is_empty());
        let needs = [
            ("selfplay.simulations", plays || has_teacher, "self-play or a teacher"),
            ("selfplay.candidates", plays, "self-play"),
            ("selfplay.value_weight", plays, "self-play"),
            ("selfplay.random_moves", plays, "self-play"),
            ("learner.value_blend", !has_teacher || plays && has_data, "games that no teacher labels"),
            ("data.games", has_data, "--data"),
            ("data.held_out", has_data, "--data"),
            ("selfplay.openings_share", !settings.selfplay.openings.is_empty(), "selfplay.openings"),
        ];
        match needs.into_iter().find(|(key, is_met, _)| self.sets(key) && !is_met) {
            Some((key, _, need)) => Err(SettingsError::new(&self.origin, format!("{key} needs {need}"))),
            None => Ok(()),
        }
    }

    /// Whether it states `key`.
    pub fn sets(&self, key: &str) -> bool {
        self.entries.iter().any(|(own, _)| own == key)
    }
}
