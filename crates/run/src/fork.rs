//! A run that goes on from another's checkpoint, with its optimiser and its games.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::settings::{Difference, Layer, Settings, SettingsError, is_network};
use serde::{Deserialize, Serialize};
use uttt_files::LoadError;
use uttt_network::Checkpoint;

use crate::writer::save;
use crate::{RunDir, RunError, RunWriter, Start, stored_metrics};

const PARENT: &str = "parent.json";

/// Where a run was forked from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Parent {
    /// The checkpoint, where it lay then.
    pub checkpoint: PathBuf,
    /// Its generation, which is the last that both runs share.
    pub generation: u32,
    /// The checksum of its model's file.
    pub fingerprint: u32,
}

impl Parent {
    /// The run that the checkpoint belongs to.
    pub fn run(&self) -> RunDir {
        RunDir::new(self.checkpoint.ancestors().nth(2).unwrap_or(Path::new("")))
    }

    /// Whether `path`, as `--from` takes it, names this parent. The checkpoint may since have been pruned.
    pub(crate) fn is_named_by(&self, path: &Path) -> bool {
        match Checkpoint::load(path) {
            Ok(checkpoint) => checkpoint.model.fingerprint() == self.fingerprint,
            Err(_) if path.is_dir() => path.canonicalize().is_ok_and(|path| path == self.run().path()),
            Err(_) => path.file_name() == self.checkpoint.file_name(),
        }
    }
}

impl RunDir {
    /// The parent of a run that was forked.
    pub fn parent(&self) -> Option<Parent> {
        serde_json::from_slice(&fs::read(self.path().join(PARENT)).ok()?).ok()
    }
}

/// The start of a run from the checkpoint at `path`, or from the newest of the run there, under `config` and `assignments`.
pub(crate) fn start(path: &Path, mut config: Option<Layer>, assignments: &Layer) -> Result<Start, RunError> {
    let refusal = |reason: String| RunError::from(SettingsError::new(&path.display().to_string(), reason));
    let file = if path.is_dir() {
        let run = RunDir::new(path);
        run.checkpoint(*run.checkpoints().last().ok_or_else(|| refusal("it has no checkpoint".into()))?)
    } else {
        path.to_owned()
    };
    let checkpoint = Checkpoint::load(&file).map_err(|fault| match fault {
        LoadError::Foreign(_) => {
            refusal("it is not a checkpoint; to start from a model alone, use --init".into())
        }
        fault => RunError::reading(&file)(fault),
    })?;
    let generation = checkpoint.generation;
    let parent = Parent {
        checkpoint: file.canonicalize().unwrap_or(file),
        generation,
        fingerprint: checkpoint.model.fingerprint(),
    };

    let trained_with = Settings::of(&checkpoint)?;
    let mut notes = Vec::new();
    if let Some(config) = &mut config {
        // A preset is a recipe for any network, so its own gives way to the checkpoint's.
        let own = trained_with.entries();
        let network = Vec::from_iter(config.entries.extract_if(.., |(key, _)| is_network(key)));
        if network.iter().any(|entry| !own.contains(entry)) {
            notes.push(format!("the fork keeps its network, though {} has another", config.origin));
        }
    }
    let settings = trained_with.clone().with(&Vec::from_iter(config.iter().chain([assignments])))?;
    for Difference { key, ours: old, theirs: new } in trained_with.differences(&settings) {
        if key == "rules" || is_network(&key) {
            return Err(refusal(format!(
                "it has {key} = {old}, which its model and games depend on, so it cannot change to {new}"
            )));
        }
        notes.push(format!("{key} changes from {old} to {new}"));
    }
    if settings.generations <= generation && !notes.is_empty() {
        return Err(refusal(format!(
            "it is generation {generation}, so the new run would train nothing; raise generations above that"
        )));
    }
    let window = trained_with.window(generation);
    let needed = window.clone().filter(|&each| settings.window(generation).contains(&each));
    let gone = needed.filter(|&each| !parent.run().games(each).is_file()).count();
    if gone > 0 {
        return Err(refusal(format!(
            "it needs the games of generations {} to {} from its run's folder games, and {gone} of those files are gone; \
             a run keeps them for its newest three checkpoints, or for all with `--set replay.keep_all=true`; \
             to go on from the model alone, use --init",
            window.start(),
            window.end()
        )));
    }
    let checkpoint = Checkpoint { settings: settings.to_toml(), ..checkpoint };
    Ok(Start { settings, checkpoint, notes, parent: Some(parent), stated: None })
}

impl RunWriter {
    /// Copies what a fork takes from its parent. The checkpoint comes last, so a fork that is cut short begins again.
    pub fn inherit(
        &self,
        parent: &Parent,
        settings: &Settings,
        checkpoint: &Checkpoint,
    ) -> Result<(), RunError> {
        let from = parent.run();
        let json = serde_json::to_vec_pretty(parent)
            .map_err(|fault| RunError::writing(self.dir().path())(fault.into()))?;
        self.change(|to| save(&to.path().join(PARENT), &json))?;
        self.save_config(&checkpoint.settings)?;
        let copy = |source: PathBuf, target: PathBuf| match fs::read(&source) {
            Ok(bytes) => save(&target, &bytes),
            // A wider window than the parent's goes without its older games, as it would in the parent.
            Err(fault) if fault.kind() == ErrorKind::NotFound => Ok(()),
            Err(fault) => Err(RunError::reading(&source)(LoadError::Io(fault))),
        };
        for generation in settings.window(parent.generation) {
            self.change(|to| copy(from.games(generation), to.games(generation)))?;
        }
        for generation in from.rated_models().into_iter().filter(|&each| each <= parent.generation) {
            self.change(|to| copy(from.rated_model(generation), to.rated_model(generation)))?;
        }
        let text = from.metrics_text()?;
        let shared =
            stored_metrics::parse(&text).filter(|(_, metrics)| metrics.generation <= parent.generation);
        let lines: String = shared.flat_map(|(line, _)| [line, "\n"]).collect();
        self.change(|to| save(&to.metrics(), lines.as_bytes()))?;
        self.save_checkpoint(checkpoint)
    }
}
