//! A model and its search as one Rust source file, for the CodinGame arena.
//!
//! The file is `arena/main.rs`, `arena/simd.rs`, the model's weights, and as much of the engine's own source
//! as those need. So the exported bot cannot drift from the engine.

mod prune;
mod tokens;

use uttt_engine::Model;
use uttt_engine::network::Layout;
use uttt_game::Rules;

/// The arena's limit on a source file.
const MAX_CHARACTERS: usize = 100_000;

/// A weight is two digits of this base, from `#` on, so that they fit in a raw string.
const BASE: i32 = 90;

/// The program around the engine, and its stand-in for the engine's vector library.
const PROGRAM: [&str; 2] = [include_str!("../arena/simd.rs"), include_str!("../arena/main.rs")];

/// A model with too many weights for the arena.
#[derive(Debug, thiserror::Error)]
#[error(
    "this model makes a file of {0} characters, and CodinGame allows {MAX_CHARACTERS}; \
     train a smaller one, as with the preset quick or standard"
)]
pub struct TooLarge(usize);

/// The source of a bot that plays `model` under `rules`.
pub fn codingame(model: &Model, rules: Rules) -> Result<String, TooLarge> {
    let (size, (steps, digits)) = (model.size(), encode(model));
    let parts = [uttt_game::source::PORTABLE, uttt_engine::source::PORTABLE].concat();
    let source = format!(
        "// An Ultimate Tic-Tac-Toe bot, written by `uttt export`. It builds with `rustc -O`.\n\
         #![allow(warnings)]\n\
         // The milliseconds to think on the first turn and on later ones. The arena allows 1,000 and 100.\n\
         const FIRST_TURN: u64 = 700;\n\
         const LATER_TURNS: u64 = 80;\n\
         const RULES: Rules = Rules::{rules:?};\n\
         const SIZE: Size = {size:?};\n\
         {}\n\
         const BASE: i32 = {BASE};\n\
         const STEPS: &[f32] = &{steps:?};\n\
         const DIGITS: &str = r\"{digits}\";\n",
        prune::program(&PROGRAM, uttt_game::source::GRID, &parts)
    );
    if source.len() > MAX_CHARACTERS { Err(TooLarge(source.len())) } else { Ok(source) }
}

/// Each matrix's step, and every weight as a number of steps.
fn encode(model: &Model) -> (Vec<f32>, String) {
    const ZERO: i32 = BASE * BASE / 2;
    let (mut steps, mut digits) = (Vec::new(), String::new());
    for matrix in Layout::new(model.size()).matrices() {
        let weights = &model.weights()[matrix.range()];
        let step = weights.iter().map(|weight| weight.abs()).fold(1e-9, f32::max) / (ZERO - 1) as f32;
        for number in weights.iter().map(|weight| (weight / step).round() as i32 + ZERO) {
            digits.extend([number / BASE, number % BASE].map(|digit| char::from(b'#' + digit as u8)));
        }
        steps.push(step);
    }
    (steps, digits)
}

#[cfg(test)]
mod tests {
    use uttt_engine::Size;
    use uttt_game::Rng;

    use super::*;

    #[test]
    fn a_model_that_is_too_large_is_told_which_preset_fits() {
        let model = Model::random(Rules::Codingame, Size { width: 64, rounds: 4 }, &mut Rng::new(1));
        assert!(codingame(&model, Rules::Codingame).unwrap_err().to_string().contains("preset quick"));
    }
}
