//! `uttt export`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use uttt_arena::Spec;
use uttt_engine::store::write_atomically;

use crate::args::{RulesArg, spec_error};
use crate::{Assets, terminal};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A model file, which any command takes as a player
    Model,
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
    #[command(flatten)]
    rules: RulesArg,
}

pub(crate) fn run(args: Args, assets: &Assets) -> Result<()> {
    let model = args.source.model(args.rules.rules, &assets.champions).map_err(spec_error)?;
    #[cfg(feature = "train")]
    uttt_train::Reference::check(&model).map_err(anyhow::Error::msg)?;
    let bytes = match args.format {
        Format::Model => model.to_bytes(),
    };
    let (out, shown) = (&args.out, args.out.display().to_string());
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
    terminal::log(format!(
        "Wrote {shown} ({} KiB). Play it: {}",
        bytes.len() >> 10,
        crate::play::command(out, model.rules())
    ));
    Ok(())
}
