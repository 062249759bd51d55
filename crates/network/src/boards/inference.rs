//! The pass for play: the encoder baked into a table, and the matrix products in integers.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use uttt_game::Position;
use uttt_game::tactics::TaggedMove;

use super::features::Features;
use super::forward::{Heads, Parameters, forward};
use super::layout::{ENCODER_WIDTH, Layout};
use super::patterns::profiles;
use crate::math::{IntegerProducts, Products, QuantisedMatrix, Rows};
use crate::{Evaluator, Prediction};

/// What all evaluators of one model share.
struct Baked {
    layout: Layout,
    weights: Vec<f32>,
    table: Vec<f32>,
    matrices: Vec<QuantisedMatrix>,
}

#[derive(Clone)]
struct BoardsEvaluator {
    baked: Arc<Baked>,
    /// The best vector instructions that this CPU has.
    level: Level,
    heads: Heads,
}

pub(super) fn new_evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
    let baked = Arc::new(Baked::new(Layout::new(dimensions), weights));
    Box::new(BoardsEvaluator { baked, level: Level::new(), heads: Heads::default() })
}

/// The encoder's `N` outputs for each profile.
fn bake<const N: usize>(layout: &Layout, weights: &[f32]) -> Vec<f32> {
    let [hidden, hidden_bias] = layout.encoder_hidden;
    let [output, output_bias] = layout.encoder_output;
    let mut table = Vec::with_capacity(N * profiles().len());
    dispatch!(Level::new(), simd => for traits in profiles() {
        let sums: [f32; ENCODER_WIDTH] = simd.add(simd.times(traits, hidden.view(weights)), &hidden_bias.view(weights)[0]);
        table.extend(simd.add::<N>(simd.times(&simd.relu(sums), output.view(weights)), &output_bias.view(weights)[0]));
    });
    table
}

impl Baked {
    fn new(layout: Layout, weights: &[f32]) -> Baked {
        let table =
            if layout.width == 32 { bake::<64>(&layout, weights) } else { bake::<128>(&layout, weights) };
        let mut matrices = vec![QuantisedMatrix::default(); layout.matrices.len()];
        for matrix in layout.products() {
            matrices[matrix.index] = QuantisedMatrix::new(matrix, weights);
        }
        Baked { layout, weights: weights.to_vec(), table, matrices }
    }

    #[inline(always)]
    fn forward<P: Products>(
        &self,
        products: P,
        position: &Position,
        moves: &[TaggedMove],
        heads: &mut Heads,
        prediction: &mut Prediction,
    ) {
        let parameters = Parameters { layout: &self.layout, weights: &self.weights, table: &self.table };
        let features = &Features::new(position);
        match self.layout.width {
            32 => forward::<P, 32>(parameters, products, features, moves, &mut (), heads, prediction),
            _ => forward::<P, 64>(parameters, products, features, moves, &mut (), heads, prediction),
        }
    }
}

impl Evaluator for BoardsEvaluator {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let baked = &*self.baked;
        let heads = &mut self.heads;
        dispatch!(self.level, simd => {
            baked.forward(IntegerProducts { simd, matrices: &baked.matrices }, position, moves, heads, prediction);
        });
    }

    fn fork(&self) -> Box<dyn Evaluator> {
        Box::new(self.clone())
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::tactics::TaggedMoves;
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::math::ScalarProducts;
    use crate::{Model, Shape};

    /// The levels that this CPU can run, from the one that every CPU of its family has.
    fn levels() -> Vec<Level> {
        let levels = [Level::baseline(), Level::new()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        levels.collect()
    }

    fn assert_vector_code_matches_scalar(shape: &Shape, weights: &[f32]) {
        let baked = Arc::new(Baked::new(Layout::new(shape.dimensions()), weights));
        for level in levels() {
            let mut evaluator = BoardsEvaluator { baked: Arc::clone(&baked), level, heads: Heads::default() };
            for position in Rng::new(3).positions(Rules::Standard).take(200) {
                let fast = evaluator.predict(&position);
                let moves = TaggedMoves::new(&position);
                let mut plain = Prediction::default();
                dispatch!(level, simd => {
                    let products = ScalarProducts(IntegerProducts { simd, matrices: &baked.matrices });
                    baked.forward(products, &position, moves.as_slice(), &mut Heads::default(), &mut plain);
                });
                assert_eq!(fast.wdl, plain.wdl);
                assert_eq!(fast.policy(), plain.policy());
                assert!((fast.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_the_scalar_version() {
        for width in [32, 64] {
            let shape = Shape::new("boards-1", vec![width, 2]).unwrap();
            let model = Model::random(Rules::Standard, shape, &mut Rng::new(1));
            assert_vector_code_matches_scalar(model.shape(), model.weights());
        }
    }

    #[test]
    fn extreme_weights_cannot_overflow() {
        let shape = Shape::new("boards-1", vec![64, 8]).unwrap();
        for weight in [1e3, -1e3, 0.0, 1e-30] {
            assert_vector_code_matches_scalar(&shape, &vec![weight; shape.weight_count()]);
        }
    }
}
