//! `uttt.Bot`.

use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, PoisonError};

use pyo3::prelude::*;
use serde_json::json;
use uttt_analysis::{Analysis, Summary};
use uttt_player::NamedBot;

use crate::game::Game;
use crate::model::Model;
use crate::signals::interruptibly;
use crate::{refusal, result};

/// A player, named as on the command line: "champion@level=3", "mine.uttt@100ms", "jardinero".
///
/// `seed` makes its random choices repeatable. With a `model`, it plays that, and only what follows the @ counts.
#[pyclass(module = "uttt", frozen)]
pub(crate) struct Bot {
    player: String,
    seed: Option<u64>,
    model: Option<Py<Model>>,
    bot: Mutex<NamedBot>,
}

fn seed_or_any(seed: Option<u64>) -> u64 {
    seed.unwrap_or_else(|| RandomState::new().hash_one(std::process::id()))
}

impl Bot {
    fn search(&self, py: Python<'_>, game: &Game) -> PyResult<Analysis> {
        let analysis = interruptibly(py, |stop| {
            self.bot.lock().unwrap_or_else(PoisonError::into_inner).analyze(&game.0, stop)
        });
        analysis?.map_err(refusal)
    }
}

#[pymethods]
impl Bot {
    #[new]
    #[pyo3(signature = (player = "champion".into(), seed = None, model = None))]
    fn new(player: String, seed: Option<u64>, model: Option<Py<Model>>) -> PyResult<Bot> {
        let own = model.as_ref().and_then(|model| model.get().own.as_ref());
        let bot = NamedBot::new(&player, own, seed_or_any(seed)).map_err(refusal)?;
        Ok(Bot { player, seed, model, bot: Mutex::new(bot) })
    }

    /// Its move in `game`. A finished game raises ValueError.
    fn choose(&self, py: Python<'_>, game: Game) -> PyResult<String> {
        Ok(self.search(py, &game)?.best_move.to_string())
    }

    /// The same with its reasons.
    fn analyze<'py>(&self, py: Python<'py>, game: Game) -> PyResult<Bound<'py, PyAny>> {
        let analysis = self.search(py, &game)?;
        result(py, "Analysis", &json!(Summary::new(game.0.position(), Some(&analysis), usize::MAX)))
    }

    /// Forgets what it has searched, and starts its random choices from `seed`.
    #[pyo3(signature = (seed = None))]
    fn reset(&self, py: Python<'_>, seed: Option<u64>) {
        py.detach(|| self.bot.lock().unwrap_or_else(PoisonError::into_inner).reset(seed_or_any(seed)));
    }

    fn __getnewargs__(&self) -> (&str, Option<u64>, Option<&Py<Model>>) {
        (&self.player, self.seed, self.model.as_ref())
    }

    fn __repr__(&self) -> String {
        format!("Bot({:?})", self.player)
    }
}
