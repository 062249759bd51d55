//! `uttt gauntlet`: from arguments to a tournament, and its progress.

mod csv;
mod report;

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use uttt_arena::stats::{EloModel, Sprt};
use uttt_arena::{Contestant, Journal, MatchEvent, OpeningList, Openings, Results, Tournament};
use uttt_bot::classic::Classic;
use uttt_bot::player::Spec;
use uttt_files::text;
use uttt_files::write_atomically;
use uttt_game::{Rules, RulesChoice};
use uttt_run::RunDir;
use uttt_search::Stop;

use crate::args::{self, MAX_GAMES, RulesArg, ThreadsArg, TimeoutArgs, parse_games, usage};
use crate::{signals, terminal};

const MAX_PLAYERS: usize = 256;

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
        against = Classic::ALL[..4].iter().map(|classic| classic.name().parse()).collect::<Result<_, _>>()?;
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
    if players.len() + against.len() > MAX_PLAYERS {
        return Err(usage(format!(
            "there are {} players, and the limit is {MAX_PLAYERS}",
            players.len() + against.len()
        )));
    }
    let (rules, openings) = rules_and_openings(args, players.iter().chain(&against))?;
    let mut contestants: Vec<Contestant> = Vec::new();
    let mut enter = |spec: &Spec| -> Result<Option<usize>> {
        let contestant = match args::load(spec, rules) {
            // A run's trainer deletes checkpoints as it goes. Those that are loaded stay in the gauntlet.
            Err(_)
                if !args.players.contains(spec)
                    && !args.against.contains(spec)
                    && spec.path().is_some_and(|path| !path.exists()) =>
            {
                return Ok(None);
            }
            contestant => contestant?,
        };
        Ok(Some(contestants.iter().position(|known| known.name == contestant.name).unwrap_or_else(|| {
            contestants.push(contestant);
            contestants.len() - 1
        })))
    };
    let players: Vec<usize> =
        players.iter().filter_map(|spec| enter(spec).transpose()).collect::<Result<_>>()?;
    let against: Vec<usize> =
        against.iter().filter_map(|spec| enter(spec).transpose()).collect::<Result<_>>()?;

    let mut pairings = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for (place, &player) in players.iter().enumerate() {
        let rivals = players[place + 1..].iter().filter(|&&rival| args.round_robin && rival != player);
        pairings.extend(
            rivals
                .chain(&against)
                .map(|&opponent| (player, opponent))
                .filter(|&pairing| seen.insert(pairing)),
        );
    }
    let games = args.games.unwrap_or(if args.sprt.is_some() { 20_000 } else { 100 });
    match pairings.len() as u64 * u64::from(games) {
        0 => return Err(usage("a round robin needs two different players")),
        1..=MAX_GAMES => {}
        total => {
            return Err(usage(format!(
                "that makes {total} games, and the limit is {MAX_GAMES}; lower --games"
            )));
        }
    }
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
    let threads = args.threads.tasks(contestants.iter().map(Contestant::threads).max().unwrap_or(1));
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
