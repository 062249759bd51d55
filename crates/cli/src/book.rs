//! `uttt book`.

use std::path::PathBuf;

use anyhow::{Result, bail};
use uttt_arena::tuning::build_book;
use uttt_bot::player::{BotKind, Spec, book_path, book_text};
use uttt_game::RulesClash;
use uttt_search::Limit;

use crate::args::{self, RulesArg, ThreadsArg, spec_error, usage};
use crate::out_file::OutFile;
use crate::{signals, terminal};

/// The simulations for each position, unless the player has a limit.
const SIMULATIONS: u64 = 200_000;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A model, with the simulations for each position, such as mine.uttt@500000 [default: 200000]
    player: Spec,
    /// The positions to answer, up to 100000
    #[arg(long, value_name = "N", default_value_t = 1000, value_parser = clap::value_parser!(u32).range(1..=100_000))]
    positions: u32,
    /// The file to write [default: beside the model, where its player finds it]
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if there is one
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    threads: ThreadsArg,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let rules = args::rules_for(&args.rules, [&args.player]);
    let model = args.player.model(rules).map_err(spec_error)?;
    RulesClash::between(model.rules(), rules).iter().for_each(terminal::warn);
    let Limit::Nodes(simulations) = args.player.limit().unwrap_or(Limit::Nodes(SIMULATIONS)) else {
        return Err(usage("give a book's limit in simulations, such as @200000"));
    };
    let Some(out) = args.out.or(args.player.path().map(book_path)) else {
        return Err(usage("the champion's own book is built in; name a file with --out"));
    };
    let file = OutFile::claim(&out, args.force, |_| false)?;
    let kind = args.player.parts().apply(BotKind::from_model(&model))?;
    let stop = signals::stop()?;
    let bar = terminal::bar("positions", args.positions.into(), "{pos}/{len}  {eta} left");
    let pool = rayon::ThreadPoolBuilder::new().num_threads(args.threads.tasks(kind.threads())).build()?;
    let mut count = 0;
    let report = |done: usize| {
        count = done;
        bar.set_position(done as u64);
    };
    let book = pool.install(|| build_book(&kind, rules, args.positions as usize, simulations, &stop, report));
    bar.finish_and_clear();

    if stop.is_raised() && (count == 0 || out.exists()) {
        bail!("interrupted; nothing was written");
    }
    file.write(book_text(&book, &model).as_bytes())?;
    if stop.is_raised() {
        bail!("interrupted; {} holds the {count} likeliest positions", out.display());
    }
    terminal::log(format!("Wrote {} with {count} positions.", out.display()));
    Ok(())
}
