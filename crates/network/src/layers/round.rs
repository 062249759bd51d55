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

/// An output of a matrix of bytes, as a factor.
#[inline(always)]
fn quadrupled<S: Simd>(lanes: Lanes<S>, output: Vector) -> Vector {
    const { assert!(4.0 * BYTE_STEPS * WEIGHT_STEPS == FACTOR_STEPS) };
    let doubled = lanes.sum(output, output);
    lanes.sum(doubled, doubled)
}

/// `state`, plus the product of two factors.
#[inline(always)]
fn changed<S: Simd>(lanes: Lanes<S>, state: Vector, own: Vector, received: Vector) -> Vector {
    // The product of two lowest numbers would not fit.
    let own = lanes.max(own, lanes.fill(-0x7ffe_7fff));
    lanes.sum(state, lanes.product(own, received))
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
            // A copy stays in registers.
            let before = states[tile];
            for board in grid::places(grid::FULL & !position.open) {
                after[board] = states[tile][board];
            }
            match self {
                IntegerRound::Shorts(messages, _) => {
                    for board in grid::places(position.open) {
                        inputs[board] = messages.to(lanes, position, board, (tile, &before));
                    }
                    saturation.note(messages.headroom, inputs, position.open);
                }
                IntegerRound::Bytes(messages, _) => {
                    for board in grid::places(position.open) {
                        let own =
                            lanes.product(states[tile][board], Vector::fraction(BYTE_STEPS / STATE_STEPS));
                        inputs[board] =
                            lanes.bytes(own, messages.to(lanes, position, board, (tile, &before)));
                    }
                }
            }
        }
        for (tile, (before, after)) in zip(states, output).enumerate() {
            match self {
                IntegerRound::Shorts(_, [own, received]) => {
                    for &boards in position.open_pairs() {
                        let own = own.outputs(lanes, states, boards, tile);
                        let received = received.outputs(lanes, inputs, boards, tile);
                        for row in 0..2 {
                            after[boards[row]] = changed(lanes, before[boards[row]], own[row], received[row]);
                        }
                    }
                }
                IntegerRound::Bytes(_, [own, received]) => {
                    for &boards in position.open_pairs() {
                        let own = own.outputs(lanes, (inputs, 0), boards, tile);
                        let received = received.outputs(lanes, (inputs, 1), boards, tile);
                        for row in 0..2 {
                            let (own, received) =
                                (quadrupled(lanes, own[row]), quadrupled(lanes, received[row]));
                            after[boards[row]] = changed(lanes, before[boards[row]], own, received);
                        }
                    }
                }
            }
        }
    }
}
