//! `uttt.Bot`.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, TryLockError};
use std::time::Duration;
use std::{process, thread};

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::IntoPyDict;
use pyo3::{IntoPyObjectExt, PyTraverseError, PyVisit};
use serde_json::json;
use uttt_bot::Analysis;
use uttt_bot::packages::{NamedBot, Summary, champion_network};

use crate::caller::{Caller, interruptibly};
use crate::evaluator::FunctionEvaluator;
use crate::game::Game;
use crate::model::Model;
use crate::{locked, read_seed, refusal, result, warn};

/// How often a thread looks whether another is done with a bot.
const RETRY_EVERY: Duration = Duration::from_millis(1);

/// A player, named as on the command line: "champion@level=3", "mine.uttt@100ms", "jardinero".
///
/// `seed` makes its random choices repeatable. With a `model`, it plays that, and only what follows the @ counts.
/// So it is with an `evaluator`: a function from the arrays `squares`, `side` and `legal` to a policy and chances.
#[pyclass(module = "uttt", frozen)]
pub(crate) struct Bot {
    pub(crate) recipe: Recipe,
    seed: Option<u64>,
    is_champion: bool,
    /// Locked only under the interpreter's lock, so no fork finds it held.
    state: Mutex<State>,
}

/// What a bot is made from.
pub(crate) struct Recipe {
    pub(crate) player: String,
    model: Option<Py<Model>>,
    evaluator: Option<Arc<Py<PyAny>>>,
}

/// What searches for a bot.
pub(crate) struct Engine {
    pub(crate) bot: NamedBot,
    pub(crate) evaluator: Option<FunctionEvaluator>,
}

/// A bot as one process has it.
struct State {
    process: u32,
    /// The seed that it was last given.
    seed: Option<u64>,
    engine: Arc<Mutex<Engine>>,
}

fn seed_or_any(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| RandomState::new().hash_one(process::id()))
}

impl Recipe {
    /// A fresh engine.
    fn engine(&self, seed: Option<u64>) -> PyResult<Engine> {
        let seed = seed_or_any(seed);
        let evaluator = self.evaluator.clone().map(FunctionEvaluator::new);
        let bot = match (&self.model, &evaluator) {
            (Some(_), Some(_)) => return Err(refusal("give a model or an evaluator, not both")),
            (Some(model), None) => NamedBot::with_model(&self.player, model.get().own.as_ref(), seed),
            (None, Some(evaluator)) => {
                NamedBot::with_evaluator(&self.player, Box::new(evaluator.clone()), seed)
            }
            (None, None) => NamedBot::new(&self.player, seed),
        };
        Ok(Engine { bot: bot.map_err(refusal)?, evaluator })
    }
}

impl Engine {
    fn search(&mut self, game: &Game, caller: &Caller) -> Result<Analysis, String> {
        self.evaluator.iter().for_each(|evaluator| evaluator.run_on(caller));
        let analysis = self.bot.analyze(&game.0, &caller.stop);
        // Its graph may hold positions that the evaluator never judged.
        if self.evaluator.is_some() && caller.stop.is_raised() {
            self.bot.forget_search();
        }
        analysis
    }
}

impl Bot {
    /// This process's engine. After a fork, one with no seed gets a new one, and one that was in use starts afresh.
    fn own_engine(&self) -> PyResult<Arc<Mutex<Engine>>> {
        let state = &mut *locked(&self.state);
        if state.process != process::id() {
            match Arc::clone(&state.engine).try_lock() {
                Ok(mut engine) if state.seed.is_none() => engine.bot.reset(seed_or_any(None)),
                Ok(_) => {}
                Err(_) => state.engine = Arc::new(Mutex::new(self.recipe.engine(state.seed)?)),
            }
            state.process = process::id();
        }
        Ok(Arc::clone(&state.engine))
    }

    /// An engine to copy players from. It has the model that this bot loaded, whatever has become of the file.
    pub(crate) fn original(&self) -> PyResult<Arc<Mutex<Engine>>> {
        match self.recipe.evaluator {
            // The copies share the evaluator's caller, which must not be this bot's.
            Some(_) => Ok(Arc::new(Mutex::new(self.recipe.engine(Some(0))?))),
            None => self.own_engine(),
        }
    }

    /// Does `work` once no other thread has the engine. Ctrl-C ends the wait as it ends the work.
    fn with_engine<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut Engine, &Caller) -> T + Send,
    ) -> PyResult<T> {
        let engine = self.own_engine()?;
        let done = interruptibly(py, |caller| {
            while !caller.stop.is_raised() {
                match engine.try_lock() {
                    Ok(mut engine) => return Some(work(&mut engine, caller)),
                    Err(TryLockError::Poisoned(engine)) => {
                        return Some(work(&mut engine.into_inner(), caller));
                    }
                    Err(TryLockError::WouldBlock) => thread::sleep(RETRY_EVERY),
                }
            }
            None
        });
        Ok(done?.expect("only an interruption stops it"))
    }

    fn search(&self, py: Python<'_>, game: &Game) -> PyResult<Analysis> {
        if self.is_champion {
            // Under the interpreter's lock, no fork finds it half ready.
            champion_network(game.0.position().rules());
        }
        let analysis =
            self.with_engine(py, |engine, caller| engine.search(game, caller))?.map_err(refusal)?;
        warn(py, analysis.rules_clash)?;
        Ok(analysis)
    }
}

#[pymethods]
impl Bot {
    #[new]
    #[pyo3(signature = (player = "champion".into(), seed = None, model = None, *, evaluator = None))]
    fn new(
        py: Python<'_>,
        player: String,
        seed: Option<Bound<'_, PyAny>>,
        model: Option<Py<Model>>,
        evaluator: Option<Bound<'_, PyAny>>,
    ) -> PyResult<Bot> {
        if evaluator.as_ref().is_some_and(|function| !function.is_callable()) {
            return Err(PyTypeError::new_err("an evaluator must be a function"));
        }
        let seed = read_seed(seed)?;
        let recipe =
            Recipe { player, model, evaluator: evaluator.map(|function| Arc::new(function.unbind())) };
        let engine = recipe.engine(seed)?;
        warn(py, engine.bot.warning())?;
        let is_champion = engine.bot.is_champion();
        let state = Mutex::new(State { process: process::id(), seed, engine: Arc::new(Mutex::new(engine)) });
        Ok(Bot { recipe, seed, is_champion, state })
    }

    /// Its move in `game`. A finished game raises ValueError.
    fn choose(&self, py: Python<'_>, game: Game) -> PyResult<String> {
        Ok(self.search(py, &game)?.best_move.to_string())
    }

    /// Searches the position, and returns the best move with its reasons.
    fn analyze<'py>(&self, py: Python<'py>, game: Game) -> PyResult<Bound<'py, PyAny>> {
        let analysis = self.search(py, &game)?;
        result(py, "Analysis", &json!(Summary::new(game.0.position(), Some(&analysis), usize::MAX)))
    }

    /// Forgets what it has searched, and starts its random choices from `seed`.
    #[pyo3(signature = (seed = None))]
    fn reset(&self, py: Python<'_>, seed: Option<Bound<'_, PyAny>>) -> PyResult<()> {
        let seed = read_seed(seed)?;
        self.with_engine(py, |engine, _| engine.bot.reset(seed_or_any(seed)))?;
        locked(&self.state).seed = seed;
        Ok(())
    }

    fn __getnewargs_ex__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let Recipe { player, model, evaluator } = &self.recipe;
        let keywords = [("evaluator", evaluator.as_deref())].into_py_dict(py)?;
        ((player, self.seed, model), keywords).into_bound_py_any(py)
    }

    /// An evaluator often belongs to an object that holds its bot.
    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        visit.call(self.recipe.evaluator.as_deref())
    }

    fn __repr__(&self) -> String {
        format!("Bot({:?})", self.recipe.player)
    }
}
