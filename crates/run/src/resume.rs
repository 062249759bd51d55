//! Deciding where a run starts, and with which settings.

use uttt_game::Rng;
use uttt_network::{Checkpoint, Model};
use uttt_settings::{Config, Difference, Layer, Presets, Settings, SettingsError};
use uttt_store::LoadError;

use crate::{RunDir, RunError};

/// What the user asked for.
#[derive(Clone, Debug)]
pub struct Request {
    /// The run directory.
    pub dir: RunDir,
    /// The presets, which hold the defaults.
    pub presets: Presets,
    /// The preset or file that was named, if any.
    pub config: Option<Config>,
    /// Each `KEY=VALUE`, in order.
    pub assignments: Vec<String>,
    /// The model that a new run starts from.
    pub init: Option<Model>,
}

/// Where a run goes on from.
#[derive(Clone, Debug)]
pub struct Start {
    /// The settings to go on with.
    pub settings: Settings,
    /// The last whole generation, or the first model.
    pub checkpoint: Checkpoint,
    /// What the user should know of this choice.
    pub notes: Vec<String>,
}

/// Whether a run's data depend on this setting, so that it can never change.
fn is_fixed(key: &str) -> bool {
    matches!(key, "seed" | "rules") || is_network(key)
}

fn is_network(key: &str) -> bool {
    key.starts_with("network.")
}

impl Request {
    /// Finds where the run starts or resumes. Nothing is written.
    pub fn start(&self) -> Result<Start, RunError> {
        let config = self.config.as_ref().map(|config| self.presets.layer(config)).transpose()?;
        let assignments = Layer::from_assignments(&self.assignments)?;
        let mut notes = Vec::new();
        let checkpoint = newest_checkpoint(&self.dir, &mut notes)?;
        let saved = saved_settings(&self.dir)?;
        let Some(checkpoint) = checkpoint else {
            // A run that was killed before its first checkpoint still has its settings.
            let base = if config.is_none() && saved.is_some() {
                Settings::baseline()
            } else {
                self.presets.defaults()
            };
            return self.begin(base, config.or(saved).as_ref(), &assignments);
        };

        let trained_with =
            Settings::saved(&Config { origin: "the checkpoint".into(), text: checkpoint.settings.clone() })?;
        let layers: Vec<&Layer> = saved.iter().chain([&assignments]).collect();
        let mut settings = trained_with.clone().with(&layers)?;
        if let Some(config) = config {
            settings = reconcile(settings, &config, &assignments, &mut notes)?;
        }
        for Difference { key, ours: old, theirs: new } in trained_with.differences(&settings) {
            if is_fixed(&key) {
                return Err(self.refusal(format!(
                    "this run has {key} = {old}, which cannot change to {new}; start another with --run"
                )));
            }
            notes.push(format!("{key} changes from {old} to {new}"));
        }
        if settings.generations < checkpoint.generation {
            return Err(self.refusal(format!(
                "this run has done {} generations, so generations cannot be {}",
                checkpoint.generation, settings.generations
            )));
        }
        if self.init.as_ref().is_some_and(|init| Some(init.fingerprint()) != checkpoint.init) {
            return Err(self.refusal(
                "this run did not start from the model that --init names; start another with --run",
            ));
        }
        Ok(Start { settings, checkpoint, notes })
    }

    fn refusal(&self, reason: impl Into<String>) -> RunError {
        SettingsError::new(&self.dir.path().display().to_string(), reason).into()
    }

    /// The start of a run that has no checkpoint.
    fn begin(&self, base: Settings, file: Option<&Layer>, assignments: &Layer) -> Result<Start, RunError> {
        let layers: Vec<&Layer> = file.into_iter().chain([assignments]).collect();
        let mut settings = base.with(&layers)?;
        let model = match &self.init {
            None => {
                let mut rng = Rng::derive(settings.seed, &[u64::from_le_bytes(*b"weights.")]);
                Model::random(settings.rules, settings.shape(), &mut rng)
            }
            Some(init) => {
                // The model brings its shape, whatever a preset says, and its rules unless others were asked for.
                let wanted = settings.clone();
                settings.set_shape(init.shape());
                let mut differences = settings.differences(&wanted).into_iter();
                if let Some(Difference { key, ours, theirs }) =
                    differences.find(|each| assignments.sets(&each.key))
                {
                    return Err(SettingsError::new(
                        "--init",
                        format!("the model has {key} = {ours}, not {theirs}"),
                    )
                    .into());
                }
                if !layers.iter().any(|layer| layer.sets("rules")) {
                    settings.rules = init.rules();
                }
                init.clone().with_rules(settings.rules)
            }
        };
        let checkpoint = Checkpoint {
            generation: 0,
            settings: settings.to_toml(),
            init: self.init.as_ref().map(Model::fingerprint),
            best: model.clone(),
            model,
            best_generation: 0,
            optimizer: Vec::new(),
        };
        Ok(Start { settings, checkpoint, notes: Vec::new() })
    }
}

/// The run's `config.toml`. A damaged one cannot be told from a mistyped edit, so it is refused and not replaced.
fn saved_settings(dir: &RunDir) -> Result<Option<Layer>, SettingsError> {
    let read = || {
        let layer = Layer::parse(&Config::read(&dir.config())?)?;
        Settings::baseline().overlaid(&layer).map(|_| layer)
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
    for Difference { key, ours: saved, theirs: new } in settings.differences(&asked) {
        match key.as_str() {
            "generations" if asked.generations > settings.generations => {
                settings.generations = asked.generations
            }
            key if key == "generations" || is_network(key) => {
                notes.push(format!("the run keeps its {key} = {saved}, though {} has {new}", config.origin))
            }
            _ => {
                let remedy = if is_fixed(&key) {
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
fn newest_checkpoint(dir: &RunDir, notes: &mut Vec<String>) -> Result<Option<Checkpoint>, RunError> {
    let mut newest_fault = None;
    for path in dir.checkpoints().into_iter().rev().map(|generation| dir.checkpoint(generation)) {
        match Checkpoint::load(&path) {
            Ok(checkpoint) => return Ok(Some(checkpoint)),
            Err(fault @ (LoadError::Newer(..) | LoadError::Io(_))) => {
                return Err(RunError::reading(&path)(fault));
            }
            Err(fault) => {
                notes
                    .push(format!("{} is damaged; falling back to the checkpoint before it", path.display()));
                newest_fault.get_or_insert(RunError::reading(&path)(fault));
            }
        }
    }
    match newest_fault {
        Some(fault) => Err(RunError::NoCheckpoint(fault.to_string())),
        None if dir.is_run() && dir.best().exists() => {
            Err(RunError::NoCheckpoint(format!("{} has none", dir.path().display())))
        }
        None => Ok(None),
    }
}
