//! Gradients that show which changes of its weights a model's predictions feel.

use burn::tensor::Device;
use uttt_game::{Position, Rng, Verdict};
use uttt_network::training::{Batch, FloatNetwork, ForkJoin, Slices, values};
use uttt_network::{Model, Network};

/// The positions whose gradients are summed.
const BATCH: usize = 32;

/// Some gradients of all of the model's weights, for targets that are drawn from its own predictions in `positions`.
/// Their covariance is therefore its Fisher matrix.
pub(crate) fn sample(model: &Model, mut positions: Vec<Position>) -> Vec<Vec<f32>> {
    let floats = FloatNetwork::new(model.shape());
    let weights = floats.weights(model.weights(), &Device::flex());
    let network = Network::new(model);
    positions.sort_by_key(|position| floats.phase(position));
    let gradient = |(number, positions): (usize, &[Position])| {
        let gather = |_| drawn_targets(&network, positions, Rng::new(number as u64));
        let slices = Slices { count: 1, gather: &gather };
        floats
            .cpu_gradient(&weights, &slices, &mut ForkJoin::untimed())
            .matrices
            .into_iter()
            .flat_map(values)
            .collect()
    };
    floats.by_phase(&positions).flat_map(|own| own.chunks(BATCH)).enumerate().map(gradient).collect()
}

fn drawn_targets(network: &Network, positions: &[Position], mut rng: Rng) -> Batch {
    let mut evaluator = network.evaluator();
    let mut batch = Batch { positions: positions.into(), ..Batch::default() };
    for position in positions {
        let prediction = evaluator.predict(position);
        let drawn = rng.weighted(prediction.policy());
        batch.policy.extend((0..prediction.policy().len()).map(|place| f32::from(place == drawn)));
        let verdict = [Verdict::Win, Verdict::Draw, Verdict::Loss][rng.weighted(&prediction.wdl.to_array())];
        batch.wdl.push(verdict.into());
    }
    batch.move_scores = vec![None; batch.policy.len()];
    batch
}
