//! A network as the search sees it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::tactics::{TaggedMove, TaggedMoves};
use uttt_game::{Position, Rules, RulesClash, Verdict, Wdl};

use crate::Model;
use crate::math::exp;

/// The most that optimism moves a logit, which keeps a sum of shares finite.
const MAX_SHIFT: f32 = 30.0;

/// A network's opinion of a position. One value is reused for many positions.
#[derive(Clone)]
pub struct Prediction {
    /// The chances for the side to move.
    pub wdl: Wdl,
    policy: [f32; 81],
    move_count: usize,
    /// How far it expects its value, which runs from -1 to 1, to be from the truth, if its heads give hints.
    pub doubt: Option<f32>,
    pub(crate) hopes: [f32; 81],
}

impl Default for Prediction {
    fn default() -> Prediction {
        Prediction {
            wdl: Verdict::Draw.into(),
            policy: [0.0; 81],
            move_count: 0,
            doubt: None,
            hopes: [0.0; 81],
        }
    }
}

impl Prediction {
    /// The prediction of a network from outside. `hints` are its doubt, and its hope for each move.
    pub fn new(policy: &[f32], wdl: Wdl, hints: Option<(f32, &[f32])>) -> Prediction {
        let mut prediction = Prediction { wdl, ..Prediction::default() };
        prediction.policy_mut(policy.len()).copy_from_slice(policy);
        if let Some((doubt, hopes)) = hints {
            prediction.doubt = Some(doubt);
            prediction.hopes[..hopes.len()].copy_from_slice(hopes);
        }
        prediction
    }

    /// Beside a doubt: for each legal move, what the optimistic policy adds to its logit.
    pub fn hopes(&self) -> Option<&[f32]> {
        self.doubt.map(|_| &self.hopes[..self.move_count])
    }

    /// A probability for each legal move, in their usual order.
    #[inline]
    pub fn policy(&self) -> &[f32] {
        &self.policy[..self.move_count]
    }

    /// Moves the policy by `optimism` of the way to the optimistic one, if there is one.
    #[inline(always)]
    pub fn lean(&mut self, optimism: f32) {
        if self.doubt.is_none() || optimism == 0.0 {
            return;
        }
        let policy = &mut self.policy[..self.move_count];
        for (share, hope) in policy.iter_mut().zip(&self.hopes) {
            *share *= exp((optimism * hope).clamp(-MAX_SHIFT, MAX_SHIFT));
        }
        let factor = policy.iter().sum::<f32>().recip();
        policy.iter_mut().for_each(|share| *share *= factor);
    }

    /// The largest gap between one of its probabilities and the same of `other`. A NaN is the largest.
    pub fn gap(&self, other: &Prediction) -> f32 {
        let [ours, theirs] = [self, other].map(|own| [own.policy(), &own.wdl.to_array()].concat());
        ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
    }

    /// Room for the policy of a position with this many moves.
    #[inline(always)]
    pub(crate) fn policy_mut(&mut self, move_count: usize) -> &mut [f32] {
        self.move_count = move_count;
        self.doubt = None;
        &mut self.policy[..move_count]
    }
}

/// One thread's means to run a network: weights that it shares, and working memory of its own.
pub trait Evaluator: Send + Sync {
    /// Fills `prediction` for `position`, which must not be over, and whose legal moves are `moves`.
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction);

    /// Another evaluator with the same weights.
    fn fork(&self) -> Box<dyn Evaluator>;

    /// The prediction for `position`, which must not be over, for a caller that keeps no buffers.
    fn predict(&mut self, position: &Position) -> Prediction {
        let mut prediction = Prediction::default();
        self.evaluate(position, TaggedMoves::new(position).as_slice(), &mut prediction);
        prediction
    }
}

/// A model made ready for play.
pub struct Network {
    rules: Option<Rules>,
    fingerprint: u32,
    evaluator: Box<dyn Evaluator>,
}

impl Network {
    /// Prepares `model` for play.
    pub fn new(model: &Model) -> Network {
        let shape = model.shape();
        let evaluator = (shape.architecture().evaluator)(shape.dimensions(), model.weights());
        Network { rules: Some(model.rules()), fingerprint: model.fingerprint(), evaluator }
    }

    /// A network from outside, which has no model, and so no rules and no fingerprint.
    pub fn from_evaluator(evaluator: Box<dyn Evaluator>) -> Network {
        Network { rules: None, fingerprint: 0, evaluator }
    }

    /// The rules that its model was trained for.
    pub fn rules(&self) -> Option<Rules> {
        self.rules
    }

    /// Set if those are not the rules that it is `playing`.
    pub fn rules_clash(&self, playing: Rules) -> Option<RulesClash> {
        RulesClash::between(self.rules?, playing)
    }

    /// The [fingerprint](Model::fingerprint) of its model.
    pub fn fingerprint(&self) -> u32 {
        self.fingerprint
    }

    /// An evaluator for one thread. It copies no weights.
    pub fn evaluator(&self) -> Box<dyn Evaluator> {
        self.evaluator.fork()
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Symmetry};

    use super::*;
    use crate::Shape;

    #[test]
    fn optimism_scales_each_share_by_the_power_of_its_hope() {
        let mut prediction = Prediction::default();
        prediction.policy_mut(2).copy_from_slice(&[0.8, 0.2]);
        prediction.hopes[1] = 2f32.ln();
        prediction.lean(2.0);
        assert_eq!(prediction.policy(), [0.8, 0.2]);
        prediction.doubt = Some(0.1);
        prediction.lean(2.0);
        assert!(prediction.policy().iter().all(|share| (share - 0.5).abs() < 1e-4));
    }

    /// The trainer turns no sample, so every architecture must be symmetric by itself.
    #[test]
    fn the_policy_turns_with_the_board_and_the_value_stays() {
        for shape in Shape::samples() {
            let mut evaluator =
                Network::new(&Model::random(Rules::Standard, shape, &mut Rng::new(1))).evaluator();
            let positions = Rng::new(3).positions(Rules::Standard).take(200);
            for (position, symmetry) in positions.zip(Symmetry::ALL.into_iter().cycle()) {
                let image = symmetry.position(&position);
                let plain = evaluator.predict(&position);
                let turned = evaluator.predict(&image);
                assert!((plain.wdl.score() - turned.wdl.score()).abs() < 1e-3);
                for (mv, share) in position.legal_moves().zip(plain.policy()) {
                    let place = image.legal_moves().position(|other| other == symmetry.square(mv)).unwrap();
                    assert!((share / turned.policy()[place] - 1.0).abs() < 1e-2);
                }
            }
        }
    }
}
