//! The dense product: an open board's state grows by the product of two dense layers, one of it and one of its messages.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;

use fearless_simd::Simd;

use crate::math::{FRACTION_STEPS, IntegerDense, Lanes, Tile, scaled};
use crate::parameter::{Parameter, Parameters};

/// Each of the two factors stops this far from zero.
pub(crate) const FACTOR_LIMIT: f32 = 4.0;
/// A state stops this far. Products of states could otherwise outgrow the integers of play.
pub(crate) const STATE_LIMIT: f32 = FACTOR_LIMIT * FACTOR_LIMIT;
/// The integer steps in a state of 1. States span all of 16 bits, so sums stop them at their limit.
pub(crate) const STATE_STEPS: f32 = FRACTION_STEPS / STATE_LIMIT;
/// The integer steps in a factor of 1. Factors span all of 16 bits too.
const FACTOR_STEPS: f32 = FRACTION_STEPS / FACTOR_LIMIT;

#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct DenseProduct {
    /// From a board's own state to one factor, and the bias.
    pub(crate) own: [Parameter; 2],
    /// From its messages to the other, and the bias.
    pub(crate) received: [Parameter; 2],
}

impl DenseProduct {
    pub(crate) fn new(parameters: &mut Parameters, width: usize) -> DenseProduct {
        parameters.begin_layer("product");
        let own = [parameters.dense(width, width), parameters.add(1, width, 0.1)];
        parameters.newest(2).iter_mut().for_each(|matrix| matrix.is_switch = true);
        DenseProduct { own, received: [parameters.dense(width, width), parameters.add(1, width, 0.5)] }
    }
}

pub(crate) struct IntegerProduct {
    own: IntegerDense,
    received: IntegerDense,
}

impl IntegerProduct {
    /// `units` holds the worth of an integer in each lane of the messages, where that of one in a state is 1.
    pub(crate) fn new(weights: &[f32], layer: &DenseProduct, units: &[f32]) -> IntegerProduct {
        let factor = |[matrix, bias]: &[Parameter; 2], units: &[f32]| {
            let rows = zip(matrix.of(weights).chunks(units.len()), units);
            let matrix = rows.flat_map(|(row, unit)| scaled(row, unit * FACTOR_STEPS / STATE_STEPS));
            IntegerDense::new(&Vec::from_iter(matrix), &scaled(bias.of(weights), FACTOR_STEPS))
        };
        IntegerProduct {
            own: factor(&layer.own, &vec![1.0; units.len()]),
            received: factor(&layer.received, units),
        }
    }

    /// The first `open` rows change.
    #[inline(always)]
    #[expect(clippy::manual_memcpy, reason = "so few rows are not worth a call of memcpy")]
    pub(crate) fn run<S: Simd>(
        &self,
        lanes: Lanes<S>,
        open: usize,
        inputs: [&[Tile]; 2],
        output: &mut [Tile],
    ) {
        for (states, next_states) in zip(inputs[0], &mut *output) {
            for row in open..9 {
                next_states[row] = states[row];
            }
        }
        let mut first = 0;
        // Three rows share the loads of the weights, and no row is left alone unless it is the only one.
        while first < open {
            first += match open - first {
                1 => self.change::<S, 1>(lanes, first, inputs, output),
                2 | 4 => self.change::<S, 2>(lanes, first, inputs, output),
                _ => self.change::<S, 3>(lanes, first, inputs, output),
            };
        }
    }

    /// Changes `R` rows from `first`, and returns their number.
    #[inline(always)]
    fn change<S: Simd, const R: usize>(
        &self,
        lanes: Lanes<S>,
        first: usize,
        [states, messages]: [&[Tile]; 2],
        output: &mut [Tile],
    ) -> usize {
        for (tile, (before, after)) in zip(states, output).enumerate() {
            let own = self.own.outputs::<S, R, 10>(lanes, states, first, tile);
            let received = self.received.outputs::<S, R, 10>(lanes, messages, first, tile);
            for row in 0..R {
                let change = lanes.product(lanes.at_least(own[row], -32767), received[row]);
                after[first + row] = lanes.sum(before[first + row], change);
            }
        }
        R
    }
}
