//! `uttt export`.

mod games;

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use uttt_bot::player::{BOOK, BookError, Parts, SearchOptions, Spec, book_path, book_text};
use uttt_codingame::{ArenaBot, ArenaFile, ExportError};
use uttt_files::shell;
use uttt_game::{Book, Rules, RulesChoice, RulesClash};
use uttt_network::Model;

use crate::args::{check_no_parts, spec_error, usage};
use crate::out_file::OutFile;
use crate::terminal;

/// The extensions of formats that other programs read and `export` does not write.
const FOREIGN_EXTENSIONS: &str = "c cpp csv gguf h h5 java js json keras mlmodel npy onnx pb pgn pkl pt pth py safetensors tflite ts wasm zip";

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A model file, which any command takes as a player
    Model,
    /// One Rust source file with the weights and the search, for the CodinGame arena
    Codingame,
    /// The games of a run or of a file of records, as arrays for numpy
    Npz,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run directory (its best model), a checkpoint, a model file, or champion; for npz, a run or a file of records
    source: Spec,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What to write [default: codingame for a .rs file, npz for a .npz file, and else model]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Replace the file if it holds something else
    #[arg(long)]
    force: bool,
    /// The rules to pick a champion for, and that a source file plays by [default: codingame for that format, else the model's own, else standard]
    #[arg(long)]
    rules: Option<Rules>,
}

impl Args {
    fn format(&self) -> Result<Format> {
        let extension = self.out.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match (self.format, extension.as_str()) {
            (Some(format), _) => Ok(format),
            (None, "rs") => Ok(Format::Codingame),
            (None, "npz") => Ok(Format::Npz),
            (None, _) if FOREIGN_EXTENSIONS.split(' ').any(|foreign| foreign == extension) => {
                Err(usage(format!(
                    "uttt writes no .{extension} files; name a .uttt file for a model, .rs for CodinGame or .npz for games, or give --format"
                )))
            }
            (None, _) => Ok(Format::Model),
        }
    }

    /// The source's model, its options, and its book unless that is switched off or is another model's.
    fn load(&self, rules: Rules) -> Result<(Model, SearchOptions, Book)> {
        let model = self.source.model(rules).map_err(spec_error)?;
        check_drift(&model)?;
        let mut options = SearchOptions::default();
        self.source.parts().options.iter().try_for_each(|(key, value)| options.set(key, value))?;
        let book = match self.source.book(&model) {
            _ if options.book == Some(false) => Book::new(rules),
            Err(fault @ BookError::OtherModel(_)) if options.book.is_none() => {
                terminal::warn(fault);
                Book::new(rules)
            }
            book => book?,
        };
        Ok((model, options, book))
    }
}

/// Fails if the integers of play do not follow `model`. Only a build with burn can tell.
fn check_drift(_model: &Model) -> Result<()> {
    #[cfg(feature = "train")]
    uttt_train::check_drift(_model, &uttt_network::Network::new(_model)).map_err(anyhow::Error::msg)?;
    Ok(())
}

pub(crate) fn run(args: Args) -> Result<()> {
    match args.format()? {
        Format::Model => export_model(&args),
        Format::Codingame => export_for_arena(&args),
        Format::Npz => {
            check_no_parts(&args.source, "name the run or the file alone")?;
            games::run(&args.source, args.rules, &args.out, args.force)
        }
    }
}

fn export_model(args: &Args) -> Result<()> {
    let Parts { limit, options } = args.source.parts();
    if limit.is_some()
        || options
            .iter()
            .any(|(key, value)| !key.eq_ignore_ascii_case(BOOK) || !value.eq_ignore_ascii_case("off"))
    {
        let player = format!("{}{}", args.out.display(), args.source.parts());
        check_no_parts(
            &args.source,
            &format!(
                "a model file holds no limit or option, so export the model alone, and play it as {player}"
            ),
        )?;
    }
    let (model, options, book) = args.load(args.rules.unwrap_or_default())?;
    if options.book == Some(false) && book_path(&args.out).exists() {
        bail!(
            "the model would play with {}; move that book away, or choose another --out",
            book_path(&args.out).display()
        );
    }
    if let Some(rules) = args.rules.filter(|&rules| rules != model.rules()) {
        return Err(usage(format!(
            "this model was trained for {} rules; to get one for {rules} rules, use `train --init MODEL --rules {rules}`",
            model.rules()
        )));
    }
    let has_book = !book.lines().is_empty();
    let book_file = has_book.then(|| (book_path(&args.out), book_text(&book, &model).into_bytes()));
    let files = Vec::from_iter([(args.out.clone(), model.to_bytes())].into_iter().chain(book_file));
    let places = files.iter().map(|(path, bytes)| OutFile::claim(path, args.force, |old| old == bytes));
    for (place, (_, bytes)) in places.collect::<Result<Vec<_>>>()?.iter().zip(&files) {
        place.write(bytes)?;
    }
    terminal::log(format!(
        "Wrote {} ({} KiB){}. Play it: {}",
        args.out.display(),
        files[0].1.len() >> 10,
        if has_book { ", and its opening book beside it" } else { "" },
        crate::play::command(&args.out)
    ));
    Ok(())
}

fn export_for_arena(args: &Args) -> Result<()> {
    let rules = RulesChoice::new(args.rules, []).decide(Some(Rules::Codingame));
    let (model, options, mut book) = args.load(rules)?;
    RulesClash::between(model.rules(), rules).iter().for_each(terminal::warn);
    if book.rules() != rules && !book.lines().is_empty() {
        terminal::warn(format!("its opening book is for {} rules, so it is left out", book.rules()));
        book = Book::new(rules);
    }
    let bot = ArenaBot { model: &model, book: &book, rules, limit: args.source.limit(), options };
    let ArenaFile { source, rounded, mean_gap, book_lines } =
        uttt_codingame::export(&bot).map_err(|fault| {
            if let ExportError::Unsupported(_) = fault { usage(fault) } else { anyhow!(fault) }
        })?;
    check_drift(&rounded)?;
    OutFile::claim(&args.out, args.force, |old| old == source.as_bytes())?.write(source.as_bytes())?;
    let shown = args.out.display().to_string();
    terminal::log(format!(
        "Wrote {shown} ({} characters). Rounding its weights moves a score by {mean_gap:.4} on average, \
         and {book_lines} of the book's {} lines fitted.\nPaste it into the arena, or build it: rustc -O {}",
        source.chars().count(),
        book.lines().len(),
        shell::quote(&shown)
    ));
    Ok(())
}
