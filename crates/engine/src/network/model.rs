//! A network's float weights, and the file that holds them.

use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_game::text::excerpt;
use uttt_game::{Rng, Rules};

use super::{HEADS, HIDDEN_STEP, INPUTS, MAX_HIDDEN, VALUE_WIDTH};
use crate::store::{Format, LoadError};

const FORMAT: Format = Format { magic: *b"UTTTMODL", version: 1, noun: "model" };

/// Names the inputs and the shape of the network.
const ARCHITECTURE: &str = "lines-1";

/// No trained weight comes near this. Below it, no sum in the network can overflow a float.
const MAX_WEIGHT: f32 = 1e4;

/// A dense layer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layer {
    /// A row for each input, with a weight for each output.
    pub weights: Vec<f32>,
    /// A bias for each output.
    pub bias: Vec<f32>,
}

/// The payload of a model file. A new architecture gets a new name, and needs no new format version.
#[derive(Serialize, Deserialize)]
struct Stored {
    rules: Rules,
    architecture: String,
    layers: Vec<Layer>,
}

/// A network's weights and the rules it was trained for. It can be played, or trained further.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    rules: Rules,
    layers: [Layer; 3],
}

/// The inputs and outputs of each layer.
fn shapes(hidden: usize) -> [(usize, usize); 3] {
    [(INPUTS, hidden), (hidden, HEADS), (VALUE_WIDTH, 3)]
}

impl Model {
    /// A model from its input, head and value layers, or what is wrong with them.
    pub fn new(rules: Rules, layers: [Layer; 3]) -> Result<Model, &'static str> {
        let hidden = layers[0].bias.len();
        let fits = |(layer, (inputs, outputs)): (&Layer, (usize, usize))| {
            layer.bias.len() == outputs && layer.weights.len() == inputs * outputs
        };
        let width_is_allowed = (1..=MAX_HIDDEN).contains(&hidden) && hidden.is_multiple_of(HIDDEN_STEP);
        if !width_is_allowed || !layers.iter().zip(shapes(hidden)).all(fits) {
            return Err("its layers have the wrong sizes");
        }
        let in_range = |values: &[f32]| values.iter().all(|value| value.abs() <= MAX_WEIGHT);
        if !layers.iter().all(|layer| in_range(&layer.weights) && in_range(&layer.bias)) {
            return Err("some weights are huge or not numbers");
        }
        Ok(Model { rules, layers })
    }

    /// An untrained model.
    ///
    /// # Panics
    /// Unless `hidden` is a multiple of [`HIDDEN_STEP`] up to [`MAX_HIDDEN`].
    pub fn random(rules: Rules, hidden: usize, rng: &mut Rng) -> Model {
        // About 80 inputs are active. Small later layers start the policy and the value near uniform.
        let mut ranges = [0.08, (1.0 / hidden as f32).sqrt(), 0.1].into_iter();
        let layers = shapes(hidden).map(|(inputs, outputs)| {
            let range = ranges.next().unwrap_or_default();
            let weights = (0..inputs * outputs).map(|_| (2.0 * rng.unit() - 1.0) * range).collect();
            Layer { weights, bias: vec![0.0; outputs] }
        });
        Model::new(rules, layers).expect("the width was checked")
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

    /// The width of the hidden layer.
    pub fn hidden(&self) -> usize {
        self.layers[0].bias.len()
    }

    /// The input, head and value layers.
    pub fn layers(&self) -> &[Layer; 3] {
        &self.layers
    }

    /// The bytes of a model file. They depend on the weights and the rules alone.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&Stored {
            rules: self.rules,
            architecture: ARCHITECTURE.into(),
            layers: self.layers.to_vec(),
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
        let layers =
            stored.layers.try_into().map_err(|_| FORMAT.damaged("it has the wrong number of layers"))?;
        Model::new(stored.rules, layers).map_err(|reason| FORMAT.damaged(reason))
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
        let model = Model::random(Rules::Codingame, 64, &mut Rng::new(1));
        assert_eq!(Model::from_bytes(&model.to_bytes()).unwrap(), model);
    }

    #[test]
    fn a_sound_file_with_unsound_contents_is_refused() {
        let message = |architecture: &str, spoil: fn(&mut Vec<Layer>)| {
            let mut layers = Model::random(Rules::Standard, 64, &mut Rng::new(1)).layers.to_vec();
            spoil(&mut layers);
            let stored = Stored { rules: Rules::Standard, architecture: architecture.into(), layers };
            Model::from_bytes(&FORMAT.encode(&stored)).unwrap_err().to_string()
        };
        assert!(message("lines-9", |_| {}).contains("upgrade uttt"));
        assert!(message(ARCHITECTURE, |layers| layers[1].weights[7] = f32::NAN).contains("not numbers"));
        assert!(message(ARCHITECTURE, |layers| layers[0].weights.truncate(9)).contains("wrong sizes"));
        assert!(message(ARCHITECTURE, |layers| layers.truncate(2)).contains("number of layers"));
    }
}
