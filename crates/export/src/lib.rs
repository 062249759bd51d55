//! A model and its search as one Rust source file, for the CodinGame arena.
//!
//! The file is `arena/main.rs`, `arena/simd.rs`, the model's weights, and as much of the engine's own source
//! as those need. So the exported bot cannot drift from the engine.

mod minify;
mod prune;
mod tokens;

use uttt_game::Rules;
use uttt_network::Model;
use uttt_network::source::Portable;

/// The arena's limit on a source file.
const MAX_CHARACTERS: usize = 100_000;

/// Weights are written in this base, with the characters from `#` on, so that they fit in a raw string.
const BASE: u64 = 92;
/// So many digits hold so many weights. The first that fits is used: they round to 8,464, 882 and 284 levels.
const PACKINGS: [(u32, u32); 3] = [(2, 1), (3, 2), (5, 4)];

/// The program around the engine.
const MAIN: &str = include_str!("../arena/main.rs");
/// Its stand-in for the engine's vector library.
const SIMD: &str = include_str!("../arena/simd.rs");

/// A model with too many weights for the arena.
#[derive(Debug, thiserror::Error)]
#[error(
    "this model makes a file of {0} characters, and CodinGame allows {MAX_CHARACTERS}; \
     train a smaller one, as with the preset quick, standard or champion"
)]
pub struct TooLarge(usize);

/// The source of a bot that plays `model` under `rules`.
pub fn codingame(model: &Model, rules: Rules) -> Result<String, TooLarge> {
    let Portable { files, constructor } = model.shape().architecture().portable();
    let parts =
        [uttt_game::source::PORTABLE, uttt_network::source::PORTABLE, files, uttt_search::source::PORTABLE]
            .concat();
    let load = format!(
        "const RULES: Rules = Rules::{rules:?};
         fn load_evaluator() -> Box<dyn Evaluator> {{ {constructor}(&{:?}, &read_weights()) }}",
        model.shape().dimensions()
    );
    let program = prune::program(&[SIMD, MAIN, &load], uttt_game::source::GRID, &parts);
    let code = format!(
        "// An Ultimate Tic-Tac-Toe bot, written by `uttt export`. It builds with `rustc -O`.\n\
         #![allow(warnings)]\n\
         // The milliseconds to think on the first turn and on later ones. The arena allows 1,000 and 100.\n\
         const FIRST_TURN: u64 = 700;\n\
         const LATER_TURNS: u64 = 80;\n\
         {}\n",
        tokens::print(minify::shorten_names(program))
    );
    let mut length = 0;
    for source in PACKINGS.map(|packing| code.clone() + &weights(model, packing)) {
        length = source.len();
        if length <= MAX_CHARACTERS {
            return Ok(source);
        }
    }
    Err(TooLarge(length))
}

/// The constants that hold the weights: each matrix's length and step, and every weight as a number of steps.
fn weights(model: &Model, (length, count): (u32, u32)) -> String {
    let levels = (BASE.pow(length) as f64).powf(f64::from(count).recip()) as u64;
    let zero = ((levels - 1) / 2) as f32;
    let mut steps = Vec::new();
    let mut numbers = Vec::new();
    let mut digits = String::new();
    for matrix in model.shape().matrices() {
        let weights = &model.weights()[matrix.range()];
        let step = weights.iter().map(|weight| weight.abs()).fold(1e-9, f32::max) / zero;
        numbers.extend(weights.iter().map(|weight| ((weight / step).round() + zero) as u64));
        steps.push((weights.len(), step));
    }
    for group in numbers.chunks(count as usize) {
        let whole = group.iter().rfold(0, |whole, number| whole * levels + number);
        digits.extend((0..length).map(|place| char::from(b'#' + (whole / BASE.pow(place) % BASE) as u8)));
    }
    format!(
        "const PACKING: [u64; 4] = [{BASE}, {length}, {levels}, {count}];\n\
         const STEPS: &[(usize, f32)] = &{steps:?};\n\
         const DIGITS: &str = r\"{digits}\";\n"
    )
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;

    use super::*;

    #[test]
    fn a_model_of_the_champions_size_fits() {
        let model =
            Model::random(Rules::Codingame, Shape::new("boards-1", vec![64, 3]).unwrap(), &mut Rng::new(1));
        assert!(codingame(&model, Rules::Codingame).is_ok_and(|source| source.len() <= MAX_CHARACTERS));
    }

    #[test]
    fn a_model_that_is_too_large_is_told_which_preset_fits() {
        let model =
            Model::random(Rules::Codingame, Shape::new("boards-1", vec![64, 4]).unwrap(), &mut Rng::new(1));
        assert!(codingame(&model, Rules::Codingame).unwrap_err().to_string().contains("preset quick"));
    }
}
