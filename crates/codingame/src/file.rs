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
use crate::sensitivity::{self, Probe};
use crate::{dictionary, minify, packing, prune, tokens};

/// The arena's limit on a source file.
const MAX_CHARACTERS: usize = 100_000;

/// The room that is kept for an opening book before the weights are made finer.
const BOOK_CHARACTERS: usize = 1200;
/// The steps to which a typical matrix's root mean square may be rounded. The most that fit are used.
const FINENESS: RangeInclusive<u8> = 6..=64;
/// The most that rounding may move a position's expected score, on average.
const MAX_MEAN_GAP: f32 = 0.02;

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
    /// The weights that fit move a position's expected score this far, on average.
    #[error(
        "this model fits CodinGame's file only so coarsely that its scores move by {0:.3} on average; \
         train a smaller one, as with the preset quick, standard or champion"
    )]
    TooCoarse(f32),
    /// The rounded weights make no model, for this reason.
    #[error("this model cannot be rounded for CodinGame's file: {0}")]
    Rounding(&'static str),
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

/// A finished file.
pub struct ArenaFile {
    /// Its text.
    pub source: String,
    /// The model that it plays with, whose weights are rounded.
    pub rounded: Model,
    /// How far that moves a position's expected score, on average.
    pub mean_gap: f32,
    /// The lines of the book that it holds.
    pub book_lines: usize,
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

/// The stand-in's macros, and the needed code of each module: the stand-in, each of `files`, and last the root with `settings`.
pub(crate) fn program(files: &[SourceFile], settings: &str) -> (TokenStream, Vec<TokenStream>) {
    let mut modules = vec![Module::stand_in(SIMD)];
    modules.extend(files.iter().map(Module::portable));
    modules.push(Module::root(&format!("{MAIN}{settings}")));
    prune::prune(&mut modules);
    let code = modules.iter().map(|module| tokens::strip(module.code(&modules)));
    (tokens::strip(modules[0].macros.clone()), code.collect())
}

/// A program in as few characters as can be.
pub(crate) fn shortened((macros, modules): (TokenStream, Vec<TokenStream>)) -> String {
    let macro_tokens = macros.clone().into_iter().count();
    let mut tokens = minify::shorten_names([macros].into_iter().chain(modules).collect()).into_iter();
    let mut short = TokenStream::from_iter(tokens.by_ref().take(macro_tokens));
    short.extend(dictionary::abbreviate(tokens.collect()));
    tokens::print(short)
}

/// The file of `bot`.
pub fn export(bot: &ArenaBot<'_>) -> Result<ArenaFile, ExportError> {
    let ArenaBot { model, book, .. } = bot;
    let architecture = model.shape().architecture();
    if !is_marked(architecture.files[0].text) {
        return Err(ExportError::NotPortable(architecture.name));
    }
    let load = loader(architecture, model.shape().dimensions());
    let program = program(&portable_files(architecture), &(bot.settings()? + &load));
    let code = format!(
        "// An Ultimate Tic-Tac-Toe bot, written by `uttt export`. It builds with `rustc -O`.\n\
         #![allow(warnings)]\n\
         {}{}\n",
        bot.limits()?,
        shortened(program)
    );
    let lines = book.lines();
    let reserved = characters(&packing::book(lines)).min(BOOK_CHARACTERS);
    let probe = Probe::new(model);
    let feedback = sensitivity::feedback(model);
    let factors = probe.fineness_factors(&feedback);
    let packed = |fineness: u8| {
        packing::weights(model, &feedback, factors.iter().map(|factor| factor * f32::from(fineness)))
    };
    let fits = |&fineness: &u8| {
        characters(&code) + characters(&packed(fineness).constants) + reserved <= MAX_CHARACTERS
    };
    let choices = Vec::from_iter(FINENESS);
    let packing::Packed { constants, weights } =
        packed(choices[choices.partition_point(fits).saturating_sub(1)]);
    let source = code + &constants;
    let length_with = |count: usize| characters(&source) + characters(&packing::book(&lines[..count]));
    let too_many =
        Vec::from_iter(0..=lines.len()).partition_point(|&count| length_with(count) <= MAX_CHARACTERS);
    let book_lines = too_many.checked_sub(1).ok_or(ExportError::TooLarge(length_with(0)))?;
    let rounded = Model::new(model.rules(), model.shape().clone(), weights).map_err(ExportError::Rounding)?;
    let mean_gap = probe.mean_gap(&rounded);
    if mean_gap > MAX_MEAN_GAP {
        return Err(ExportError::TooCoarse(mean_gap));
    }
    Ok(ArenaFile { source: source + &packing::book(&lines[..book_lines]), rounded, mean_gap, book_lines })
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;
    use uttt_network::Shape;

    use super::*;

    fn file(architecture: &str, dimensions: &[usize]) -> Result<ArenaFile, ExportError> {
        let rules = Rules::Codingame;
        let model =
            &Model::random(rules, Shape::new(architecture, dimensions.into()).unwrap(), &mut Rng::new(1));
        export(&ArenaBot {
            model,
            book: &Book::new(rules),
            rules,
            limit: None,
            options: SearchOptions::default(),
        })
    }

    #[test]
    fn a_model_of_the_champions_size_fits() {
        let file = file("cells-2", &[32, 3, 96, 2]).unwrap();
        assert!(characters(&file.source) <= MAX_CHARACTERS && file.mean_gap > 0.0);
    }

    #[test]
    fn a_model_that_is_too_large_is_told_which_preset_fits() {
        assert!(file("cells-1", &[128, 4]).err().unwrap().to_string().contains("preset quick"));
    }
}
