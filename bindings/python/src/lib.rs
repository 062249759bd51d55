//! The module `uttt._native`. `uttt/_native.pyi` has its types.

mod arrays;
mod bot;
mod caller;
mod evaluator;
mod game;
mod gauntlet;
mod model;
mod records;
mod solve;

use std::ffi::CString;
use std::fmt::Display;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;
use uttt_bot::Rules;

/// Our message, as Python's exception for an argument that cannot be used.
fn refusal(reason: impl Display) -> PyErr {
    PyValueError::new_err(reason.to_string())
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn read_rules(rules: Option<&str>) -> PyResult<Option<Rules>> {
    rules.map(str::parse).transpose().map_err(refusal)
}

fn read_seed(seed: Option<Bound<'_, PyAny>>) -> PyResult<Option<u64>> {
    let read = |seed: Bound<'_, PyAny>| {
        seed.extract()
            .map_err(|_| refusal(format!("a seed is a whole number from 0 to 2**64 - 1, not {seed:?}")))
    };
    seed.map(read).transpose()
}

/// Issues `warning`, if there is one, through Python's `warnings`.
fn warn(py: Python<'_>, warning: Option<impl Display>) -> PyResult<()> {
    let Some(warning) = warning else { return Ok(()) };
    PyErr::warn(py, &py.get_type::<PyUserWarning>(), &CString::new(warning.to_string())?, 1)
}

/// An instance of one of the classes in `uttt/results.py`.
fn result<'py>(py: Python<'py>, class: &str, json: &serde_json::Value) -> PyResult<Bound<'py, PyAny>> {
    py.import("uttt.results")?.getattr(class)?.call_method1("from_json", (json.to_string(),))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::records::{Record, read_records, write_records};
    #[pymodule_export]
    use crate::{bot::Bot, game::Game, gauntlet::gauntlet, model::Model, solve::solve};
}
