//! What the engine needs of `fearless_simd`, for a file that can have no dependencies: AVX2 if the CPU has it, else plain code.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;
use std::ops::{Add, Mul};

use uttt_network::math::{Vector, Words};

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

/// A vector's bits as an array: of two registers, or of plain numbers.
#[inline(always)]
fn parts<T, const N: usize>(vector: Vector) -> [T; N] {
    const { assert!(size_of::<[T; N]>() == size_of::<Vector>()) };
    // Safety: the sizes are the same, and any bits are a number.
    unsafe { std::mem::transmute_copy(&vector) }
}

/// The vector with this number in each place.
#[inline(always)]
fn whole<T, const N: usize>(number: impl Fn(usize) -> T) -> Vector {
    const { assert!(size_of::<[T; N]>() == size_of::<Vector>()) };
    // Safety: the sizes are the same, and any bits are a vector.
    unsafe { std::mem::transmute_copy(&std::array::from_fn::<T, N, _>(number)) }
}

/// Defines a function of two vectors, from one instruction on each half or from a formula for each place.
/// The formula reads arrays of the first type, and gives numbers of the second.
macro_rules! instruction {
    ($name:ident, $instruction:ident, $from:ty, $to:ty, |$a:ident, $b:ident, $place:ident| $plain:expr) => {
        #[inline(always)]
        fn $name<S: Simd>(a: Vector, b: Vector) -> Vector {
            if_avx2!({
                let (a, b): ([_; 2], [_; 2]) = (parts(a), parts(b));
                [$instruction(a[0], b[0]), $instruction(a[1], b[1])]
            });
            let ($a, $b): ([$from; 64 / size_of::<$from>()], [$from; 64 / size_of::<$from>()]) =
                (parts(a), parts(b));
            whole::<$to, { 64 / size_of::<$to>() }>(|$place| $plain)
        }
    };
}

instruction!(add_16, _mm256_add_epi16, i16, i16, |a, b, i| a[i].wrapping_add(b[i]));
instruction!(add_32, _mm256_add_epi32, i32, i32, |a, b, i| a[i] + b[i]);
instruction!(adds, _mm256_adds_epi16, i16, i16, |a, b, i| a[i].saturating_add(b[i]));
instruction!(subs, _mm256_subs_epi16, i16, i16, |a, b, i| a[i].saturating_sub(b[i]));
instruction!(max_16, _mm256_max_epi16, i16, i16, |a, b, i| a[i].max(b[i]));
instruction!(mullo, _mm256_mullo_epi16, i16, i16, |a, b, i| a[i].wrapping_mul(b[i]));
instruction!(mulhrs, _mm256_mulhrs_epi16, i16, i16, |a, b, i| (a[i] as i32 * b[i] as i32 + 16384 >> 15)
    as i16);
instruction!(madd, _mm256_madd_epi16, i16, i32, |a, b, i| (2 * i..2 * i + 2)
    .map(|i| a[i] as i32 * b[i] as i32)
    .sum());
instruction!(maddubs, _mm256_maddubs_epi16, i8, i16, |a, b, i| (2 * i..2 * i + 2)
    .map(|i| a[i] as u8 as i16 * b[i] as i16)
    .sum());
instruction!(sra, _mm256_srav_epi32, i32, i32, |a, b, i| a[i] >> b[i]);
instruction!(xor, _mm256_xor_si256, i32, i32, |a, b, i| a[i] ^ b[i]);
instruction!(unpack_low, _mm256_unpacklo_epi16, i16, i16, |a, b, i| [&a, &b][i % 2][i / 8 * 8 + i % 8 / 2]);
instruction!(unpack_high, _mm256_unpackhi_epi16, i16, i16, |a, b, i| [&a, &b][i % 2]
    [i / 8 * 8 + 4 + i % 8 / 2]);
instruction!(pack_32, _mm256_packs_epi32, i32, i16, |a, b, i| [&a, &b][i / 4 % 2][i / 8 * 4 + i % 4]
    .clamp(-32768, 32767) as i16);
instruction!(pack_16, _mm256_packs_epi16, i16, i8, |a, b, i| [&a, &b][i / 8 % 2][i / 16 * 8 + i % 8]
    .clamp(-128, 127) as i8);

/// The engine's integer arithmetic.
#[derive(Clone, Copy)]
pub struct Lanes<S>(pub S);

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn has_avx512(self) -> bool {
        false
    }

    #[inline(always)]
    pub fn fill(self, word: i32) -> Vector {
        if_avx2!([_mm256_set1_epi32(word); 2]);
        Vector([word; 16])
    }

    #[inline(always)]
    pub fn sum(self, a: Vector, b: Vector) -> Vector {
        adds::<S>(a, b)
    }

    #[inline(always)]
    pub fn wrapping_sum(self, a: Vector, b: Vector) -> Vector {
        add_16::<S>(a, b)
    }

    #[inline(always)]
    pub fn difference(self, a: Vector, b: Vector) -> Vector {
        subs::<S>(a, b)
    }

    #[inline(always)]
    pub fn max(self, a: Vector, b: Vector) -> Vector {
        max_16::<S>(a, b)
    }

    #[inline(always)]
    pub fn product(self, a: Vector, b: Vector) -> Vector {
        mulhrs::<S>(a, b)
    }

    #[inline(always)]
    pub fn low_bytes(self, vector: Vector) -> Vector {
        mullo::<S>(vector, self.fill(0x100_0100))
    }

    #[inline(always)]
    pub fn pair_up(self, a: Vector, b: Vector) -> Words {
        [unpack_low::<S>(a, b), unpack_high::<S>(a, b)]
    }

    #[inline(always)]
    pub fn add_dots(self, sums: Vector, a: Vector, b: Vector) -> Vector {
        add_32::<S>(sums, madd::<S>(a, b))
    }

    #[inline(always)]
    pub fn dot(self, a: Vector, b: Vector) -> i32 {
        madd::<S>(a, b).0.iter().sum()
    }

    #[inline(always)]
    pub fn shifted(self, sums: Vector, shift: u32) -> Vector {
        sra::<S>(sums, self.fill(shift as i32))
    }

    #[inline(always)]
    pub fn narrow(self, sums: Words) -> Vector {
        pack_32::<S>(sums[0], sums[1])
    }

    #[inline(always)]
    pub fn bytes(self, a: Vector, b: Vector) -> Vector {
        xor::<S>(pack_16::<S>(a, b), self.fill(!0x7f7f_7f7f))
    }

    #[inline(always)]
    pub fn start_totals(self, halves: Vector) -> Vector {
        halves
    }

    #[inline(always)]
    pub fn add_byte_dots(self, totals: Vector, bytes: Vector, weights: Vector) -> Vector {
        add_16::<S>(totals, maddubs::<S>(bytes, weights))
    }

    #[inline(always)]
    pub fn finish_totals(self, totals: Vector) -> Vector {
        madd::<S>(totals, self.fill(0x1_0001))
    }
}
