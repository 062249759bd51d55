//! What an architecture states, and the layers that its forward pass may call.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use crate::Evaluator;
use crate::layers::{BigLines, Encoder, Heads, Round};
use crate::parameter::Parameters;

/// One of the numbers that decide how large a network is.
#[derive(Clone, Copy, Debug)]
pub struct Dimension {
    /// Its key in the settings' `network` table.
    pub name: &'static str,
    /// The values that there is code for, in rising order. The first is used where settings state none.
    pub allowed: &'static [usize],
}

/// The numbers in each board's state. The layers take any multiple of 16.
pub(crate) const WIDTH: Dimension = Dimension { name: "width", allowed: &[16, 32, 48, 64, 80, 96, 112, 128] };
/// How often the boards exchange messages.
pub(crate) const ROUNDS: Dimension = Dimension { name: "rounds", allowed: &[1, 2, 3, 4, 5, 6, 7, 8] };

/// An architecture. It is also a burn module, implements [`Forward`], and derives `Serialize`, which names its weights.
pub(crate) trait Design: Sized {
    /// Its name in settings and in model files. Any change to the inputs or the layers needs a new one.
    const NAME: &'static str;
    const DIMENSIONS: &'static [Dimension];

    /// The module for an allowed value of each dimension. A model holds its weights in the order in which they are made.
    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Self;

    /// How it plays: by `integer_evaluator` if it runs in every pass, and otherwise by `float_evaluator`.
    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator>;
}

/// A module's forward pass. One that calls burn's own operations implements this for `FloatPass` alone.
pub(crate) trait Forward<P: Pass> {
    fn forward(&self, pass: &mut P) -> P::Output;
}

/// A way to run the layers: on tensors, or by compiling them to integers.
pub(crate) trait Pass {
    /// One output of an encoder: a row for each kind of board, or of cell.
    type Table;
    /// A row for each of the nine boards.
    type States: Clone;
    /// The policy and the value.
    type Output;

    fn encode(&mut self, encoder: &Encoder) -> Vec<Self::Table>;

    /// `boards` are three outputs of a boards' encoder: a board's shares for and against a line, and its own start.
    fn big_lines(&mut self, layer: &BigLines, boards: &[Self::Table]) -> Self::States;

    /// Each open board receives the sum of all states, each gated by the two cells that link the two boards, and changes its own.
    /// `gates` are two outputs of a cells' encoder: for the outgoing cell, which is in the receiving board, and for the incoming one.
    fn round(&mut self, layer: &Round, states: &Self::States, gates: &[Self::Table]) -> Self::States;

    /// `cells` is an output of a cells' encoder, as wide as a move's state.
    fn heads(&mut self, layer: &Heads, states: &Self::States, cells: &Self::Table) -> Self::Output;
}
