//! `uttt.gauntlet`.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use uttt_arena::{Contestant, Lineup, MatchEvent, Tournament, parse_games};
use uttt_bot::packages::{Budget, Report, RulesChoice};
use uttt_bot::player::{Fault, Player, PlayerError, Spec};
use uttt_bot::{Analysis, Rules};

use crate::bot::{Bot, Engine};
use crate::caller::{Caller, interruptibly};
use crate::game::{Game, Square};
use crate::{locked, read_rules, read_seed, refusal, warn};

const MAX_THREADS: usize = 1024;
/// Later forfeits are counted, but give no warning.
const FORFEITS_SHOWN: usize = 20;

/// A player as it was given.
enum Entry {
    Named(Spec),
    Bot(String, Arc<Mutex<Engine>>),
    Function(String, Arc<Py<PyAny>>),
}

/// A function from a game to a move.
#[derive(Clone)]
struct FunctionPlayer {
    function: Arc<Py<PyAny>>,
    caller: Caller,
}

impl Player for FunctionPlayer {
    fn new_game(&mut self, _seed: u64) -> Result<(), PlayerError> {
        Ok(())
    }

    fn choose(&mut self, game: &uttt_bot::Game, _: &Budget, _: Report<'_>) -> Result<Analysis, PlayerError> {
        let function = Arc::clone(&self.function);
        let game = Game(game.clone());
        let answer = self.caller.call(move |py| {
            let answer = function.bind(py).call1((game,))?;
            let wrong =
                |_| refusal(format!("a player must return a square or an action's number, not {answer:?}"));
            answer.extract::<Square>().map_err(wrong)?.mv()
        });
        answer.map(Analysis::bare).ok_or_else(|| PlayerError::new(Fault::Stopped, "it raised an exception"))
    }
}

/// The players in an argument, which is one, or a list or tuple of them.
fn listed<'py>(argument: Bound<'py, PyAny>) -> PyResult<Vec<Bound<'py, PyAny>>> {
    if argument.is_instance_of::<PyList>() || argument.is_instance_of::<PyTuple>() {
        argument.extract()
    } else {
        Ok(vec![argument])
    }
}

/// An entry for each of `players`. Bots and functions that differ get names that differ, since a name stands for one player.
fn entries(players: &[Bound<'_, PyAny>]) -> PyResult<Vec<Entry>> {
    let text = |player: &Bound<'_, PyAny>| Some(player.extract::<PathBuf>().ok()?.display().to_string());
    let mut taken: HashSet<String> = players.iter().filter_map(text).collect();
    let mut names: Vec<String> = Vec::new();
    let mut entries = Vec::new();
    for player in players {
        let bot = player.cast::<Bot>().ok().map(Bound::get);
        let own_name = match (bot, player.getattr_opt("__name__")?) {
            (Some(bot), _) => bot.recipe.player.clone(),
            (None, Some(name)) => name.to_string(),
            (None, None) => player.get_type().name()?.to_string(),
        };
        let known =
            players.iter().zip(&names).find(|(other, _)| other.is(player)).map(|(_, name)| name.clone());
        let mut choices =
            [own_name.clone()].into_iter().chain((2..).map(|count| format!("{own_name} ({count})")));
        let name = known.or_else(|| choices.find(|name| taken.insert(name.clone()))).unwrap_or_default();
        names.push(name.clone());
        entries.push(match (text(player), bot) {
            (Some(text), _) => Entry::Named(text.parse().map_err(refusal)?),
            (_, Some(bot)) => Entry::Bot(name, bot.original()?),
            _ if player.is_callable() => Entry::Function(name, Arc::new(player.clone().unbind())),
            _ => {
                return Err(PyTypeError::new_err(format!(
                    "a player is a name, a Bot or a function, not {player:?}"
                )));
            }
        });
    }
    Ok(entries)
}

impl Entry {
    fn own_rules(&self) -> Option<Rules> {
        match self {
            Entry::Named(spec) => spec.own_rules(),
            Entry::Bot(_, engine) => locked(engine).bot.own_rules(),
            Entry::Function(..) => None,
        }
    }

    fn calls_python(&self) -> bool {
        match self {
            Entry::Named(_) => false,
            Entry::Bot(_, engine) => locked(engine).evaluator.is_some(),
            Entry::Function(..) => true,
        }
    }

    fn load(self, rules: Rules, caller: &Caller) -> PyResult<Contestant> {
        let contestant = match self {
            Entry::Named(spec) => Contestant::load(&spec, rules).map_err(refusal)?,
            Entry::Bot(name, engine) => {
                let engine = locked(&engine);
                engine.evaluator.iter().for_each(|evaluator| evaluator.run_on(caller));
                Contestant::from_kind(name, engine.bot.kind(rules), engine.bot.limit())
            }
            Entry::Function(name, function) => {
                let player = FunctionPlayer { function, caller: caller.clone() };
                Contestant::guest(name, move || Box::new(player.clone()))
            }
        };
        for warning in contestant.warnings(rules) {
            caller.call(|py| warn(py, Some(warning)));
        }
        Ok(contestant)
    }
}

/// Plays the tournament, and gives its results as JSON.
fn play(tournament: &Tournament, caller: &Caller) -> PyResult<String> {
    tournament.check_engines(&caller.stop).map_err(refusal)?;
    let forfeits = Mutex::new(0..FORFEITS_SHOWN);
    let results = tournament.run(None, &caller.stop, &|event| {
        if let MatchEvent::Forfeit(name, error) = event
            && locked(&forfeits).next().is_some()
        {
            let warning = format!("{name} forfeits a game ({error})");
            caller.call(|py| warn(py, Some(warning)));
        }
    });
    serde_json::to_string(&results.map_err(refusal)?).map_err(refusal)
}

/// Rates `players` by so many `games` against each of `against`, and returns what `uttt gauntlet --json` prints.
///
/// A player is a name as on the command line, a Bot, or a function from a Game to a move.
#[pyfunction]
#[pyo3(signature = (players, against = None, games = 100, rules = None, *, seed = None, round_robin = false, threads = None))]
pub(crate) fn gauntlet<'py>(
    players: Bound<'py, PyAny>,
    against: Option<Bound<'py, PyAny>>,
    games: i64,
    rules: Option<&str>,
    seed: Option<Bound<'py, PyAny>>,
    round_robin: bool,
    threads: Option<i64>,
) -> PyResult<Bound<'py, PyAny>> {
    let py = players.py();
    let games = parse_games(&games.to_string()).map_err(|remedy| refusal(format!("games: {remedy}")))?;
    let seed = read_seed(seed)?.unwrap_or(1);
    if threads.is_some_and(|count| !(1..=MAX_THREADS as i64).contains(&count)) {
        return Err(refusal(format!("threads must be from 1 to {MAX_THREADS}")));
    }
    let against = match against {
        Some(against) => listed(against)?,
        None if round_robin => Vec::new(),
        None => listed(PyList::new(py, Lineup::usual_opponents().iter().map(Spec::to_string))?.into_any())?,
    };
    let players = listed(players)?;
    let rated = players.len();
    Lineup::check_size(rated + against.len()).map_err(refusal)?;
    let entries = entries(&[players, against].concat())?;
    let rules =
        RulesChoice::new(read_rules(rules)?, entries.iter().filter_map(Entry::own_rules)).decide(None);
    // Functions take turns, so games side by side would eat each other's time, and mix up a function's state.
    let usual_threads = match entries.iter().any(Entry::calls_python) {
        true => 1,
        false => thread::available_parallelism().map_or(1, usize::from),
    };
    let threads = threads.map_or(usual_threads, |count| count as usize);

    let results = interruptibly(py, |caller| {
        let mut players: Vec<_> =
            entries.into_iter().map(|entry| entry.load(rules, caller)).collect::<PyResult<_>>()?;
        let against = players.split_off(rated);
        let lineup = Lineup::new(players, against, round_robin, games).map_err(refusal)?;
        let lanes = (threads / lineup.threads_each()).max(1);
        play(&Tournament::new(lineup.contestants, lineup.pairings, games / 2, rules, seed, lanes), caller)
    });
    py.import("json")?.call_method1("loads", (results??,))
}
