//! The module `uttt._native`. `uttt/_native.pyi` has its types.

mod bot;
mod game;
mod model;
mod signals;
mod solve;

use std::ffi::CString;
use std::fmt::Display;

use pyo3::exceptions::{PyUserWarning, PyValueError};
use pyo3::prelude::*;

/// Our message, as Python's exception for an argument that cannot be used.
fn refusal(reason: impl Display) -> PyErr {
    PyValueError::new_err(reason.to_string())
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
    use crate::{bot::Bot, game::Game, model::Model, solve::solve};
}
