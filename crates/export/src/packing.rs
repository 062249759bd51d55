//! Weights and opening lines as text, which `arena/main.rs` reads back.
//!
//! A digit is a character from `#` on, so that all 92 fit in a raw string.

use uttt_game::Move;
use uttt_network::Model;

/// A weight's digit is its number of steps plus this. The lowest and the highest are added to the next digit.
const MAX_STEPS: i32 = 45;

fn digit(number: usize) -> char {
    char::from(b'#' + number as u8)
}

/// The constants that hold the weights: each matrix's length and step, and every weight as a number of steps.
///
/// A step is a matrix's root mean square ÷ `fineness`. Most weights then take one digit.
pub(crate) fn weights(model: &Model, fineness: f32) -> String {
    let mut steps = Vec::new();
    let mut digits = String::new();
    for matrix in model.shape().matrices() {
        let weights = &model.weights()[matrix.range()];
        let mean_square =
            weights.iter().map(|&weight| f64::from(weight).powi(2)).sum::<f64>() / weights.len() as f64;
        let step = (mean_square.sqrt() as f32).max(1e-9) / fineness;
        for weight in weights {
            let count = (weight / step).round() as i32;
            let carries =
                std::iter::repeat_n(count.signum() * MAX_STEPS, (count / MAX_STEPS).unsigned_abs() as usize);
            digits.extend(carries.chain([count % MAX_STEPS]).map(|part| digit((part + MAX_STEPS) as usize)));
        }
        steps.push((weights.len(), step));
    }
    format!(
        "const MAX_STEPS: i32 = {MAX_STEPS};\n\
         const STEPS: &[(usize, f32)] = &{steps:?};\n\
         const DIGITS: &str = r\"{digits}\";\n"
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
