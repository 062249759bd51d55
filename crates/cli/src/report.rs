//! `uttt report`.

use std::path::PathBuf;

use anyhow::Result;

use crate::{export, serve, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The run directories. Several are drawn over each other
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// The file to write. An earlier report is replaced
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if it holds something else
    #[arg(long)]
    force: bool,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let page = uttt_web::report(&args.runs).map_err(serve::explain)?;
    let is_report = |old: &[u8]| old.starts_with(uttt_web::REPORT_START.as_bytes());
    export::write(&args.out, page.as_bytes(), args.force, is_report)?;
    terminal::log(format!("Wrote {} ({} KiB).", args.out.display(), page.len() >> 10));
    Ok(())
}
