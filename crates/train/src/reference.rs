//! The network computed wholly by burn, in floats: the standard that the playing network is held to.

use burn::tensor::Device;
use burn::tensor::activation::softmax;
use uttt_game::{Position, Rng};
use uttt_network::training::{Logits, Weights, values};
use uttt_network::{Model, Network};

/// The largest gap in any probability that a playing network may have.
const MAX_DRIFT: f32 = 0.1;

/// A model in burn, with some positions already encoded for it.
pub struct Reference(Box<dyn Fn() -> Logits>);

impl Reference {
    /// Prepares burn to evaluate `positions`, of which there must be some, as one batch.
    pub fn new(model: &Model, positions: &[Position]) -> Reference {
        Reference(model.shape().definition().bind(Weights::new(model.weights(), &Device::flex()), positions))
    }

    /// Runs the network, and returns the logit of each legal move and the chances of each position.
    pub fn forward(&self) -> (Vec<f32>, Vec<f32>) {
        let logits = self.0();
        (values(logits.moves), values(softmax(logits.value, 1)))
    }

    /// The largest gap between a probability from the playing network and the same from burn, over 1,000 positions.
    /// A gap that is too large is an error.
    pub fn check(model: &Model) -> Result<f32, String> {
        let positions: Vec<Position> = Rng::new(0).positions(model.rules()).take(1000).collect();
        let reference = Reference::new(model, &positions);
        let mut playing = Network::new(model).evaluator();
        let (logits, chances) = reference.forward();
        let mut gaps = Vec::new();
        let mut logits = logits.into_iter();
        for (position, chances) in positions.iter().zip(chances.chunks(3)) {
            let mut policy: Vec<f32> = logits.by_ref().take(position.legal_moves().len()).collect();
            uttt_network::softmax(&mut policy);
            let prediction = playing.predict(position);
            let ours = prediction.policy().iter().copied().chain(prediction.wdl.to_array());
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
    use uttt_game::Rules;
    use uttt_network::Shape;

    use super::*;

    #[test]
    fn each_architectures_playing_network_agrees_with_burn() {
        for shape in Shape::samples() {
            let drift = Reference::check(&Model::random(Rules::Standard, shape, &mut Rng::new(1))).unwrap();
            assert!(drift > 0.0 && drift < 0.02, "{drift}");
        }
    }

    #[test]
    fn weights_that_the_playing_network_cannot_follow_are_refused() {
        let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
        let huge = model.weights().iter().map(|weight| 20.0 * weight).collect();
        assert!(Reference::check(&Model::new(Rules::Standard, Shape::smallest(), huge).unwrap()).is_err());
    }
}
