//! A network's float weights, and the file that holds them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_files::text::excerpt;
use uttt_files::{Format, LoadError};
use uttt_game::{Rng, Rules};

use crate::{Shape, ShapeError};

const FORMAT: Format = Format { magic: *b"UTTTMODL", version: 1, noun: "model" };

/// No trained weight comes near this. Below it, no sum in the network can overflow a float.
const MAX_WEIGHT: f32 = 1e3;

const WRONG_SIZES: &str = "its layers have the wrong sizes";

/// The payload of a model file. A new architecture gets a new name, and needs no new format version.
#[derive(Serialize, Deserialize)]
struct Stored {
    rules: Rules,
    architecture: String,
    /// The value of each of the architecture's dimensions.
    dimensions: Vec<usize>,
    weights: Vec<f32>,
}

/// A network's weights and the rules it was trained for. It can be played, or trained further.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    rules: Rules,
    shape: Shape,
    weights: Vec<f32>,
}

impl Model {
    /// A model from weights in the order of its shape's matrices, or what is wrong with them.
    pub fn new(rules: Rules, shape: Shape, weights: Vec<f32>) -> Result<Model, &'static str> {
        if weights.len() != shape.weight_count() {
            return Err(WRONG_SIZES);
        }
        if !weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT) {
            return Err("some weights are huge or not numbers");
        }
        Ok(Model { rules, shape, weights })
    }

    /// An untrained model.
    pub fn random(rules: Rules, shape: Shape, rng: &mut Rng) -> Model {
        let mut weights = Vec::new();
        for matrix in shape.matrices() {
            weights.extend(matrix.range().map(|_| (2.0 * rng.unit() - 1.0) * matrix.spread));
        }
        Model { rules, shape, weights }
    }

    /// An untrained model for tests, whose biases and variations are not zero. Those would hide a misplaced one.
    #[cfg(test)]
    pub(crate) fn varied(shape: Shape, rng: &mut Rng) -> Model {
        let mut model = Model::random(Rules::Standard, shape, rng);
        model.weights.iter_mut().for_each(|weight| *weight += 0.2 * (rng.unit() - 0.5));
        model
    }

    /// The rules that the model was trained for.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// The same weights, to be trained for other rules.
    #[must_use]
    pub fn with_rules(self, rules: Rules) -> Model {
        Model { rules, ..self }
    }

    /// Its architecture and dimensions.
    pub fn shape(&self) -> &Shape {
        &self.shape
    }

    /// The weights, in the order of its shape's matrices.
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The bytes of a model file. They depend on the weights, the shape and the rules alone.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&Stored {
            rules: self.rules,
            architecture: self.shape.architecture().name.into(),
            dimensions: self.shape.dimensions().to_vec(),
            weights: self.weights.clone(),
        })
    }

    /// A number that tells this model from others: its file's checksum.
    pub fn fingerprint(&self) -> u32 {
        self.to_bytes().last_chunk().map_or(0, |checksum| u32::from_le_bytes(*checksum))
    }

    /// Reads the bytes of a model file.
    pub fn from_bytes(bytes: &[u8]) -> Result<Model, LoadError> {
        let stored: Stored = FORMAT.decode(bytes)?;
        let shape = Shape::new(&stored.architecture, stored.dimensions).map_err(|fault| match fault {
            ShapeError::Architecture(name) => {
                LoadError::Newer(FORMAT.noun, format!("the network {}", excerpt(&name)))
            }
            ShapeError::Count => FORMAT.damaged(&fault.to_string()),
            ShapeError::Value(..) => FORMAT.damaged(WRONG_SIZES),
        })?;
        Model::new(stored.rules, shape, stored.weights).map_err(|reason| FORMAT.damaged(reason))
    }

    /// Reads a model file.
    pub fn load(path: &Path) -> Result<Model, LoadError> {
        Model::from_bytes(&FORMAT.read(path)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_survives_its_file() {
        let model = Model::random(Rules::Codingame, Shape::smallest(), &mut Rng::new(1));
        assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
    }

    #[test]
    fn a_sound_file_with_unsound_contents_is_refused() {
        let message = |spoil: fn(&mut Stored)| {
            let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
            let mut stored = FORMAT.decode(&model.to_bytes()).unwrap();
            spoil(&mut stored);
            Model::from_bytes(&FORMAT.encode(&stored)).unwrap_err().to_string()
        };
        assert!(message(|stored| stored.architecture = "boards-9".into()).contains("upgrade uttt"));
        assert!(message(|stored| stored.weights[7] = f32::NAN).contains("not numbers"));
        assert!(message(|stored| stored.weights.truncate(9)).contains("wrong sizes"));
        assert!(message(|stored| stored.dimensions[1] = usize::MAX).contains("wrong sizes"));
        assert!(message(|stored| stored.dimensions.clear()).contains("wrong dimensions"));
    }
}
