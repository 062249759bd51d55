//! A model's losses on games that it has not learned from.

use uttt_network::Network;
use uttt_run::Losses;
use uttt_selfplay::{TrainingGame, policy_target};

fn cross_entropy(targets: impl IntoIterator<Item = f32>, predicted: &[f32]) -> f32 {
    -targets.into_iter().zip(predicted).map(|(target, chance)| target * chance.max(1e-9).ln()).sum::<f32>()
}

/// The mean losses of `network` on `games`, against the targets that the learner would take; `None` with no games.
pub(crate) fn losses(network: &Network, games: &[TrainingGame], value_blend: f32) -> Option<Losses> {
    let mut evaluator = network.evaluator();
    let mut sums = Losses::default();
    let mut count = 0.0;
    for game in games {
        for ((position, step), wdl) in game.positions().zip(game.value_targets(value_blend)) {
            let prediction = evaluator.predict(&position);
            sums.policy += cross_entropy(policy_target(&step.weights), prediction.policy());
            sums.value += cross_entropy(wdl.to_array(), &prediction.wdl.to_array());
            count += 1.0;
        }
    }
    (count > 0.0).then(|| Losses { policy: sums.policy / count, value: sums.value / count })
}
