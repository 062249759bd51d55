//! A model's weights in the form that play needs: the encoder as a table, and the trunk in integers.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use fearless_simd::{Level, dispatch};

use super::layout::{ENCODER_WIDTH, GATES, Layout, MAX_ROUNDS, Round};
use crate::Matrix;
use crate::math::{
    Aligned, Block, IntegerRow, QuantisedMatrix, Rows, Scale, largest, quantised_pair, quantised_row,
};
use crate::patterns::{KINDS, profiles};

/// For each round, the gates on one message. Each stands in both halves of a pair.
pub(super) type Gates = Aligned<[[i32; GATES]; MAX_ROUNDS]>;

/// One round's weights, apart from its gates.
pub(super) struct BakedRound<const V: usize> {
    pub(super) gate_scale: Scale,
    pub(super) local: QuantisedMatrix,
    pub(super) global: QuantisedMatrix,
    pub(super) bias: IntegerRow<V>,
}

/// What all evaluators of one model share. Its width is `32 * V`, and [`Layout`] says what each part is for.
pub(super) struct Baked<const V: usize> {
    pub(super) layout: Layout,
    pub(super) weights: Vec<f32>,
    /// The encoder's two rows for each profile.
    pub(super) table: Vec<[IntegerRow<V>; 2]>,
    pub(super) line_bias: Vec<IntegerRow<V>>,
    /// Each gain is paired with 1.
    pub(super) line_gain: [Aligned<[[Block; 2]; V]>; 3],
    pub(super) gain_scale: Scale,
    pub(super) role: Vec<IntegerRow<V>>,
    /// By the kind of the onward cell, and of the backward one.
    pub(super) gates: Vec<[Gates; KINDS]>,
    pub(super) rounds: Vec<BakedRound<V>>,
    pub(super) move_source: QuantisedMatrix,
    pub(super) move_target: QuantisedMatrix,
    pub(super) move_global: QuantisedMatrix,
    pub(super) value_global: QuantisedMatrix,
}

/// Runs the encoder, which has `N` outputs, on every profile.
fn bake_table<const V: usize, const N: usize>(layout: &Layout, weights: &[f32]) -> Vec<[IntegerRow<V>; 2]> {
    let [hidden, hidden_bias] = layout.encoder_hidden;
    let [output, output_bias] = layout.encoder_output;
    let mut table = Vec::with_capacity(profiles().len());
    dispatch!(Level::new(), simd => for traits in profiles() {
        let sums: [f32; ENCODER_WIDTH] = simd.add(simd.times(traits, hidden.view(weights)), &hidden_bias.view(weights)[0]);
        let outputs = simd.add::<N>(simd.times(&simd.relu(sums), output.view(weights)), &output_bias.view(weights)[0]);
        table.push([quantised_row(&outputs), quantised_row(&outputs[N / 2..])]);
    });
    table
}

/// Writes the gates of the round with this number, and gives their scale.
fn bake_gates(round: &Round, number: usize, weights: &[f32], gates: &mut [[Gates; KINDS]]) -> Scale {
    let most = largest(&weights[round.onward.range()]) + largest(&weights[round.backward.range()]);
    let scale = Scale::new(most, 9.0 * most);
    for (gates, onward) in gates.iter_mut().zip(round.onward.view::<GATES>(weights)) {
        for (gates, backward) in gates.iter_mut().zip(round.backward.view::<GATES>(weights)) {
            gates.0[number] = std::array::from_fn(|lane| {
                let gate = onward[lane] + backward[lane];
                quantised_pair(gate, gate, scale.factor)
            });
        }
    }
    scale
}

impl<const V: usize> Baked<V> {
    /// `N` is the number of the encoder's outputs: twice the width.
    pub(super) fn new<const N: usize>(layout: Layout, weights: &[f32]) -> Baked<V> {
        let rows = |matrix: Matrix| Vec::from_iter(weights[matrix.range()].chunks(32 * V).map(quantised_row));
        let quantised = |matrix: Matrix| QuantisedMatrix::new(matrix, weights);

        let gains = &weights[layout.line_gain.range()];
        let gain_scale = Scale::new(largest(gains).max(1.0), largest(gains) + 1.0);
        let mut line_gain = [Aligned([[[0; 16]; 2]; V]); 3];
        for (place, &gain) in gains.iter().enumerate() {
            let pairs = line_gain[place / (32 * V)].0.as_flattened_mut().as_flattened_mut();
            pairs[place % (32 * V)] = quantised_pair(gain, 1.0, gain_scale.factor);
        }

        let mut gates = vec![[Aligned([[0; GATES]; MAX_ROUNDS]); KINDS]; KINDS];
        let rounds = layout.rounds.iter().enumerate().map(|(number, round)| BakedRound {
            gate_scale: bake_gates(round, number, weights, &mut gates),
            local: quantised(round.local),
            global: quantised(round.global),
            bias: rows(round.bias)[0],
        });
        Baked {
            rounds: rounds.collect(),
            gates,
            table: bake_table::<V, N>(&layout, weights),
            line_bias: rows(layout.line_bias),
            line_gain,
            gain_scale,
            role: rows(layout.role),
            move_source: quantised(layout.move_source),
            move_target: quantised(layout.move_target),
            move_global: quantised(layout.move_global),
            value_global: quantised(layout.value_global),
            weights: weights.to_vec(),
            layout,
        }
    }
}
