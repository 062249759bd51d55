//! Where a run's files are.

use std::io;
use std::path::{Path, PathBuf};

use uttt_files::{LoadError, Lock};
use uttt_network::BEST_MODEL;

use crate::{Metrics, RunError, stored_metrics};

/// The paths of a run. Making one touches nothing.
#[derive(Clone, Debug)]
pub struct RunDir(PathBuf);

/// A folder with a file for each of some generations.
#[derive(Clone, Copy)]
pub(crate) struct Series {
    pub(crate) folder: &'static str,
    extension: &'static str,
}

/// TensorBoard reads the files with `tfevents` in their names, in the order of those names.
const EVENTS: &str = "events.out.tfevents.uttt";

pub(crate) const CHECKPOINTS: Series = Series { folder: "checkpoints", extension: "ckpt" };
pub(crate) const GAMES: Series = Series { folder: "games", extension: "games" };
pub(crate) const RATED: Series = Series { folder: "rated", extension: "uttt" };

impl RunDir {
    /// The run at `path`.
    pub fn new(path: impl Into<PathBuf>) -> RunDir {
        RunDir(path.into())
    }

    /// The directory itself.
    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The resolved settings.
    pub fn config(&self) -> PathBuf {
        self.0.join("config.toml")
    }

    /// The metrics.
    pub fn metrics(&self) -> PathBuf {
        self.0.join("metrics.jsonl")
    }

    /// The figures of the generations so far. They can be read while a trainer works.
    pub fn history(&self) -> Result<Vec<Metrics>, RunError> {
        Ok(stored_metrics::parse(&self.metrics_text()?).map(|(_, metrics)| metrics).collect())
    }

    pub(crate) fn metrics_text(&self) -> Result<String, RunError> {
        match std::fs::read(self.metrics()) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(fault) if fault.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            Err(fault) => Err(RunError::Read { path: self.metrics(), fault: LoadError::Io(fault) }),
        }
    }

    /// The newest file with the metrics for TensorBoard.
    pub(crate) fn events(&self) -> PathBuf {
        self.numbered_events(self.newest_events())
    }

    /// The file that would follow it.
    pub(crate) fn next_events(&self) -> PathBuf {
        self.numbered_events(self.newest_events() + 1)
    }

    fn newest_events(&self) -> u64 {
        let entries = std::fs::read_dir(&self.0).into_iter().flatten().flatten();
        let number = |name: &str| name.strip_prefix(EVENTS)?.strip_prefix('.')?.parse::<u32>().ok();
        entries.filter_map(|entry| number(entry.file_name().to_str()?)).max().map_or(0, u64::from)
    }

    fn numbered_events(&self, number: u64) -> PathBuf {
        self.0.join(if number == 0 { EVENTS.to_owned() } else { format!("{EVENTS}.{number:06}") })
    }

    /// The best model.
    pub fn best(&self) -> PathBuf {
        self.0.join(BEST_MODEL)
    }

    /// The checkpoint of a generation.
    pub fn checkpoint(&self, generation: u32) -> PathBuf {
        self.file(CHECKPOINTS, generation)
    }

    /// The self-play games of a generation.
    pub fn games(&self, generation: u32) -> PathBuf {
        self.file(GAMES, generation)
    }

    /// The generations whose games are kept, in rising order.
    pub fn played_generations(&self) -> Vec<u32> {
        self.generations(GAMES)
    }

    /// The generations that have a checkpoint, in rising order.
    pub fn checkpoints(&self) -> Vec<u32> {
        self.generations(CHECKPOINTS)
    }

    /// The model of a generation that was rated.
    pub fn rated_model(&self, generation: u32) -> PathBuf {
        self.file(RATED, generation)
    }

    /// The generations that have such a model, in rising order.
    pub fn rated_models(&self) -> Vec<u32> {
        self.generations(RATED)
    }

    /// The games that rate its models against those of other runs.
    pub fn links(&self) -> PathBuf {
        self.0.join("links.json")
    }

    /// Whether a trainer works here now.
    pub fn is_in_use(&self) -> bool {
        Lock::is_held(&self.lock())
    }

    /// Whether a trainer has ever worked here.
    pub fn is_run(&self) -> bool {
        self.lock().exists() || !self.checkpoints().is_empty()
    }

    pub(crate) fn lock(&self) -> PathBuf {
        self.0.join("run.lock")
    }

    pub(crate) fn file(&self, series: Series, generation: u32) -> PathBuf {
        self.0.join(series.folder).join(format!("gen-{generation:06}.{}", series.extension))
    }

    pub(crate) fn generations(&self, series: Series) -> Vec<u32> {
        let entries = std::fs::read_dir(self.0.join(series.folder)).into_iter().flatten().flatten();
        let generation = |path: PathBuf| {
            let number = path.file_stem()?.to_str()?.strip_prefix("gen-")?.parse().ok()?;
            (self.file(series, number) == path).then_some(number)
        };
        let mut generations: Vec<u32> = entries.filter_map(|entry| generation(entry.path())).collect();
        generations.sort_unstable();
        generations
    }
}
