//! Gated messages: for each open board, the sum of all nine states, each times the gates of the two cells that link them.

use std::sync::Arc;

use burn::Tensor;
use fearless_simd::f32x16;
use fearless_simd::prelude::*;
use uttt_game::grid;

use super::{Activation, Block, Kernel, View, run};
use crate::features::Features;
use crate::math::FloatOps;
use crate::training::Inputs;

impl Inputs {
    /// `outgoing` and `incoming` are tables of cells. A closed board receives zeros.
    pub(crate) fn gated_sum(
        &self,
        states: &Tensor<2>,
        outgoing: &Tensor<2>,
        incoming: &Tensor<2>,
    ) -> Tensor<2> {
        assert!(
            [outgoing, incoming].iter().all(|gates| gates.dims()[1] == states.dims()[1]),
            "gates must be as wide as states"
        );
        if self.has_kernels {
            return run(GatedSum(self.features.clone()), &[states, outgoing, incoming], Activation::Identity);
        }
        let [rows, width] = states.dims();
        // By position, board, cell and lane.
        let [outgoing, incoming] =
            [outgoing, incoming].map(|gates| gates.clone().reshape([rows / 9, 9, 9, width]));
        let messages =
            (outgoing + incoming.swap_dims(1, 2)) * states.clone().reshape([rows / 9, 1, 9, width]);
        messages.sum_dim(2).reshape([rows, width]) * self.open_boards()
    }
}

struct GatedSum(Arc<[Features]>);

/// `B` blocks of a row, from the block at `start`.
#[inline(always)]
fn load<S: Simd, const B: usize>(simd: S, blocks: &[Block], start: usize) -> [f32x16<S>; B] {
    let (blocks, mut vectors) = (&blocks[start..][..B], [f32x16::splat(simd, 0.0); B]);
    for block in 0..B {
        vectors[block] = blocks[block].simd_into(simd);
    }
    vectors
}

/// The rows of the two gates on what `board` receives from `other`.
#[inline(always)]
fn gate_rows(features: &Features, board: usize, other: usize) -> (usize, usize) {
    (features.boards[board].classes[other].into(), features.boards[other].classes[board].into())
}

#[inline(always)]
fn forward<S: Simd, const B: usize>(
    simd: S,
    positions: &[Features],
    inputs: &[View<'_>],
    messages: &mut [Block],
) {
    let ((states, length), (outgoing, _), (incoming, _)) =
        (inputs[0].blocks(), inputs[1].blocks(), inputs[2].blocks());
    for first in (0..length).step_by(B) {
        for (number, features) in positions.iter().enumerate() {
            for board in grid::places(features.open) {
                let mut sums = [f32x16::splat(simd, 0.0); B];
                for other in 0..9 {
                    let (there, back) = gate_rows(features, board, other);
                    let there = load::<S, B>(simd, outgoing, there * length + first);
                    let back = load::<S, B>(simd, incoming, back * length + first);
                    let state = load::<S, B>(simd, states, (9 * number + other) * length + first);
                    for block in 0..B {
                        sums[block] = (there[block] + back[block]).mul_add(state[block], sums[block]);
                    }
                }
                for block in 0..B {
                    messages[(9 * number + board) * length + first + block] = sums[block].into();
                }
            }
        }
    }
}

#[inline(always)]
fn backward<S: Simd, const B: usize>(
    simd: S,
    positions: &[Features],
    inputs: &[View<'_>],
    gradient: &[Block],
    [for_states, for_outgoing, for_incoming]: [&mut [Block]; 3],
) {
    let ((states, length), (outgoing, _), (incoming, _)) =
        (inputs[0].blocks(), inputs[1].blocks(), inputs[2].blocks());
    let (for_outgoing, for_incoming) =
        (&mut for_outgoing[..outgoing.len()], &mut for_incoming[..incoming.len()]);
    for first in (0..length).step_by(B) {
        for (number, features) in positions.iter().enumerate() {
            for other in 0..9 {
                let place = (9 * number + other) * length + first;
                let state = load::<S, B>(simd, states, place);
                let mut sums = [f32x16::splat(simd, 0.0); B];
                for board in grid::places(features.open) {
                    let (there, back) = gate_rows(features, board, other);
                    let (there, back) = (there * length + first, back * length + first);
                    let gates = [load::<S, B>(simd, outgoing, there), load::<S, B>(simd, incoming, back)];
                    let gradient = load::<S, B>(simd, gradient, (9 * number + board) * length + first);
                    let (for_outgoing, for_incoming) =
                        (&mut for_outgoing[there..][..B], &mut for_incoming[back..][..B]);
                    for block in 0..B {
                        sums[block] =
                            (gates[0][block] + gates[1][block]).mul_add(gradient[block], sums[block]);
                        let for_gates = (gradient[block] * state[block]).into();
                        for_outgoing[block] = simd.add(for_outgoing[block], &for_gates);
                        for_incoming[block] = simd.add(for_incoming[block], &for_gates);
                    }
                }
                for block in 0..B {
                    for_states[place + block] = sums[block].into();
                }
            }
        }
    }
}

/// Reads the `tables` from end to end, which brings them into the cache much faster than the lookups would.
fn prefetch(tables: &[View<'_>]) {
    let lines = tables.iter().flat_map(|table| table.blocks().0);
    std::hint::black_box(lines.fold(0, |bits, line| bits | line[0].to_bits()));
}

impl Kernel for GatedSum {
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize) {
        prefetch(&inputs[1..]);
        let mut messages = vec![0.0; inputs[0].values.len()];
        in_blocks!(inputs[0].width / 16, forward(&self.0, inputs, messages.as_chunks_mut().0));
        (messages, inputs[0].width)
    }

    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, _: &[bool]) -> Vec<Vec<f32>> {
        prefetch(&inputs[1..]);
        let mut results = [0, 1, 2].map(|input| vec![0.0; inputs[input].values.len()]);
        let blocks = results.each_mut().map(|result| result.as_chunks_mut().0);
        in_blocks!(inputs[0].width / 16, backward(&self.0, inputs, gradient.blocks().0, blocks));
        results.into()
    }
}
