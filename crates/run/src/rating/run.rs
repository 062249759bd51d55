//! What a run's directory says of it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};

use crate::settings::{Config, Settings};
use crate::{Evaluation, Match, Metrics, Parent, RunDir};
use serde::Serialize;
use uttt_files::text::printable;
use uttt_game::Rules;
use uttt_network::{Model, load_model};

use crate::rating::pool::Participant;
use crate::rating::{RatingError, Warning, links, warnings};

/// Whether a run will go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// A trainer works in it.
    Training,
    /// It has generations left, and no trainer.
    Stopped,
    /// It has done them all.
    Finished,
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Status::Training => "training",
            Status::Stopped => "stopped",
            Status::Finished => "finished",
        })
    }
}

/// A run as it was when it was read.
pub struct Run {
    /// What people call it.
    pub name: String,
    /// Where it is.
    pub dir: RunDir,
    /// Its settings, if they can be read.
    pub settings: Option<Settings>,
    /// Its generations.
    pub history: Vec<Metrics>,
    /// Whether it will go on.
    pub status: Status,
    /// Where it was forked from.
    pub parent: Option<Parent>,
    pub(crate) links: Vec<Match<Participant>>,
    /// By generation, for the models that have one on record or on disk.
    pub(crate) fingerprints: BTreeMap<u32, u32>,
}

impl Run {
    /// The most runs that are compared at once.
    pub const MAX_COMPARED: usize = 64;

    /// `path` if it is a run, and else the runs that lie directly in it, as a sweep's do.
    pub fn within(path: &Path) -> Vec<PathBuf> {
        let is_run = |path: &PathBuf| RunDir::new(path).is_run() || RunDir::new(path).metrics().is_file();
        if is_run(&path.into()) {
            return vec![path.into()];
        }
        let entries = path.read_dir().into_iter().flatten().flatten();
        let mut runs = Vec::from_iter(entries.map(|entry| entry.path()).filter(is_run));
        runs.sort();
        runs
    }

    /// A name for each run. The checksum that ends the name of a sweep's run is left out, unless it is needed.
    pub fn names(paths: &[PathBuf]) -> Vec<String> {
        fn plain(name: &str) -> &str {
            let is_checksum = |tail: &str| tail.len() == 8 && u32::from_str_radix(tail, 16).is_ok();
            let parts =
                name.rsplit_once('-').filter(|(head, tail)| head.contains("-seed") && is_checksum(tail));
            parts.map_or(name, |(head, _)| head)
        }
        let names = short_names(paths);
        let is_clear = |name: &String| names.iter().all(|other| other == name || plain(other) != plain(name));
        names.iter().map(|name| if is_clear(name) { plain(name) } else { name }.to_owned()).collect()
    }

    /// A name and a directory for each different run [within](Run::within) `paths`.
    pub fn find(paths: &[PathBuf]) -> Result<Vec<(String, RunDir)>, RatingError> {
        let mut found = Vec::new();
        for path in paths {
            let own = Run::within(path);
            if own.is_empty() {
                return Err(RatingError::NoRun(path.clone()));
            }
            found.extend(own);
        }
        let mut runs: Vec<(String, RunDir)> = Vec::new();
        for (name, path) in Run::names(&found).into_iter().zip(&found) {
            if runs.iter().all(|(known, _)| *known != name) {
                runs.push((name, RunDir::new(path)));
            }
        }
        if runs.len() > Run::MAX_COMPARED { Err(RatingError::TooMany) } else { Ok(runs) }
    }

    /// The settings of the run in `dir`, if they can be read.
    pub fn saved_settings(dir: &RunDir) -> Option<Settings> {
        Config::read(&dir.config()).and_then(|config| Settings::saved(&config)).ok()
    }

    /// Reads a run, which may be training.
    pub fn read(name: &str, dir: &RunDir) -> Result<Run, RatingError> {
        // In this order, a trainer that finishes meanwhile is not taken for one that died.
        let is_in_use = dir.is_in_use();
        let history = dir.history()?;
        let settings = Run::saved_settings(dir);
        let done = history.last().map_or(0, |last| last.generation);
        let status = if settings.as_ref().is_some_and(|settings| done >= settings.generations) {
            Status::Finished
        } else if is_in_use {
            Status::Training
        } else {
            Status::Stopped
        };
        let fingerprints =
            history.iter().filter_map(|metrics| Some((metrics.generation, metrics.fingerprint?))).collect();
        let links = links::read(dir)?;
        let mut run = Run {
            name: name.into(),
            dir: dir.clone(),
            settings,
            history,
            status,
            parent: dir.parent(),
            links,
            fingerprints,
        };
        for generation in run.playable() {
            if !run.fingerprints.contains_key(&generation)
                && let Some(model) = run.model(generation)
            {
                run.fingerprints.insert(generation, model.fingerprint());
            }
        }
        Ok(run)
    }

    /// What seems to be going wrong.
    pub fn warnings(&self) -> Vec<Warning> {
        warnings(&self.history, &self.settings.clone().unwrap_or_else(Settings::baseline))
    }

    /// The generation that made its best model.
    pub fn best_generation(&self) -> u32 {
        self.history.last().map_or(0, |last| last.best_generation)
    }

    /// The newest generation that won an evaluation. A best model from between evaluations has no rating, and this stands for it.
    pub fn selected_generation(&self) -> u32 {
        let has_won =
            |metrics: &&Metrics| metrics.evaluation.as_ref().is_some_and(|evaluation| evaluation.promoted);
        self.history.iter().rfind(has_won).map_or(0, |metrics| metrics.generation)
    }

    /// Its rules, if its settings are known.
    pub fn rules(&self) -> Option<Rules> {
        self.settings.as_ref().map(|settings| settings.rules)
    }

    /// Its newest evaluation.
    pub fn last_evaluation(&self) -> Option<&Evaluation> {
        self.history.iter().rev().find_map(|metrics| metrics.evaluation.as_ref())
    }

    /// The budget that its models were last evaluated at.
    pub fn simulations(&self) -> Option<u32> {
        let recorded = self.last_evaluation().and_then(|evaluation| evaluation.simulations);
        recorded.or(self.settings.as_ref().map(|settings| settings.evaluation.simulations))
    }

    /// The trained generations whose models are still on disk, in rising order.
    pub(crate) fn playable(&self) -> Vec<u32> {
        let mut generations =
            [self.dir.rated_models(), self.dir.checkpoints(), vec![self.best_generation()]].concat();
        let done = self.history.last().map_or(0, |last| last.generation);
        generations.retain(|generation| (1..=done).contains(generation));
        generations.sort_unstable();
        generations.dedup();
        generations
    }

    /// `None` if its files are gone or damaged.
    pub(crate) fn model(&self, generation: u32) -> Option<Model> {
        let best = (generation == self.best_generation()).then(|| self.dir.best());
        let paths =
            [self.dir.rated_model(generation), self.dir.checkpoint(generation)].into_iter().chain(best);
        let is_it =
            |model: &Model| self.fingerprints.get(&generation).is_none_or(|&own| own == model.fingerprint());
        paths.filter_map(|path| load_model(&path).ok()).find(is_it)
    }

    /// One of its models in a pool, in which this run has the number `run`.
    pub(crate) fn participant(&self, run: usize, generation: u32, simulations: u32) -> Participant {
        match self.fingerprints.get(&generation) {
            Some(&fingerprint) => Participant::Model { fingerprint, simulations },
            None => Participant::Generation { run, generation, simulations },
        }
    }
}

/// A name for each of `paths`: its last part, with the parts before it where two would be the same.
pub fn short_names(paths: &[PathBuf]) -> Vec<String> {
    let full: Vec<PathBuf> =
        paths.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let tail = |path: &PathBuf, parts: usize| {
        let mut words: Vec<_> = path.iter().rev().take(parts).map(|part| part.to_string_lossy()).collect();
        words.reverse();
        printable(&words.join("/"))
    };
    let name = |path: &PathBuf| {
        let is_clear = |&parts: &usize| {
            full.iter().all(|other| other == path || tail(other, parts) != tail(path, parts))
        };
        tail(path, (1..path.iter().count()).find(is_clear).unwrap_or(usize::MAX))
    };
    full.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_as_short_as_keeps_them_apart() {
        let paths = ["runs/quick", "a/best.uttt", "b/best.uttt"].map(Into::into);
        assert_eq!(super::short_names(&paths), ["quick", "a/best.uttt", "b/best.uttt"]);
    }
}
