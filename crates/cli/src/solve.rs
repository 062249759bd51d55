//! `uttt solve`.

use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use serde_json::json;
use uttt_bot::player::champion_network;
use uttt_files::text::join;
use uttt_game::Verdict;
use uttt_search::solver::Solver;
use uttt_search::{Budget, Limit};

use crate::args::{PositionArgs, ThreadsArg, parse_positive_time};
use crate::{board, signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    position: PositionArgs,
    /// Give up after this long
    #[arg(long, default_value = "10s", value_parser = parse_positive_time)]
    time: Duration,
    /// The most memory for the table, in MiB, up to 65536
    #[arg(long, value_name = "MIB", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=65_536))]
    memory: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadsArg,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let game = args.position.game(None)?;
    let stop = signals::stop()?;
    let start = Instant::now();
    let position = game.position();
    let network = champion_network(position.rules());
    let mut solver = Solver::new((args.memory as usize) << 20, &network, args.threads.count())
        .with_context(|| format!("cannot get {} MiB of memory; lower --memory", args.memory))?;
    let solution = solver.solve(position, &Budget::new(Limit::Time(args.time), &stop));
    let nodes = solution.nodes;

    let value = solution.value.map_or("unknown".into(), |value| value.to_string());
    if args.json {
        let best_moves: Vec<String> = solution.best_moves.iter().map(ToString::to_string).collect();
        return terminal::print_json(
            &json!({ "rules": position.rules(), "value": value, "best_moves": best_moves, "complete": solution.complete, "nodes": nodes }),
        );
    }
    let answer = match solution.value {
        None => "unknown. The search ran out of time; allow more with --time.".into(),
        Some(_) if position.is_over() => format!("{value}."),
        Some(Verdict::Loss) => "loss, whatever it plays.".into(),
        Some(_) if solution.complete => {
            format!("{value}.\nMoves that keep it: {}", join(&solution.best_moves))
        }
        Some(_) => format!(
            "{value}.\nMoves proven to keep it before the time ran out: {}",
            join(&solution.best_moves)
        ),
    };
    terminal::log(format!("{nodes} positions in {:.2?}", start.elapsed()));
    terminal::print(format!(
        "{}\n\nRules: {}\nValue for {}: {answer}",
        board::draw(&game),
        position.rules(),
        position.side_to_move()
    ))
}
