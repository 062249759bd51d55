//! The module `uttt._native`. `uttt/_native.pyi` has its types.

mod bot;
mod game;
mod model;
mod signals;
mod solve;

use std::fmt::Display;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Our message, as Python's exception for an argument that cannot be used.
fn refusal(reason: impl Display) -> PyErr {
    PyValueError::new_err(reason.to_string())
}

/// An instance of one of the classes in `uttt/results.py`.
fn result<'py>(py: Python<'py>, class: &str, json: &serde_json::Value) -> PyResult<Bound<'py, PyAny>> {
    py.import("uttt.results")?.getattr(class)?.call_method1("from_json", (json.to_string(),))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use crate::{bot::Bot, game::Game, model::Model, solve::solve};
}
