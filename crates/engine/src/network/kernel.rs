//! The two integer loops of inference, as vector code and as the plain code that it is tested against.

use fearless_simd::prelude::*;
use fearless_simd::{i16x32, i32x16};

use super::HIDDEN_STEP;

/// Part of a row of weights or activations, on a cache line's boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(64))]
pub(super) struct Block(pub(super) [i16; HIDDEN_STEP]);

impl Block {
    pub(super) const ZERO: Block = Block([0; HIDDEN_STEP]);
}

/// A way to run the loops. All give exactly the same numbers.
pub(super) trait Kernel: Copy {
    /// The ReLU of `bias` plus the `active` ones of `rows`.
    fn hidden(self, bias: &Block, rows: &[Block], active: &[u16]) -> Block;

    /// The dot product of two rows.
    fn dot(self, a: &[Block], b: &[Block]) -> i32;
}

/// Vector instructions of the kind `S`.
#[derive(Clone, Copy)]
pub(super) struct Vector<S>(pub(super) S);

impl<S: Simd> Vector<S> {
    #[inline(always)]
    fn load(self, block: &Block) -> [i16x32<S>; 2] {
        [i16x32::from_slice(self.0, &block.0[..32]), i16x32::from_slice(self.0, &block.0[32..])]
    }
}

impl<S: Simd> Kernel for Vector<S> {
    #[inline(always)]
    fn hidden(self, bias: &Block, rows: &[Block], active: &[u16]) -> Block {
        let [mut low, mut high] = self.load(bias);
        for &input in active {
            let row = self.load(&rows[usize::from(input)]);
            low += row[0];
            high += row[1];
        }
        let (zero, mut block) = (i16x32::splat(self.0, 0), Block::ZERO);
        low.max(zero).store_slice(&mut block.0[..32]);
        high.max(zero).store_slice(&mut block.0[32..]);
        block
    }

    #[inline(always)]
    fn dot(self, a: &[Block], b: &[Block]) -> i32 {
        let mut sum = i32x16::splat(self.0, 0);
        for (a, b) in a.iter().zip(b) {
            let (a, b) = (self.load(a), self.load(b));
            sum += a[0].pairwise_dot_product(b[0]) + a[1].pairwise_dot_product(b[1]);
        }
        sum.reduce_sum()
    }
}

/// Plain arithmetic that panics on overflow.
#[cfg(test)]
#[derive(Clone, Copy)]
pub(super) struct Scalar;

#[cfg(test)]
impl Kernel for Scalar {
    fn hidden(self, bias: &Block, rows: &[Block], active: &[u16]) -> Block {
        Block(std::array::from_fn(|lane| {
            let sum: i64 = active.iter().map(|&input| i64::from(rows[usize::from(input)].0[lane])).sum();
            i16::try_from(sum + i64::from(bias.0[lane])).unwrap().max(0)
        }))
    }

    fn dot(self, a: &[Block], b: &[Block]) -> i32 {
        let pairs = a.iter().flat_map(|block| block.0).zip(b.iter().flat_map(|block| block.0));
        i32::try_from(pairs.map(|(a, b)| i64::from(a) * i64::from(b)).sum::<i64>()).unwrap()
    }
}
