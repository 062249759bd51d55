//! The settings of several runs, side by side.

use uttt_files::text::printable;

use crate::rating::Comparison;

/// One key, across runs.
pub struct Setting {
    /// The dotted key.
    pub key: String,
    /// Its value in each run, or a dash if that run has none.
    pub values: Vec<String>,
    /// Whether those differ.
    pub differs: bool,
}

impl Comparison {
    /// Every setting of the runs, those that differ first.
    pub fn settings(&self) -> Vec<Setting> {
        let all: Vec<_> = self
            .runs
            .iter()
            .map(|run| run.settings.as_ref().map(|settings| settings.entries()).unwrap_or_default())
            .collect();
        let mut settings: Vec<Setting> = Vec::new();
        for (key, _) in all.iter().flatten() {
            if settings.iter().any(|known| known.key == *key) {
                continue;
            }
            let value = |place: usize| {
                all[place]
                    .iter()
                    .find(|(own, _)| own == key)
                    .map_or("-".into(), |(_, value)| printable(&value.to_string()))
            };
            let values: Vec<String> = (0..all.len()).map(value).collect();
            settings.push(Setting {
                key: key.clone(),
                differs: values.iter().any(|value| *value != values[0]),
                values,
            });
        }
        settings.sort_by_key(|setting| !setting.differs);
        settings
    }
}
