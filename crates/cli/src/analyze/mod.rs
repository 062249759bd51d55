//! `uttt analyze`: a position here, and games or a test suite in the modules below.

mod players;
mod review;
mod suite;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};
use uttt_arena::Contestant;
use uttt_bot::player::{BOOK, Player, Spec};
use uttt_bot::review::REVIEW_NODES;
use uttt_files::text;
use uttt_game::{Game, Rules, parse_choices};
use uttt_search::{Analysis, Budget, Candidate, Summary};

use crate::args::{self, MAX_TEXT_BYTES, PositionArgs, SearchThreadsArg, TimeoutArgs, usage};
use crate::table::{chances, percent, table};
use crate::{board, play, signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    position: PositionArgs,
    /// Review the game in this record, and mark where it turned
    #[arg(long, value_name = "FILE", conflicts_with_all = ["moves", "position", "suite"])]
    record: Option<PathBuf>,
    /// Which game of the file to review, from 1; or `all`, with a summary for each player [default: the last]
    #[arg(long, value_name = "N|all", requires = "record", value_parser = review::Games::parse)]
    game: Option<review::Games>,
    /// How many positions the solver may search for the exact values of each game
    #[arg(long, value_name = "N", requires = "record", default_value_t = REVIEW_NODES)]
    solver_nodes: u64,
    /// Score the player on this table of solved positions, with the columns moves, value and best_moves
    #[arg(long, value_name = "FILE", conflicts_with_all = ["moves", "position"])]
    suite: Option<PathBuf>,
    /// Search these first moves alone, as in "e5 d4"
    #[arg(long, value_name = "MOVES", conflicts_with_all = ["record", "suite"])]
    only: Option<String>,
    /// The player that analyses
    #[arg(long, default_value = "champion@20000")]
    player: Spec,
    /// How many moves to list
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=81))]
    top: u8,
    /// Decides the player's random choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: SearchThreadsArg,
    #[command(flatten)]
    timeouts: TimeoutArgs,
}

/// A player that takes each position afresh.
struct Analyst {
    contestant: Contestant,
    player: Box<dyn Player>,
    seed: u64,
    budget: Budget,
}

impl Analyst {
    fn start(args: &Args, rules: Rules) -> Result<Analyst> {
        // An analysis shows what the search finds, unless the book is asked for.
        let contestant = args.threads.load(&args.player.with_default(BOOK, "off"), rules)?;
        let stop = signals::stop()?;
        let player = args::start(&contestant, rules, &args.timeouts, args.seed, &stop)?;
        Ok(Analyst { budget: Budget::new(contestant.limit, &stop), contestant, player, seed: args.seed })
    }

    /// Ctrl-C ends the search early, but the position is still answered.
    fn analyze(&mut self, game: &Game) -> Result<Analysis> {
        if self.budget.stop.is_raised() {
            bail!("interrupted");
        }
        let analysis =
            self.player.new_game(self.seed).and_then(|()| play::think(&mut *self.player, game, &self.budget));
        let name = &self.contestant.name;
        let analysis = analysis.map_err(|error| anyhow!("{name} gave no move ({error})"))?;
        if !self.budget.root_moves(game.position()).contains(analysis.best_move) {
            bail!("{name} chose {}, so it cannot be held to --only", analysis.best_move);
        }
        Ok(analysis)
    }
}

fn read(path: &Path) -> Result<String> {
    text::read(path, MAX_TEXT_BYTES).with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.record {
        return review::run(path, &args);
    }
    if let Some(path) = &args.suite {
        return suite::run(path, &args);
    }
    let game = args.position.game(Some(&args.player))?;
    let position = game.position();
    let only = args.only.as_deref().map(|moves| parse_choices(position, moves)).transpose();
    let only = only.map_err(|fault| usage(format!("--only: {fault}")))?;
    let mut analyst = Analyst::start(&args, game.position().rules())?;
    analyst.budget.only = only;
    let analysis = (!position.is_over()).then(|| analyst.analyze(&game)).transpose()?;
    if args.json {
        return terminal::print_json(&Summary::new(position, analysis.as_ref(), args.top.into()));
    }
    terminal::print(format!("{}\nPosition: {position}\nRules: {}", board::draw(&game), position.rules()))?;
    let Some(analysis) = analysis else { return Ok(()) };
    let name = &analyst.contestant.name;
    let best = analysis.best_move;
    let nodes = analysis.nodes;
    let depth = analysis.depth;
    let proof = analysis.proof.map_or(String::new(), |proof| format!(", a proven {proof}"));
    terminal::print(format!("\n{name} plays {best}{proof} ({nodes} nodes, depth {depth})."))?;
    if !analysis.candidates.is_empty() {
        terminal::print(format!(
            "Chances are {}'s.\n\n{}",
            position.side_to_move(),
            candidates(&analysis.candidates, args.top.into())
        ))?;
    }
    Ok(())
}

fn candidates(candidates: &[Candidate], top: usize) -> String {
    let shown = &candidates[..top.min(candidates.len())];
    let row = |candidate: &Candidate| {
        let [win, draw, loss] = chances(candidate.wdl);
        let visits = candidate.visits.map_or("-".into(), |visits| visits.to_string());
        vec![candidate.line[0].to_string(), win, draw, loss, visits, percent(candidate.prior)]
    };
    let main_line = |candidate: &Candidate| {
        text::join(candidate.line.iter().take(12))
            + &candidate.proof.map_or(String::new(), |proof| format!(" (proven {proof})"))
    };
    let figures = table(&["Move", "Win", "Draw", "Loss", "Visits", "Prior"], 1, shown.iter().map(row));
    let main_lines = ["Main line".to_owned()].into_iter().chain(shown.iter().map(main_line));
    figures
        .lines()
        .zip(main_lines)
        .map(|(figures, line)| format!("{figures}  {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}
