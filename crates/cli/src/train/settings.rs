//! The arguments that say what to train, for `train` and `sweep`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use uttt_bot::player::{Name, Spec};
use uttt_files::text;
use uttt_game::Rules;
use uttt_run::settings::Config;
use uttt_run::{Request, RunDir, name_suffix};

use crate::args::{check_no_parts, spec_error, usage};
use crate::presets::PRESETS;

#[derive(clap::Args)]
pub(crate) struct SettingsArgs {
    /// smoke (seconds), blitz (a CPU-minute), quick (4), standard (20), champion (90), large (a night on 16 cores), or a TOML file [default: quick]
    #[arg(long, value_name = "PRESET|FILE")]
    config: Option<PathBuf>,
    /// Decides the first weights and every random choice [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
    /// standard or codingame [default: those of --init, else standard]
    #[arg(long)]
    pub(crate) rules: Option<Rules>,
    /// Change a setting, such as generations=100 or selfplay.games=500
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Start from this model, checkpoint or run, or from champion
    #[arg(long, value_name = "MODEL")]
    init: Option<Spec>,
}

fn find_config(path: &Path) -> Result<Config> {
    match PRESETS.find(&path.to_string_lossy()) {
        Some(preset) => Ok(preset),
        None if path.exists() || path.extension().is_some() => Ok(Config::read(path)?),
        None => Err(usage(format!(
            "there is no preset or file {}; the presets are {}",
            text::excerpt(&path.to_string_lossy()),
            PRESETS.names().join(", ")
        ))),
    }
}

impl SettingsArgs {
    pub(crate) fn request(&self, dir: PathBuf) -> Result<Request> {
        self.init.iter().try_for_each(|init| check_no_parts(init, "--init takes a model alone"))?;
        let flags =
            [self.seed.map(|seed| format!("seed={seed}")), self.rules.map(|rules| format!("rules={rules}"))];
        let rule_sets = match self.init.as_ref().map(Spec::name) {
            Some(Name::Champion) => &Rules::ALL[..],
            _ => &[Rules::Standard],
        };
        let init = self
            .init
            .iter()
            .flat_map(|spec| rule_sets.iter().map(|&rules| spec.model(rules).map_err(spec_error)));
        Ok(Request {
            dir: RunDir::new(dir),
            presets: PRESETS,
            config: self.config.as_deref().map(find_config).transpose()?,
            assignments: self.set.iter().cloned().chain(flags.into_iter().flatten()).collect(),
            init: init.collect::<Result<_>>()?,
            from: None,
        })
    }

    /// The directory for this preset, seed and rule set.
    pub(crate) fn usual_dir(&self) -> PathBuf {
        let stem = self.config.as_deref().and_then(Path::file_stem);
        let stem = stem.map_or(PRESETS.names()[0].into(), |stem| stem.to_string_lossy().to_lowercase());
        Path::new("runs").join(stem + &name_suffix(self.rules, self.seed))
    }
}
