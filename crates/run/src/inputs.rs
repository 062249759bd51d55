//! What a run depends on beside its settings, so that a change is noticed when it resumes.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use uttt_files::LoadError;

use crate::settings::SettingsError;
use crate::writer::save;
use crate::{RunDir, RunError, RunWriter};

/// The contents of `inputs.json`. A run with neither has no such file.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// The checksum of each source, file of openings and teacher, by its name in the settings.
    pub checksums: BTreeMap<String, u32>,
    /// The `--time` that the run began with.
    pub time: Option<Duration>,
}

impl Inputs {
    /// Notes the checksum of the input of this name, or refuses it if the run knows it by another.
    pub fn confirm(&mut self, name: &str, checksum: u32) -> Result<(), RunError> {
        if *self.checksums.entry(name.into()).or_insert(checksum) == checksum {
            return Ok(());
        }
        let reason = "it has changed since this run began to use it; restore it, start another run with --run, \
                      or give the run what it holds now under another name";
        Err(RunError::Conflict(SettingsError::new(name, reason)))
    }
}

fn path(dir: &RunDir) -> PathBuf {
    dir.path().join("inputs.json")
}

impl RunDir {
    /// What the run has noted of its inputs.
    pub fn inputs(&self) -> Result<Inputs, RunError> {
        let path = path(self);
        match fs::read(&path).and_then(|bytes| serde_json::from_slice(&bytes).map_err(io::Error::other)) {
            Err(fault) if matches!(fault.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                Ok(Inputs::default())
            }
            Err(fault) if fault.kind() == ErrorKind::Other => {
                let reason =
                    format!("it is damaged ({fault}); delete it to go on with the inputs as they are now");
                Err(SettingsError::new(&path.display().to_string(), reason).into())
            }
            read => read.map_err(|fault| RunError::reading(&path)(LoadError::Io(fault))),
        }
    }
}

impl RunWriter {
    /// Saves what the run knows of its inputs, if that is news.
    pub fn save_inputs(&self, inputs: &Inputs) -> Result<(), RunError> {
        if self.dir().inputs().is_ok_and(|saved| saved == *inputs) {
            return Ok(());
        }
        let json = serde_json::to_vec_pretty(inputs).expect("they are plain data");
        self.change(|dir| save(&path(dir), &json))
    }
}
