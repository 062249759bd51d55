//! The settings files that come with the program, and the key `extends` by which a file builds on one.

use uttt_files::text::{excerpt, join};

use crate::settings::{Config, Layer, Settings, SettingsError};

const EXTENDS: &str = "extends";

/// Each preset's name and TOML. The first holds the defaults.
#[derive(Clone, Copy, Debug)]
pub struct Presets(pub &'static [(&'static str, &'static str)]);

impl Presets {
    /// Their names, the default one first.
    pub fn names(self) -> Vec<&'static str> {
        self.0.iter().map(|(name, _)| *name).collect()
    }

    /// The preset of this name, in either case.
    pub fn find(self, name: &str) -> Option<Config> {
        let (name, text) = self.0.iter().find(|(own, _)| own.eq_ignore_ascii_case(name.trim()))?;
        Some(Config { origin: format!("the preset {name}"), text: (*text).into() })
    }

    /// The settings of a new run that states none.
    pub fn defaults(self) -> Settings {
        self.settings(self.0[0].0).expect("it is listed")
    }

    /// The settings of the preset of this name, if there is one.
    pub fn settings(self, name: &str) -> Option<Settings> {
        let [defaults, own] = [self.find(self.0[0].0)?, self.find(name)?].map(|preset| self.layer(&preset));
        let settings = defaults.and_then(|defaults| Settings::baseline().with(&[&defaults, &own?]));
        Some(settings.expect("every preset is sound"))
    }

    /// The keys that `config` states, after those of the preset that it extends.
    pub fn layer(self, config: &Config) -> Result<Layer, SettingsError> {
        let mut layer = Layer::parse(config)?;
        let Some(place) = layer.entries.iter().position(|(key, _)| key == EXTENDS) else { return Ok(layer) };
        let (_, name) = layer.entries.remove(place);
        let Some(parent) = name.as_str().and_then(|name| self.find(name)) else {
            let reason = format!(
                "{EXTENDS} must be one of the presets {}, not {}",
                join(self.names()),
                excerpt(&name.to_string())
            );
            return Err(SettingsError::new(&config.origin, reason));
        };
        let mut inherited = self.layer(&parent)?.entries;
        // The dimensions of one architecture mean nothing to another.
        let has_own_network = layer.sets("network.architecture");
        inherited.retain(|(key, _)| !(layer.sets(key) || has_own_network && key.starts_with("network.")));
        layer.entries.splice(..0, inherited);
        Ok(layer)
    }
}

#[cfg(test)]
mod tests {
    use uttt_network::Shape;

    use super::*;

    const PRESETS: Presets = Presets(&[
        ("base", "generations = 1\nlearner.batch = 7"),
        ("middle", "generations = 2\nselfplay.games = 2"),
        ("top", "extends = 'middle'\ngenerations = 3"),
    ]);

    fn resolve(text: &str) -> Result<Settings, SettingsError> {
        PRESETS.defaults().with(&[&PRESETS.layer(&Config { origin: "mine.toml".into(), text: text.into() })?])
    }

    #[test]
    fn a_file_takes_what_it_lacks_from_each_preset_below_it() {
        let settings = resolve("Extends = 'TOP'\nseed = '4'").unwrap();
        assert_eq!(
            (settings.seed, settings.generations, settings.selfplay.games, settings.learner.batch),
            (4, 3, 2, 7)
        );
        for text in ["extends = 'absent'", "extends = 3"] {
            assert!(resolve(text).unwrap_err().to_string().contains("base middle top"));
        }
    }

    #[test]
    fn a_saved_run_takes_what_it_lacks_from_the_baseline_and_not_from_the_defaults() {
        let saved =
            Settings::saved(&Config { origin: String::new(), text: "generations = 9".into() }).unwrap();
        assert_eq!((saved.generations, saved.learner.batch), (9, 512));
        assert_eq!(saved.shape(), Shape::new("boards-1", vec![32, 2]).unwrap());
    }

    #[test]
    fn a_network_that_there_is_no_code_for_is_refused_with_the_choices() {
        for (text, message) in [
            ("network.architecture = 'boards-9'", "network.architecture must be cells-2 or cells-1"),
            ("network.width = 48", "network.width must be 32 or 64, not 48"),
            ("network.rounds = 9", "network.rounds must be from 1 to 8, not 9"),
            ("network.depth = 9", "there is no setting `network.depth`"),
        ] {
            assert!(resolve(text).unwrap_err().to_string().contains(message), "{text}");
        }
    }
}
