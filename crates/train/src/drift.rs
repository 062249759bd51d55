//! How far the network that plays is from the floats that were trained.

use std::iter::zip;

use burn::tensor::Device;
use uttt_game::{Position, Rng};
use uttt_network::training::{FloatNetwork, Inputs};
use uttt_network::{Model, Network, Prediction};

/// The largest gap in any probability that a playing network may have, beyond what rounding the weights explains.
const MAX_DRIFT: f32 = 0.1;
/// The share of the positions that may pass it. A network in bytes moves in leaps, so in a long run
/// a healthy one meets a few positions that no trial explains.
const OUTLIERS: f32 = 0.01;
/// The largest mean of the positions' gaps, whatever explains them.
const MAX_MEAN_DRIFT: f32 = 0.03;
/// How far a trial moves each weight, as a share of its size. That is about what rounding to 16 bits does.
const ROUNDING: f32 = 1.0 / 512.0;
/// The trial roundings that show how sensitive a position is.
const TRIALS: u64 = 4;
/// A gap is explained up to this many times the largest that those trials give.
const TRIAL_MARGIN: f32 = 4.0;

/// The largest gap between a probability from `network` and the same from its `model` in floats, over 1,000 positions.
/// It is an error if the gaps are large on average, or too many of them are unexplained.
pub fn check_drift(model: &Model, network: &Network) -> Result<f32, String> {
    let positions = checked_positions(model, 1000);
    Drift::new(model, network, &positions, &in_floats(model, model.weights(), &positions)).check()
}

/// The predictions of the architecture of `model` with these `weights`.
fn in_floats(model: &Model, weights: &[f32], positions: &[Position]) -> Vec<Prediction> {
    let network = FloatNetwork::new(model.shape());
    let weights = network.weights(weights, &Device::flex());
    network.by_phase(positions).flat_map(|own| network.predict(&weights, &Inputs::for_kernels(own))).collect()
}

/// Those of one phase stand together.
fn checked_positions(model: &Model, count: usize) -> Vec<Position> {
    let mut positions = Vec::from_iter(Rng::new(0).positions(model.rules()).take(count));
    positions.sort_by_key(Position::open_cells);
    positions
}

/// How far a playing network is from its floats.
struct Drift {
    largest: f32,
    mean: f32,
    /// The share of the positions whose gap is too large, even with its allowance. A deep network has some
    /// where the floats themselves move far if the weights move at all, and no integers could follow those.
    unexplained: f32,
}

impl Drift {
    fn new(model: &Model, network: &Network, positions: &[Position], exact: &[Prediction]) -> Drift {
        let mut playing = network.evaluator();
        let played = Vec::from_iter(positions.iter().map(|position| playing.predict(position)));
        let own = gaps(&played, exact);
        let mut unexplained = own.clone();
        for trial in 0..TRIALS {
            if share_too_large(&unexplained) <= OUTLIERS {
                break;
            }
            let moved = rounding_gaps(model, positions, exact, trial);
            for (rest, (gap, moved)) in zip(&mut unexplained, zip(&own, moved)) {
                *rest = rest.min(gap - TRIAL_MARGIN * moved);
            }
        }
        Drift { largest: largest(&own), mean: mean(&own), unexplained: share_too_large(&unexplained) }
    }

    fn check(self) -> Result<f32, String> {
        if self.unexplained <= OUTLIERS && self.mean <= MAX_MEAN_DRIFT {
            return Ok(self.largest);
        }
        Err(format!(
            "the playing network's probabilities differ from the trained one's by up to {:.2}, and by {:.3} on average",
            self.largest, self.mean
        ))
    }
}

/// How far each position's floats move when the weights are rounded at random.
fn rounding_gaps(model: &Model, positions: &[Position], exact: &[Prediction], seed: u64) -> Vec<f32> {
    let mut rng = Rng::new(seed);
    let rounded = model.weights().iter().map(|weight| weight * (1.0 + ROUNDING * (2.0 * rng.unit() - 1.0)));
    gaps(&in_floats(model, &Vec::from_iter(rounded), positions), exact)
}

fn mean(gaps: &[f32]) -> f32 {
    gaps.iter().sum::<f32>() / gaps.len() as f32
}

fn share_too_large(gaps: &[f32]) -> f32 {
    gaps.iter().filter(|&&gap| gap > MAX_DRIFT).count() as f32 / gaps.len() as f32
}

/// In this order a NaN is the largest.
fn largest(gaps: &[f32]) -> f32 {
    gaps.iter().copied().max_by(f32::total_cmp).unwrap_or(0.0)
}

/// For each position, the largest gap in any of its probabilities.
fn gaps(ours: &[Prediction], theirs: &[Prediction]) -> Vec<f32> {
    zip(ours, theirs).map(|(ours, theirs)| ours.gap(theirs)).collect()
}

#[cfg(test)]
mod tests {
    use uttt_game::Rules;
    use uttt_network::Shape;

    use super::*;

    #[test]
    fn each_architectures_playing_network_agrees_with_burn() {
        for shape in Shape::samples() {
            let model = Model::random(Rules::Standard, shape, &mut Rng::new(1));
            let drift = check_drift(&model, &Network::new(&model)).unwrap();
            assert!(drift > 0.0 && drift < 0.02, "{drift}");
        }
    }

    #[test]
    fn the_hints_in_integers_follow_the_floats() {
        let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
        let positions = checked_positions(&model, 100);
        let mut playing = Network::new(&model).evaluator();
        let mut largest_change = 0f32;
        for (position, plain) in zip(&positions, in_floats(&model, model.weights(), &positions)) {
            let mut both = [playing.predict(position), plain.clone()];
            both.iter_mut().for_each(|prediction| prediction.lean(1.0));
            let [played, exact] = both;
            assert!((played.doubt.unwrap() - exact.doubt.unwrap()).abs() < 0.01 && played.gap(&exact) < 0.02);
            largest_change = largest_change.max(exact.gap(&plain));
        }
        assert!(largest_change > 0.05, "{largest_change}");
    }

    #[test]
    fn each_phase_plays_with_the_variations_that_it_learned_with() {
        let mut rng = Rng::new(1);
        let shape = Shape::new("cells-2", vec![48, 2, 32, 3]).unwrap();
        let plain = Model::random(Rules::Standard, shape.clone(), &mut rng);
        // Untrained variations are zero.
        let vary = |&weight: &f32| if weight == 0.0 { 0.4 * (rng.unit() - 0.5) } else { weight };
        let varied = Model::new(Rules::Standard, shape, plain.weights().iter().map(vary).collect()).unwrap();
        check_drift(&varied, &Network::new(&varied)).unwrap();
        assert!(check_drift(&varied, &Network::new(&plain)).is_err());
    }

    /// Each matrix is from an eighth to three times its usual size. That makes some networks chaotic,
    /// so the integers may stray twice as far as the floats do when their weights are rounded.
    #[test]
    fn integer_play_follows_the_floats_for_random_shapes_and_weights() {
        let mut rng = Rng::new(1);
        let mut steady = 0;
        for _ in 0..60 {
            let shape = Shape::new("cells-1", vec![16 * (1 + rng.below(8)), 1 + rng.below(8)]).unwrap();
            let mut weights = Model::random(Rules::Standard, shape.clone(), &mut rng).weights().to_vec();
            for matrix in shape.matrices() {
                let scale = (4.6 * rng.unit().sqrt() - 3.0).exp2();
                weights[matrix.range()].iter_mut().for_each(|weight| *weight *= scale);
            }
            let model = Model::new(Rules::Standard, shape, weights).unwrap();
            let positions = &checked_positions(&model, 200);
            let exact = in_floats(&model, model.weights(), positions);
            let drift = Drift::new(&model, &Network::new(&model), positions, &exact);
            let moved = rounding_gaps(&model, positions, &exact, 0);
            let is_explained = drift.largest <= MAX_DRIFT.max(2.0 * largest(&moved))
                && drift.mean <= 0.001 + 2.0 * mean(&moved);
            assert!(is_explained, "{:?}: {} and {}", model.shape(), drift.largest, drift.mean);
            steady += usize::from(drift.largest <= MAX_DRIFT);
        }
        assert!(steady >= 30, "{steady}");
    }

    #[test]
    fn untrained_networks_of_any_depth_are_followed() {
        for dimensions in [[32, 3], [32, 6], [48, 5], [32, 8]] {
            for seed in 1..=12 {
                let shape = Shape::new("cells-1", dimensions.into()).unwrap();
                let model = Model::random(Rules::Standard, shape, &mut Rng::new(seed));
                check_drift(&model, &Network::new(&model)).unwrap();
            }
        }
    }

    #[test]
    fn a_healthy_model_with_a_leap_that_no_trial_explains_is_not_called_diverged() {
        let model = Model::from_bytes(include_bytes!("../tests/data/leaping.uttt")).unwrap();
        assert!(check_drift(&model, &Network::new(&model)).unwrap() > MAX_DRIFT);
    }

    #[test]
    fn weights_that_the_playing_network_cannot_follow_are_refused() {
        let shape = Shape::new("cells-1", vec![16, 6]).unwrap();
        let model = Model::random(Rules::Standard, shape.clone(), &mut Rng::new(1));
        let huge = model.weights().iter().map(|weight| 20.0 * weight).collect();
        let model = Model::new(Rules::Standard, shape, huge).unwrap();
        assert!(check_drift(&model, &Network::new(&model)).is_err());
    }
}
