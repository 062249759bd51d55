//! Vector instructions on integers. Their results are the same on every CPU.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m256i, __m512i, _mm256_mulhrs_epi16, _mm512_dpwssds_epi32};

use fearless_simd::prelude::*;
use fearless_simd::{i16x16, i16x32, i32x8, i32x16};

/// The integer steps in a fraction of 1, as [`Lanes::product`] takes it.
pub(crate) const FRACTION_STEPS: f32 = 32768.0;

/// 16 numbers of 16 bits in eight pairs, each with its first number in the low half.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct I16x16(pub(crate) [i32; 8]);

/// 16 sums of 32 bits; or 16 pairs of 16-bit numbers, each with its first number in the low half.
pub(crate) type I32x16 = [i32; 16];

/// Two numbers times `factor`, rounded into one pair.
pub(crate) fn quantised_pair(first: f32, second: f32, factor: f32) -> i32 {
    let whole = |number: f32| i32::from((number * factor + 0.5f32.copysign(number)) as i16);
    whole(first) & 0xffff | whole(second) << 16
}

impl I16x16 {
    /// Each 16 of `floats`, times `factor` and rounded.
    #[inline(always)]
    pub(crate) fn quantised(floats: &[f32], factor: f32) -> impl Iterator<Item = I16x16> + '_ {
        floats.chunks_exact(16).map(move |floats| {
            I16x16(std::array::from_fn(|pair| quantised_pair(floats[2 * pair], floats[2 * pair + 1], factor)))
        })
    }

    /// `fraction`, which is from 0 to 1, in all 16 places.
    #[inline(always)]
    pub(crate) fn fraction(fraction: f32) -> I16x16 {
        I16x16([(fraction * (FRACTION_STEPS - 1.0) + 0.5) as i32 * 0x10001; 8])
    }
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn product_by_avx2(_avx2: Avx2, a: __m256i, b: __m256i) -> __m256i {
        _mm256_mulhrs_epi16(a, b)
    }
);

// No sum overflows. The saturating form is used because the compiler splits the plain one into two instructions.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn add_dots_by_vnni(_vnni: Avx512, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
        _mm512_dpwssds_epi32(sums, a, b)
    }
);

/// Integer arithmetic by vector instructions of the kind `S`.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S>(pub(crate) S);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn wide(self, block: I32x16) -> i32x16<S> {
        i32x16::simd_from(self.0, block)
    }

    #[inline(always)]
    fn short(self, block: I32x16) -> i16x32<S> {
        self.wide(block).bitcast()
    }

    /// Whether there are registers for the sums of several rows at once.
    #[cfg(feature = "train")]
    #[inline(always)]
    pub(crate) fn has_avx512(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0.level().as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// A vector with `value` in all 16 places.
    #[inline(always)]
    pub(crate) fn fill(self, value: i32) -> I32x16 {
        i32x16::splat(self.0, value).into()
    }

    /// Each of `sums`, plus the dot product of a pair from `a` and one from `b`.
    #[inline(always)]
    pub(crate) fn add_dots(self, sums: I32x16, a: I32x16, b: I32x16) -> I32x16 {
        #[cfg(target_arch = "x86_64")]
        if let Some(vnni) = self.0.level().as_avx512() {
            let lanes = Lanes(vnni);
            let sums =
                add_dots_by_vnni(vnni, lanes.wide(sums).into(), lanes.wide(a).into(), lanes.wide(b).into());
            return i32x16::simd_from(vnni, sums).into();
        }
        (self.wide(sums) + self.short(a).pairwise_dot_product(self.short(b))).into()
    }

    #[inline(always)]
    fn numbers(self, vector: I16x16) -> i16x16<S> {
        i32x8::simd_from(self.0, vector.0).bitcast()
    }

    #[inline(always)]
    fn vector(self, numbers: i16x16<S>) -> I16x16 {
        I16x16(numbers.bitcast::<i32x8<S>>().into())
    }

    /// The sums, which stop at their limits.
    #[inline(always)]
    pub(crate) fn sum(self, a: I16x16, b: I16x16) -> I16x16 {
        self.vector(self.numbers(a).saturating_add(self.numbers(b)))
    }

    /// The differences, which stop at their limits.
    #[inline(always)]
    pub(crate) fn difference(self, a: I16x16, b: I16x16) -> I16x16 {
        self.vector(self.numbers(a).saturating_sub(self.numbers(b)))
    }

    /// `vector`, with the numbers below `least` raised to it.
    #[inline(always)]
    pub(crate) fn at_least(self, vector: I16x16, least: i16) -> I16x16 {
        self.vector(self.numbers(vector).max(least))
    }

    /// The products ÷ [`FRACTION_STEPS`], rounded. Only that of two lowest numbers does not fit.
    #[inline(always)]
    pub(crate) fn product(self, a: I16x16, b: I16x16) -> I16x16 {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx2) = self.0.level().as_avx2() {
            let lanes = Lanes(avx2);
            let product = product_by_avx2(avx2, lanes.numbers(a).into(), lanes.numbers(b).into());
            return lanes.vector(product.simd_into(avx2));
        }
        let (low, high) = self.numbers(a).widening_mul(self.numbers(b));
        self.vector(((low + (1 << 14)) >> 15).narrow((high + (1 << 14)) >> 15))
    }

    /// Pairs each number of `a` with its fellow in `b`.
    #[inline(always)]
    pub(crate) fn pair_up(self, a: I16x16, b: I16x16) -> I32x16 {
        let (low, high) = self.numbers(a).interleave(self.numbers(b));
        low.combine(high).bitcast::<i32x16<S>>().into()
    }

    /// The dot product of two rows of 32 numbers.
    #[inline(always)]
    pub(crate) fn dot(self, a: [I16x16; 2], b: [I16x16; 2]) -> i32 {
        let first = self.numbers(a[0]).pairwise_dot_product(self.numbers(b[0]));
        let second = self.numbers(a[1]).pairwise_dot_product(self.numbers(b[1]));
        (first + second).reduce_sum()
    }

    /// 16 sums, shifted right, as numbers that stop at their limits.
    #[inline(always)]
    pub(crate) fn narrow(self, sums: I32x16, shift: u32) -> I16x16 {
        let (low, high) = (self.wide(sums) >> self.wide(self.fill(shift as i32))).split();
        self.vector(low.saturating_narrow(high))
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use uttt_game::Rng;

    use super::*;
    use crate::math::levels;

    fn numbers(vector: I16x16) -> [i32; 16] {
        std::array::from_fn(|place| i32::from((vector.0[place / 2] >> (16 * (place % 2))) as i16))
    }

    fn assert_plain_arithmetic<S: Simd>(lanes: Lanes<S>, sums: I32x16) {
        let short = |number: i32| number.clamp(i16::MIN.into(), i16::MAX.into());
        let [a, b] = [0, 1].map(|half| I16x16(sums.as_chunks().0[half]));
        let [x, y] = [a, b].map(numbers);
        for place in 0..16 {
            assert_eq!(numbers(lanes.sum(a, b))[place], short(x[place] + y[place]));
            assert_eq!(numbers(lanes.difference(a, b))[place], short(x[place] - y[place]));
            assert_eq!(numbers(lanes.at_least(a, -7))[place], x[place].max(-7));
            assert_eq!(numbers(lanes.product(a, b))[place], (x[place] * y[place] + (1 << 14)) >> 15);
            assert_eq!(numbers(lanes.narrow(sums, 15))[place], short(sums[place] >> 15));
            assert_eq!(
                lanes.add_dots(lanes.fill(7), lanes.pair_up(a, b), lanes.fill(3 << 16 | 2))[place],
                7 + 2 * x[place] + 3 * y[place]
            );
        }
        let [small, smaller] = [0.01, 0.001].map(I16x16::fraction);
        assert_eq!(
            lanes.dot([a, b], [small, smaller]),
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
