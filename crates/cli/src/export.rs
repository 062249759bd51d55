//! `uttt export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use uttt_arena::Spec;
use uttt_engine::store::write_atomically;
use uttt_game::Rules;

use crate::args::spec_error;
use crate::{Assets, terminal};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    /// A model file, which any command takes as a player
    Model,
    /// One Rust source file with the weights and the search, for the CodinGame arena
    Codingame,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A run directory (its best model), a checkpoint, a model file, or champion
    source: Spec,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// What to write
    #[arg(long, value_enum, default_value = "model", ignore_case = true)]
    format: Format,
    /// Replace the file if it holds something else
    #[arg(long)]
    force: bool,
    /// The rules to pick a champion for, and that a source file plays by [default: standard, or codingame for that format]
    #[arg(long)]
    rules: Option<Rules>,
}

pub(crate) fn run(args: Args, assets: &Assets) -> Result<()> {
    let rules = args.rules.unwrap_or(if args.format == Format::Codingame {
        Rules::Codingame
    } else {
        Rules::Standard
    });
    let model = args.source.model(rules, &assets.champions).map_err(spec_error)?;
    #[cfg(feature = "train")]
    uttt_train::Reference::check(&model).map_err(anyhow::Error::msg)?;
    let (out, shown) = (&args.out, args.out.display().to_string());
    let (bytes, advice) = match args.format {
        Format::Model => (model.to_bytes(), format!("Play it: {}", crate::play::command(out, model.rules()))),
        Format::Codingame => {
            if model.rules() != rules {
                terminal::warn(format!(
                    "this model was trained for {} rules, and will play {rules} rules",
                    model.rules()
                ));
            }
            let advice =
                format!("Paste it into the arena, or build it: rustc -O {}", terminal::quote(&shown));
            (uttt_export::codingame(&model, rules)?.into_bytes(), advice)
        }
    };
    let existing = out.metadata().map_or(0, |file| if file.is_file() { file.len() } else { 0 });
    let is_same = || existing == bytes.len() as u64 && std::fs::read(out).is_ok_and(|old| old == bytes);
    if existing > 0 && !args.force && !is_same() {
        bail!("{shown} exists and holds something else; choose another name, or replace it with --force");
    }
    let write = || {
        std::fs::create_dir_all(out.parent().unwrap_or(out))?;
        write_atomically(out, &bytes)
    };
    write().with_context(|| format!("cannot write {shown}"))?;
    terminal::log(format!("Wrote {shown} ({} KiB). {advice}", bytes.len() >> 10));
    Ok(())
}
