//! Settings come in layers: the defaults, a preset or file, and `--set`. Each layer is a list of dotted keys.

use std::path::Path;

use toml::{Table, Value};
use uttt_game::text::{self, excerpt, printable};

use super::Settings;

/// The largest settings file.
const MAX_BYTES: u64 = 64 << 10;

/// The origin of `--set`.
const COMMAND_LINE: &str = "the command line";

/// A setting that cannot be used, and where it came from.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{origin}: {reason}")]
pub struct SettingsError {
    origin: String,
    reason: String,
}

impl SettingsError {
    pub(crate) fn new(origin: &str, reason: impl Into<String>) -> SettingsError {
        SettingsError { origin: printable(origin), reason: reason.into() }
    }

    pub(crate) fn with_remedy(self, remedy: &str) -> SettingsError {
        SettingsError { reason: format!("{}; {remedy}", self.reason), ..self }
    }

    /// Whether the fault is in an argument, not in a file.
    pub fn is_usage(&self) -> bool {
        self.origin == COMMAND_LINE
    }
}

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

    /// The settings that result from this text over `defaults`.
    pub(crate) fn resolve(&self, defaults: &Config) -> Result<Settings, SettingsError> {
        Settings::from_defaults(defaults)?.with(&[&Layer::parse(self)?])
    }
}

/// Some settings by dotted key.
#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub(crate) origin: String,
    pub(crate) entries: Vec<(String, Value)>,
}

fn normalise(key: &str) -> String {
    key.trim().to_lowercase().replace('-', "_")
}

fn flatten(table: Table, prefix: &str, entries: &mut Vec<(String, Value)>) {
    for (key, value) in table {
        match value {
            Value::Table(inner) => flatten(inner, &format!("{prefix}{}.", normalise(&key)), entries),
            value => entries.push((format!("{prefix}{}", normalise(&key)), value)),
        }
    }
}

impl Layer {
    pub(crate) fn parse(config: &Config) -> Result<Layer, SettingsError> {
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
    pub(crate) fn from_assignments(assignments: &[String]) -> Result<Layer, SettingsError> {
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

    pub(crate) fn sets(&self, key: &str) -> bool {
        self.entries.iter().any(|(own, _)| own == key)
    }
}

impl Settings {
    pub(crate) fn from_defaults(defaults: &Config) -> Result<Settings, SettingsError> {
        toml::from_str(&defaults.text).map_err(|fault| SettingsError::new(&defaults.origin, fault.message()))
    }

    fn to_table(&self) -> Table {
        Table::try_from(self).expect("settings are plain data")
    }

    fn entries(&self) -> Vec<(String, Value)> {
        let mut entries = Vec::new();
        flatten(self.to_table(), "", &mut entries);
        entries
    }

    /// Each key whose value differs in `other`, with ours and then theirs.
    pub(crate) fn differences(&self, other: &Settings) -> Vec<(String, Value, Value)> {
        let pairs = self.entries().into_iter().zip(other.entries());
        pairs
            .filter(|(ours, theirs)| ours != theirs)
            .map(|((key, ours), (_, theirs))| (key, ours, theirs))
            .collect()
    }

    /// These settings under `layers`, the last on top, checked.
    pub(crate) fn with(mut self, layers: &[&Layer]) -> Result<Settings, SettingsError> {
        for layer in layers {
            self = self.overlaid(layer)?;
        }
        self.validate().map_err(|reason| {
            let culprit = layers.iter().rev().find(|layer| reason.split(' ').any(|word| layer.sets(word)));
            SettingsError::new(culprit.map_or("the settings", |layer| &layer.origin), reason)
        })?;
        Ok(self)
    }

    /// These settings under one layer. Its keys and types are checked, but no range.
    pub(crate) fn overlaid(self, layer: &Layer) -> Result<Settings, SettingsError> {
        let mut entries = layer.entries.iter();
        let overlaid =
            entries.try_fold(self, |settings, (key, value)| settings.with_value(key, value.clone()));
        overlaid.map_err(|reason| SettingsError::new(&layer.origin, reason))
    }

    fn with_value(&self, key: &str, value: Value) -> Result<Settings, String> {
        let mut table = self.to_table();
        let slot = match key.split_once('.') {
            Some((section, name)) => table.get_mut(section).and_then(|section| section.get_mut(name)),
            None => table.get_mut(key),
        };
        let slot = slot.filter(|slot| !slot.is_table()).ok_or_else(|| self.unknown(key))?;
        let expected = match slot {
            Value::Integer(_) => "a whole number that is neither negative nor huge",
            Value::Float(_) => "a number",
            Value::Array(_) => "a list of players",
            _ => "standard or codingame",
        };
        let complaint = format!("{key} must be {expected}, not {}", excerpt(&value.to_string()));
        *slot = match (&slot, value) {
            (Value::Array(_), Value::String(list)) => {
                list.split(',').map(str::trim).filter(|item| !item.is_empty()).collect::<Vec<_>>().into()
            }
            (Value::Float(_), Value::String(number)) => {
                number.parse::<f64>().map_err(|_| complaint.clone())?.into()
            }
            (_, Value::String(word)) => normalise(&word).into(),
            (_, value) => value,
        };
        let settings: Settings = table.try_into().map_err(|_| complaint.clone())?;
        i64::try_from(settings.seed).map(|_| settings).map_err(|_| complaint)
    }

    fn unknown(&self, key: &str) -> String {
        let last =
            |key: &str| key.rsplit('.').next().unwrap_or_default().chars().take(40).collect::<String>();
        let typed: String = key.chars().take(80).collect();
        let likeness = |known: &String| {
            strsim::jaro_winkler(&last(known), &last(key)) + 0.3 * strsim::jaro_winkler(known, &typed)
        };
        let closest = self
            .entries()
            .into_iter()
            .map(|(known, _)| known)
            .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        format!("there is no setting {}; the closest is `{}`", excerpt(key), closest.unwrap_or_default())
    }
}
