//! The weights of `boards-1` in the form that play needs: the encoder as a table, and the trunk in integers.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::{Level, dispatch};

use super::{Boards, ENCODER_WIDTH, GATES, Round};
use crate::math::{
    FloatOps, IntegerDense, LANES, STEPS_IN_ONE, Scale, Vector, Words, largest, quantised_pair, words,
};
use crate::parameter::Parameter;
use crate::patterns::profiles;

pub(super) struct BakedRound {
    /// For each kind of the outgoing cell, the gates for each kind of the incoming one.
    pub(super) gates: Vec<Vector>,
    pub(super) gate_scale: Scale,
    pub(super) local: IntegerDense,
    pub(super) global: IntegerDense,
    pub(super) bias: Vec<Vector>,
}

/// What all evaluators of one model share. [`Boards`] says what each part is for.
pub(super) struct Baked {
    pub(super) module: Boards,
    pub(super) weights: Vec<f32>,
    /// The encoder's two rows for each profile.
    pub(super) table: Vec<Vector>,
    pub(super) line_bias: Vec<Vector>,
    /// Each gain is paired with 1.
    pub(super) line_gain: Vec<Words>,
    pub(super) gain_scale: Scale,
    pub(super) role: Vec<Vector>,
    pub(super) rounds: Vec<BakedRound>,
    pub(super) move_source: IntegerDense,
    pub(super) move_target: IntegerDense,
    pub(super) move_global: IntegerDense,
    pub(super) value_global: IntegerDense,
}

/// The encoder's outputs for every profile.
fn encode(module: &Boards, weights: &[f32]) -> Vec<f32> {
    let ([hidden, hidden_bias], [output, output_bias]) = (&module.encoder_hidden, &module.encoder_output);
    let mut table = Vec::new();
    dispatch!(Level::new(), simd => for traits in profiles() {
        let mut sums = [[0.0; 16]; ENCODER_WIDTH / 16];
        for (block, bias) in hidden_bias.rows(weights).iter().enumerate() {
            sums[block] = simd.relu(simd.add(simd.times(traits, hidden.of(weights), block), bias));
        }
        for (block, bias) in output_bias.rows(weights).iter().enumerate() {
            table.extend(simd.add(simd.times(sums.as_flattened(), output.of(weights), block), bias));
        }
    });
    table
}

impl Baked {
    pub(super) fn new(module: Boards, weights: &[f32]) -> Baked {
        let vectors = |floats: &[f32]| Vector::quantised(floats, LANES, STEPS_IN_ONE);
        let dense = |own: &Parameter| IntegerDense::new(own.of(weights), &vec![0.0; own.matrix.columns]);
        let round = |round: &Round| {
            let (outgoing, incoming) =
                (round.outgoing.rows::<GATES>(weights), round.incoming.rows::<GATES>(weights));
            let most = largest(outgoing.as_flattened()) + largest(incoming.as_flattened());
            let gate_scale = Scale::new(most, 9.0 * most);
            let pairs = outgoing.iter().flat_map(|a| incoming.iter().map(move |b| (a, b)));
            let gates =
                pairs.flat_map(|(a, b)| (0..LANES).map(move |lane| a[lane % GATES] + b[lane % GATES]));
            let gates = Vector::quantised(&Vec::from_iter(gates), LANES, gate_scale.factor);
            let (local, global) = (dense(&round.local), dense(&round.global));
            BakedRound { gates, gate_scale, local, global, bias: vectors(round.bias.of(weights)) }
        };
        let largest_gain = largest(module.line_gain.of(weights));
        let gain_scale = Scale::new(largest_gain.max(1.0), largest_gain + 1.0);
        let paired = |gains: &[f32; LANES]| words(|lane| quantised_pair(gains[lane], 1.0, gain_scale.factor));
        Baked {
            table: vectors(&encode(&module, weights)),
            line_bias: vectors(module.line_bias.of(weights)),
            line_gain: module.line_gain.rows(weights).iter().map(paired).collect(),
            gain_scale,
            role: vectors(module.role.of(weights)),
            rounds: module.rounds.iter().map(round).collect(),
            move_source: dense(&module.heads.move_source),
            move_target: dense(&module.heads.move_target),
            move_global: dense(&module.heads.move_global),
            value_global: dense(&module.heads.value_global),
            weights: weights.to_vec(),
            module,
        }
    }
}
