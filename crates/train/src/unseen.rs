//! A model's losses on games that it has not learned from.

use uttt_network::Network;
use uttt_run::Losses;
use uttt_selfplay::{Shard, policy_target};

/// The games of a generation that are looked at. More would cost time, and the warnings take a mean over generations.
const GAMES: usize = 40;

fn cross_entropy(targets: impl IntoIterator<Item = f32>, predicted: &[f32]) -> f32 {
    -targets.into_iter().zip(predicted).map(|(target, chance)| target * chance.max(1e-9).ln()).sum::<f32>()
}

/// The mean losses of `network` on the first games of `shard`, against the targets that the learner would take.
pub(crate) fn losses(network: &Network, shard: &Shard, value_blend: f32) -> Losses {
    let mut evaluator = network.evaluator();
    let mut sums = Losses::default();
    let mut count = 0.0;
    for game in shard.games.iter().take(GAMES) {
        let targets = game.value_targets(shard.rules, value_blend);
        for ((position, wdl), step) in game.positions(shard.rules).iter().zip(targets).zip(&game.steps) {
            let prediction = evaluator.predict(position);
            sums.policy += cross_entropy(policy_target(&step.weights), prediction.policy());
            sums.value += cross_entropy(wdl.to_array(), &prediction.wdl.to_array());
            count += 1.0;
        }
    }
    Losses { policy: sums.policy / count, value: sums.value / count }
}
