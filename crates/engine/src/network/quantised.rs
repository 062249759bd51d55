//! A model in 16-bit integers, for play.
//!
//! Each hidden unit and each head has its own scale, set so that its sum fits even if every input
//! that could raise it were active at once. Overflow is therefore impossible for any model and position.

use fearless_simd::{Level, dispatch};
use uttt_game::{Position, Rules};

use super::kernel::{Block, Kernel, Vector};
use super::{
    Features, HEADS, HIDDEN_STEP, INPUTS, Layer, MAX_HIDDEN, Model, TAG_HEADS, VALUE_HEADS, VALUE_WIDTH,
    softmax,
};
use crate::Wdl;
use crate::tactics::{Outlook, Tag};

/// The largest sum of a hidden unit. The margin covers rounding each weight by a half.
const HIDDEN_RANGE: f32 = (i16::MAX as usize - INPUTS) as f32;
/// The largest total size of a head's weights: with activations below 2^15, its sum stays below 2^31.
const HEAD_RANGE: f32 = (u16::MAX as usize - MAX_HIDDEN) as f32;

/// A network's opinion of a position. One value is reused for many positions.
#[derive(Clone)]
pub struct Evaluation {
    /// The chances for the side to move.
    pub wdl: Wdl,
    pub(crate) features: Features,
    policy: [f32; 81],
    hidden: [Block; MAX_HIDDEN / HIDDEN_STEP],
}

impl Default for Evaluation {
    fn default() -> Evaluation {
        Evaluation {
            wdl: uttt_game::Verdict::Draw.into(),
            features: Features::default(),
            policy: [0.0; 81],
            hidden: [Block::ZERO; MAX_HIDDEN / HIDDEN_STEP],
        }
    }
}

impl Evaluation {
    /// A probability for each legal move, in their usual order.
    #[inline]
    pub fn policy(&self) -> &[f32] {
        &self.policy[..self.features.moves().len()]
    }
}

/// A model made ready for play.
pub struct Network {
    rules: Rules,
    level: Level,
    /// For each block of hidden units, that block of every input's row.
    input_rows: Vec<Block>,
    input_bias: Vec<Block>,
    /// For each head, its row.
    head_rows: Vec<Block>,
    /// For each head, the factor that turns its sum back into a float, and its bias.
    head_scales: Vec<(f32, f32)>,
    value: Layer,
}

impl Network {
    /// Quantises `model`, and picks the best vector instructions that this CPU has.
    pub fn new(model: &Model) -> Network {
        let [input, heads, value] = model.layers();
        let (hidden, blocks) = (model.hidden(), model.hidden() / HIDDEN_STEP);
        let (mut input_rows, mut input_bias) =
            (vec![Block::ZERO; blocks * INPUTS], vec![Block::ZERO; blocks]);
        let mut unit_scales = Vec::with_capacity(hidden);
        for unit in 0..hidden {
            let (block, lane) = (unit / HIDDEN_STEP, unit % HIDDEN_STEP);
            let column = || input.weights[unit..].iter().step_by(hidden);
            let reach =
                |sign: f32| column().chain([&input.bias[unit]]).map(|w| (sign * w).max(0.0)).sum::<f32>();
            // A unit with almost no weights gets a moderate scale, so that it does not coarsen the heads.
            let scale = HIDDEN_RANGE / reach(1.0).max(reach(-1.0)).max(1e-3);
            for (row, weight) in input_rows[block * INPUTS..].iter_mut().zip(column()) {
                row.0[lane] = (weight * scale).round() as i16;
            }
            input_bias[block].0[lane] = (input.bias[unit] * scale).round() as i16;
            unit_scales.push(scale);
        }
        let (mut head_rows, mut head_scales) = (vec![Block::ZERO; HEADS * blocks], Vec::with_capacity(HEADS));
        for (head, row) in head_rows.chunks_mut(blocks).enumerate() {
            let column =
                || heads.weights[head..].iter().step_by(HEADS).zip(&unit_scales).map(|(w, scale)| w / scale);
            let (total, largest) =
                column().fold((0.0, 0.0), |(total, largest), w| (total + w.abs(), w.abs().max(largest)));
            let scale = HEAD_RANGE / f32::max(total, 2.0 * largest).max(1e-20);
            for (slot, weight) in row.iter_mut().flat_map(|block| &mut block.0).zip(column()) {
                *slot = (weight * scale).round() as i16;
            }
            head_scales.push((1.0 / scale, heads.bias[head]));
        }
        let (rules, level, value) = (model.rules(), Level::new(), value.clone());
        Network { rules, level, input_rows, input_bias, head_rows, head_scales, value }
    }

    /// The rules that the model was trained for.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Fills `evaluation` for `position`, which must not be over.
    pub fn evaluate(&self, position: &Position, evaluation: &mut Evaluation) {
        self.evaluate_with(position, &Outlook::new(position), evaluation);
    }

    pub(crate) fn evaluate_with(&self, position: &Position, outlook: &Outlook, evaluation: &mut Evaluation) {
        dispatch!(self.level, simd => {
            evaluation.features.encode_with(position, outlook);
            self.forward(Vector(simd), evaluation);
        });
    }

    #[inline(always)]
    fn head<K: Kernel>(&self, kernel: K, hidden: &[Block], head: usize) -> f32 {
        let (factor, bias) = self.head_scales[head];
        kernel.dot(hidden, &self.head_rows[head * hidden.len()..][..hidden.len()]) as f32 * factor + bias
    }

    #[inline(always)]
    fn forward<K: Kernel>(&self, kernel: K, evaluation: &mut Evaluation) {
        let Evaluation { wdl, features, policy, hidden } = evaluation;
        let hidden = &mut hidden[..self.input_bias.len()];
        for ((block, bias), rows) in
            hidden.iter_mut().zip(&self.input_bias).zip(self.input_rows.chunks_exact(INPUTS))
        {
            *block = kernel.hidden(bias, rows, features.active());
        }

        let mut logits = [self.value.bias[0], self.value.bias[1], self.value.bias[2]];
        for (unit, row) in self.value.weights[..3 * VALUE_WIDTH].chunks_exact(3).enumerate() {
            let activation = self.head(kernel, hidden, VALUE_HEADS + unit).max(0.0);
            logits.iter_mut().zip(row).for_each(|(logit, weight)| *logit += activation * weight);
        }
        softmax(&mut logits);
        *wdl = Wdl { win: logits[0], draw: logits[1], loss: logits[2] };

        let mut tag_terms = [None; Tag::COUNT];
        let policy = &mut policy[..features.moves().len()];
        for (logit, &(mv, tag)) in policy.iter_mut().zip(features.moves()) {
            // No closure here: it would be compiled without the vector instructions chosen above.
            let tag_term = match tag_terms[tag.index()] {
                Some(term) => term,
                None => self.head(kernel, hidden, TAG_HEADS + tag.index()),
            };
            tag_terms[tag.index()] = Some(tag_term);
            *logit = self.head(kernel, hidden, mv.index()) + tag_term;
        }
        softmax(policy);
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::super::kernel::Scalar;
    use super::*;

    /// The levels that this CPU can run, from the one that every CPU of its family has.
    fn levels() -> Vec<Level> {
        let mut levels = vec![Level::baseline(), Level::new()];
        #[cfg(target_arch = "x86_64")]
        levels.extend(Level::new().as_avx2().map(Level::Avx2));
        levels
    }

    fn assert_vector_code_matches_scalar(model: &Model) {
        let mut network = Network::new(model);
        let (mut rng, mut fast) = (Rng::new(3), Evaluation::default());
        for level in levels().repeat(5) {
            network.level = level;
            let mut position = Position::new(Rules::Standard);
            while let Some(mv) = position.random_move(&mut rng) {
                network.evaluate(&position, &mut fast);
                let mut plain = fast.clone();
                network.forward(Scalar, &mut plain);
                assert_eq!((fast.wdl, fast.policy()), (plain.wdl, plain.policy()));
                assert!((fast.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
                position = position.play(mv);
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_the_scalar_version() {
        assert_vector_code_matches_scalar(&Model::random(Rules::Standard, 192, &mut Rng::new(1)));
    }

    #[test]
    fn extreme_weights_cannot_overflow() {
        for weight in [1e4, -1e4, 0.0, 1e-30] {
            let mut layers = Model::random(Rules::Standard, 128, &mut Rng::new(1)).layers().clone();
            layers.iter_mut().for_each(|layer| layer.weights.fill(weight));
            let model = Model::new(Rules::Standard, layers).unwrap();
            assert_vector_code_matches_scalar(&model);
            // The scalar kernel panics on overflow, and no position has this many active inputs.
            let (network, all) = (Network::new(&model), Vec::from_iter(0..INPUTS as u16));
            let block = Scalar.hidden(&network.input_bias[0], &network.input_rows, &all);
            assert!(network.head(Scalar, &[block; 2], 0).is_finite());
        }
    }
}
