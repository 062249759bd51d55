//! What the engine needs of `fearless_simd`, for a file that can have no dependencies: AVX2 if the CPU has it, else plain code.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::marker::PhantomData;
use std::mem::transmute;

trait Simd: Copy {
    const AVX2: bool;
}

#[derive(Clone, Copy)]
struct Instructions<const AVX2: bool>;

impl<const AVX2: bool> Simd for Instructions<AVX2> {
    const AVX2: bool = AVX2;
}

/// Whether the CPU has AVX2 and its companions.
#[derive(Clone, Copy)]
struct Level(bool);

impl Level {
    fn new() -> Level {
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
unsafe fn with_avx2(work: impl FnOnce()) {
    work()
}

macro_rules! dispatch {
    ($level:expr, $simd:ident => $body:expr) => {
        if $level.0 {
            let $simd = Instructions::<true>;
            // Safety: `Level` has checked the CPU. No other code makes `Instructions<true>`.
            unsafe {
                with_avx2(
                    #[inline(always)]
                    || $body,
                )
            }
        } else {
            let $simd = Instructions::<false>;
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
struct Floats<S, const N: usize>([[f32; 8]; N], PhantomData<S>);

type f32x8<S> = Floats<S, 1>;
type f32x16<S> = Floats<S, 2>;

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
lanewise!(lanes_min, _mm256_min_ps, |a, b| if a < b { a } else { b });
lanewise!(lanes_mul_add, _mm256_fmadd_ps, |a, b, c| a * b + c);

impl<S: Simd, const N: usize> Floats<S, N> {
    #[inline(always)]
    fn splat(_: S, value: f32) -> Self {
        Floats([[value; 8]; N], PhantomData)
    }

    #[inline(always)]
    fn from_slice(_: S, values: &[f32]) -> Self {
        Floats(values.as_chunks().0.as_chunks().0[0], PhantomData)
    }

    #[inline(always)]
    fn store_slice(self, values: &mut [f32]) {
        values.copy_from_slice(self.0.as_flattened());
    }

    #[inline(always)]
    fn max(mut self, least: f32) -> Self {
        for part in 0..N {
            self.0[part] = lanes_max::<S>(self.0[part], [least; 8]);
        }
        self
    }

    #[inline(always)]
    fn mul_add(mut self, factor: Self, term: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_mul_add::<S>(self.0[part], factor.0[part], term.0[part]);
        }
        self
    }

    #[inline(always)]
    fn split(self) -> (f32x8<S>, f32x8<S>) {
        (Floats([self.0[0]], PhantomData), Floats([self.0[N - 1]], PhantomData))
    }

    #[inline(always)]
    fn combine(self, high: Self) -> f32x16<S> {
        Floats([self.0[0], high.0[0]], PhantomData)
    }

    #[inline(always)]
    fn reduce_sum(self) -> f32 {
        let [a, b, c, d, e, f, g, h] = self.0[0];
        ((a + e) + (c + g)) + ((b + f) + (d + h))
    }
}

impl<S: Simd, const N: usize> std::ops::Add for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn add(mut self, other: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_add::<S>(self.0[part], other.0[part]);
        }
        self
    }
}

impl<S: Simd, const N: usize> std::ops::Mul for Floats<S, N> {
    type Output = Self;

    #[inline(always)]
    fn mul(mut self, other: Self) -> Self {
        for part in 0..N {
            self.0[part] = lanes_mul::<S>(self.0[part], other.0[part]);
        }
        self
    }
}

impl<S> From<Floats<S, 2>> for [f32; 16] {
    #[inline(always)]
    fn from(vector: Floats<S, 2>) -> [f32; 16] {
        // Safety: both are 16 floats.
        unsafe { transmute(vector.0) }
    }
}

/// Eight inputs as whole steps, in the low 16 bits of each lane.
#[inline(always)]
fn to_steps<S: Simd>(inputs: [f32; 8]) -> [i32; 8] {
    let clamped = lanes_min::<S>(lanes_max::<S>(inputs, [-MAX_INPUT; 8]), [MAX_INPUT; 8]);
    // Safety: both are plain numbers of one size.
    unsafe { transmute(lanes_mul_add::<S>(clamped, [INPUT_STEPS; 8], [ROUNDER; 8])) }
}

/// Eight sums, plus the products of a pair of inputs with the weights of each.
#[inline(always)]
fn add_pair<S: Simd>(sums: [i32; 8], pair: i32, weights: [i16; 16]) -> [i32; 8] {
    if_avx2!(_mm256_add_epi32(
        transmute(sums),
        _mm256_madd_epi16(_mm256_set1_epi32(pair), transmute(weights))
    ));
    let low = i32::from(pair as i16);
    let high = pair >> 16;
    std::array::from_fn(|lane| {
        sums[lane] + low * i32::from(weights[2 * lane]) + high * i32::from(weights[2 * lane + 1])
    })
}

/// The engine's integer products.
#[derive(Clone, Copy)]
struct IntegerProducts<'a, S> {
    simd: S,
    matrices: &'a [QuantisedMatrix],
}

impl<S: Simd> Products for IntegerProducts<'_, S> {
    type Lane = i32;

    #[inline(always)]
    fn simd(self) -> impl Rows {
        self.simd
    }

    #[inline(always)]
    fn prepare<const I: usize>(self, row: &[f32; I]) -> [i32; I] {
        let row = row.as_chunks().0;
        let mut pairs = [0; I];
        for part in 0..pair_count(I) / 8 {
            let low = to_steps::<S>(row[part]);
            let high = if I == 16 { [0; 8] } else { to_steps::<S>(row[I / 16 + part]) };
            for lane in 0..8 {
                pairs[8 * part + lane] = low[lane] & 0xffff | high[lane] << 16;
            }
        }
        pairs
    }

    #[inline(always)]
    fn multiply<const I: usize, const O: usize>(self, pairs: &[i32; I], matrix: Matrix) -> [f32; O] {
        let QuantisedMatrix { blocks, scale } = &self.matrices[matrix.index];
        let blocks = &blocks[..pair_count(I) * O / 16];
        let pairs = std::hint::black_box(pairs);
        let mut sums = [[0; 8]; 8];
        for index in 0..pair_count(I) {
            for part in 0..O / 8 {
                let weights = blocks[index * O / 16 + part / 2].0.as_chunks().0[part % 2];
                sums[part] = add_pair::<S>(sums[part], pairs[index], weights);
            }
        }
        let mut product = [0.0; O];
        for output in 0..O {
            product[output] = sums[output / 8][output % 8] as f32 * scale;
        }
        product
    }
}
