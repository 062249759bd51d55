//! `uttt gauntlet`: from arguments to a tournament, and its progress.

mod csv;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use uttt_arena::stats::{EloModel, Sprt};
use uttt_arena::{
    Contestant, Journal, Lineup, MatchEvent, OpeningList, Openings, Results, Tournament, parse_games,
};
use uttt_bot::player::Spec;
use uttt_files::text;
use uttt_files::write_atomically;
use uttt_game::{Rules, RulesChoice};
use uttt_run::RunDir;
use uttt_search::Stop;

use crate::args::{self, RulesArg, ThreadsArg, TimeoutArgs, usage};
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The players to rate
    #[arg(required = true, value_name = "PLAYER")]
    players: Vec<Spec>,
    /// An opponent for each of them; repeat it for more [default: randy, greedy, jardinerito and jardinero]
    #[arg(long, value_name = "PLAYER")]
    against: Vec<Spec>,
    /// The players also play each other, and have no opponents by default
    #[arg(long)]
    round_robin: bool,
    /// A run directory stands for all of its checkpoints
    #[arg(long)]
    checkpoints: bool,
    /// The games of each pairing: an even number [default: 100, or at most 20000 with --sprt]
    #[arg(long, value_name = "N", value_parser = parse_games)]
    games: Option<u32>,
    /// A file of game records or with an opening on each line, or `none` for the empty board [default: random ones from the seed]
    #[arg(long, value_name = "FILE|none")]
    openings: Option<PathBuf>,
    /// Decides the openings and the players' random choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// The player that stands at 0 Elo [default: jardinero, or another classic bot, or the last opponent]
    #[arg(long, value_name = "PLAYER")]
    anchor: Option<String>,
    /// Stop each pairing once it is clear whether the player leads by ELO0 or by ELO1, such as 0,15
    #[arg(long, value_name = "ELO0,ELO1", allow_hyphen_values = true, value_parser = parse_bounds)]
    sprt: Option<(f64, f64)>,
    /// The test's chance of accepting ELO1 when ELO0 is true
    #[arg(long, default_value_t = 0.05, requires = "sprt", value_parser = parse_error_rate)]
    alpha: f64,
    /// The test's chance of accepting ELO0 when ELO1 is true
    #[arg(long, default_value_t = 0.05, requires = "sprt", value_parser = parse_error_rate)]
    beta: f64,
    /// The test's bounds are in normalized Elo, as in Fishtest
    #[arg(long, requires = "sprt")]
    normalized: bool,
    /// Record each game here as it ends; the same command then resumes
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the pairings as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    threads: ThreadsArg,
    #[command(flatten)]
    timeouts: TimeoutArgs,
}

fn parse_bounds(text: &str) -> Result<(f64, f64), &'static str> {
    match text::words(text).map(str::parse::<f64>).collect::<Vec<_>>()[..] {
        [Ok(low), Ok(high)] if -400.0 <= low && low < high && high <= 400.0 => Ok((low, high)),
        _ => Err("give two leads from -400 to 400, the smaller first, such as 0,15"),
    }
}

fn parse_error_rate(text: &str) -> Result<f64, &'static str> {
    text.trim()
        .parse()
        .ok()
        .filter(|rate| (1e-9..0.5).contains(rate))
        .ok_or("give a chance above 0 and below 0.5")
}

pub(crate) fn run(args: Args) -> Result<()> {
    let stop = signals::stop()?;
    let tournament = plan(&args)?;
    warn_of_weaknesses(&tournament);
    tournament.check_engines(&stop)?;
    let mut journal = args.out.as_ref().map(|dir| Journal::open(dir, &tournament, &stop)).transpose()?;
    let mut results = play(&tournament, journal.as_mut(), &stop)?;
    if let Some(anchor) = &args.anchor {
        results.anchor_on(anchor.trim());
    }

    let saved = args.out.as_ref().map_or(Ok(()), |dir| save(dir, &results));
    match (args.json, args.csv) {
        (true, _) => terminal::print_json(&results)?,
        (_, true) => terminal::print(csv::pairings(&results)?.trim_end())?,
        _ => terminal::print(report::text(&results))?,
    }
    saved?;
    match args.out {
        _ if results.complete => Ok(()),
        Some(_) => bail!("interrupted; the finished games are saved, and the same command resumes"),
        None => bail!("interrupted; with --out DIR, a gauntlet can be resumed"),
    }
}

fn plan(args: &Args) -> Result<Tournament> {
    let mut against = args.against.clone();
    if against.is_empty() && !args.round_robin {
        against = Lineup::usual_opponents();
    }
    let expand = |specs: &[Spec]| -> Vec<Spec> {
        specs
            .iter()
            .cloned()
            .flat_map(|spec| if args.checkpoints { each_checkpoint(spec) } else { vec![spec] })
            .collect()
    };
    let players = expand(&args.players);
    let against = expand(&against);
    Lineup::check_size(players.len() + against.len()).map_err(usage)?;
    let (rules, openings) = rules_and_openings(args, players.iter().chain(&against))?;
    // A run's trainer deletes checkpoints as it goes. Those that are loaded stay in the gauntlet.
    let is_pruned = |spec: &Spec| {
        let is_named = args.players.contains(spec) || args.against.contains(spec);
        !is_named && spec.path().is_some_and(|path| !path.exists())
    };
    let load = |specs: &[Spec]| -> Result<Vec<Contestant>> {
        let loaded = specs.iter().map(|spec| (spec, args::load(spec, rules)));
        loaded.filter(|(spec, own)| own.is_ok() || !is_pruned(spec)).map(|(_, own)| own).collect()
    };
    let games = args.games.unwrap_or(if args.sprt.is_some() { 20_000 } else { 100 });
    let lineup = Lineup::new(load(&players)?, load(&against)?, args.round_robin, games).map_err(usage)?;
    let threads = args.threads.tasks(lineup.threads_each());
    let Lineup { contestants, pairings } = lineup;
    if let Some(anchor) =
        args.anchor.as_ref().filter(|anchor| contestants.iter().all(|known| known.name != anchor.trim()))
    {
        return Err(usage(format!(
            "the anchor {} is not among the players; write it with its limit, as there",
            text::excerpt(anchor)
        )));
    }
    let model = if args.normalized { EloModel::Normalized } else { EloModel::Logistic };
    let sprt = args.sprt.map(|(elo0, elo1)| Sprt { elo0, elo1, alpha: args.alpha, beta: args.beta, model });
    if args.normalized
        && args.sprt.is_some_and(|(elo0, elo1)| elo0.abs().max(elo1.abs()) > Sprt::MAX_NORMALIZED)
    {
        return Err(usage(format!(
            "bounds in normalized Elo must lie within {} of zero; narrow --sprt, or leave out --normalized",
            Sprt::MAX_NORMALIZED
        )));
    }
    let timeouts = args.timeouts.get();
    Ok(Tournament {
        contestants,
        pairings,
        pairs: games / 2,
        rules,
        seed: args.seed,
        openings,
        timeouts,
        sprt,
        threads,
    })
}

/// A gauntlet that has begun keeps its rules. For a new one, the records that give its openings may decide them.
fn rules_and_openings<'a>(
    args: &Args,
    players: impl Iterator<Item = &'a Spec> + Clone,
) -> Result<(Rules, Openings)> {
    let begun =
        args.out.as_deref().and_then(Journal::rules).map(|own| args.rules.choice([]).decide(Some(own)));
    let usual_rules = || begun.unwrap_or_else(|| args::rules_for(&args.rules, players.clone()));
    match &args.openings {
        None => Ok((usual_rules(), Openings::Seeded)),
        Some(word) if word.as_os_str().eq_ignore_ascii_case("none") => {
            let rules = usual_rules();
            Ok((rules, Openings::none(rules)))
        }
        Some(path) => {
            let choice = begun.map_or_else(|| args.rules.choice(players.clone()), RulesChoice::from);
            let list = OpeningList::load(path, choice)?;
            list.warning().iter().for_each(terminal::warn);
            if list.rules() == choice.decide(None) {
                return Ok((usual_rules(), Openings::Listed(list)));
            }
            terminal::log(format!(
                "The rules are {}, as in the records of {}.",
                list.rules(),
                path.display()
            ));
            Ok((list.rules(), Openings::Listed(list)))
        }
    }
}

/// For a run directory, a player for each of its checkpoints, with the same parts. Otherwise this player alone.
fn each_checkpoint(spec: Spec) -> Vec<Spec> {
    let Some(run) = spec.path().map(RunDir::new) else { return vec![spec] };
    let specs: Vec<Spec> =
        run.checkpoints().into_iter().map(|generation| spec.with_path(run.checkpoint(generation))).collect();
    if specs.is_empty() { vec![spec] } else { specs }
}

fn warn_of_weaknesses(tournament: &Tournament) {
    let threads =
        tournament.threads * tournament.contestants.iter().map(Contestant::threads).max().unwrap_or(1);
    if threads > args::cores() && tournament.contestants.iter().any(|player| !player.limit.is_repeatable()) {
        terminal::warn(format!(
            "{threads} threads share {} cores, so players get less than their time",
            args::cores()
        ));
    }
    if let Openings::Listed(list) = &tournament.openings
        && list.count() < tournament.pairs as usize
        && list.games().any(|game| game.position().ply() > 0)
    {
        terminal::warn(format!(
            "{} openings serve {} pairs of games, so they repeat",
            list.count(),
            tournament.pairs
        ));
    }
}

fn play(tournament: &Tournament, journal: Option<&mut Journal>, stop: &Stop) -> Result<Results> {
    const FORFEITS_SHOWN: usize = 20;
    let bar = terminal::bar("games", 0, "{pos}/{len}  {eta} left");
    let last_line = Mutex::new(Instant::now());
    let forfeits = AtomicUsize::new(0);
    let results = tournament.run(journal, stop, &|event| match event {
        MatchEvent::Progress(done, total) => {
            if bar.length() == Some(0) {
                if done > 0 {
                    bar.suspend(|| {
                        terminal::log(format!("Resuming: {done} of {total} games are already played."))
                    });
                }
                bar.set_length(total as u64);
                bar.set_position(done as u64);
                bar.reset_eta();
            }
            bar.set_position(done as u64);
            if let Ok(mut last_line) = last_line.lock()
                && last_line.elapsed() > Duration::from_secs(10)
                && !terminal::draws_bars()
            {
                *last_line = Instant::now();
                terminal::log(format!("{done}/{total} games"));
            }
        }
        MatchEvent::Forfeit(name, error) => match forfeits.fetch_add(1, Ordering::Relaxed) {
            ..FORFEITS_SHOWN => bar.suspend(|| terminal::warn(format!("{name} forfeits a game ({error})"))),
            FORFEITS_SHOWN => bar.suspend(|| terminal::warn("further forfeits are counted, but not shown")),
            _ => {}
        },
    });
    bar.finish_and_clear();
    Ok(results?)
}

fn save(dir: &Path, results: &Results) -> Result<()> {
    let texts =
        [serde_json::to_string_pretty(results)? + "\n", csv::pairings(results)?, csv::ratings(results)?];
    Journal::REPORTS.into_iter().map(|name| dir.join(name)).zip(texts).try_for_each(|(path, text)| {
        write_atomically(&path, text.as_bytes()).with_context(|| format!("cannot write {}", path.display()))
    })
}
