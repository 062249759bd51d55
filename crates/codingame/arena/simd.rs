//! What the engine needs of `fearless_simd`, for a file that can have no dependencies: AVX2 if the CPU has it, else plain code.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;
use std::ops::{Add, Mul};

use uttt_network::math::{I16x16, I32x16};

pub trait Simd: Copy {
    const AVX2: bool;
}

#[derive(Clone, Copy)]
pub struct Instructions<const AVX2: bool>;

impl<const AVX2: bool> Simd for Instructions<AVX2> {
    const AVX2: bool = AVX2;
}

/// Whether the CPU has AVX2 and its companions.
#[derive(Clone, Copy)]
pub struct Level(pub bool);

impl Level {
    pub fn new() -> Level {
        #[cfg(target_arch = "x86_64")]
        return Level(
            is_x86_feature_detected!("avx2")
                && is_x86_feature_detected!("fma")
                && is_x86_feature_detected!("bmi2"),
        );
        Level(false)
    }
}

#[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,bmi2,popcnt"))]
pub unsafe fn with_avx2(work: impl FnOnce()) {
    work()
}

macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        if $level.0 {
            let $simd = crate::fearless_simd::Instructions::<true>;
            // Safety: `Level` has checked the CPU. No other code makes `Instructions<true>`.
            unsafe {
                crate::fearless_simd::with_avx2(
                    #[inline(always)]
                    || $body,
                )
            }
        } else {
            let $simd = crate::fearless_simd::Instructions::<false>;
            $body
        }
    };
}

/// Returns `$fast` from the function if `S` has AVX2.
macro_rules! if_avx2 {
    ($fast:expr) => {
        #[cfg(target_arch = "x86_64")]
        if S::AVX2 {
            // Safety: the CPU has these instructions, and every transmute is between plain numbers of one size.
            return unsafe { transmute($fast) };
        }
    };
}

/// `N` registers of eight floats.
#[derive(Clone, Copy)]
pub struct Floats<S, const N: usize>([[f32; 8]; N], PhantomData<S>);

pub type f32x8<S> = Floats<S, 1>;
pub type f32x16<S> = Floats<S, 2>;

/// Defines a function on arrays from one instruction, or from the same on each lane.
macro_rules! lanewise {
    ($name:ident, $instruction:ident, |$($row:ident),*| $plain:expr) => {
        #[inline(always)]
        fn $name<S: Simd>($($row: [f32; 8]),*) -> [f32; 8] {
            if_avx2!($instruction($(transmute($row)),*));
            std::array::from_fn(|lane| { $(let $row = $row[lane];)* $plain })
        }
    };
}

lanewise!(lanes_add, _mm256_add_ps, |a, b| a + b);
lanewise!(lanes_mul, _mm256_mul_ps, |a, b| a * b);
lanewise!(lanes_max, _mm256_max_ps, |a, b| if a > b { a } else { b });
lanewise!(lanes_mul_add, _mm256_fmadd_ps, |a, b, c| a * b + c);

impl<S: Simd, const N: usize> Floats<S, N> {
    #[inline(always)]
    pub fn splat(_: S, value: f32) -> Self {
        Floats([[value; 8]; N], PhantomData)
    }

    #[inline(always)]
    pub fn from_slice(_: S, values: &[f32]) -> Self {
        Floats(values.as_chunks().0.as_chunks().0[0], PhantomData)
    }

    #[inline(always)]
    pub fn store_slice(self, values: &mut [f32]) {
        values.copy_from_slice(self.0.as_flattened());
    }

    #[inline(always)]
    pub fn max(mut self, least: f32) -> Self {
        for part in 0..N {
            self.0[part] = lanes_max::<S>(self.0[part], [least; 8]);
        }
        self
    }

    #[inline(always)]
    pub fn mul_add(mut self, factor: Self, term: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_mul_add::<S>(self.0[part], factor.0[part], term.0[part]);
        }
        self
    }

    #[inline(always)]
    pub fn split(self) -> (f32x8<S>, f32x8<S>) {
        (Floats([self.0[0]], PhantomData), Floats([self.0[N - 1]], PhantomData))
    }

    #[inline(always)]
    pub fn reduce_sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0[0];
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

impl<S: Simd, const N: usize> Add for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_add::<S>(self.0[part], other.0[part]);
        }
        self
    }
}

impl<S: Simd, const N: usize> Mul for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn mul(mut self, other: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_mul::<S>(self.0[part], other.0[part]);
        }
        self
    }
}

/// The bits of `numbers`, as another array of plain numbers.
#[inline(always)]
fn recast<T, U, const M: usize, const N: usize>(numbers: [T; M]) -> [U; N] {
    const { assert!(size_of::<[T; M]>() == size_of::<[U; N]>()) };
    // Safety: the sizes are the same, and any bits are a number.
    unsafe { std::mem::transmute_copy(&numbers) }
}

#[inline(always)]
fn short(block: I32x16, place: usize) -> i16 {
    (block[place / 2] >> (16 * (place % 2))) as i16
}

/// A block's halves, as registers.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn halves(block: I32x16) -> [__m256i; 2] {
    recast(block)
}

/// One instruction on the low halves of two blocks, and on the high ones.
macro_rules! on_halves {
    ($instruction:expr, $a:expr, $b:expr) => {
        [$instruction(halves($a)[0], halves($b)[0]), $instruction(halves($a)[1], halves($b)[1])]
    };
}

/// The engine's integer arithmetic.
#[derive(Clone, Copy)]
pub struct Lanes<S>(pub S);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn fill(self, value: i32) -> I32x16 {
        if_avx2!([_mm256_set1_epi32(value); 2]);
        [value; 16]
    }

    #[inline(always)]
    pub fn add_dots(self, sums: I32x16, a: I32x16, b: I32x16) -> I32x16 {
        if_avx2!({
            let dots = recast(on_halves!(_mm256_madd_epi16, a, b));
            on_halves!(_mm256_add_epi32, sums, dots)
        });
        let product = |place| i32::from(short(a, place)) * i32::from(short(b, place));
        std::array::from_fn(|lane| sums[lane] + product(2 * lane) + product(2 * lane + 1))
    }

    #[inline(always)]
    pub fn pair_up(self, a: I16x16, b: I16x16) -> I32x16 {
        if_avx2!({
            let (low, high) = (
                _mm256_unpacklo_epi16(transmute(a), transmute(b)),
                _mm256_unpackhi_epi16(transmute(a), transmute(b)),
            );
            [_mm256_permute2x128_si256(low, high, 0x20), _mm256_permute2x128_si256(low, high, 0x31)]
        });
        let both = recast([a, b]);
        recast::<_, _, 32, 16>(std::array::from_fn(|place| short(both, place % 2 * 16 + place / 2)))
    }

    #[inline(always)]
    pub fn sum(self, a: I16x16, b: I16x16) -> I16x16 {
        if_avx2!(_mm256_adds_epi16(transmute(a), transmute(b)));
        by_place(a, b, i16::saturating_add)
    }

    #[inline(always)]
    pub fn difference(self, a: I16x16, b: I16x16) -> I16x16 {
        if_avx2!(_mm256_subs_epi16(transmute(a), transmute(b)));
        by_place(a, b, i16::saturating_sub)
    }

    #[inline(always)]
    pub fn at_least(self, vector: I16x16, least: i16) -> I16x16 {
        if_avx2!(_mm256_max_epi16(transmute(vector), _mm256_set1_epi16(least)));
        by_place(vector, vector, |number, _| number.max(least))
    }

    #[inline(always)]
    pub fn product(self, a: I16x16, b: I16x16) -> I16x16 {
        if_avx2!(_mm256_mulhrs_epi16(transmute(a), transmute(b)));
        by_place(a, b, |a, b| (a as i32 * b as i32 + 16384 >> 15) as i16)
    }

    #[inline(always)]
    pub fn dot(self, a: [I16x16; 2], b: [I16x16; 2]) -> i32 {
        self.add_dots([0; 16], recast(a), recast(b)).iter().sum()
    }

    #[inline(always)]
    pub fn narrow(self, sums: I32x16, shift: u32) -> I16x16 {
        if_avx2!({
            let [low, high] = on_halves!(_mm256_srav_epi32, sums, self.fill(shift as i32));
            _mm256_permute4x64_epi64(_mm256_packs_epi32(low, high), 0xd8)
        });
        I16x16(recast(sums.map(|sum| (sum >> shift).clamp(-32768, 32767) as i16)))
    }
}

/// The vector that `combine` makes of each number of `a` and its fellow in `b`.
#[inline(always)]
fn by_place(a: I16x16, b: I16x16, combine: impl Fn(i16, i16) -> i16) -> I16x16 {
    let both = recast([a, b]);
    I16x16(recast::<_, _, 16, 8>(std::array::from_fn(|place| {
        combine(short(both, place), short(both, 16 + place))
    })))
}
