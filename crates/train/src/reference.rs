//! The network computed wholly by burn, in floats: the standard that the playing network is held to.

use burn_tensor::Device;
use burn_tensor::activation::softmax;
use uttt_game::{Position, Rng};
use uttt_network::training::{Logits, Weights, values};
use uttt_network::{Model, Network, Prediction};

/// The largest gap in any probability that a playing network may have.
const MAX_DRIFT: f32 = 0.1;

/// A model in burn, with some positions already encoded for it.
pub struct Reference(Box<dyn Fn() -> Logits>);

impl Reference {
    /// Prepares burn to evaluate `positions`, of which there must be some, as one batch.
    pub fn new(model: &Model, positions: &[Position]) -> Reference {
        Reference(model.shape().definition().bind(Weights::new(model.weights(), &Device::flex()), positions))
    }

    /// Runs the network, and returns the logits of the 81 squares and the chances of each position.
    pub fn forward(&self) -> (Vec<f32>, Vec<f32>) {
        let logits = self.0();
        (values(logits.moves), values(softmax(logits.value, 1)))
    }

    /// The largest gap between a probability from the playing network and the same from burn, over 1,000 positions.
    /// A gap that is too large is an error.
    pub fn check(model: &Model) -> Result<f32, String> {
        drift(model, |positions| model.shape().definition().predict(model.weights(), positions))
    }

    /// The same against the CPU learner's own floats, which tests hold to burn's, and which are far faster.
    pub(crate) fn check_quickly(model: &Model) -> Result<f32, String> {
        drift(model, |positions| model.shape().definition().cpu_predict(model.weights(), positions))
    }
}

fn drift(model: &Model, predict: impl Fn(&[Position]) -> Vec<Prediction>) -> Result<f32, String> {
    let positions: Vec<Position> = Rng::new(0).positions(model.rules()).take(1000).collect();
    let mut playing = Network::new(model).evaluator();
    let played: Vec<Prediction> = positions.iter().map(|position| playing.predict(position)).collect();
    match largest_gap(&played, &predict(&positions)) {
        drift @ ..=MAX_DRIFT => Ok(drift),
        drift => Err(format!("the playing network differs from the trained one by {drift}")),
    }
}

fn largest_gap(ours: &[Prediction], theirs: &[Prediction]) -> f32 {
    let chances = |prediction: &Prediction| [prediction.policy(), &prediction.wdl.to_array()].concat();
    let pairs = ours.iter().flat_map(chances).zip(theirs.iter().flat_map(chances));
    // In this order a NaN is the largest.
    pairs.map(|(ours, theirs)| (ours - theirs).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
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
    fn each_architectures_cpu_pass_predicts_what_burn_does() {
        let positions: Vec<Position> = Rng::new(0).positions(Rules::Standard).take(200).collect();
        for shape in Shape::samples() {
            let mut definition = shape.definition();
            let model = Model::random(Rules::Standard, shape, &mut Rng::new(1));
            let ours = definition.cpu_predict(model.weights(), &positions);
            assert_eq!(ours.len(), positions.len());
            assert!(largest_gap(&ours, &definition.predict(model.weights(), &positions)) < 1e-4);
        }
    }

    #[test]
    fn weights_that_the_playing_network_cannot_follow_are_refused() {
        let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
        let huge = model.weights().iter().map(|weight| 20.0 * weight).collect();
        let model = Model::new(Rules::Standard, Shape::smallest(), huge).unwrap();
        assert!(Reference::check(&model).is_err() && Reference::check_quickly(&model).is_err());
    }
}
