//! `uttt.Model`.

use std::path::PathBuf;
use std::sync::OnceLock;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyByteArray, PyBytes, PyTuple};
use uttt_bot::packages::{Network, champion_network, load_model};

use crate::game::Game;
use crate::{refusal, warn};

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
}

/// `numbers` as a numpy array with rows of `length`.
fn array<'py>(py: Python<'py>, numbers: &[f32], length: usize) -> PyResult<Bound<'py, PyAny>> {
    let bytes = Vec::from_iter(numbers.iter().flat_map(|number| number.to_ne_bytes()));
    let flat = py.import("numpy")?.call_method1("frombuffer", (PyByteArray::new(py, &bytes), "float32"))?;
    flat.call_method1("reshape", (numbers.len() / length, length))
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
    fn evaluate<'py>(
        &self,
        py: Python<'py>,
        games: Vec<Game>,
    ) -> PyResult<(Bound<'py, PyAny>, Bound<'py, PyAny>)> {
        let positions = Vec::from_iter(games.iter().map(|game| *game.0.position()));
        // What is made ready only once is made under the interpreter's lock, so that no fork finds it half done.
        let network = self.network();
        if network.is_none() {
            positions.iter().for_each(|position| drop(champion_network(position.rules())));
        }
        let batch = py.detach(|| uttt_bot::packages::evaluate(&positions, network)).map_err(refusal)?;
        warn(py, batch.rules_clash)?;
        Ok((array(py, &batch.policy, 81)?, array(py, &batch.wdl, 3)?))
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, self.own.iter().map(|model| PyBytes::new(py, &model.to_bytes())))
    }
}
