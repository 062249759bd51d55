//! Weights and opening lines as text, which `arena/main.rs` reads back.

use uttt_game::Move;
use uttt_network::Model;

/// The arena counts UTF-16 units, so weights are written in CJK ideographs, from this one on.
/// No editor's normalisation changes those.
const FIRST_IDEOGRAPH: u32 = 0x4e00;
/// The bits that each ideograph holds.
const IDEOGRAPH_BITS: usize = 14;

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

/// The constants that hold the weights: each matrix's length, step and low bits, and every weight as a number of steps.
///
/// `fineness` has a figure for each matrix. Counts are numbered 0, -1, 1, -2 and so on.
pub(crate) fn weights(model: &Model, fineness: impl Iterator<Item = f32>) -> String {
    let mut matrices = Vec::new();
    let mut bits = Vec::new();
    for (matrix, fineness) in model.shape().matrices().iter().zip(fineness) {
        let weights = &model.weights()[matrix.range()];
        let step = step(weights, fineness);
        let counts = weights.iter().map(|weight| (weight / step).round() as i32);
        let numbers = Vec::from_iter(counts.map(|count| (count << 1 ^ count >> 31) as usize));
        let low_bits = (0..12).min_by_key(|&low_bits| rice_code(&numbers, low_bits).count()).unwrap_or(0);
        bits.extend(rice_code(&numbers, low_bits));
        matrices.push(format!("({},{step:e},{low_bits})", weights.len()));
    }
    let digits = String::from_iter(bits.chunks(IDEOGRAPH_BITS).filter_map(|bits| {
        char::from_u32(FIRST_IDEOGRAPH + bits.iter().rfold(0, |number, &bit| 2 * number + u32::from(bit)))
    }));
    format!(
        "const MATRICES: &[(usize, f32, u32)] = &[{}];\n\
         const DIGITS: &str = r\"{digits}\";\n",
        matrices.join(",")
    )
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
