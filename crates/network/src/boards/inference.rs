//! The pass for play: the encoder baked into a table, and the matrix products in integers.

use std::sync::Arc;

use fearless_simd::{Level, dispatch};
use uttt_game::Position;
use uttt_game::tactics::TaggedMove;

use super::features::Features;
use super::forward::{Parameters, Scratch, forward};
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
struct BoardsEvaluator<const W: usize> {
    baked: Arc<Baked>,
    /// The best vector instructions that this CPU has.
    level: Level,
    scratch: Scratch<i32, W>,
}

pub(super) fn new_evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
    let baked = Arc::new(Baked::new(Layout::new(dimensions), weights));
    match baked.layout.width {
        32 => Box::new(BoardsEvaluator::<32>::new(baked, Level::new())),
        _ => Box::new(BoardsEvaluator::<64>::new(baked, Level::new())),
    }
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
    fn forward<P: Products, const W: usize>(
        &self,
        products: P,
        position: &Position,
        moves: &[TaggedMove],
        scratch: &mut Scratch<P::Lane, W>,
        prediction: &mut Prediction,
    ) {
        let parameters = Parameters { layout: &self.layout, weights: &self.weights, table: &self.table };
        forward(parameters, products, &Features::new(position), moves, &mut (), scratch, prediction);
    }
}

impl<const W: usize> BoardsEvaluator<W> {
    fn new(baked: Arc<Baked>, level: Level) -> BoardsEvaluator<W> {
        BoardsEvaluator { baked, level, scratch: Scratch::default() }
    }
}

impl<const W: usize> Evaluator for BoardsEvaluator<W> {
    fn evaluate(&mut self, position: &Position, moves: &[TaggedMove], prediction: &mut Prediction) {
        let baked = &*self.baked;
        let scratch = &mut self.scratch;
        dispatch!(self.level, simd => {
            baked.forward(IntegerProducts { simd, matrices: &baked.matrices }, position, moves, scratch, prediction);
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

    fn assert_vector_code_matches_scalar<const W: usize>(shape: &Shape, weights: &[f32]) {
        let baked = Arc::new(Baked::new(Layout::new(shape.dimensions()), weights));
        for level in levels() {
            let mut evaluator = BoardsEvaluator::<W>::new(Arc::clone(&baked), level);
            for position in Rng::new(3).positions(Rules::Standard).take(200) {
                let fast = evaluator.predict(&position);
                let moves = TaggedMoves::new(&position);
                let mut plain = Prediction::default();
                dispatch!(level, simd => {
                    let products = ScalarProducts(IntegerProducts { simd, matrices: &baked.matrices });
                    baked.forward(products, &position, moves.as_slice(), &mut Scratch::<i32, W>::default(), &mut plain);
                });
                assert_eq!(fast.wdl, plain.wdl);
                assert_eq!(fast.policy(), plain.policy());
                assert!((fast.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_the_scalar_version() {
        let [narrow, wide] = [32, 64].map(|width| {
            Model::random(Rules::Standard, Shape::new("boards-1", vec![width, 2]).unwrap(), &mut Rng::new(1))
        });
        assert_vector_code_matches_scalar::<32>(narrow.shape(), narrow.weights());
        assert_vector_code_matches_scalar::<64>(wide.shape(), wide.weights());
    }

    #[test]
    fn extreme_weights_cannot_overflow() {
        let shape = Shape::new("boards-1", vec![64, 8]).unwrap();
        for weight in [1e3, -1e3, 0.0, 1e-30] {
            assert_vector_code_matches_scalar::<64>(&shape, &vec![weight; shape.weight_count()]);
        }
    }
}
