//! `uttt suite`.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use uttt_arena::SuitePlan;
use uttt_game::Rules;

use crate::args::ThreadsArg;
use crate::out_file::OutFile;
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// standard, or codingame (a game with no line goes to whoever won more boards)
    #[arg(long, default_value_t)]
    rules: Rules,
    /// The positions to solve, up to 100000
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    positions: u32,
    /// The empty cells that each position has in its open boards, from 10 to 50. More are harder, and take far longer
    #[arg(long, value_name = "N", default_value_t = 28, value_parser = parse_open_cells)]
    open_cells: usize,
    /// Decides the games that the positions come from
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Replace the file if there is one
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    threads: ThreadsArg,
}

fn parse_open_cells(text: &str) -> Result<usize, String> {
    let range = SuitePlan::OPEN_CELLS;
    let cells = text.trim().parse().ok().filter(|cells| range.contains(cells));
    cells.ok_or_else(|| format!("give a number from {} to {}", range.start(), range.end()))
}

pub(crate) fn run(args: Args) -> Result<()> {
    let Args { rules, open_cells, seed, out, .. } = args;
    let plan = SuitePlan { rules, positions: args.positions as usize, open_cells, seed };
    let stop = signals::stop()?;
    let file = OutFile::claim(&out, args.force, |_| false)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.count()).build()?;
    let bar = terminal::bar("positions", args.positions.into(), "{pos}/{len}  {eta} left");
    let suite = pool.install(|| plan.make(&stop, |done| bar.set_position(done as u64)));
    bar.finish_and_clear();

    let suite = suite.map_err(|reason| anyhow!(reason))?;
    let count = suite.problems.len();
    let is_whole = count == plan.positions;
    if !is_whole && (count == 0 || out.exists()) {
        bail!("interrupted; nothing was written");
    }
    file.write(suite.to_string().as_bytes())?;
    if !is_whole {
        bail!("interrupted; {} holds the first {count} positions", out.display());
    }
    terminal::log(format!("Wrote {} with {count} positions under {rules} rules.", out.display()));
    Ok(())
}
