//! Arguments that several commands share.

use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow};
use uttt_arena::{Contestant, Timeouts};
use uttt_bot::player::{Parts, Player, SearchOptions, Spec, SpecError};
use uttt_game::{Game, Rules, RulesChoice};
use uttt_search::{Stop, parse_duration};

use crate::terminal;

pub(crate) const PLAYERS_HELP: &str = "\
A PLAYER is NAME[@PART[,PART]...], where a part is a LIMIT or an OPTION:
  NAME    randy, greedy, jardinerito, jardinero, rollout, champion, a model file,
          a checkpoint, a run directory, ugi:COMMAND or codingame:COMMAND
  LIMIT   nodes or simulations (800), time for a move (20ms, 2s), depth (d6),
          or a clock with an increment (10s+0.1s)
  OPTION  KEY=VALUE, as in champion@20ms,threads=2 or champion@800,exploration=1.2";

/// The largest file of records or positions.
pub(crate) const MAX_TEXT_BYTES: u64 = 64 << 20;

/// A fault in the arguments themselves, which gives exit code 2.
#[derive(Debug)]
pub(crate) struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

pub(crate) fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}

#[derive(clap::Args)]
pub(crate) struct RulesArg {
    /// standard, or codingame (a game with no line goes to whoever won more boards) [default: the input's own, else the models', else standard]
    #[arg(long)]
    pub(crate) rules: Option<Rules>,
}

impl RulesArg {
    /// What the flag and `players` say of the rules.
    pub(crate) fn choice<'a>(&self, players: impl IntoIterator<Item = &'a Spec>) -> RulesChoice {
        RulesChoice::new(self.rules, players.into_iter().filter_map(Spec::own_rules))
    }
}

#[derive(clap::Args)]
pub(crate) struct PositionArgs {
    /// The moves that lead to the position, such as "e5 d4"
    #[arg(long)]
    moves: Option<String>,
    /// The position before those moves, such as "9/9/9/5x3/9/9/9/9/9 o 2", or in ultimattt's or uttt.ai's form
    #[arg(long)]
    position: Option<String>,
    #[command(flatten)]
    pub(crate) rules: RulesArg,
}

impl PositionArgs {
    /// The game, for `player` if there is one.
    pub(crate) fn game(&self, player: Option<&Spec>) -> Result<Game> {
        self.read(self.rules.choice(player))
    }

    pub(crate) fn read(&self, rules: RulesChoice) -> Result<Game> {
        rules.read_game(self.position.as_deref(), self.moves.as_deref().unwrap_or_default()).map_err(usage)
    }
}

#[derive(clap::Args)]
pub(crate) struct ThreadsArg {
    /// The threads to use, up to 1024 [default: every core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

impl ThreadsArg {
    pub(crate) fn count(&self) -> usize {
        self.tasks(1)
    }

    /// How many tasks to run at once, if each uses `threads_each` threads.
    pub(crate) fn tasks(&self, threads_each: usize) -> usize {
        (self.threads.map_or_else(cores, usize::from) / threads_each).max(1)
    }
}

#[derive(clap::Args)]
pub(crate) struct SearchThreadsArg {
    /// The threads of a network's search, up to 64, in place of the player's own. With more than one, the search is not repeatable [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=SearchOptions::MAX_THREADS as i64))]
    threads: Option<u8>,
}

impl SearchThreadsArg {
    /// Loads a player with these threads.
    pub(crate) fn load(&self, spec: &Spec, rules: Rules) -> Result<Contestant> {
        let mut contestant = load(spec, rules)?;
        if let Some(threads) = self.threads {
            contestant.set_threads(threads.into());
        }
        Ok(contestant)
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

#[derive(clap::Args)]
pub(crate) struct TimeoutArgs {
    /// How far an outside engine's move, or any player's clock, may overrun
    #[arg(long, value_name = "TIME", default_value = "100ms", value_parser = parse_time)]
    margin: Duration,
    /// The longest wait for an outside engine to start, or to move under a node or depth limit
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = parse_positive_time)]
    timeout: Duration,
}

impl TimeoutArgs {
    pub(crate) fn get(&self) -> Timeouts {
        Timeouts { margin: self.margin, timeout: self.timeout }
    }
}

fn parse_time(text: &str) -> Result<Duration, &'static str> {
    parse_duration(text).ok_or("write a time with its unit, such as 500ms, 10s or 2m, of at most a year")
}

pub(crate) fn parse_positive_time(text: &str) -> Result<Duration, &'static str> {
    parse_time(text)
        .and_then(|time| if time.is_zero() { Err("the time must be above zero") } else { Ok(time) })
}

/// A mistyped name is wrong usage; a file that is missing or bad is not.
pub(crate) fn spec_error(error: SpecError) -> anyhow::Error {
    match &error {
        SpecError::Unknown { name, .. } if !name.contains(['/', '\\', '.']) => usage(error),
        SpecError::Unsuitable(_) | SpecError::Option(_) => usage(error),
        _ => anyhow!("{error}"),
    }
}

/// Loads a player, and warns if it was made for other rules or its book is passed over.
pub(crate) fn load(spec: &Spec, rules: Rules) -> Result<Contestant> {
    let contestant = Contestant::load(spec, rules).map_err(spec_error)?;
    contestant.warnings(rules).iter().for_each(terminal::warn);
    Ok(contestant)
}

/// The rules for a command that has no input, with a note if the players chose them.
pub(crate) fn rules_for<'a>(flag: &RulesArg, players: impl IntoIterator<Item = &'a Spec>) -> Rules {
    let rules = flag.choice(players).decide(None);
    if flag.rules.is_none() && rules != Rules::default() {
        terminal::log(format!("The rules are {rules}, which the players were made for."));
    }
    rules
}

/// Refuses a limit and options where a command takes only a model. `remedy` says where they belong.
pub(crate) fn check_no_parts(spec: &Spec, remedy: &str) -> Result<()> {
    if *spec.parts() == Parts::default() {
        return Ok(());
    }
    Err(usage(format!("`{}` would have no effect here; {remedy}", spec.parts())))
}

/// Starts one copy of a player, ready for a game.
pub(crate) fn start(
    contestant: &Contestant,
    rules: Rules,
    timeouts: &TimeoutArgs,
    seed: u64,
    stop: &Stop,
) -> Result<Box<dyn Player>> {
    let mut player = contestant.player(rules, timeouts.get(), stop);
    player.new_game(seed).map_err(|error| anyhow!("{} did not start: {}", contestant.name, error.detail))?;
    Ok(player)
}
