//! `uttt.Model`.

use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use uttt_bot::Rules;
use uttt_bot::packages::{Network, champion, champion_network, load_model};

use crate::game::Game;
use crate::{arrays, read_rules, refusal, warn};

#[derive(FromPyObject)]
enum Source {
    #[pyo3(annotation = "bytes")]
    Bytes(PyBackedBytes),
    #[pyo3(annotation = "str | PathLike")]
    Name(PathBuf),
}

/// A network without its search: "champion", a model file, a checkpoint, a run directory, or a model file's bytes.
#[pyclass(module = "uttt", frozen)]
pub(crate) struct Model {
    /// `None` for the champion of each game's rules.
    pub(crate) own: Option<uttt_bot::packages::Model>,
    /// `own`, once it has been asked to evaluate.
    network: OnceLock<Network>,
}

impl Model {
    fn network(&self) -> Option<&Network> {
        self.own.as_ref().map(|model| self.network.get_or_init(|| Network::new(model)))
    }

    /// The rules that were `asked` for, or else its own.
    fn rules(&self, asked: Option<&str>) -> PyResult<Rules> {
        Ok(read_rules(asked)?.or(self.own.as_ref().map(|model| model.rules())).unwrap_or_default())
    }
}

#[pymethods]
impl Model {
    #[new]
    #[pyo3(signature = (source = Source::Name("champion".into())))]
    fn new(source: Source) -> PyResult<Model> {
        let own = match source {
            Source::Name(name) if name.as_os_str().eq_ignore_ascii_case("champion") => None,
            Source::Name(path) => Some(load_model(&path).map_err(refusal)?),
            Source::Bytes(bytes) => Some(uttt_bot::packages::Model::from_bytes(&bytes).map_err(refusal)?),
        };
        Ok(Model { own, network: OnceLock::new() })
    }

    /// For N unfinished games: the policy over the squares, row by row (N×81), and the chances of a win,
    /// a draw and a loss for the side to move (N×3).
    ///
    /// In place of games it takes the arrays `squares`, `side` and `legal`, under `rules` or else its own.
    #[pyo3(signature = (games = None, side = None, legal = None, *, squares = None, rules = None))]
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        games: Option<Bound<'py, PyAny>>,
        side: Option<Bound<'py, PyAny>>,
        legal: Option<Bound<'py, PyAny>>,
        squares: Option<Bound<'py, PyAny>>,
        rules: Option<&str>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let positions = match (games, squares, side, legal) {
            (Some(games), None, None, None) if rules.is_none() => {
                games.extract::<Vec<Game>>()?.iter().map(|game| *game.0.position()).collect()
            }
            (Some(squares), None, Some(side), Some(legal))
            | (None, Some(squares), Some(side), Some(legal)) => {
                arrays::positions(self.rules(rules)?, [&squares, &side, &legal])?
            }
            _ => {
                return Err(PyTypeError::new_err(
                    "give games alone, or squares, side, legal and perhaps rules",
                ));
            }
        };
        // What is made ready only once is made under the interpreter's lock, so that no fork finds it half done.
        let network = self.network();
        if network.is_none() {
            positions.iter().for_each(|position| drop(champion_network(position.rules())));
        }
        let batch = py.detach(|| uttt_bot::packages::evaluate(&positions, network)).map_err(refusal)?;
        warn(py, batch.rules_clash)?;
        let rows = positions.len();
        let mut outputs = vec![(&batch.policy, vec![rows, 81]), (&batch.wdl, vec![rows, 3])];
        if batch.doubt.len() == rows {
            outputs.extend([(&batch.doubt, vec![rows]), (&batch.hopes, vec![rows, 81])]);
        }
        let outputs = outputs.iter().map(|(numbers, shape)| arrays::of_floats(py, numbers, shape));
        let outputs = PyTuple::new(py, outputs.collect::<PyResult<Vec<_>>>()?)?;
        py.import("uttt.results")?.getattr("Evaluation")?.call1(outputs)
    }

    /// A copy of each matrix of weights, by name. `rules` choose between the two champions.
    #[pyo3(signature = (rules = None))]
    fn weights<'py>(&self, py: Python<'py>, rules: Option<&str>) -> PyResult<Bound<'py, PyDict>> {
        let rules = self.rules(rules)?;
        let model = self.own.clone().unwrap_or_else(|| champion(rules));
        if model.rules() != rules {
            return Err(refusal(format!("this model has weights for {} rules alone", model.rules())));
        }
        let weights = PyDict::new(py);
        for (name, matrix) in model.shape().matrix_names().into_iter().zip(model.shape().matrices()) {
            let numbers = &model.weights()[matrix.range()];
            weights.set_item(name, arrays::of_floats(py, numbers, &[matrix.rows, matrix.columns])?)?;
        }
        Ok(weights)
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.own.iter().map(|model| PyBytes::new(py, &model.to_bytes())))
    }
}
