//! Vector instructions on 512 bits of integers. Their results are the same on every CPU.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m512i, _mm512_dpwssds_epi32};

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x32, i32x8, i32x16};

/// 16 sums of 32 bits; or 16 pairs of 16-bit numbers, each with its first number in the low half.
pub(crate) type Block = [i32; 16];

// No sum overflows. The saturating form is used because the compiler splits the plain one into two instructions.
#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn add_dots_by_vnni(_vnni: Avx512, sums: __m512i, a: __m512i, b: __m512i) -> __m512i {
        _mm512_dpwssds_epi32(sums, a, b)
    }
);

/// Arithmetic on blocks, by vector instructions of the kind `S`.
#[derive(Clone, Copy)]
pub(crate) struct Lanes<S>(pub(crate) S);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub(super) fn wide(self, block: Block) -> i32x16<S> {
        i32x16::simd_from(self.0, block)
    }

    #[inline(always)]
    fn short(self, block: Block) -> i16x32<S> {
        self.wide(block).bitcast()
    }

    #[inline(always)]
    fn block(self, numbers: i16x32<S>) -> Block {
        numbers.bitcast::<i32x16<S>>().into()
    }

    /// Whether there are registers for the sums of several rows at once.
    #[inline(always)]
    pub(crate) fn is_roomy(self) -> bool {
        #[cfg(target_arch = "x86_64")]
        return self.0.level().as_avx512().is_some();
        #[cfg(not(target_arch = "x86_64"))]
        false
    }

    /// A block with `value` in all 16 places.
    #[inline(always)]
    pub(crate) fn fill(self, value: i32) -> Block {
        i32x16::splat(self.0, value).into()
    }

    /// The sums of 16-bit numbers, which stop at their limits.
    #[inline(always)]
    pub(crate) fn plus(self, a: Block, b: Block) -> Block {
        self.block(self.short(a).saturating_add(self.short(b)))
    }

    /// 16-bit numbers, with the negative ones made 0.
    #[inline(always)]
    pub(crate) fn positive(self, block: Block) -> Block {
        self.block(self.short(block).max(0))
    }

    /// Each of `sums`, plus the dot product of a pair from `a` and one from `b`.
    #[inline(always)]
    pub(crate) fn add_dots(self, sums: Block, a: Block, b: Block) -> Block {
        #[cfg(target_arch = "x86_64")]
        if let Some(vnni) = self.0.level().as_avx512() {
            let lanes = Lanes(vnni);
            let sums =
                add_dots_by_vnni(vnni, lanes.wide(sums).into(), lanes.wide(a).into(), lanes.wide(b).into());
            return i32x16::simd_from(vnni, sums).into();
        }
        (self.wide(sums) + self.short(a).pairwise_dot_product(self.short(b))).into()
    }

    /// Pairs each 16-bit number of `a` with its fellow in `b`.
    #[inline(always)]
    pub(crate) fn pair_up(self, a: Block, b: Block) -> [Block; 2] {
        let (low, high) = self.short(a).interleave(self.short(b));
        [self.block(low), self.block(high)]
    }

    /// The first numbers of eight pairs with the second numbers of eight others, twice over.
    #[inline(always)]
    pub(crate) fn splice(self, firsts: &[i32; 8], seconds: &[i32; 8]) -> Block {
        let firsts = i32x8::from_slice(self.0, firsts);
        let seconds = i32x8::from_slice(self.0, seconds);
        (firsts.combine(firsts) & 0xffff | seconds.combine(seconds) & !0xffff).into()
    }

    /// 32 sums, shifted right, as 16-bit numbers that stop at their limits.
    #[inline(always)]
    pub(crate) fn narrow(self, low: Block, high: Block, shift: u32) -> Block {
        let shift = i32x16::splat(self.0, shift as i32);
        self.block((self.wide(low) >> shift).saturating_narrow(self.wide(high) >> shift))
    }

    /// Sums times `factor`, as floats.
    #[inline(always)]
    pub(crate) fn floats(self, sums: Block, factor: f32) -> [f32; 16] {
        (self.wide(sums).to_float::<f32x16<S>>() * factor).into()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;
    use uttt_game::Rng;

    use super::*;
    use crate::math::levels;

    fn numbers(block: Block) -> [i32; 32] {
        std::array::from_fn(|place| i32::from((block[place / 2] >> (16 * (place % 2))) as i16))
    }

    fn assert_plain_arithmetic<S: Simd>(lanes: Lanes<S>, a: Block, b: Block) {
        let short = |number: i32| number.clamp(i16::MIN.into(), i16::MAX.into());
        let [x, y] = [a, b].map(numbers);
        let spliced = numbers(lanes.splice(a.first_chunk().unwrap(), b.first_chunk().unwrap()));
        for place in 0..32 {
            assert_eq!(numbers(lanes.plus(a, b))[place], short(x[place] + y[place]));
            assert_eq!(numbers(lanes.positive(a))[place], x[place].max(0));
            assert_eq!(numbers(lanes.narrow(a, b, 15))[place], short([a, b].as_flattened()[place] >> 15));
            assert_eq!(
                lanes.pair_up(a, b).map(numbers).as_flattened()[2 * place..][..2],
                [x[place], y[place]]
            );
            assert_eq!(spliced[place], [x, y][place % 2][place % 16]);
        }
        for place in 0..16 {
            let dot = x[2 * place] * y[2 * place] + x[2 * place + 1] * y[2 * place + 1];
            assert_eq!(lanes.add_dots(lanes.fill(7), a, b)[place], 7 + dot);
            assert_eq!(lanes.floats(a, 0.5)[place], a[place] as f32 / 2.0);
        }
    }

    #[test]
    fn every_instruction_set_does_plain_arithmetic() {
        let mut rng = Rng::new(1);
        for level in levels().repeat(20) {
            let [a, b] = [(); 2].map(|()| std::array::from_fn(|_| rng.next_u64() as i32));
            dispatch!(level, simd => assert_plain_arithmetic(Lanes(simd), a, b));
        }
    }
}
