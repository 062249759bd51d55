//! The arguments that say what to train, for `train` and `sweep`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use uttt_bot::player::{Name, Spec};
use uttt_files::text;
use uttt_game::Rules;
use uttt_run::settings::Config;
use uttt_run::{Request, RunDir, name_suffix};

use crate::args::{check_no_parts, spec_error, usage};
use crate::presets::PRESETS;

#[derive(clap::Args)]
pub(crate) struct SettingsArgs {
    /// smoke (seconds), blitz (a CPU-minute), quick (5), standard (20), champion (150), large (a night on 16 cores), or a TOML file [default: quick, or continue with --init]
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
    /// Go on from this model, checkpoint or run, or from champion. A wider or deeper network starts as the same function
    #[arg(long, value_name = "MODEL")]
    init: Option<Spec>,
    /// Also learn from these runs, .npz files, files of records, or folders of them; with --set selfplay.games=0, from them alone
    #[arg(long, value_name = "SOURCE", num_args = 1..)]
    data: Vec<String>,
    /// This player gives the targets, of the data or else of the run's own games, such as champion@1 or runs/long@200
    #[arg(long, value_name = "PLAYER")]
    teacher: Option<Spec>,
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

/// A time as `--time` reads it.
pub(super) fn time_word(time: Duration) -> String {
    humantime::format_duration(time).to_string().replace(' ', "")
}

impl SettingsArgs {
    pub(crate) fn request(&self, dir: PathBuf) -> Result<Request> {
        self.init.iter().try_for_each(|init| check_no_parts(init, "--init takes a model alone"))?;
        // A list or a text in JSON is one in TOML too.
        let flags = [
            self.seed.map(|seed| format!("seed={seed}")),
            self.rules.map(|rules| format!("rules={rules}")),
            (!self.data.is_empty()).then(|| format!("data.sources={}", json!(self.data))),
            self.teacher.as_ref().map(|teacher| format!("data.teacher={}", json!(teacher.to_string()))),
        ];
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
            time: None,
        })
    }

    /// The directory for this preset, `time`, seed and rule set.
    pub(crate) fn usual_dir(&self, time: Option<Duration>) -> PathBuf {
        let stem = self
            .config
            .as_deref()
            .and_then(Path::file_stem)
            .map(|stem| stem.to_string_lossy().to_lowercase());
        let time = time.map(time_word);
        let words = Vec::from_iter(stem.into_iter().chain(time));
        let name = if words.is_empty() { PRESETS.names()[0].into() } else { words.join("-") };
        Path::new("runs").join(name + &name_suffix(self.rules, self.seed))
    }
}
