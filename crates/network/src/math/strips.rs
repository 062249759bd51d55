//! Vector instructions on 16 numbers of 16 bits. Their results are the same on every CPU.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256i, _mm256_mulhrs_epi16};

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i32x8};

use super::{Block, Lanes, quantised_pair};

/// The integer steps in a fraction of 1, as [`Lanes::strip_product`] takes it.
pub(crate) const FRACTION_STEPS: f32 = 32768.0;

/// 16 numbers of 16 bits in eight pairs, each with its first number in the low half.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Strip(pub(crate) [i32; 8]);

impl Strip {
    /// Each 16 of `floats`, times `factor` and rounded.
    #[inline(always)]
    pub(crate) fn quantised(floats: &[f32], factor: f32) -> impl Iterator<Item = Strip> + '_ {
        floats.chunks_exact(16).map(move |floats| {
            Strip(std::array::from_fn(|pair| quantised_pair(floats[2 * pair], floats[2 * pair + 1], factor)))
        })
    }

    /// `fraction`, which is from 0 to 1, in all 16 places.
    #[inline(always)]
    pub(crate) fn fraction(fraction: f32) -> Strip {
        Strip([(fraction * (FRACTION_STEPS - 1.0) + 0.5) as i32 * 0x10001; 8])
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn product_by_avx2(_avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
        _mm256_mulhrs_epi16(a, b)
    }
);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn numbers(self, strip: Strip) -> i16x16<S> {
        i32x8::simd_from(self.0, strip.0).bitcast()
    }

    #[inline(always)]
    fn strip(self, numbers: i16x16<S>) -> Strip {
        Strip(numbers.bitcast::<i32x8<S>>().into())
    }

    /// The sums, which stop at their limits.
    #[inline(always)]
    pub(crate) fn strip_sum(self, a: Strip, b: Strip) -> Strip {
        self.strip(self.numbers(a).saturating_add(self.numbers(b)))
    }

    /// The differences, which stop at their limits.
    #[inline(always)]
    pub(crate) fn strip_difference(self, a: Strip, b: Strip) -> Strip {
        self.strip(self.numbers(a).saturating_sub(self.numbers(b)))
    }

    /// `strip`, with the numbers below `least` raised to it.
    #[inline(always)]
    pub(crate) fn at_least(self, strip: Strip, least: i16) -> Strip {
        self.strip(self.numbers(strip).max(least))
    }

    /// The products ÷ [`FRACTION_STEPS`], rounded. Only that of two lowest numbers does not fit.
    #[inline(always)]
    pub(crate) fn strip_product(self, a: Strip, b: Strip) -> Strip {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0.level().as_avx2() {
            let lanes = Lanes(avx2);
            let product = product_by_avx2(avx2, lanes.numbers(a).into(), lanes.numbers(b).into());
            return lanes.strip(product.simd_into(avx2));
        }
        let (low, high) = self.numbers(a).widening_mul(self.numbers(b));
        self.strip(((low + (1 << 14)) >> 15).narrow((high + (1 << 14)) >> 15))
    }

    /// The dot product of two rows of 32 numbers.
    #[inline(always)]
    pub(crate) fn strip_dot(self, a: [Strip; 2], b: [Strip; 2]) -> i32 {
        let first = self.numbers(a[0]).pairwise_dot_product(self.numbers(b[0]));
        let second = self.numbers(a[1]).pairwise_dot_product(self.numbers(b[1]));
        (first + second).reduce_sum()
    }

    /// 16 sums, shifted right, as numbers that stop at their limits.
    #[inline(always)]
    pub(crate) fn narrow_to_strip(self, sums: Block, shift: u32) -> Strip {
        let (low, high) = (self.wide(sums) >> self.wide(self.fill(shift as i32))).split();
        self.strip(low.saturating_narrow(high))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use uttt_game::Rng;

    use super::*;
    use crate::math::levels;

    fn numbers(strip: Strip) -> [i32; 16] {
        std::array::from_fn(|place| i32::from((strip.0[place / 2] >> (16 * (place % 2))) as i16))
    }

    fn assert_plain_arithmetic<S: Simd>(lanes: Lanes<S>, sums: Block) {
        let short = |number: i32| number.clamp(i16::MIN.into(), i16::MAX.into());
        let [a, b] = [0, 1].map(|half| Strip(sums.as_chunks().0[half]));
        let [x, y] = [a, b].map(numbers);
        for place in 0..16 {
            assert_eq!(numbers(lanes.strip_sum(a, b))[place], short(x[place] + y[place]));
            assert_eq!(numbers(lanes.strip_difference(a, b))[place], short(x[place] - y[place]));
            assert_eq!(numbers(lanes.at_least(a, -7))[place], x[place].max(-7));
            assert_eq!(numbers(lanes.strip_product(a, b))[place], (x[place] * y[place] + (1 << 14)) >> 15);
            assert_eq!(numbers(lanes.narrow_to_strip(sums, 15))[place], short(sums[place] >> 15));
        }
        let [small, smaller] = [0.01, 0.001].map(Strip::fraction);
        assert_eq!(
            lanes.strip_dot([a, b], [small, smaller]),
            328 * x.iter().sum::<i32>() + 33 * y.iter().sum::<i32>()
        );
    }

    #[test]
    fn every_instruction_set_does_plain_arithmetic() {
        let mut rng = Rng::new(1);
        for level in levels().repeat(20) {
            let sums = std::array::from_fn(|_| rng.next_u64() as i32);
            dispatch!(level, simd => assert_plain_arithmetic(Lanes(simd), sums));
        }
    }
}
