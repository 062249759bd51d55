//! A model made ready for play: its encoder baked into a table, and its matrix products in 16-bit integers.
//!
//! A matrix is scaled so that its sums fit in 32 bits for any row of 16-bit inputs, and inputs are clamped to fit.
//! Overflow is therefore impossible for any model and position.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x8, f32x16, i16x32, i32x8, i32x16};
use uttt_game::{Position, Rules};

use super::layout::ENCODER_WIDTH;
use super::{Evaluation, Features, Layout, Matrix, Model, Products, ROUNDER, Rows, forward, shapes};
use crate::tactics::Outlook;

/// The integer steps in an input of 1. The largest input is then 128, which no trained network comes near.
const INPUT_STEPS: f32 = 256.0;
const MAX_INPUT: f32 = i16::MAX as f32 / INPUT_STEPS;
/// The largest total size of a column's weights. The margin covers rounding each by a half.
const COLUMN_RANGE: f32 = u16::MAX as f32 - 64.0;

/// The weights of 16 outputs for two inputs, side by side for each output: input `i` and input `i + rows / 2`.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Block([i16; 32]);

/// A model made ready for play.
pub struct Network {
    rules: Rules,
    level: Level,
    layout: Layout,
    /// Here the first weight of each quantised matrix is the factor that turns its sums back into floats.
    weights: Vec<f32>,
    table: Vec<f32>,
    /// A matrix's blocks start at its own start, divided by 32 and rounded up.
    blocks: Vec<Block>,
}

/// The encoder's `N` outputs for each shape.
fn bake<const N: usize>(layout: &Layout, weights: &[f32]) -> Vec<f32> {
    let [hidden, hidden_bias] = layout.encoder_hidden;
    let [output, output_bias] = layout.encoder_output;
    let mut table = Vec::with_capacity(N * shapes().len());
    dispatch!(Level::new(), simd => for traits in shapes() {
        let sums: [f32; ENCODER_WIDTH] = simd.add(simd.times(traits, hidden.of(weights)), &hidden_bias.of(weights)[0]);
        table.extend(simd.add::<N>(simd.times(&simd.relu(sums), output.of(weights)), &output_bias.of(weights)[0]));
    });
    table
}

impl Network {
    /// Quantises `model`, and picks the best vector instructions that this CPU has.
    pub fn new(model: &Model) -> Network {
        let layout = Layout::new(model.size());
        let mut weights = model.weights().to_vec();
        let table = if model.size().width == 32 {
            bake::<64>(&layout, &weights)
        } else {
            bake::<128>(&layout, &weights)
        };
        let mut blocks = vec![Block([0; 32]); layout.count() / 32];
        for matrix in layout.products() {
            let floats = &mut weights[matrix.range()];
            let Matrix { rows, columns, .. } = matrix;
            let total =
                |column: usize| floats[column..].iter().step_by(columns).map(|weight| weight.abs()).sum();
            let doubled = floats.iter().map(|weight| 2.0 * weight.abs());
            let scale = COLUMN_RANGE / (0..columns).map(total).chain(doubled).fold(1e-20, f32::max);
            let blocks = &mut blocks[matrix.range().start.div_ceil(32)..];
            for (index, weight) in floats.iter().enumerate() {
                let row = index / columns;
                let column = index % columns;
                let block = &mut blocks[(row % (rows / 2) * columns + column) / 16];
                block.0[2 * (column % 16) + row / (rows / 2)] = (weight * scale).round() as i16;
            }
            floats[0] = 1.0 / (scale * INPUT_STEPS);
        }
        Network { rules: model.rules(), level: Level::new(), layout, weights, table, blocks }
    }

    /// The rules that the model was trained for.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Fills `features` and `evaluation` for `position`, which must not be over.
    pub fn evaluate(&self, position: &Position, features: &mut Features, evaluation: &mut Evaluation) {
        self.evaluate_with(position, &Outlook::new(position), features, evaluation);
    }

    pub(crate) fn evaluate_with(
        &self,
        position: &Position,
        outlook: &Outlook,
        features: &mut Features,
        evaluation: &mut Evaluation,
    ) {
        dispatch!(self.level, simd => {
            features.encode_with(position, outlook);
            self.forward(Vector(simd, self), features, evaluation);
        });
    }

    #[inline(always)]
    fn forward(&self, products: impl Products, features: &Features, evaluation: &mut Evaluation) {
        let parts = (&self.layout, &self.weights[..], &self.table[..]);
        match self.layout.width {
            32 => forward::<32>(parts, products, features, &mut (), evaluation),
            _ => forward::<64>(parts, products, features, &mut (), evaluation),
        }
    }

    /// A matrix's first `count` blocks, and its factor.
    #[inline(always)]
    fn quantised(&self, matrix: Matrix, count: usize) -> (&[Block], f32) {
        let start = matrix.range().start;
        (&self.blocks[start.div_ceil(32)..][..count], self.weights[start])
    }
}

/// Integer products by vector instructions of the kind `S`.
#[derive(Clone, Copy)]
struct Vector<'a, S>(S, &'a Network);

impl<S: Simd> Vector<'_, S> {
    /// Eight inputs as whole steps, in the low 16 bits of each lane.
    #[inline(always)]
    fn steps(self, inputs: &[f32]) -> i32x8<S> {
        let clamped = f32x8::from_slice(self.0, inputs).max(-MAX_INPUT).min(MAX_INPUT);
        clamped.mul_add(INPUT_STEPS, ROUNDER).bitcast()
    }
}

impl<S: Simd> Products for Vector<'_, S> {
    #[inline(always)]
    fn simd(self) -> impl Rows {
        self.0
    }

    #[inline(always)]
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
        let mut pairs = [0; I];
        for start in (0..I / 16).map(|part| 8 * part) {
            let low = self.steps(&row[start..][..8]);
            let high = self.steps(&row[I / 2 + start..][..8]);
            ((low & 0xffff) | (high << 16)).store_slice(&mut pairs[start..][..8]);
        }
        pairs
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, pairs: &[i32; I], matrix: Matrix) -> [f32; O] {
        let simd = self.0;
        let (blocks, factor) = self.1.quantised(matrix, I * O / 32);
        // Broadcasting from memory is free, and the compiler would shuffle registers instead.
        let pairs = std::hint::black_box(pairs);
        let mut sums = [i32x16::splat(simd, 0); 4];
        for (index, &pair) in pairs[..I / 2].iter().enumerate() {
            let inputs: i16x32<S> = i32x16::splat(simd, pair).bitcast();
            for part in 0..O / 16 {
                sums[part] +=
                    inputs.pairwise_dot_product(i16x32::from_slice(simd, &blocks[index * O / 16 + part].0));
            }
        }
        let mut product = [0.0; O];
        for part in 0..O / 16 {
            (sums[part].to_float::<f32x16<S>>() * factor).store_slice(&mut product[16 * part..][..16]);
        }
        product
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Symmetry};

    use super::super::Size;
    use super::*;

    /// The same products by plain arithmetic, which panics on overflow.
    #[derive(Clone, Copy)]
    struct Scalar<'a, S>(S, &'a Network);

    impl<S: Simd> Products for Scalar<'_, S> {
        fn simd(self) -> impl Rows {
            self.0
        }

        fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
            row.map(|input| (input.clamp(-MAX_INPUT, MAX_INPUT) * INPUT_STEPS).round_ties_even() as i32)
        }

        fn multiply<const I: usize, const O: usize>(self, row: &[i32; I], matrix: Matrix) -> [f32; O] {
            let (blocks, factor) = self.1.quantised(matrix, I * O / 32);
            std::array::from_fn(|output| {
                let term = |input: usize| {
                    let weight =
                        blocks[(input % (I / 2) * O + output) / 16].0[2 * (output % 16) + input / (I / 2)];
                    i64::from(weight) * i64::from(row[input])
                };
                i32::try_from((0..I).map(term).sum::<i64>()).unwrap() as f32 * factor
            })
        }
    }

    /// The levels that this CPU can run, from the one that every CPU of its family has.
    fn levels() -> Vec<Level> {
        let levels = [Level::baseline(), Level::new()].into_iter();
        #[cfg(target_arch = "x86_64")]
        let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
        levels.collect()
    }

    fn evaluate(network: &Network, position: &Position) -> (Features, Evaluation) {
        let mut filled = (Features::default(), Evaluation::default());
        network.evaluate(position, &mut filled.0, &mut filled.1);
        filled
    }

    fn positions() -> impl Iterator<Item = Position> {
        Position::random_walk(Rules::Standard, Rng::new(3)).take(200)
    }

    fn assert_vector_code_matches_scalar(model: &Model) {
        let mut network = Network::new(model);
        for level in levels() {
            network.level = level;
            for position in positions() {
                let (features, fast) = evaluate(&network, &position);
                let mut plain = Evaluation::default();
                dispatch!(level, simd => network.forward(Scalar(simd, &network), &features, &mut plain));
                assert_eq!((fast.wdl, fast.policy()), (plain.wdl, plain.policy()));
                assert!((fast.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
            }
        }
    }

    #[test]
    fn every_instruction_set_matches_the_scalar_version() {
        for width in Size::WIDTHS {
            let size = Size { width, rounds: 2 };
            assert_vector_code_matches_scalar(&Model::random(Rules::Standard, size, &mut Rng::new(1)));
        }
    }

    #[test]
    fn extreme_weights_cannot_overflow() {
        let size = Size { width: 64, rounds: Size::MAX_ROUNDS };
        for weight in [1e3, -1e3, 0.0, 1e-30] {
            let weights = vec![weight; Layout::new(size).count()];
            assert_vector_code_matches_scalar(&Model::new(Rules::Standard, size, weights).unwrap());
        }
    }

    #[test]
    fn the_policy_turns_with_the_board_and_the_value_stays() {
        let network = Network::new(&Model::random(Rules::Standard, Size::SMALLEST, &mut Rng::new(1)));
        for (position, symmetry) in positions().zip(Symmetry::ALL.into_iter().cycle()) {
            let image = symmetry.position(&position);
            let plain = evaluate(&network, &position).1;
            let turned = evaluate(&network, &image).1;
            assert!((plain.wdl.score() - turned.wdl.score()).abs() < 1e-3);
            for (mv, share) in position.legal_moves().zip(plain.policy()) {
                let place = image.legal_moves().position(|other| other == symmetry.square(mv)).unwrap();
                assert!((share / turned.policy()[place] - 1.0).abs() < 1e-2);
            }
        }
    }
}
