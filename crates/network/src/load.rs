//! Finding the model in whatever a user names.

use std::path::{Path, PathBuf};

use uttt_files::LoadError;

use crate::{Checkpoint, Model};

/// The file in a run's directory that holds its best model.
pub const BEST_MODEL: &str = "best.uttt";

/// Why a path gave no model.
#[derive(Debug, thiserror::Error)]
pub enum ModelFileError {
    /// This file could not be read.
    #[error("cannot read {0}: {1}")]
    Read(PathBuf, LoadError),
    /// This directory has no model.
    #[error(
        "{0} holds no {BEST_MODEL}; name a run that has finished a generation, a checkpoint or a model file"
    )]
    NoModel(PathBuf),
}

/// The model in a model file or a checkpoint, or the best one of a run directory.
pub fn load_model(path: &Path) -> Result<Model, ModelFileError> {
    if path.is_dir() {
        let best = path.join(BEST_MODEL);
        return if best.is_file() {
            load_model(&best)
        } else {
            Err(ModelFileError::NoModel(path.to_owned()))
        };
    }
    let loaded = match Model::load(path) {
        Err(foreign @ LoadError::Foreign(_)) => match Checkpoint::load(path) {
            Err(LoadError::Foreign(_)) => Err(foreign),
            checkpoint => checkpoint.map(|checkpoint| checkpoint.model),
        },
        model => model,
    };
    loaded.map_err(|fault| ModelFileError::Read(path.to_owned(), fault))
}
