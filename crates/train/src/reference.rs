//! The network computed wholly by burn, in floats: the standard that the playing network is held to.

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use uttt_engine::network::{self, Evaluation, Features, HEADS, INPUTS, TAG_HEADS};
use uttt_engine::{Model, Network};
use uttt_game::{Position, Rng};

use crate::network::{Net, matrix, values};

/// The largest gap in any probability that a playing network may have.
const MAX_DRIFT: f32 = 0.1;

/// A row for each position, with a 1 for each active input and for the bias.
pub(crate) fn dense_inputs<'a>(positions: impl Iterator<Item = &'a [u16]>, device: &Device) -> Tensor<2> {
    let rows: Vec<[f32; INPUTS + 1]> = positions
        .map(|active| {
            let mut row = [0.0; INPUTS + 1];
            active.iter().map(|&input| usize::from(input)).chain([INPUTS]).for_each(|input| row[input] = 1.0);
            row
        })
        .collect();
    let count = rows.len();
    matrix(rows.into_flattened(), count, device)
}

/// A model in burn, with some positions already encoded for it.
pub struct Reference {
    net: Net,
    features: Vec<Features>,
    inputs: Tensor<2>,
}

impl Reference {
    /// Prepares burn to evaluate `positions`, of which there must be some, as one batch.
    pub fn new(model: &Model, positions: &[Position]) -> Reference {
        let encode = |position: &Position| {
            let mut features = Features::default();
            features.encode(position);
            features
        };
        let (device, features): (Device, Vec<Features>) =
            (Device::flex(), positions.iter().map(encode).collect());
        Reference {
            net: Net::new(model, &device),
            inputs: dense_inputs(features.iter().map(Features::active), &device),
            features,
        }
    }

    /// Runs the network, and returns each position's heads and its chances.
    pub fn forward(&self) -> (Vec<f32>, Vec<f32>) {
        let heads = self.net.heads(self.inputs.clone().matmul(self.net.input.val()));
        (values(heads.clone()), values(softmax(self.net.value_logits(heads), 1)))
    }

    /// The largest gap between a probability from the playing network and the same from burn, over 1,000 positions.
    /// A gap that is too large is an error.
    pub fn check(model: &Model) -> Result<f32, String> {
        let positions: Vec<Position> = Position::random_walk(model.rules(), Rng::new(0)).take(1000).collect();
        let (reference, playing) = (Reference::new(model, &positions), Network::new(model));
        let ((heads, chances), mut evaluation, mut gaps) =
            (reference.forward(), Evaluation::default(), Vec::new());
        for (index, (position, features)) in positions.iter().zip(&reference.features).enumerate() {
            let heads = &heads[index * HEADS..];
            let mut policy: Vec<f32> =
                features.tags().map(|(mv, tag)| heads[mv.index()] + heads[TAG_HEADS + tag]).collect();
            network::softmax(&mut policy);
            playing.evaluate(position, &mut evaluation);
            let ours = evaluation.policy().iter().copied().chain(evaluation.wdl.to_array());
            gaps.extend(
                ours.zip(policy.iter().chain(&chances[3 * index..][..3]))
                    .map(|(ours, burns)| (ours - burns).abs()),
            );
        }
        // In this order a NaN is the largest.
        match gaps.into_iter().max_by(f32::total_cmp).unwrap_or(0.0) {
            drift @ ..=MAX_DRIFT => Ok(drift),
            drift => Err(format!("the playing network differs from the trained one by {drift}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rules;

    use super::*;

    #[test]
    fn the_playing_network_agrees_with_burn() {
        let mut rng = Rng::new(1);
        // Scaled up to give the sharp policies and values of a trained network.
        let mut layers = Model::random(Rules::Standard, 192, &mut rng).layers().clone();
        for layer in &mut layers {
            layer.weights.iter_mut().for_each(|weight| *weight *= 3.0);
            layer.bias.iter_mut().for_each(|bias| *bias = rng.unit() - 0.5);
        }
        let drift = Reference::check(&Model::new(Rules::Standard, layers).unwrap()).unwrap();
        assert!(drift > 0.0 && drift < 0.01, "{drift}");
    }
}
