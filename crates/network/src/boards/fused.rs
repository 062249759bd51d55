//! The network after its encoder as one operation on a batch, with its own backward pass.
//!
//! In burn it is some hundred passes over small tensors. Here a position stays in the first-level cache,
//! which is several times as fast on a CPU.

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use uttt_game::Position;
use uttt_game::tactics::{Outlook, TaggedMove, TaggedMoves};

use super::backward::{Backward, Gradient};
use super::features::Features;
use super::forward::{Heads, Parameters, forward};
use crate::Prediction;
use crate::math::FloatProducts;

/// A number for each legal move of each position, and three for each position: logits, or their gradients.
#[derive(Default)]
pub(super) struct FlatLogits {
    pub(super) moves: Vec<f32>,
    pub(super) value: Vec<f32>,
}

/// What the last forward pass left for the backward one.
#[derive(Default)]
pub(super) struct FusedPass {
    /// Each position's features, and the place of its moves.
    inputs: Vec<(Features, Range<usize>)>,
    moves: Vec<TaggedMove>,
    tape: Vec<f32>,
}

impl FusedPass {
    pub(super) fn forward(&mut self, parameters: Parameters<'_>, positions: &[Position]) -> FlatLogits {
        let mut logits = FlatLogits::default();
        let mut tagged = TaggedMoves::default();
        let heads = &mut Heads::default();
        let prediction = &mut Prediction::default();
        self.inputs.clear();
        self.moves.clear();
        self.tape.clear();
        dispatch!(Level::new(), simd => for position in positions {
            let products = FloatProducts { simd, weights: parameters.weights };
            let features = Features::new(position);
            tagged.fill(&Outlook::new(position));
            let moves = tagged.as_slice();
            match parameters.layout.width {
                32 => forward::<_, 32>(parameters, products, &features, moves, &mut self.tape, heads, prediction),
                _ => forward::<_, 64>(parameters, products, &features, moves, &mut self.tape, heads, prediction),
            }
            logits.moves.extend_from_slice(&heads.move_logits[..moves.len()]);
            logits.value.extend(heads.value_logits);
            self.inputs.push((features, self.moves.len()..logits.moves.len()));
            self.moves.extend_from_slice(moves);
        });
        logits
    }

    /// The gradient of the parameters, from that of the last forward pass's logits.
    pub(super) fn backward(&self, parameters: Parameters<'_>, grad_logits: &FlatLogits) -> Gradient {
        let Parameters { layout, weights, table } = parameters;
        let mut transposed = vec![0.0; weights.len()];
        for matrix in layout.products() {
            let transposed = &mut transposed[matrix.range()];
            for (index, &weight) in weights[matrix.range()].iter().enumerate() {
                transposed[index % matrix.columns * matrix.rows + index / matrix.columns] = weight;
            }
        }
        let mut gradient = Gradient { weights: vec![0.0; weights.len()], table: vec![0.0; table.len()] };
        let grad_values = grad_logits.value.as_chunks().0;
        dispatch!(Level::new(), simd => {
            let grad_weights = &mut gradient.weights;
            let mut backward = Backward { simd, layout, weights, transposed: &transposed, tape: &self.tape, grad_weights };
            for ((features, range), grad_value) in self.inputs.iter().zip(grad_values).rev() {
                let moves = &self.moves[range.clone()];
                let grad_moves = &grad_logits.moves[range.clone()];
                match layout.width {
                    32 => backward.position::<32>(features, moves, grad_moves, grad_value, &mut gradient.table),
                    _ => backward.position::<64>(features, moves, grad_moves, grad_value, &mut gradient.table),
                }
            }
        });
        gradient
    }
}
