//! A run's state after a generation. It lives beside the model, since any checkpoint can be played.

use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};

use crate::Model;

const FORMAT: Format = Format { magic: *b"UTTTCKPT", version: 1, noun: "checkpoint" };

/// With the games in the replay window, all that is needed to go on exactly as if the run had not stopped.
#[derive(Clone, Debug, PartialEq)]
pub struct Checkpoint {
    /// The generations that are done. Generation 0 is the starting model.
    pub generation: u32,
    /// The settings in force, as TOML.
    pub settings: String,
    /// The fingerprint of the model that `--init` gave, if any.
    pub init: Option<u32>,
    /// The newest model.
    pub model: Model,
    /// The winner so far.
    pub best: Model,
    /// The generation that made `best`.
    pub best_generation: u32,
    /// The optimiser's state, which only the learner reads.
    pub optimizer: Vec<u8>,
}

/// The payload of a checkpoint file. Its models are whole model files.
#[derive(Serialize, Deserialize)]
struct Stored {
    generation: u32,
    settings: String,
    init: Option<u32>,
    model: Vec<u8>,
    best: Vec<u8>,
    best_generation: u32,
    optimizer: Vec<u8>,
}

impl Checkpoint {
    /// Whether the winner so far is still the model that `--init` gave.
    pub fn has_start_as_best(&self) -> bool {
        self.init.is_some() && self.best_generation == 0
    }

    /// The bytes of a checkpoint file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let Checkpoint { generation, settings, init, model, best, best_generation, optimizer } = self.clone();
        let model = model.to_bytes();
        let best = best.to_bytes();
        FORMAT.encode(&Stored { generation, settings, init, model, best, best_generation, optimizer })
    }

    /// Reads a checkpoint file.
    pub fn load(path: &Path) -> Result<Checkpoint, LoadError> {
        Checkpoint::from_bytes(&FORMAT.read(path)?)
    }

    /// Reads the bytes of a checkpoint file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Checkpoint, LoadError> {
        let Stored { generation, settings, init, model, best, best_generation, optimizer } =
            FORMAT.decode(bytes)?;
        let model = Model::from_bytes(&model)?;
        let best = Model::from_bytes(&best)?;
        Ok(Checkpoint { generation, settings, init, model, best, best_generation, optimizer })
    }
}
