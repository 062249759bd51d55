//! Deciding where a run starts, and with which settings.

use std::path::PathBuf;
use std::time::Duration;

use crate::settings::{Config, Difference, Layer, Presets, Settings, SettingsError, is_network};
use uttt_files::LoadError;
use uttt_network::{Checkpoint, Model};

use crate::{Parent, RunDir, RunError, Stated, fork};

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
    /// The model that a new run starts from, if any. Of several, it takes the one for its rules.
    pub init: Vec<Model>,
    /// The checkpoint, or the run, that a new run is forked from.
    pub from: Option<PathBuf>,
    /// The wall time that the whole run should take.
    pub time: Option<Duration>,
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
    /// For a fork that has no checkpoint of its own yet, where that and its games are to be copied from.
    pub parent: Option<Parent>,
    /// For a new run, what the user has stated. The trainer may suit the other settings to the model and the time.
    pub stated: Option<Stated>,
}

/// Whether a run's data depend on this setting, so that it can never change.
fn is_fixed(key: &str) -> bool {
    matches!(key, "seed" | "rules") || is_network(key)
}

impl Request {
    /// Finds where the run starts or resumes. Nothing is written.
    pub fn start(&self) -> Result<Start, RunError> {
        let Stated { file: config, assignments } = self.stated()?;
        let mut notes = Vec::new();
        let checkpoint = newest_checkpoint(&self.dir, &mut notes)?;
        let saved = saved_settings(&self.dir)?;
        let parent = self.dir.parent();
        let Some(checkpoint) = checkpoint else {
            if let Some(from) = self.from.as_ref().or(parent.as_ref().map(|parent| &parent.checkpoint)) {
                let file = config.or(saved.filter(|_| parent.is_some()));
                return fork::start(from, file, &assignments);
            }
            // A run that was killed before its first checkpoint still has its settings.
            return match saved.filter(|_| config.is_none()) {
                Some(saved) => self.begin(Settings::baseline(), Stated { file: Some(saved), assignments }),
                None => self.fresh_start(),
            };
        };

        if self.from.as_ref().is_some_and(|from| parent.is_none_or(|parent| !parent.is_named_by(from))) {
            return Err(self.refusal(
                "it holds a run that did not start from that checkpoint; give --run a new directory".into(),
            ));
        }
        if self.time.is_some() && self.time != self.dir.inputs()?.time {
            let reason = "this run did not begin with that --time; leave it out to resume, \
                          or go on from this run's model with --init and another --run";
            return Err(self.conflict(true, reason.into()));
        }
        let trained_with = Settings::of(&checkpoint)?;
        let layers: Vec<&Layer> = saved.iter().chain([&assignments]).collect();
        let mut settings = trained_with.clone().with(&layers)?;
        if let Some(mut config) = config {
            if self.time.is_some() {
                config.entries.retain(|(key, _)| key != "generations" && key != "earlier_lengths");
            }
            // A run of another architecture, as from `--init`, lacks some dimensions of the default one.
            let defaults = self.presets.defaults();
            config.entries.retain(|(key, _)| settings.has(key) || !defaults.has(key));
            settings = reconcile(settings, &config, &assignments, &mut notes)?;
        }
        assignments.check_effect(&settings)?;
        let asked_for = |key: &str| assignments.sets(key);
        let changes = trained_with.differences(&settings);
        for Difference { key, ours: old, theirs: new } in &changes {
            if is_fixed(key) {
                return Err(self.conflict(
                    asked_for(key),
                    format!(
                        "this run has {key} = {old}, which cannot change to {new}; start another with --run"
                    ),
                ));
            }
            if key != "earlier_lengths" {
                notes.push(format!("{key} changes from {old} to {new}"));
            }
        }
        let done = checkpoint.generation;
        if settings.generations <= done && !changes.is_empty() {
            let mut others = changes.iter().filter(|change| change.key != "generations");
            return Err(match others.clone().find(|change| asked_for(&change.key)).or(others.next()) {
                Some(Difference { key, ours: old, theirs: new }) => self.conflict(
                    asked_for(key),
                    format!(
                        "this run has done its {done} generations with {key} = {old}, so {new} would train nothing; \
                         keep {old}, raise generations too, or start another run with --run"
                    ),
                ),
                None => self.refusal(format!("this run has done {done} generations, so generations cannot change to {}", settings.generations)),
            });
        }
        if !self.init.is_empty() && self.init.iter().all(|init| Some(init.fingerprint()) != checkpoint.init) {
            return Err(self.conflict(
                true,
                "this run did not start from the model that --init names; start another with --run".into(),
            ));
        }
        Ok(Start { settings, checkpoint, notes, parent: None, stated: None })
    }

    fn refusal(&self, reason: String) -> RunError {
        SettingsError::new(&self.dir.path().display().to_string(), reason).into()
    }

    /// The error for a change that this run cannot take. If it `is_asked` for, and no edit of the run's own file, another run could.
    fn conflict(&self, is_asked: bool, reason: String) -> RunError {
        match self.refusal(reason) {
            RunError::Settings(fault) if is_asked => RunError::Conflict(fault),
            refusal => refusal,
        }
    }

    /// Whether the run in its directory, if there is one, began as this request would: from the same model, or from none.
    pub fn has_same_origin(&self) -> bool {
        match (newest_checkpoint(&self.dir, &mut Vec::new()), self.fresh_start()) {
            (Ok(Some(checkpoint)), Ok(fresh)) => checkpoint.init == fresh.checkpoint.init,
            _ => true,
        }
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
) -> Result<Settings, RunError> {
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
                return Err(RunError::Conflict(SettingsError::new(&config.origin, reason)));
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
