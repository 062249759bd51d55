//! Arithmetic that the layers' fast forms are made of.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

mod bytes;
mod dense;
mod floats;
mod lanes;

pub(crate) use bytes::{BYTE_STEPS, ByteDense, WEIGHT_STEPS};
#[cfg(feature = "train")]
pub(crate) use bytes::{HALF_BUDGET, weight_steps};
pub(crate) use dense::{IntegerDense, IntegerDot, STEPS_IN_ONE, Scale, Tile, largest, padded, scaled};
pub(crate) use floats::FloatOps;
pub(crate) use lanes::{FRACTION_STEPS, LANES, Lanes, Vector, Words, lane_of, quantised_pair, words};

/// Adding this rounds to a whole number, which then stands in the float's low bits.
const ROUNDER: f32 = (3 << 22) as f32;

/// The whole number that is nearest to a small one. Unlike the system's, it is inlined.
#[inline(always)]
pub(crate) fn rounded(number: f32) -> f32 {
    number + ROUNDER - ROUNDER
}

/// e to a power of at most 80, to five digits. Unlike the system's it is inlined, and the same everywhere.
#[inline(always)]
pub(crate) fn exp(power: f32) -> f32 {
    let twos = if power > -80.0 { power } else { -80.0 } * std::f32::consts::LOG2_E;
    let rounded = twos + ROUNDER;
    let rest = (twos - (rounded - ROUNDER)) * std::f32::consts::LN_2;
    let square = rest * rest;
    let series =
        (1.0 + rest) + square * ((0.5 + rest * (1.0 / 6.0)) + square * (1.0 / 24.0 + rest * (1.0 / 120.0)));
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}

/// Turns a logit into a probability.
#[inline(always)]
pub(crate) fn sigmoid(logit: f32) -> f32 {
    (1.0 + exp((-logit).min(80.0))).recip()
}

/// Turns logits into probabilities.
#[inline(always)]
pub fn softmax(logits: &mut [f32]) {
    let most = logits.iter().copied().fold(f32::MIN, |most, logit| if logit > most { logit } else { most });
    let mut total = 0.0;
    for logit in logits.iter_mut() {
        *logit = exp(*logit - most);
        total += *logit;
    }
    let factor = total.recip();
    for share in logits {
        *share *= factor;
    }
}

/// The levels of vector instructions that this CPU can run, from the one that every CPU of its family has.
#[cfg(test)]
pub(crate) fn levels() -> Vec<fearless_simd::Level> {
    use fearless_simd::Level;

    let levels = [Level::baseline(), Level::new()].into_iter();
    #[cfg(target_arch = "x86_64")]
    let levels = levels.chain(Level::new().as_avx2().map(Level::Avx2));
    levels.collect()
}
