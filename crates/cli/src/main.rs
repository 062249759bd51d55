//! The `uttt` binary and its commands. This is the only crate that prints.
//!
//! Its manifest is the `Cargo.toml` at the top of the repository, so that `cargo run` and `cargo install --path .` find it.

mod allocator;
mod analyze;
mod args;
mod bench;
mod board;
mod book;
#[cfg(unix)]
mod echo;
mod engine;
mod export;
mod gauntlet;
#[cfg(any(feature = "nats", feature = "train"))]
mod nats;
mod out_file;
mod play;
mod presets;
mod record_file;
mod report;
mod serve;
mod signals;
mod solve;
mod suite;
#[cfg(feature = "train")]
mod sweep;
mod table;
mod terminal;
#[cfg(feature = "train")]
mod train;
mod tune;
#[cfg(feature = "nats")]
mod worker;

use std::io;
use std::process::ExitCode;

use clap::error::{ContextKind, ContextValue};
use clap::{CommandFactory, Parser, Subcommand};
use uttt_game::Rules;

use crate::args::{PLAYERS_HELP, Usage};

/// Train an Ultimate Tic-Tac-Toe bot by self-play, rate it and play it.
#[derive(Parser)]
#[command(name = "uttt", version, after_help = PLAYERS_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Train a bot by self-play, or resume a run
    #[cfg(feature = "train")]
    Train(train::Args),
    /// Not in this build, which leaves out the `train` feature
    #[cfg(not(feature = "train"))]
    Train(Ignored),
    /// Train each combination of some settings, and rate the results against one another
    #[cfg(feature = "train")]
    Sweep(sweep::Args),
    /// Not in this build, which leaves out the `train` feature
    #[cfg(not(feature = "train"))]
    Sweep(Ignored),
    /// Play self-play games for trainers that have the same --nats
    #[cfg(feature = "nats")]
    Worker(worker::Args),
    /// Not in this build, which leaves out the `nats` feature
    #[cfg(not(feature = "nats"))]
    Worker(Ignored),
    /// Rate players by their games against others
    #[command(after_help = PLAYERS_HELP)]
    Gauntlet(gauntlet::Args),
    /// Tune the constants of a model's search, by its games against itself
    Tune(tune::Args),
    /// Build an opening book for a model, by deep search
    Book(book::Args),
    /// Write a playable model file, or a source file for CodinGame
    Export(export::Args),
    /// Play a game in the terminal
    #[command(after_help = PLAYERS_HELP)]
    Play(play::Args),
    /// Run a player as an engine on standard input and output
    #[command(after_help = PLAYERS_HELP)]
    Engine(engine::Args),
    /// Show the best moves of a position, review games, or score a player on a test suite
    #[command(after_help = PLAYERS_HELP)]
    Analyze(analyze::Args),
    /// Find the exact value of a position
    Solve(solve::Args),
    /// Make a test suite of solved positions
    Suite(suite::Args),
    /// Count the move sequences of a given length
    Perft {
        /// The length of the sequences
        #[arg(value_parser = clap::value_parser!(u32).range(..=81))]
        depth: u32,
        #[command(flatten)]
        position: args::PositionArgs,
    },
    /// Measure speeds, and print a repeatable node count
    Bench(bench::Args),
    /// Serve the play page, the training dashboard and a JSON API
    Serve(serve::Args),
    /// Compare runs: as a table, as JSON, or as charts in one HTML file
    Report(report::Args),
    /// Print the script that completes uttt's commands in a shell
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// The arguments of a command that is not in this build.
#[cfg(not(all(feature = "nats", feature = "train")))]
#[derive(clap::Args)]
struct Ignored {
    #[arg(allow_hyphen_values = true, hide = true)]
    _ignored: Vec<String>,
}

#[cfg(not(all(feature = "nats", feature = "train")))]
fn left_out(feature: &str) -> anyhow::Error {
    anyhow::anyhow!(
        "this uttt was built without the `{feature}` feature; build it again with its default features"
    )
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    // The generator panics if it cannot write, so it is given memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "uttt", &mut script);
    terminal::print(String::from_utf8_lossy(&script).trim_end())
}

/// The arguments. A URL that lacks its `--nats` is refused without showing its password.
fn parse() -> Cli {
    Cli::try_parse().unwrap_or_else(|mut error| {
        if let Some(ContextValue::String(word)) = error.get(ContextKind::InvalidArg)
            && let Some((_, host)) = word.rsplit_once('@').filter(|(login, _)| login.contains(':'))
        {
            error.insert(ContextKind::InvalidArg, ContextValue::String(format!("…@{host}")));
        }
        error.exit()
    })
}

/// Runs the command that the process's arguments name. The code is 0 for success, 2 for wrong usage and 1 otherwise.
fn main() -> ExitCode {
    let result = match parse().command {
        #[cfg(feature = "train")]
        Command::Train(args) => train::run(args),
        #[cfg(feature = "train")]
        Command::Sweep(args) => sweep::run(args),
        #[cfg(not(feature = "train"))]
        Command::Train(_) | Command::Sweep(_) => Err(left_out("train")),
        #[cfg(feature = "nats")]
        Command::Worker(args) => worker::run(args),
        #[cfg(not(feature = "nats"))]
        Command::Worker(_) => Err(left_out("nats")),
        Command::Gauntlet(args) => gauntlet::run(args),
        Command::Tune(args) => tune::run(args),
        Command::Book(args) => book::run(args),
        Command::Export(args) => export::run(args),
        Command::Play(args) => play::run(args),
        Command::Engine(args) => engine::run(args),
        Command::Analyze(args) => analyze::run(args),
        Command::Solve(args) => solve::run(args),
        Command::Suite(args) => suite::run(args),
        Command::Perft { depth, position } => {
            // Both rule sets have the same moves.
            position
                .read(Rules::Standard.into())
                .and_then(|game| terminal::print(game.position().perft(depth)))
        }
        Command::Bench(args) => bench::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Report(args) => report::run(args),
        Command::Completions { shell } => completions(shell),
    };
    #[cfg(unix)]
    echo::restore();
    match result {
        Ok(()) => ExitCode::SUCCESS,
        // Whoever reads our output has seen enough, as `head` does.
        Err(error)
            if error
                .downcast_ref::<io::Error>()
                .is_some_and(|fault| fault.kind() == io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            terminal::log(format!("{} {error:#}", console::style("error:").for_stderr().red().bold()));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
    }
}
