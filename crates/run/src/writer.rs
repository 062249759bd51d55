//! The one process that may change a run.

use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::Path;

use uttt_files::{Lock, LockError, TEMPORARY_PREFIX, write_atomically};
use uttt_network::{Checkpoint, Model};

use crate::directory::{CHECKPOINTS, GAMES, RATED, Series};
use crate::{Metrics, RunDir, RunError, stored_metrics, tensorboard};

/// A run directory, locked until this value is dropped or its process ends.
pub struct RunWriter {
    dir: RunDir,
    lock: Lock,
}

impl RunWriter {
    /// Locks `dir`, making it if need be. A directory that holds other people's files under our names is refused.
    pub fn lock(dir: RunDir) -> Result<RunWriter, RunError> {
        if let Some(taken) =
            [dir.config(), dir.metrics(), dir.best()].into_iter().find(|path| path.exists() && !dir.is_run())
        {
            return Err(RunError::Occupied(taken));
        }
        fs::create_dir_all(dir.path()).map_err(RunError::writing(dir.path()))?;
        let lock = Lock::acquire(&dir.lock()).map_err(|fault| match fault {
            LockError::Held => RunError::Locked(dir.path().to_owned()),
            LockError::Open(fault) => RunError::Write { path: dir.lock(), fault },
            fault @ LockError::Unsupported(_) => RunError::Unlockable(dir.path().to_owned(), fault),
        })?;
        for folder in ["", CHECKPOINTS.folder, GAMES.folder, RATED.folder].map(|name| dir.path().join(name)) {
            fs::create_dir_all(&folder).map_err(RunError::writing(&folder))?;
            for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
                if entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX) {
                    remove(&entry.path())?;
                }
            }
        }
        Ok(RunWriter { dir, lock })
    }

    /// The run's paths.
    pub fn dir(&self) -> &RunDir {
        &self.dir
    }

    /// The run's paths, as long as the run there is still the one that was locked.
    fn own_dir(&self) -> Result<&RunDir, RunError> {
        if self.lock.is_in_place() { Ok(&self.dir) } else { Err(RunError::Gone(self.dir.path().to_owned())) }
    }

    /// Makes a change to the run. If the run goes away in the middle of it, that is the cause that is named.
    pub(crate) fn change(&self, write: impl FnOnce(&RunDir) -> Result<(), RunError>) -> Result<(), RunError> {
        write(self.own_dir()?).or_else(|fault| self.own_dir().and(Err(fault)))
    }

    /// Saves the resolved settings.
    pub fn save_config(&self, toml: &str) -> Result<(), RunError> {
        self.change(|dir| save_if_changed(&dir.config(), toml.as_bytes()))
    }

    /// Saves the best model of `checkpoint`: its newest if that generation's `metrics` say so, and else the selected one.
    pub fn save_best(&self, checkpoint: &Checkpoint, metrics: Option<&Metrics>) -> Result<(), RunError> {
        let is_newest = metrics.is_some_and(|metrics| metrics.best_generation == checkpoint.generation);
        let model = if is_newest { &checkpoint.model } else { &checkpoint.best };
        self.change(|dir| save_if_changed(&dir.best(), &model.to_bytes()))
    }

    /// Saves the model of a generation that was rated.
    pub fn save_rated_model(&self, generation: u32, model: &Model) -> Result<(), RunError> {
        self.change(|dir| save(&dir.rated_model(generation), &model.to_bytes()))
    }

    /// Saves a generation's games.
    pub fn save_games(&self, generation: u32, bytes: &[u8]) -> Result<(), RunError> {
        self.change(|dir| save(&dir.games(generation), bytes))
    }

    /// Saves a checkpoint, which completes its generation.
    pub fn save_checkpoint(&self, checkpoint: &Checkpoint) -> Result<(), RunError> {
        self.change(|dir| save(&dir.checkpoint(checkpoint.generation), &checkpoint.to_bytes()))
    }

    /// Adds a generation to the metrics.
    pub fn append_metrics(&self, metrics: &Metrics) -> Result<(), RunError> {
        let line = serde_json::to_string(metrics).expect("metrics are plain data") + "\n";
        self.change(|dir| append(&dir.metrics(), line.as_bytes()))?;
        self.change(|dir| append(&dir.events(), &tensorboard::event(metrics)))
    }

    /// Drops the metrics after `generation`, and any line that a crash tore, and returns the last that is left.
    pub fn rewind_metrics(&self, generation: u32) -> Result<Option<Metrics>, RunError> {
        if let Some(last) = self.whole_last_metrics().filter(|last| last.generation == generation) {
            return Ok(Some(last));
        }
        let text = self.dir.metrics_text()?;
        let mut kept = String::new();
        let mut last = None;
        let mut events = tensorboard::header();
        for (line, metrics) in
            stored_metrics::parse(&text).filter(|(_, metrics)| metrics.generation <= generation)
        {
            kept.extend([line, "\n"]);
            events.extend(tensorboard::event(&metrics));
            last = Some(metrics);
        }
        self.change(|dir| save_if_changed(&dir.metrics(), kept.as_bytes()))?;
        // TensorBoard never reads a file again from its start, so events that must change go into a new one.
        self.change(|dir| match fs::read(dir.events()) {
            Ok(old) if old == events => Ok(()),
            Ok(old) if events.starts_with(&old) => append(&dir.events(), &events[old.len()..]),
            Ok(_) => save(&dir.next_events(), &events),
            Err(_) => save(&dir.events(), &events),
        })?;
        Ok(last)
    }

    /// The metrics that both files end with, if they do. It reads their ends alone, so a long run resumes as fast as a short one.
    fn whole_last_metrics(&self) -> Option<Metrics> {
        let end = tail(&self.dir.metrics()).ok()?;
        let line = end.strip_suffix(b"\n")?.rsplit(|&byte| byte == b'\n').next()?;
        let last = serde_json::from_slice(line).ok()?;
        tail(&self.dir.events()).ok()?.ends_with(&tensorboard::event(&last)).then_some(last)
    }

    /// Deletes the checkpoints that `keep` refuses.
    pub fn prune_checkpoints(&self, keep: impl Fn(u32) -> bool) -> Result<(), RunError> {
        self.prune(CHECKPOINTS, keep)
    }

    /// Deletes the games of the generations that `keep` refuses.
    pub fn prune_games(&self, keep: impl Fn(u32) -> bool) -> Result<(), RunError> {
        self.prune(GAMES, keep)
    }

    /// Deletes the rated models that `keep` refuses.
    pub fn prune_rated_models(&self, keep: impl Fn(u32) -> bool) -> Result<(), RunError> {
        self.prune(RATED, keep)
    }

    fn prune(&self, series: Series, keep: impl Fn(u32) -> bool) -> Result<(), RunError> {
        let mut unwanted = self.dir.generations(series).into_iter().filter(|&generation| !keep(generation));
        unwanted.try_for_each(|generation| self.change(|dir| remove(&dir.file(series, generation))))
    }
}

/// Enough of the end of a file to hold any generation's metrics.
fn tail(path: &Path) -> io::Result<Vec<u8>> {
    const LENGTH: u64 = 64 << 10;
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(LENGTH)))?;
    file.take(LENGTH).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn save(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    write_atomically(path, bytes).map_err(RunError::writing(path))
}

fn save_if_changed(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    if fs::read(path).is_ok_and(|old| old == bytes) { Ok(()) } else { save(path, bytes) }
}

fn append(path: &Path, bytes: &[u8]) -> Result<(), RunError> {
    let mut file = File::options().create(true).append(true).open(path).map_err(RunError::writing(path))?;
    file.write_all(bytes).and_then(|()| file.sync_data()).map_err(RunError::writing(path))
}

fn remove(path: &Path) -> Result<(), RunError> {
    fs::remove_file(path).map_err(RunError::writing(path))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_run_that_is_deleted_during_a_write_is_named_as_the_cause() {
        let folder = tempfile::tempdir().unwrap();
        let writer = RunWriter::lock(RunDir::new(folder.path().join("r"))).unwrap();
        let blocked = writer.change(|dir| append(dir.path(), b"not a file"));
        assert!(matches!(blocked, Err(RunError::Write { .. })));
        let deleted = writer.change(|dir| {
            fs::remove_dir_all(dir.path()).unwrap();
            append(&dir.metrics(), b"too late")
        });
        assert!(matches!(deleted, Err(RunError::Gone(_))));
    }
}
