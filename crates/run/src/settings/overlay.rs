//! Laying keys over settings, and comparing settings key by key.

use toml::{Table, Value};
use uttt_files::text::{excerpt, nearest};
use uttt_network::Shape;
use uttt_search::Limit;

use crate::settings::layer::{flatten, normalise};
use crate::settings::{Layer, Settings, SettingsError};

/// The key that decides which others the `network` table has.
const ARCHITECTURE: &str = "network.architecture";

/// A key on which two settings disagree.
#[derive(Clone, Debug, PartialEq)]
pub struct Difference {
    /// The dotted key.
    pub key: String,
    /// Its value in the first.
    pub ours: Value,
    /// Its value in the second.
    pub theirs: Value,
}

/// `list` cut at each comma that is outside quotes and square brackets.
fn outer_items(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0;
    let mut quote = None;
    let is_outer_comma = move |symbol: char| {
        match symbol {
            '"' | '\'' if quote.is_none() => quote = Some(symbol),
            _ if quote == Some(symbol) => quote = None,
            '[' if quote.is_none() => depth += 1,
            ']' if quote.is_none() => depth -= 1,
            _ => {}
        }
        symbol == ',' && depth <= 0 && quote.is_none()
    };
    list.split(is_outer_comma).map(str::trim).filter(|item| !item.is_empty())
}

/// The values in a list with commas between them. A list in square brackets is one value, and so is a player with its options.
pub fn split_values(list: &str) -> Vec<String> {
    let mut values: Vec<String> = Vec::new();
    for item in outer_items(list) {
        let is_option = item.split_once('=').is_some_and(|(key, _)| !key.contains(['@', ':', '/', '.']));
        let is_limit = item.parse::<Limit>().is_ok();
        match values.last_mut() {
            Some(last) if last.contains('@') && (is_option || is_limit && last.contains('=')) => {
                last.extend([",", item])
            }
            _ => values.push(item.into()),
        }
    }
    values
}

impl Settings {
    fn to_table(&self) -> Table {
        Table::try_from(self).expect("settings are plain data")
    }

    /// Every setting by its dotted key.
    pub fn entries(&self) -> Vec<(String, Value)> {
        let mut entries = Vec::new();
        flatten(self.to_table(), "", &mut entries);
        entries
    }

    /// Whether it has this dotted key. Its architecture decides that for the network's.
    pub(crate) fn has(&self, key: &str) -> bool {
        self.entries().iter().any(|(own, _)| own == key)
    }

    /// The keys that both have, with another value in `other`.
    pub fn differences(&self, other: &Settings) -> Vec<Difference> {
        let others = other.entries();
        let difference = |(key, ours): (String, Value)| {
            let (_, theirs) = others.iter().find(|(known, theirs)| *known == key && *theirs != ours)?;
            Some(Difference { key, ours, theirs: theirs.clone() })
        };
        self.entries().into_iter().filter_map(difference).collect()
    }

    /// The keys that differ from the baseline, as one text. A key that a later release adds does not change it.
    pub fn signature(&self) -> String {
        let differences = Settings::baseline().differences(self);
        let mut stated: Vec<String> =
            differences.iter().map(|each| format!("{}={}", each.key, each.theirs)).collect();
        // Another architecture has dimensions that the baseline lacks.
        if differences.iter().any(|each| each.key == ARCHITECTURE) {
            stated.push(format!("{:?}", self.shape()));
        }
        stated.sort();
        stated.join(" ")
    }

    /// These settings under `layers`, the last on top, checked.
    pub fn with(mut self, layers: &[&Layer]) -> Result<Settings, SettingsError> {
        for layer in layers {
            self = self.overlaid(layer)?;
        }
        self.validate().map_err(|fault| {
            let culprit = layers.iter().rev().find(|layer| fault.keys.iter().any(|key| layer.sets(key)));
            SettingsError::new(culprit.map_or("the settings", |layer| &layer.origin), fault.reason)
        })?;
        Ok(self)
    }

    /// These settings under one layer. Its keys and types are checked, but no range.
    pub fn overlaid(self, layer: &Layer) -> Result<Settings, SettingsError> {
        let mut entries: Vec<_> = layer.entries.iter().collect();
        entries.sort_by_key(|(key, _)| key != ARCHITECTURE);
        let overlaid = entries
            .into_iter()
            .try_fold(self, |settings, (key, value)| settings.with_value(key, value.clone()));
        overlaid.map_err(|reason| SettingsError::new(&layer.origin, reason))
    }

    fn with_value(&self, key: &str, value: Value) -> Result<Settings, String> {
        if key == ARCHITECTURE {
            return self.with_architecture(&value);
        }
        let mut table = self.to_table();
        let slot = match key.split_once('.') {
            Some((section, name)) => table.get_mut(section).and_then(|section| section.get_mut(name)),
            None => table.get_mut(key),
        };
        let slot = slot.filter(|slot| !slot.is_table()).ok_or_else(|| self.unknown(key))?;
        let expected = match slot {
            Value::Integer(_) => "a whole number that is neither negative nor huge",
            Value::Float(_) => "a number",
            Value::Boolean(_) => "true or false",
            _ => match key {
                "rules" => "standard or codingame",
                "learner.optimizer" => "soap, adamw or muon",
                "evaluation.opponents" => "a list of players",
                "data.sources" => "a list of paths",
                "data.teacher" => "a player",
                "earlier_lengths" => "a list of pairs of whole numbers",
                _ => "a path",
            },
        };
        let complaint = format!("{key} must be {expected}, not {}", excerpt(&value.to_string()));
        *slot = match (&slot, value) {
            (Value::Array(_), Value::String(list)) => {
                let inner = list.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
                split_values(inner.unwrap_or(&list)).into()
            }
            (Value::Integer(_), Value::String(number)) => {
                number.trim().parse::<i64>().map_err(|_| complaint.clone())?.into()
            }
            (Value::Float(_), Value::String(number)) => {
                number.parse::<f64>().map_err(|_| complaint.clone())?.into()
            }
            (Value::Boolean(_), Value::String(word)) => {
                normalise(&word).parse::<bool>().map_err(|_| complaint.clone())?.into()
            }
            (_, Value::String(word)) if matches!(key, "rules" | "learner.optimizer") => {
                normalise(&word).into()
            }
            (_, value) => value,
        };
        let mut settings: Settings = table.try_into().map_err(|_| complaint.clone())?;
        settings.make_paths_absolute();
        i64::try_from(settings.seed).map(|_| settings).map_err(|_| complaint)
    }

    /// Another architecture has other dimensions, which start at their smallest.
    fn with_architecture(&self, name: &Value) -> Result<Settings, String> {
        let name = name.as_str().map_or_else(|| name.to_string(), |name| name.trim().to_lowercase());
        let smallest = Shape::smallest_of(&name).map_err(|fault| format!("network.{fault}"))?;
        let mut settings = self.clone();
        if name != self.network.architecture {
            settings.set_shape(&smallest);
        }
        Ok(settings)
    }

    /// The error for `key`, with the setting that it may have been meant for, or else those of its table.
    fn unknown(&self, key: &str) -> String {
        let entries = self.entries();
        let (table, name) = table_and_name(key);
        let mut known = Vec::from_iter(entries.iter().map(|(key, _)| key.as_str()));
        // Of two settings with one name, that of the nearer table is meant.
        known.sort_by_key(|known| nearest(table, [table_and_name(known).0]).is_none());
        let closest = nearest(name, known.iter().map(|known| table_and_name(known).1))
            .and_then(|name| known.iter().find(|known| table_and_name(known).1 == name));
        let siblings = Vec::from_iter(known.iter().copied().filter(|known| table_and_name(known).0 == table));
        let advice = match closest {
            Some(closest) => format!("the closest is `{closest}`"),
            None if table.is_empty() || siblings.is_empty() => "configs/quick.toml lists them all".into(),
            None => format!("there are {}", siblings.join(", ")),
        };
        format!("there is no setting {}; {advice}", excerpt(key))
    }
}

/// The two parts of a dotted key. The table of one at the top is empty.
fn table_and_name(key: &str) -> (&str, &str) {
    key.rsplit_once('.').unwrap_or(("", key))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_players_options_stay_with_it_in_a_list() {
        let players = split_values("greedy, champion@5,caution=2,champion@caution=3,7,, ugi:bot a=b");
        assert_eq!(players, ["greedy", "champion@5,caution=2", "champion@caution=3,7", "ugi:bot a=b"]);
    }
}
