//! `uttt.Bot`.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Arc, Mutex, PoisonError, TryLockError};
use std::time::Duration;
use std::{process, thread};

use pyo3::prelude::*;
use serde_json::json;
use uttt_bot::Analysis;
use uttt_bot::packages::{NamedBot, Stop, Summary, champion_network};

use crate::game::Game;
use crate::model::Model;
use crate::signals::interruptibly;
use crate::{refusal, result, warn};

/// How often a thread looks whether another is done with a bot.
const RETRY_EVERY: Duration = Duration::from_millis(1);

/// A player, named as on the command line: "champion@level=3", "mine.uttt@100ms", "jardinero".
///
/// `seed` makes its random choices repeatable. With a `model`, it plays that, and only what follows the @ counts.
#[pyclass(module = "uttt", frozen)]
pub(crate) struct Bot {
    player: String,
    seed: Option<u64>,
    model: Option<Py<Model>>,
    is_champion: bool,
    /// Locked only under the interpreter's lock, so no fork finds it held.
    state: Mutex<State>,
}

/// A bot as one process has it.
struct State {
    process: u32,
    /// The seed that it was last given.
    seed: Option<u64>,
    bot: Arc<Mutex<NamedBot>>,
}

fn seed_or_any(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| RandomState::new().hash_one(process::id()))
}

fn read_seed(seed: Option<Bound<'_, PyAny>>) -> PyResult<Option<u64>> {
    let read = |seed: Bound<'_, PyAny>| {
        seed.extract()
            .map_err(|_| refusal(format!("a seed is a whole number from 0 to 2**64 - 1, not {seed:?}")))
    };
    seed.map(read).transpose()
}

fn named_bot(player: &str, model: Option<&Py<Model>>, seed: Option<u64>) -> PyResult<NamedBot> {
    let bot = match model {
        Some(model) => NamedBot::with_model(player, model.get().own.as_ref(), seed_or_any(seed)),
        None => NamedBot::new(player, seed_or_any(seed)),
    };
    bot.map_err(refusal)
}

impl Bot {
    /// This process's bot. After a fork, one with no seed gets a new one, and one that was in use starts afresh.
    fn own_bot(&self) -> PyResult<Arc<Mutex<NamedBot>>> {
        let state = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.process != process::id() {
            match Arc::clone(&state.bot).try_lock() {
                Ok(mut bot) if state.seed.is_none() => bot.reset(seed_or_any(None)),
                Ok(_) => {}
                Err(_) => {
                    state.bot =
                        Arc::new(Mutex::new(named_bot(&self.player, self.model.as_ref(), state.seed)?))
                }
            }
            state.process = process::id();
        }
        Ok(Arc::clone(&state.bot))
    }

    /// Does `work` once no other thread has the bot. Ctrl-C ends the wait as it ends the work.
    fn with_bot<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut NamedBot, &Stop) -> T + Send,
    ) -> PyResult<T> {
        let bot = self.own_bot()?;
        let done = interruptibly(py, |stop| {
            while !stop.is_raised() {
                match bot.try_lock() {
                    Ok(mut bot) => return Some(work(&mut bot, stop)),
                    Err(TryLockError::Poisoned(bot)) => return Some(work(&mut bot.into_inner(), stop)),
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
        let analysis = self.with_bot(py, |bot, stop| bot.analyze(&game.0, stop))?.map_err(refusal)?;
        warn(py, analysis.rules_clash)?;
        Ok(analysis)
    }
}

#[pymethods]
impl Bot {
    #[new]
    #[pyo3(signature = (player = "champion".into(), seed = None, model = None))]
    fn new(
        py: Python<'_>,
        player: String,
        seed: Option<Bound<'_, PyAny>>,
        model: Option<Py<Model>>,
    ) -> PyResult<Bot> {
        let seed = read_seed(seed)?;
        let bot = named_bot(&player, model.as_ref(), seed)?;
        warn(py, bot.warning())?;
        let is_champion = bot.is_champion();
        let state = Mutex::new(State { process: process::id(), seed, bot: Arc::new(Mutex::new(bot)) });
        Ok(Bot { player, seed, model, is_champion, state })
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
        self.with_bot(py, |bot, _| bot.reset(seed_or_any(seed)))?;
        self.state.lock().unwrap_or_else(PoisonError::into_inner).seed = seed;
        Ok(())
    }

    fn __getnewargs__(&self) -> (&str, Option<u64>, Option<&Py<Model>>) {
        (&self.player, self.seed, self.model.as_ref())
    }

    fn __repr__(&self) -> String {
        format!("Bot({:?})", self.player)
    }
}
