//! Putting the file together.
//!
//! The file is `arena/main.rs`, `arena/simd.rs`, the model's weights, and as much of the engine's own source
//! as those need.

use std::ops::RangeInclusive;
use std::time::Duration;

use proc_macro2::TokenStream;
use uttt_bot::player::SearchOptions;
use uttt_game::source::SourceFile;
use uttt_game::{Book, Rules};
use uttt_network::{Architecture, Model};
use uttt_search::Limit;
use uttt_search::SearchConstants;

use crate::modules::Module;
use crate::{minify, packing, prune, sensitivity, tokens};

/// The arena's limit on a source file.
const MAX_CHARACTERS: usize = 100_000;

/// The room that is kept for an opening book before the weights are made finer.
const BOOK_CHARACTERS: usize = 1200;
/// The steps to which a typical matrix's root mean square may be rounded. The most that fit are used.
const FINENESS: RangeInclusive<u8> = 12..=64;

/// The last line of a portable file's module comment.
pub(crate) const MARK: &str =
    "//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.";

/// The program around the engine.
const MAIN: &str = include_str!("../arena/main.rs");
/// The program's stand-in for the engine's vector library.
const SIMD: &str = include_str!("../arena/simd.rs");

/// Why a player cannot be made into the arena's file.
#[derive(Debug, thiserror::Error)]
pub enum ExportError {
    /// Its weights make a file of this many characters.
    #[error(
        "this model makes a file of {0} characters, and CodinGame allows {MAX_CHARACTERS}; \
         train a smaller one, as with the preset quick, standard or champion"
    )]
    TooLarge(usize),
    /// The architecture of this name is not portable.
    #[error(
        "{0} cannot be exported for CodinGame: its file is not marked as portable, which needs an integer form of every layer"
    )]
    NotPortable(&'static str),
    /// The file cannot play in this way.
    #[error("the CodinGame file {0}")]
    Unsupported(&'static str),
}

/// The player that the file is to be.
pub struct ArenaBot<'a> {
    /// Its model.
    pub model: &'a Model,
    /// Its book. As many of the first lines are kept as fit.
    pub book: &'a Book,
    /// The rules that it plays by.
    pub rules: Rules,
    /// Its limit, in place of the arena's times.
    pub limit: Option<Limit>,
    /// How it searches.
    pub options: SearchOptions,
}

/// The length of `source` as the arena counts it, once an editor has given it Windows's line ends.
fn characters(source: &str) -> usize {
    source.encode_utf16().count() + source.matches('\n').count()
}

impl ArenaBot<'_> {
    /// The constants at the top of the file, which its user may edit.
    fn limits(&self) -> Result<String, ExportError> {
        let milliseconds = |time: Duration| time.as_millis().max(1);
        let (first_turn, later_turns, simulations) = match self.limit {
            None => (700, 80, "u64::MAX".into()),
            Some(Limit::Time(time)) => (milliseconds(time), milliseconds(time), "u64::MAX".into()),
            Some(Limit::Nodes(simulations @ 2..)) => (700, 80, simulations.to_string()),
            Some(_) => {
                return Err(ExportError::Unsupported(
                    "takes a time for each move or 2 or more simulations, such as @90ms or @800",
                ));
            }
        };
        Ok(format!(
            "// The milliseconds to think on the first turn and on later ones. The arena allows 1,000 and 100.\n\
             const FIRST_TURN: u64 = {first_turn};\n\
             const LATER_TURNS: u64 = {later_turns};\n\
             // Any other number of simulations replaces those times.\n\
             const SIMULATIONS: u64 = {simulations};\n"
        ))
    }

    /// The constants that hold its rules and options.
    fn settings(&self) -> Result<String, ExportError> {
        let ArenaBot { rules, options, .. } = self;
        if options.threads > 1 || options.level().is_some() || !options.plays_its_best() {
            return Err(ExportError::Unsupported(
                "plays its best move on one thread; leave out level, temperature, variety and threads",
            ));
        }
        let changed = SearchConstants::ALL.iter().filter_map(|constant| {
            let value = constant.get(options.constants);
            (value != constant.get(SearchConstants::default()))
                .then(|| format!("{}: {value:?},", constant.name))
        });
        Ok(format!(
            "const RULES: Rules = Rules::{rules:?};
             const MEMORY: usize = {} << 20;
             const ALWAYS_USES_BOOK: bool = {};
             const CONSTANTS: SearchConstants = SearchConstants {{ {} ..SearchConstants::DEFAULT }};",
            options.memory,
            options.book == Some(true),
            String::from_iter(changed)
        ))
    }
}

/// The portable files of a bot of this architecture.
pub(crate) fn portable_files(architecture: &Architecture) -> Vec<SourceFile> {
    [
        uttt_game::source::PORTABLE,
        uttt_network::source::PORTABLE,
        architecture.files,
        uttt_search::source::PORTABLE,
    ]
    .concat()
}

pub(crate) fn is_marked(text: &str) -> bool {
    text.lines().any(|line| line == MARK)
}

/// The root's function that makes the evaluator of a network.
pub(crate) fn loader(architecture: &Architecture, dimensions: &[usize]) -> String {
    let name = architecture.type_name;
    format!(
        "use uttt_network::{{Design, {name}}};
         fn load_evaluator() -> Box<dyn Evaluator> {{ {name}::evaluator(&{dimensions:?}, &read_weights()) }}"
    )
}

/// The needed code of each module: first the stand-in, then each of `files`, and last the root with `settings`.
pub(crate) fn program(files: &[SourceFile], settings: &str) -> Vec<TokenStream> {
    let mut modules = vec![Module::stand_in(SIMD)];
    modules.extend(files.iter().map(Module::portable));
    modules.push(Module::root(&format!("{MAIN}{settings}")));
    prune::prune(&mut modules);
    modules.iter().map(|module| tokens::strip(module.code(&modules))).collect()
}

/// The source of `bot`.
pub fn source(bot: &ArenaBot<'_>) -> Result<String, ExportError> {
    let ArenaBot { model, book, .. } = bot;
    let architecture = model.shape().architecture();
    if !is_marked(architecture.files[0].text) {
        return Err(ExportError::NotPortable(architecture.name));
    }
    let load = loader(architecture, model.shape().dimensions());
    let modules = program(&portable_files(architecture), &(bot.settings()? + &load));
    let code = format!(
        "// An Ultimate Tic-Tac-Toe bot, written by `uttt export`. It builds with `rustc -O`.\n\
         #![allow(warnings)]\n\
         {}{}\n",
        bot.limits()?,
        tokens::print(minify::shorten_names(modules.into_iter().collect()))
    );
    let lines = book.lines();
    let reserved = characters(&packing::book(lines)).min(BOOK_CHARACTERS);
    let factors = sensitivity::fineness_factors(model);
    let with_weights = |fineness: u8| {
        code.clone() + &packing::weights(model, factors.iter().map(|factor| factor * f32::from(fineness)))
    };
    let choices = Vec::from_iter(FINENESS);
    let fitting =
        choices.partition_point(|&fineness| characters(&with_weights(fineness)) + reserved <= MAX_CHARACTERS);
    let source = with_weights(choices[fitting.saturating_sub(1)]);
    let length_with = |count: usize| characters(&source) + characters(&packing::book(&lines[..count]));
    let counts = Vec::from_iter(0..=lines.len());
    match counts.partition_point(|&count| length_with(count) <= MAX_CHARACTERS) {
        0 => Err(ExportError::TooLarge(length_with(0))),
        too_many => Ok(source + &packing::book(&lines[..too_many - 1])),
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;

    use super::*;

    fn export(architecture: &str, dimensions: [usize; 2]) -> Result<String, ExportError> {
        let rules = Rules::Codingame;
        let model =
            &Model::random(rules, Shape::new(architecture, dimensions.into()).unwrap(), &mut Rng::new(1));
        source(&ArenaBot {
            model,
            book: &Book::new(rules),
            rules,
            limit: None,
            options: SearchOptions::default(),
        })
    }

    #[test]
    fn a_model_of_the_champions_size_fits() {
        assert!(characters(&export("cells-1", [48, 3]).unwrap()) <= MAX_CHARACTERS);
    }

    #[test]
    fn a_model_that_is_too_large_is_told_which_preset_fits() {
        assert!(export("cells-1", [96, 4]).unwrap_err().to_string().contains("preset quick"));
    }
}
