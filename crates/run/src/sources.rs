//! Games from anywhere: other runs, arrays and records.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use uttt_arena::Journal;
use uttt_files::LoadError;
use uttt_files::text::printable;
use uttt_game::{Record, RulesChoice};
use uttt_selfplay::{Shard, TrainingGame, read_arrays};

use crate::RunDir;

/// A fault in a source, with the file that it is in.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {}: {reason}", printable(&path.to_string_lossy()))]
pub struct SourceError {
    path: PathBuf,
    reason: String,
}

impl SourceError {
    /// The error for a fault in the file or folder at `path`.
    pub fn new(path: &Path, reason: impl ToString) -> SourceError {
        SourceError { path: path.into(), reason: reason.to_string() }
    }
}

/// The files of one source.
pub struct Source {
    path: PathBuf,
    files: Vec<PathBuf>,
    /// Whether it is a run in which a trainer works, so that its files come and go.
    pub is_changing: bool,
}

/// The files in `folder`, by name, but for hidden ones.
fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().to_string_lossy().starts_with('.') && entry.path().is_file() {
            files.push(entry.path());
        }
    }
    files.sort();
    Ok(files)
}

impl Source {
    /// The source at `path`: a run, a gauntlet's directory, a folder of files, or one file.
    pub fn find(path: &Path) -> Result<Source, SourceError> {
        let fault = |fault: io::Error| SourceError::new(path, fault);
        let kind = fs::metadata(path).map_err(fault)?;
        let run = RunDir::new(path);
        let files = if kind.is_file() {
            vec![path.into()]
        } else if !kind.is_dir() {
            return Err(SourceError::new(
                path,
                "it is read more than once, so it must be a file or a folder",
            ));
        } else if run.is_run() || !run.played_generations().is_empty() {
            run.played_generations().into_iter().map(|generation| run.games(generation)).collect()
        } else if let Some(records) = Journal::records_in(path) {
            vec![records]
        } else {
            files_in(path).map_err(fault)?
        };
        Ok(Source { path: path.into(), files, is_changing: run.is_in_use() })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A number that changes with the bytes of its files.
    pub fn checksum(&self) -> Result<u32, SourceError> {
        let mut sum = crc32c::Crc32cWriter::new(io::sink());
        for path in &self.files {
            let copied = File::open(path).and_then(|mut file| io::copy(&mut file, &mut sum));
            copied.map_err(|fault| SourceError::new(path, fault))?;
        }
        Ok(sum.crc32c())
    }

    /// Gives `take` each game that has a move to learn from. Its error is passed on, with the game's place.
    /// Memory holds one game, or one of a run's generations.
    pub fn read(
        &self,
        rules: RulesChoice,
        take: &mut dyn FnMut(TrainingGame) -> Result<(), String>,
    ) -> Result<(), SourceError> {
        self.files.iter().try_for_each(|path| {
            self.read_file(path, rules, take).map_err(|fault| SourceError::new(path, fault))
        })
    }

    fn read_file(
        &self,
        path: &Path,
        rules: RulesChoice,
        take: &mut dyn FnMut(TrainingGame) -> Result<(), String>,
    ) -> Result<(), String> {
        let mut take_at = |game: TrainingGame, unit: &str, number: u64| {
            if game.steps.is_empty() {
                Ok(())
            } else {
                take(game).map_err(|fault| format!("{unit} {number}: {fault}"))
            }
        };
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "npz" => read_arrays(path, rules.decide(None), &mut |game, row| take_at(game, "row", row)),
            "games" => match Shard::load(path) {
                // Its trainer has just dropped it from the window.
                Err(LoadError::Io(fault)) if self.is_changing && fault.kind() == io::ErrorKind::NotFound => {
                    Ok(())
                }
                Err(fault) => Err(fault.to_string()),
                Ok(shard) => shard
                    .games
                    .into_iter()
                    .zip(1..)
                    .try_for_each(|(game, number)| take_at(game, "game", number)),
            },
            _ => {
                let file = File::open(path).map_err(|fault| fault.to_string())?;
                Record::read_each(file, rules).zip(1..).try_for_each(|(record, number)| {
                    let record = record.map_err(|fault| format!("game {number}, {fault}"))?;
                    take_at(TrainingGame::from_record(&record), "game", number)
                })
            }
        }
    }
}
