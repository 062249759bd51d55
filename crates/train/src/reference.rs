//! The network computed wholly by burn, in floats: the standard that the playing network is held to.

use burn::tensor::activation::softmax;
use burn::tensor::{Device, Tensor};
use uttt_engine::network::{self, Evaluation, Features, Layout};
use uttt_engine::{Model, Network};
use uttt_game::{Position, Rng};

use crate::network::{Inputs, Net, values};

/// The largest gap in any probability that a playing network may have.
const MAX_DRIFT: f32 = 0.1;

/// A model in burn, with some positions already encoded for it.
pub struct Reference {
    net: Net,
    layout: Layout,
    table: Tensor<2>,
    inputs: Inputs,
}

impl Reference {
    /// Prepares burn to evaluate `positions`, of which there must be some, as one batch.
    pub fn new(model: &Model, positions: &[Position]) -> Reference {
        let encode = |position: &Position| {
            let mut features = Features::default();
            features.encode(position);
            features
        };
        let device: Device = Device::flex();
        let features: Vec<Features> = positions.iter().map(encode).collect();
        let net = Net::new(model.weights(), &device);
        let layout = Layout::new(model.size());
        Reference { table: net.table(&layout), inputs: Inputs::new(&features, &device), net, layout }
    }

    /// Runs the network, and returns the logit of each legal move and the chances of each position.
    pub fn forward(&self) -> (Vec<f32>, Vec<f32>) {
        let logits = self.net.logits(&self.layout, self.table.clone(), self.inputs.clone());
        (values(logits.moves), values(softmax(logits.value, 1)))
    }

    /// The largest gap between a probability from the playing network and the same from burn, over 1,000 positions.
    /// A gap that is too large is an error.
    pub fn check(model: &Model) -> Result<f32, String> {
        let positions: Vec<Position> = Position::random_walk(model.rules(), Rng::new(0)).take(1000).collect();
        let reference = Reference::new(model, &positions);
        let playing = Network::new(model);
        let (logits, chances) = reference.forward();
        let mut gaps = Vec::new();
        let mut logits = logits.into_iter();
        let mut features = Features::default();
        let mut evaluation = Evaluation::default();
        for (position, chances) in positions.iter().zip(chances.chunks(3)) {
            let mut policy: Vec<f32> = logits.by_ref().take(position.legal_moves().len()).collect();
            network::softmax(&mut policy);
            playing.evaluate(position, &mut features, &mut evaluation);
            let ours = evaluation.policy().iter().copied().chain(evaluation.wdl.to_array());
            gaps.extend(ours.zip(policy.iter().chain(chances)).map(|(ours, burns)| (ours - burns).abs()));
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
    use uttt_engine::Size;
    use uttt_game::Rules;

    use super::*;

    #[test]
    fn the_playing_network_agrees_with_burn() {
        for width in Size::WIDTHS {
            let size = Size { width, rounds: 2 };
            // Scaled up to give the sharper policies and values of a trained network.
            let weights = Model::random(Rules::Standard, size, &mut Rng::new(1))
                .weights()
                .iter()
                .map(|weight| 1.1 * weight)
                .collect();
            let drift = Reference::check(&Model::new(Rules::Standard, size, weights).unwrap()).unwrap();
            assert!(drift > 0.0 && drift < 0.02, "{drift}");
        }
    }
}
