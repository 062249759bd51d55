//! Deciding where a run starts, and with which settings.

use std::path::PathBuf;

use uttt_engine::Model;
use uttt_engine::store::LoadError;
use uttt_game::Rng;
use uttt_run::{Checkpoint, RunDir, RunError};

use crate::settings::Layer;
use crate::{Config, Device, Settings, SettingsError, TrainError};

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Request {
    /// The run directory.
    pub dir: PathBuf,
    /// The text of the default settings.
    pub defaults: Config,
    /// The preset or file that was named, if any.
    pub config: Option<Config>,
    /// Each `KEY=VALUE`, in order.
    pub assignments: Vec<String>,
    /// The model that a new run starts from.
    pub init: Option<Model>,
    /// The threads for self-play, the learner and evaluation.
    pub threads: usize,
    /// Where the learner runs.
    pub device: Device,
}

/// The settings that the data of a run depend on.
const FIXED_KEYS: [&str; 4] = ["seed", "rules", "network.width", "network.rounds"];

impl Request {
    /// The settings to go on with, and the checkpoint to go on from. Nothing is written.
    pub(crate) fn starting_point(
        &self,
        notes: &mut Vec<String>,
    ) -> Result<(Settings, Checkpoint), TrainError> {
        let dir = RunDir::new(&self.dir);
        let defaults = Settings::from_defaults(&self.defaults)?;
        let config = self.config.as_ref().map(Layer::parse).transpose()?;
        let assignments = Layer::from_assignments(&self.assignments)?;
        let checkpoint = newest_checkpoint(&dir, notes)?;
        let trained_with = checkpoint
            .as_ref()
            .map(|checkpoint| Config { origin: "the checkpoint".into(), text: checkpoint.settings.clone() });
        let trained_with = trained_with.map(|config| config.resolve(&self.defaults)).transpose()?;

        let saved = saved_settings(&dir, &defaults)?;
        let (Some(checkpoint), Some(trained_with)) = (checkpoint, trained_with) else {
            // A run that was killed before its first checkpoint still has its settings.
            let layers: Vec<&Layer> = config
                .iter()
                .chain(saved.iter().filter(|_| config.is_none()))
                .chain([&assignments])
                .collect();
            return self.first_checkpoint(defaults.with(&layers)?, &layers);
        };

        let layers: Vec<&Layer> = saved.iter().chain([&assignments]).collect();
        let mut settings = trained_with.clone().with(&layers)?;
        if let Some(config) = config {
            settings = reconcile(settings, &config, &assignments, notes)?;
        }
        let refuse = |reason: String| Err(SettingsError::new(&self.dir.display().to_string(), reason).into());
        for (key, old, new) in trained_with.differences(&settings) {
            if FIXED_KEYS.contains(&key.as_str()) {
                return refuse(format!(
                    "this run has {key} = {old}, which cannot change to {new}; start another with --run"
                ));
            }
            notes.push(format!("{key} changes from {old} to {new}"));
        }
        if settings.generations < checkpoint.generation {
            return refuse(format!(
                "this run has done {} generations, so generations cannot be {}",
                checkpoint.generation, settings.generations
            ));
        }
        if self.init.as_ref().is_some_and(|init| Some(init.fingerprint()) != checkpoint.init) {
            return refuse(
                "this run did not start from the model that --init names; start another with --run".into(),
            );
        }
        Ok((settings, checkpoint))
    }

    fn first_checkpoint(
        &self,
        mut settings: Settings,
        layers: &[&Layer],
    ) -> Result<(Settings, Checkpoint), TrainError> {
        let model = match &self.init {
            None => Model::random(
                settings.rules,
                settings.network,
                &mut Rng::derive(settings.seed, &[u64::from_le_bytes(*b"weights.")]),
            ),
            Some(init) => {
                // The model brings its size, whatever a preset says, and its rules unless others were asked for.
                let wanted = settings.clone();
                settings.network = init.size();
                let is_assigned = |key: &str| layers.last().is_some_and(|assignments| assignments.sets(key));
                if let Some((key, wanted, own)) =
                    wanted.differences(&settings).into_iter().find(|(key, ..)| is_assigned(key))
                {
                    return Err(SettingsError::new(
                        "--init",
                        format!("the model has {key} = {own}, not {wanted}"),
                    )
                    .into());
                }
                if !layers.iter().any(|layer| layer.sets("rules")) {
                    settings.rules = init.rules();
                }
                init.clone().with_rules(settings.rules)
            }
        };
        let init = self.init.as_ref().map(Model::fingerprint);
        let best = model.clone();
        let checkpoint = Checkpoint {
            generation: 0,
            settings: settings.to_toml(),
            init,
            model,
            best,
            best_generation: 0,
            optimizer: Vec::new(),
        };
        Ok((settings, checkpoint))
    }
}

/// The run's `config.toml`. A damaged one cannot be told from a mistyped edit, so it is refused and not replaced.
fn saved_settings(dir: &RunDir, defaults: &Settings) -> Result<Option<Layer>, SettingsError> {
    let read = || {
        let layer = Layer::parse(&Config::read(&dir.config())?)?;
        defaults.clone().overlaid(&layer).map(|_| layer)
    };
    let saved = (dir.is_run() && dir.config().exists()).then(read).transpose();
    saved.map_err(|fault| {
        fault.with_remedy("correct it, or delete it to resume with the checkpoint's settings")
    })
}

/// Checks a `--config` against the settings of a run that exists. It may lengthen the run, and must otherwise agree.
fn reconcile(
    mut settings: Settings,
    config: &Layer,
    assignments: &Layer,
    notes: &mut Vec<String>,
) -> Result<Settings, SettingsError> {
    let asked = settings.clone().with(&[config, assignments])?;
    for (key, saved, new) in settings.differences(&asked) {
        match key.as_str() {
            "generations" if asked.generations > settings.generations => {
                settings.generations = asked.generations
            }
            "generations" | "network.width" | "network.rounds" => {
                notes.push(format!("the run keeps its {key} = {saved}, though {} has {new}", config.origin))
            }
            _ => {
                let remedy = if FIXED_KEYS.contains(&key.as_str()) {
                    String::new()
                } else {
                    format!("change it with `--set {key}=VALUE`, ")
                };
                let reason = format!(
                    "it has {key} = {new}, but the run has {saved}; {remedy}leave out --config, or start another run with --run"
                );
                return Err(SettingsError::new(&config.origin, reason));
            }
        }
    }
    Ok(settings)
}

/// The newest checkpoint that is sound. If there are some and none is, starting afresh would overwrite the run.
fn newest_checkpoint(dir: &RunDir, notes: &mut Vec<String>) -> Result<Option<Checkpoint>, TrainError> {
    let mut newest_fault = None;
    for path in dir.checkpoints().into_iter().rev().map(|generation| dir.checkpoint(generation)) {
        match Checkpoint::load(&path) {
            Ok(checkpoint) => return Ok(Some(checkpoint)),
            Err(fault @ (LoadError::Newer(..) | LoadError::Io(_))) => {
                return Err(RunError::reading(&path)(fault).into());
            }
            Err(fault) => {
                notes
                    .push(format!("{} is damaged; falling back to the checkpoint before it", path.display()));
                newest_fault.get_or_insert(RunError::reading(&path)(fault));
            }
        }
    }
    match newest_fault {
        Some(fault) => Err(TrainError::NoCheckpoint(fault.to_string())),
        None if dir.is_run() && dir.best().exists() => {
            Err(TrainError::NoCheckpoint(format!("{} has none", dir.path().display())))
        }
        None => Ok(None),
    }
}
