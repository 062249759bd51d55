//! A network's float weights, and the file that holds them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_game::text::excerpt;
use uttt_game::{Rng, Rules};

use super::{Layout, Size};
use crate::store::{Format, LoadError};

const FORMAT: Format = Format { magic: *b"UTTTMODL", version: 1, noun: "model" };

/// Names the inputs and the shape of the network. Any change to either needs a new name, and the old code must stay.
const ARCHITECTURE: &str = "boards-1";

/// No trained weight comes near this. Below it, no sum in the network can overflow a float.
const MAX_WEIGHT: f32 = 1e3;

/// The payload of a model file. A new architecture gets a new name, and needs no new format version.
#[derive(Serialize, Deserialize)]
struct Stored {
    rules: Rules,
    architecture: String,
    /// The numbers that the architecture needs: here the width and the rounds.
    dimensions: Vec<usize>,
    weights: Vec<f32>,
}

/// A network's weights and the rules it was trained for. It can be played, or trained further.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    rules: Rules,
    size: Size,
    weights: Vec<f32>,
}

impl Model {
    /// A model from weights in the order of its [`Layout`], or what is wrong with them.
    pub fn new(rules: Rules, size: Size, weights: Vec<f32>) -> Result<Model, &'static str> {
        if !size.is_allowed() || weights.len() != Layout::new(size).count() {
            return Err("its layers have the wrong sizes");
        }
        if !weights.iter().all(|weight| weight.abs() <= MAX_WEIGHT) {
            return Err("some weights are huge or not numbers");
        }
        Ok(Model { rules, size, weights })
    }

    /// An untrained model.
    ///
    /// # Panics
    /// If `size` is not one that [`Size`] allows.
    pub fn random(rules: Rules, size: Size, rng: &mut Rng) -> Model {
        let ranges = Layout::new(size)
            .ranges
            .into_iter()
            .flat_map(|(matrix, range)| matrix.range().map(move |_| range));
        let weights = ranges.map(|range| (2.0 * rng.unit() - 1.0) * range).collect();
        Model::new(rules, size, weights).expect("the size was checked")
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

    /// How large the network is.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The weights, in the order of its [`Layout`].
    pub fn weights(&self) -> &[f32] {
        &self.weights
    }

    /// The bytes of a model file. They depend on the weights and the rules alone.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&Stored {
            rules: self.rules,
            architecture: ARCHITECTURE.into(),
            dimensions: vec![self.size.width, self.size.rounds],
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
        if stored.architecture != ARCHITECTURE {
            return Err(LoadError::Newer(
                FORMAT.noun,
                format!("the network {}", excerpt(&stored.architecture)),
            ));
        }
        let [width, rounds] = stored.dimensions[..] else {
            return Err(FORMAT.damaged("it has the wrong dimensions"));
        };
        Model::new(stored.rules, Size { width, rounds }, stored.weights)
            .map_err(|reason| FORMAT.damaged(reason))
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
        let model = Model::random(Rules::Codingame, Size::SMALLEST, &mut Rng::new(1));
        assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
    }

    #[test]
    fn a_sound_file_with_unsound_contents_is_refused() {
        let message = |spoil: fn(&mut Stored)| {
            let model = Model::random(Rules::Standard, Size::SMALLEST, &mut Rng::new(1));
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
