//! Samples as flat arrays, ready to become tensors.

use uttt_engine::network::{Features, HEADS, TAG_HEADS};
use uttt_game::Symmetry;

use crate::replay::Sample;

/// Only legal moves are listed, so an illegal move's logit cannot reach the loss.
#[derive(Default)]
pub(crate) struct Batch {
    /// The active inputs of each sample in turn.
    inputs: Vec<u16>,
    /// Where each sample's inputs end.
    input_ends: Vec<usize>,
    /// For each legal move, its sample.
    pub(crate) owners: Vec<i32>,
    /// For each legal move, the places of its square's head and its tag's head among the heads of all samples.
    pub(crate) heads: Vec<i32>,
    /// For each legal move, its target probability.
    pub(crate) policy: Vec<f32>,
    /// For each sample, its target win, draw and loss.
    pub(crate) wdl: Vec<f32>,
    features: Features,
}

impl Batch {
    pub(crate) fn len(&self) -> usize {
        self.input_ends.len()
    }

    /// Each sample's active inputs.
    pub(crate) fn inputs(&self) -> impl Iterator<Item = &[u16]> {
        self.input_ends.iter().scan(0, |start, &end| Some(&self.inputs[std::mem::replace(start, end)..end]))
    }

    /// Adds `sample`, with its position and its policy turned by `symmetry`.
    pub(crate) fn push(&mut self, sample: Sample<'_>, symmetry: Symmetry) {
        let (mut weights, mut total) = ([0.0; 81], 0.0);
        for (mv, &weight) in sample.position.legal_moves().zip(sample.weights) {
            weights[symmetry.square(mv).index()] = f32::from(weight);
            total += f32::from(weight);
        }
        self.features.encode(&symmetry.position(sample.position));
        let owner = self.len();
        for (mv, tag) in self.features.tags() {
            self.owners.push(owner as i32);
            self.heads.extend([mv.index(), TAG_HEADS + tag].map(|head| (owner * HEADS + head) as i32));
            self.policy.push(weights[mv.index()] / total);
        }
        self.wdl.extend(sample.wdl.to_array());
        self.inputs.extend(self.features.active());
        self.input_ends.push(self.inputs.len());
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Game, Rules, Verdict};

    use super::*;

    #[test]
    fn the_policy_turns_with_the_board() {
        let game = Game::parse(Rules::Standard, "e4 d2").unwrap();
        let favourite = game.position().legal_moves().nth(1).unwrap();
        let sample = Sample {
            position: game.position(),
            wdl: Verdict::Win.into(),
            weights: &[0, 255, 0, 0, 0, 0, 0, 0, 0],
        };
        for symmetry in Symmetry::ALL {
            let mut batch = Batch::default();
            batch.push(sample, symmetry);
            let squares: Vec<usize> = batch.heads.iter().step_by(2).map(|&head| head as usize).collect();
            assert!(squares.iter().all(|square| square / 9 == symmetry.place(3)));
            assert_eq!(
                squares[batch.policy.iter().position(|&share| share == 1.0).unwrap()],
                symmetry.square(favourite).index()
            );
        }
    }
}
