//! Vector instructions on integers. Their results are the same on every CPU.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

#[cfg(target_arch = "aarch64")]
use std::arch::aarch64 as arm;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64 as x86;

use fearless_simd::prelude::*;
use fearless_simd::{i16x8, i16x32, i32x4, i32x16, u16x32};

/// The integer steps in a fraction of 1, as [`Lanes::product`] takes it.
pub(crate) const FRACTION_STEPS: f32 = 32768.0;
/// The 16-bit numbers in a vector.
pub(crate) const LANES: usize = 32;

/// 32 numbers of 16 bits, unless an operation reads it as 16 sums or as 64 bytes. Each word has its first part lowest.
///
/// It fills a cache line. One that straddles two takes twice as long to load.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Vector(pub(crate) [i32; 16]);

/// A word for each of the 32 lanes: a sum, or a pair of numbers. They stand in the order of [`lane_of`].
pub(crate) type Words = [Vector; 2];

/// The lane that a word of [`Words`] belongs to. In this order, one instruction makes pairs or narrows sums.
pub(crate) fn lane_of(half: usize, word: usize) -> usize {
    word / 4 * 8 + half * 4 + word % 4
}

/// The word of each lane.
pub(crate) fn words(word: impl Fn(usize) -> i32) -> Words {
    [0, 1].map(|half| Vector(std::array::from_fn(|place| word(lane_of(half, place)))))
}

/// Two numbers times `factor`, rounded into one pair.
#[inline(always)]
pub(crate) fn quantised_pair(first: f32, second: f32, factor: f32) -> i32 {
    let whole = |number: f32| i32::from((number * factor + 0.5f32.copysign(number)) as i16);
    whole(first) & 0xffff | whole(second) << 16
}

impl Vector {
    /// `floats` times `factor`, rounded. Each row of this `width` starts a vector, and is filled up with zeros.
    pub(crate) fn quantised(floats: &[f32], width: usize, factor: f32) -> Vec<Vector> {
        let vector = |floats: &[f32]| {
            let mut vector = Vector::default();
            for (word, pair) in vector.0.iter_mut().zip(floats.chunks_exact(2)) {
                *word = quantised_pair(pair[0], pair[1], factor);
            }
            vector
        };
        floats.chunks(width).flat_map(|row| row.chunks(LANES)).map(vector).collect()
    }

    /// `fraction`, which is from 0 to 1, in every lane.
    #[inline(always)]
    pub(crate) fn fraction(fraction: f32) -> Vector {
        Vector([(fraction * (FRACTION_STEPS - 1.0) + 0.5) as i32 * 0x10001; 16])
    }
}

/// Returns from the function with one instruction's result on `$a` and `$b`, if the CPU has AVX-512 or AVX2.
macro_rules! on_x86 {
    ($lanes:expr, $avx512:ident, $avx2:ident, $a:expr, $b:expr) => {
        #[cfg(target_arch = "x86_64")]
        {
            fearless_simd::kernel!(
                #[inline(always)]
                fn whole(_avx512: Avx512, a: x86::__m512i, b: x86::__m512i) -> x86::__m512i {
                    x86::$avx512(a, b)
                }
            );
            fearless_simd::kernel!(
                #[inline(always)]
                fn half(_avx2: Avx2, a: x86::__m256i, b: x86::__m256i) -> x86::__m256i {
                    x86::$avx2(a, b)
                }
            );
            if let Some(avx512) = $lanes.0.level().as_avx512() {
                let result = whole(avx512, Lanes(avx512).sums($a).into(), Lanes(avx512).sums($b).into());
                return Vector(i32x16::simd_from(avx512, result).into());
            }
            if let Some(avx2) = $lanes.0.level().as_avx2() {
                let (a, b) = (Lanes(avx2).sums($a).split(), Lanes(avx2).sums($b).split());
                let low = fearless_simd::i32x8::simd_from(avx2, half(avx2, a.0.into(), b.0.into()));
                return Vector(low.combine(half(avx2, a.1.into(), b.1.into())).into());
            }
        }
    };
}

/// Returns from the function with `$sums` plus one instruction's dot products, if the CPU has AVX-512.
///
/// No sum overflows. The saturating forms are used because the compiler splits the plain ones into two instructions.
macro_rules! on_vnni {
    ($lanes:expr, $instruction:ident, $sums:expr, $a:expr, $b:expr) => {
        #[cfg(target_arch = "x86_64")]
        if let Some(avx512) = $lanes.0.level().as_avx512() {
            fearless_simd::kernel!(
                #[inline(always)]
                fn add(
                    _avx512: Avx512,
                    sums: x86::__m512i,
                    a: x86::__m512i,
                    b: x86::__m512i,
                ) -> x86::__m512i {
                    x86::$instruction(sums, a, b)
                }
            );
            let lanes = Lanes(avx512);
            let sums = add(avx512, lanes.sums($sums).into(), lanes.sums($a).into(), lanes.sums($b).into());
            return Vector(i32x16::simd_from(avx512, sums).into());
        }
    };
}

/// Returns from the function with one instruction's result on the numbers of `$a` and `$b`, if the CPU has NEON.
macro_rules! on_neon {
    ($lanes:expr, $instruction:ident, $a:expr, $b:expr) => {
        #[cfg(target_arch = "aarch64")]
        if let Some(neon) = $lanes.0.level().as_neon() {
            fearless_simd::kernel!(
                #[inline(always)]
                fn block(_neon: Neon, a: arm::int16x8_t, b: arm::int16x8_t) -> arm::int16x8_t {
                    arm::$instruction(a, b)
                }
            );
            let mut result = Vector::default();
            for (place, words) in result.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                let a: i16x8<_> = i32x4::from_slice(neon, &$a.0[4 * place..][..4]).bitcast();
                let b: i16x8<_> = i32x4::from_slice(neon, &$b.0[4 * place..][..4]).bitcast();
                *words = i16x8::simd_from(neon, block(neon, a.into(), b.into())).bitcast::<i32x4<_>>().into();
            }
            return result;
        }
    };
}

/// The vector whose 128-bit blocks are `$block`, where `$a` and `$b` stand for their own blocks as `$kind`.
macro_rules! by_blocks {
    ($lanes:expr, |$a:ident, $b:ident: $kind:ident| $block:expr) => {{
        let mut result = Vector::default();
        for (place, words) in result.0.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let $a: $kind<S> = i32x4::from_slice($lanes.0, &$a.0[4 * place..][..4]).bitcast();
            let $b: $kind<S> = i32x4::from_slice($lanes.0, &$b.0[4 * place..][..4]).bitcast();
            *words = $block.bitcast::<i32x4<S>>().into();
        }
        result
    }};
}

/// Integer arithmetic by vector instructions of the kind `S`.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S>(pub(crate) S);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn sums(self, vector: Vector) -> i32x16<S> {
        i32x16::simd_from(self.0, vector.0)
    }

    #[inline(always)]
    fn numbers(self, vector: Vector) -> i16x32<S> {
        self.sums(vector).bitcast()
    }

    #[inline(always)]
    fn vector(self, numbers: i16x32<S>) -> Vector {
        Vector(numbers.bitcast::<i32x16<S>>().into())
    }

    /// Whether it has 32 registers of 512 bits, and adds dot products in one instruction.
    #[inline(always)]
    pub(crate) fn has_avx512(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0.level().as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// A vector with `word` in all 16 places.
    #[inline(always)]
    pub(crate) fn fill(self, word: i32) -> Vector {
        Vector(i32x16::splat(self.0, word).into())
    }

    /// The sums, which stop at their limits.
    #[inline(always)]
    pub(crate) fn sum(self, a: Vector, b: Vector) -> Vector {
        self.vector(self.numbers(a).saturating_add(self.numbers(b)))
    }

    /// The sums, which must fit. Some CPUs do twice as many of these.
    #[inline(always)]
    pub(crate) fn wrapping_sum(self, a: Vector, b: Vector) -> Vector {
        self.vector(self.numbers(a) + self.numbers(b))
    }

    /// The differences, which stop at their limits.
    #[inline(always)]
    pub(crate) fn difference(self, a: Vector, b: Vector) -> Vector {
        self.vector(self.numbers(a).saturating_sub(self.numbers(b)))
    }

    /// The larger of each two.
    #[inline(always)]
    pub(crate) fn max(self, a: Vector, b: Vector) -> Vector {
        self.vector(self.numbers(a).max(self.numbers(b)))
    }

    /// The products ÷ [`FRACTION_STEPS`], rounded. That of two lowest numbers does not fit, and CPUs differ on it.
    #[inline(always)]
    pub(crate) fn product(self, a: Vector, b: Vector) -> Vector {
        on_x86!(self, _mm512_mulhrs_epi16, _mm256_mulhrs_epi16, a, b);
        on_neon!(self, vqrdmulhq_s16, a, b);
        by_blocks!(self, |a, b: i16x8| {
            let (low, high) = a.widening_mul(b);
            ((low + (1 << 14)) >> 15).narrow((high + (1 << 14)) >> 15)
        })
    }

    /// The low byte of each number, as a high one.
    #[inline(always)]
    pub(crate) fn low_bytes(self, vector: Vector) -> Vector {
        self.vector(self.numbers(vector) << 8)
    }

    /// Pairs each number of `a` with its fellow in `b`.
    #[inline(always)]
    pub(crate) fn pair_up(self, a: Vector, b: Vector) -> Words {
        [by_blocks!(self, |a, b: i16x8| a.zip_low(b)), by_blocks!(self, |a, b: i16x8| a.zip_high(b))]
    }

    /// Each of 16 `sums`, plus the dot product of a pair from `a` and one from `b`.
    #[inline(always)]
    pub(crate) fn add_dots(self, sums: Vector, a: Vector, b: Vector) -> Vector {
        on_vnni!(self, _mm512_dpwssds_epi32, sums, a, b);
        Vector((self.sums(sums) + self.numbers(a).pairwise_dot_product(self.numbers(b))).into())
    }

    /// The dot product of all 32 numbers.
    #[inline(always)]
    pub(crate) fn dot(self, a: Vector, b: Vector) -> i32 {
        self.numbers(a).pairwise_dot_product(self.numbers(b)).reduce_sum()
    }

    /// 16 sums, shifted right.
    #[inline(always)]
    pub(crate) fn shifted(self, sums: Vector, shift: u32) -> Vector {
        Vector((self.sums(sums) >> shift).into())
    }

    /// 32 sums, as numbers that stop at their limits.
    #[inline(always)]
    pub(crate) fn narrow(self, [a, b]: Words) -> Vector {
        on_x86!(self, _mm512_packs_epi32, _mm256_packs_epi32, a, b);
        by_blocks!(self, |a, b: i32x4| a.saturating_narrow(b))
    }

    /// The numbers of `a` and of `b`, eight of each in turn, as bytes that stop at their limits.
    #[inline(always)]
    fn signed_bytes(self, a: Vector, b: Vector) -> Vector {
        on_x86!(self, _mm512_packs_epi16, _mm256_packs_epi16, a, b);
        by_blocks!(self, |a, b: i16x8| a.saturating_narrow(b))
    }

    /// The same bytes plus 128, since x86 multiplies signed bytes only by unsigned ones.
    #[inline(always)]
    pub(crate) fn bytes(self, a: Vector, b: Vector) -> Vector {
        Vector((self.sums(self.signed_bytes(a, b)) ^ i32::from_le_bytes([128; 4])).into())
    }

    /// 32 dot products of two unsigned `bytes` and two signed `weights`, none of which is larger than 64.
    #[inline(always)]
    fn byte_pair_dots(self, bytes: Vector, weights: Vector) -> Vector {
        on_x86!(self, _mm512_maddubs_epi16, _mm256_maddubs_epi16, bytes, weights);
        let (bytes, weights) = (self.numbers(bytes), self.numbers(weights));
        let seconds: i16x32<S> = (bytes.bitcast::<u16x32<S>>() >> 8).bitcast();
        self.vector((bytes & 0xff) * (weights << 8 >> 8) + seconds * (weights >> 8))
    }

    /// Each of 16 sums, as the two numbers in its word.
    #[inline(always)]
    fn joined(self, halves: Vector) -> Vector {
        Vector(self.numbers(halves).pairwise_widening_add().into())
    }

    /// Running totals for [`Lanes::add_byte_dots`], from the two halves of each.
    #[inline(always)]
    pub(crate) fn start_totals(self, halves: Vector) -> Vector {
        if self.has_avx512() { self.joined(halves) } else { halves }
    }

    /// Each of 16 running `totals`, plus the dot product of four unsigned `bytes` and four signed `weights`.
    ///
    /// Without AVX-512, a total is two halves of 16 bits: one for the first two bytes, and one for the others.
    /// A half may wrap around on its way, but must fit in the end.
    #[inline(always)]
    pub(crate) fn add_byte_dots(self, totals: Vector, bytes: Vector, weights: Vector) -> Vector {
        on_vnni!(self, _mm512_dpbusds_epi32, totals, bytes, weights);
        self.wrapping_sum(totals, self.byte_pair_dots(bytes, weights))
    }

    /// Running `totals` as sums.
    #[inline(always)]
    pub(crate) fn finish_totals(self, totals: Vector) -> Vector {
        if self.has_avx512() { totals } else { self.joined(totals) }
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use uttt_game::Rng;

    use super::*;
    use crate::math::levels;

    fn numbers(vector: Vector) -> [i32; LANES] {
        std::array::from_fn(|lane| i32::from((vector.0[lane / 2] >> (16 * (lane % 2))) as i16))
    }

    fn assert_plain_arithmetic<S: Simd>(lanes: Lanes<S>, a: Vector, b: Vector) {
        let short = |number: i32| number.clamp(i16::MIN.into(), i16::MAX.into());
        let [x, y] = [a, b].map(numbers);
        let weighed =
            lanes.pair_up(a, b).map(|pairs| lanes.add_dots(lanes.fill(7), pairs, lanes.fill(3 << 16 | 2)));
        let narrowed = lanes.narrow(weighed.map(|sums| lanes.shifted(sums, 1)));
        let [few_a, few_b] = [a, b].map(|each| lanes.product(each, Vector::fraction(0.01)));
        let bytes = lanes.bytes(few_a, few_b).0.map(i32::to_le_bytes);
        for lane in 0..LANES {
            assert_eq!(numbers(lanes.sum(a, b))[lane], short(x[lane] + y[lane]));
            assert_eq!(numbers(lanes.difference(a, b))[lane], short(x[lane] - y[lane]));
            assert_eq!(numbers(lanes.wrapping_sum(a, b))[lane], i32::from((x[lane] + y[lane]) as i16));
            assert_eq!(numbers(lanes.low_bytes(a))[lane], 256 * i32::from(x[lane] as i8));
            assert_eq!(numbers(lanes.max(a, b))[lane], x[lane].max(y[lane]));
            assert_eq!(numbers(lanes.product(a, b))[lane], (x[lane] * y[lane] + (1 << 14)) >> 15);
            assert_eq!(numbers(narrowed)[lane], short((7 + 2 * x[lane] + 3 * y[lane]) >> 1));
            for (side, few) in [few_a, few_b].into_iter().enumerate() {
                let byte = bytes.as_flattened()[lane / 8 * 16 + 8 * side + lane % 8];
                assert_eq!(i32::from(byte), numbers(few)[lane].clamp(-128, 127) + 128);
            }
        }
        assert_eq!(numbers(lanes.narrow(words(|lane| x[lane]))), x);
        assert_eq!(lanes.dot(a, Vector::fraction(0.01)), 328 * x.iter().sum::<i32>());

        let weights = [64i8, -9, -64, -60];
        let all = lanes.fill(i32::from_le_bytes(weights.map(i8::cast_unsigned)));
        let totals = lanes.add_byte_dots(lanes.start_totals(lanes.fill(5 << 16 | 2)), a, all);
        for (word, total) in a.0.into_iter().zip(lanes.finish_totals(totals).0) {
            let products =
                word.to_le_bytes().into_iter().zip(weights).map(|(a, b)| i32::from(a) * i32::from(b));
            assert_eq!(total, 7 + products.sum::<i32>());
        }
    }

    #[test]
    fn every_instruction_set_does_plain_arithmetic() {
        let mut rng = Rng::new(1);
        for level in levels().repeat(20) {
            let [a, b] = [(); 2].map(|()| Vector(std::array::from_fn(|_| rng.next_u64() as i32)));
            dispatch!(level, simd => assert_plain_arithmetic(Lanes(simd), a, b));
        }
    }
}
