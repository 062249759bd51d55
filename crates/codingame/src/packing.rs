//! Weights and opening lines as text, which `arena/main.rs` reads back.

use std::ops::Range;

use uttt_game::Move;
use uttt_network::Model;

use crate::rounding::Feedback;

/// The arena counts UTF-16 units, so weights are written in the CJK characters of this range, as the digits of numbers.
/// No editor's normalisation changes those.
const DIGITS: Range<u32> = 0x3400..0xa000;
/// The digits in each number, the highest first, and the bits that it holds, the lowest first.
const NUMBER_DIGITS: u32 = 4;
const NUMBER_BITS: usize = 59;

/// A digit of the book: a character from `#` on, so that all fit in a raw string.
fn digit(number: usize) -> char {
    char::from(b'#' + number as u8)
}

/// A Rice code: for each number, its high part as that many ones and a zero, and then its `low_bits`, the highest first.
fn rice_code(numbers: &[usize], low_bits: usize) -> impl Iterator<Item = bool> {
    numbers.iter().flat_map(move |&number| {
        let high = std::iter::repeat_n(true, number >> low_bits).chain([false]);
        high.chain((0..low_bits).rev().map(move |bit| number >> bit & 1 == 1))
    })
}

/// The step to which a matrix's `weights` are rounded: their root mean square ÷ `fineness`.
pub(crate) fn step(weights: &[f32], fineness: f32) -> f32 {
    let mean_square =
        weights.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>() / weights.len() as f64;
    (mean_square.sqrt() as f32).max(1e-9) / fineness
}

/// A model's weights, rounded.
pub(crate) struct Packed {
    /// The constants that hold each matrix's length, step and low bits, and every weight as a number of steps.
    pub(crate) constants: String,
    /// What the file reads from those.
    pub(crate) weights: Vec<f32>,
}

/// `feedback` and `fineness` are for each matrix. Counts of steps are numbered 0, -1, 1, -2 and so on.
pub(crate) fn weights(model: &Model, feedback: &[Feedback], fineness: impl Iterator<Item = f32>) -> Packed {
    let mut matrices = Vec::new();
    let mut bits = Vec::new();
    let mut rounded = Vec::new();
    for ((matrix, feedback), fineness) in model.shape().matrices().iter().zip(feedback).zip(fineness) {
        let weights = &model.weights()[matrix.range()];
        let written = format!("{:.1e}", step(weights, fineness));
        let step: f32 = written.parse().expect("it is a number");
        let counts = feedback.counts(weights, step);
        rounded.extend(counts.iter().map(|&count| count as f32 * step));
        let numbers = Vec::from_iter(counts.iter().map(|count| (count << 1 ^ count >> 31) as usize));
        let low_bits = (0..12).min_by_key(|&low_bits| rice_code(&numbers, low_bits).count()).unwrap_or(0);
        bits.extend(rice_code(&numbers, low_bits));
        matrices.push(format!("({},{written},{low_bits})", weights.len()));
    }
    let base = u64::from(DIGITS.end - DIGITS.start);
    let digits = String::from_iter(bits.chunks(NUMBER_BITS).flat_map(|bits| {
        let number = bits.iter().rfold(0, |number, &bit| 2 * number + u64::from(bit));
        let digit = move |place: u32| char::from_u32(DIGITS.start + (number / base.pow(place) % base) as u32);
        (0..NUMBER_DIGITS).rev().filter_map(digit)
    }));
    let constants = format!(
        "const MATRICES: &[(usize, f32, u32)] = &[{}];\n\
         const DIGITS: &str = r\"{digits}\";\n",
        matrices.join(",")
    );
    Packed { constants, weights: rounded }
}

/// The constant that holds `lines`. Each is a word: how many moves it shares with the one before, and its other moves.
pub(crate) fn book(lines: &[Vec<Move>]) -> String {
    let mut lines = lines.to_vec();
    lines.sort();
    let mut words = String::new();
    let mut last = Vec::new();
    for line in lines {
        let shared = line.iter().zip(&last).take_while(|(own, other)| own == other).count();
        let numbers = [shared].into_iter().chain(line[shared..].iter().map(|mv| mv.index()));
        words.extend(numbers.map(digit).chain([' ']));
        last = line;
    }
    format!("const BOOK: &str = r\"{words}\";\n")
}
