//! `uttt.solve`.

use std::time::Duration;

use pyo3::exceptions::PyMemoryError;
use pyo3::prelude::*;
use serde_json::json;
use uttt_bot::packages::{Budget, Solver, champion_network};
use uttt_bot::{Limit, Move};

use crate::caller::interruptibly;
use crate::game::Game;
use crate::{refusal, result};

/// The most memory for the solver's table.
const TABLE_BYTES: usize = 256 << 20;

/// The exact value of an unfinished game for the side to move, and the moves that keep it, as far as `seconds` allow.
#[pyfunction]
#[pyo3(signature = (game, seconds = 10.0))]
pub(crate) fn solve(py: Python<'_>, game: Game, seconds: f64) -> PyResult<Bound<'_, PyAny>> {
    let time =
        Duration::try_from_secs_f64(seconds).map_err(|_| refusal("seconds must be a number from 0 up"))?;
    let position = game.0.position();
    if position.is_over() {
        return Err(refusal("the game is over"));
    }
    let network = champion_network(position.rules());
    let solution = interruptibly(py, |caller| {
        let mut solver = Solver::new(TABLE_BYTES, &network, 1)?;
        Some(solver.solve(position, &Budget::new(Limit::Time(time), &caller.stop)))
    });
    let solution =
        solution?.ok_or_else(|| PyMemoryError::new_err("there is no memory for the solver's table"))?;
    let found = json!({
        "value": solution.value.map(|value| value.to_string()),
        "best_moves": Vec::from_iter(solution.best_moves.iter().map(Move::to_string)),
        "complete": solution.complete,
        "nodes": solution.nodes,
    });
    result(py, "Solution", &found)
}
