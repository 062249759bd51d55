//! A round: each open board receives a message, and its state grows by the product of two dense layers, one of it and one of that.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;
use std::rc::Rc;

use fearless_simd::Simd;
use serde::Serialize;
use uttt_game::grid;

use super::Table;
use super::messages::{ByteMessages, ShortMessages};
use crate::integer::{Encoded, Quantiser, Saturation};
use crate::math::{
    BYTE_STEPS, ByteDense, FRACTION_STEPS, IntegerDense, Lanes, Tile, Vector, WEIGHT_STEPS, scaled,
};
use crate::parameter::{Parameter, Parameters};

/// Each of the two factors stops this far from zero.
pub(crate) const FACTOR_LIMIT: f32 = 4.0;
/// A state stops this far. Products of states could otherwise outgrow the integers of play.
pub(crate) const STATE_LIMIT: f32 = FACTOR_LIMIT * FACTOR_LIMIT;
/// The integer steps in a state of 1. States span all of 16 bits, so sums stop them at their limit.
pub(crate) const STATE_STEPS: f32 = FRACTION_STEPS / STATE_LIMIT;
/// The integer steps in a factor of 1. Factors span all of 16 bits too.
const FACTOR_STEPS: f32 = FRACTION_STEPS / FACTOR_LIMIT;

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Round {
    /// From a board's own state to one factor, and the bias.
    pub(crate) own: [Parameter; 2],
    /// From its message to the other, and the bias.
    pub(crate) received: [Parameter; 2],
    /// Whether its gates, its weights and the inputs of those are rounded to bytes.
    #[serde(skip)]
    #[cfg_attr(feature = "train", module(skip))]
    pub(crate) is_in_bytes: bool,
}

impl Round {
    /// One that plays in 16 bits.
    pub(crate) fn new(parameters: &mut Parameters, width: usize) -> Round {
        parameters.begin_layer("round");
        let own = [parameters.dense(width, width), parameters.add(1, width, 0.1)];
        parameters.newest(2).iter_mut().for_each(|matrix| matrix.is_switch = true);
        let received = [parameters.dense(width, width), parameters.add(1, width, 0.5)];
        Round { own, received, is_in_bytes: false }
    }

    /// One that learns and plays in bytes.
    pub(crate) fn in_bytes(parameters: &mut Parameters, width: usize) -> Round {
        Round { is_in_bytes: true, ..Round::new(parameters, width) }
    }
}

/// A round's messages, and its dense layers for a board's own state and for its message.
pub(crate) enum IntegerRound {
    Shorts(ShortMessages, [IntegerDense; 2]),
    Bytes(ByteMessages, [ByteDense; 2]),
}

/// The outputs of a matrix of bytes, as factors.
#[inline(always)]
fn quadrupled<S: Simd, const R: usize>(lanes: Lanes<S>, mut outputs: [Vector; R]) -> [Vector; R] {
    const { assert!(4.0 * BYTE_STEPS * WEIGHT_STEPS == FACTOR_STEPS) };
    for output in &mut outputs {
        let doubled = lanes.sum(*output, *output);
        *output = lanes.sum(doubled, doubled);
    }
    outputs
}

impl IntegerRound {
    pub(crate) fn new(quantiser: &mut Quantiser, layer: &Round, gates: &[Rc<Table>]) -> IntegerRound {
        let weights = quantiser.weights;
        if layer.is_in_bytes {
            let dense =
                |[matrix, bias]: &[Parameter; 2]| ByteDense::new(matrix.of(weights), bias.of(weights));
            return IntegerRound::Bytes(
                ByteMessages::new(quantiser, gates),
                [dense(&layer.own), dense(&layer.received)],
            );
        }
        let (messages, units) = ShortMessages::new(quantiser, gates);
        let dense = |[matrix, bias]: &[Parameter; 2], units: &[f32]| {
            let rows = zip(matrix.of(weights).chunks(units.len()), units);
            let matrix = rows.flat_map(|(row, unit)| scaled(row, unit * FACTOR_STEPS / STATE_STEPS));
            IntegerDense::new(&Vec::from_iter(matrix), &scaled(bias.of(weights), FACTOR_STEPS))
        };
        IntegerRound::Shorts(
            messages,
            [dense(&layer.own, &vec![1.0; units.len()]), dense(&layer.received, &units)],
        )
    }

    /// `inputs` is room for what the dense layers read.
    #[inline(always)]
    pub(crate) fn run<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        states: &[Tile],
        [inputs, output]: [&mut [Tile]; 2],
        saturation: &mut Saturation,
    ) {
        for (tile, (inputs, after)) in zip(&mut *inputs, &mut *output).enumerate() {
            // With AVX-512, a copy stays in registers.
            let copy = states[tile];
            let before = if lanes.has_avx512() { &copy } else { &states[tile] };
            for board in grid::places(grid::FULL & !position.open) {
                after[board] = states[tile][board];
            }
            match self {
                IntegerRound::Shorts(messages, _) => {
                    for board in grid::places(position.open) {
                        inputs[board] = messages.to(lanes, position, board, (tile, before));
                    }
                    saturation.note(messages.headroom, inputs, position.open);
                }
                IntegerRound::Bytes(messages, _) => {
                    for board in grid::places(position.open) {
                        let own =
                            lanes.product(states[tile][board], Vector::fraction(BYTE_STEPS / STATE_STEPS));
                        inputs[board] = lanes.bytes(own, messages.to(lanes, position, board, (tile, before)));
                    }
                }
            }
        }
        for (tile, after) in output.iter_mut().enumerate() {
            // Two boards can share the loads of weights, but only AVX-512 has the registers for that.
            if lanes.has_avx512() {
                for &boards in position.open_pairs() {
                    self.change(lanes, boards, [states, inputs], (tile, after));
                }
            } else {
                for board in grid::places(position.open) {
                    self.change(lanes, [board], [states, inputs], (tile, after));
                }
            }
        }
    }

    /// Writes the new states of `boards` to `after`, which is the tile with this number.
    #[inline(always)]
    fn change<S: Simd, const R: usize>(
        &self,
        lanes: Lanes<S>,
        boards: [usize; R],
        [states, inputs]: [&[Tile]; 2],
        (tile, after): (usize, &mut Tile),
    ) {
        let (own, received) = match self {
            IntegerRound::Shorts(_, [own, received]) => {
                (own.outputs(lanes, states, boards, tile), received.outputs(lanes, inputs, boards, tile))
            }
            IntegerRound::Bytes(_, [own, received]) => (
                quadrupled(lanes, own.outputs(lanes, (inputs, 0), boards, tile)),
                quadrupled(lanes, received.outputs(lanes, (inputs, 1), boards, tile)),
            ),
        };
        for row in 0..R {
            // The product of two lowest numbers would not fit.
            let own = lanes.max(own[row], lanes.fill(-0x7ffe_7fff));
            after[boards[row]] = lanes.sum(states[tile][boards[row]], lanes.product(own, received[row]));
        }
    }
}
