//! `uttt.Record`, and files of them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use pyo3::prelude::*;
use uttt_bot::packages::{self, RulesChoice, write_atomically};

use crate::game::Game;
use crate::{read_rules, refusal, warn};

/// A game with its result and its tags, such as the players "x" and "o". `str` gives its text.
///
/// A `result` is needed only for a game that was given up before its end.
#[pyclass(module = "uttt", frozen, eq, from_py_object)]
#[derive(Clone, PartialEq)]
pub(crate) struct Record(packages::Record);

#[pymethods]
impl Record {
    #[new]
    #[pyo3(signature = (game, result = None, tags = None))]
    fn new(
        game: Game,
        result: Option<&str>,
        tags: Option<BTreeMap<String, Bound<'_, PyAny>>>,
    ) -> PyResult<Record> {
        let mut record = packages::Record::new(game.0);
        record.result = result.map(str::parse).transpose().map_err(refusal)?.or(record.result);
        let read_back = |record: &packages::Record| {
            packages::Record::parse_all(&record.to_string(), RulesChoice::default())
        };
        read_back(&record).map_err(refusal)?;
        for (key, value) in tags.unwrap_or_default() {
            record.tag(&key.to_lowercase(), value.str()?);
            if !read_back(&record).is_ok_and(|read| read == [record.clone()]) {
                return Err(refusal(format!(
                    "a record cannot hold the tag {key:?} with that value; a key is one word, and none of the record's own"
                )));
            }
        }
        Ok(Record(record))
    }

    /// A copy of its game.
    #[getter]
    fn game(&self) -> Game {
        Game(self.0.game.clone())
    }

    /// "x", "o", "draw", or None.
    #[getter]
    fn result(&self) -> Option<String> {
        self.0.result.map(|result| result.to_string())
    }

    /// A copy of its other lines, by lower-case key.
    #[getter]
    fn tags(&self) -> BTreeMap<String, String> {
        self.0.tags.clone()
    }

    fn __getnewargs__(&self) -> (Game, Option<String>, BTreeMap<String, String>) {
        (self.game(), self.result(), self.tags())
    }

    fn __str__(&self) -> String {
        self.0.to_string()
    }

    fn __repr__(&self) -> String {
        let result = self.result().map_or("None".into(), |result| format!("{result:?}"));
        format!("Record({}, {result}, {:?})", self.game().__repr__(), self.0.tags)
    }
}

/// Python's exception for `fault`, with the file's name.
fn file_error(path: &Path, fault: io::Error) -> PyErr {
    io::Error::new(fault.kind(), format!("{}: {fault}", path.display())).into()
}

/// Every record in a file, in any form that the commands read. `rules` replace those that the records state.
#[pyfunction]
#[pyo3(signature = (path, rules = None))]
pub(crate) fn read_records(py: Python<'_>, path: PathBuf, rules: Option<&str>) -> PyResult<Vec<Record>> {
    let file = File::open(&path).map_err(|fault| file_error(&path, fault))?;
    let mut records = Vec::new();
    let mut warning = None;
    for record in packages::Record::read_each(file, RulesChoice::new(read_rules(rules)?, [])) {
        py.check_signals()?;
        let record = record.map_err(|fault| refusal(format!("{}, {fault}", path.display())))?;
        warning = warning.or(record.warning());
        records.push(Record(packages::Record { overruled: None, ..record }));
    }
    warn(py, warning)?;
    Ok(records)
}

#[derive(FromPyObject)]
enum Saved {
    Record(Record),
    Game(Game),
}

/// Writes `records`, or bare games, in place of anything at `path`. If that fails, the file is as it was.
#[pyfunction]
pub(crate) fn write_records(path: PathBuf, records: Bound<'_, PyAny>) -> PyResult<()> {
    let mut texts = Vec::new();
    for each in records.try_iter()? {
        texts.push(match each?.extract()? {
            Saved::Record(record) => record.0.to_string(),
            Saved::Game(game) => packages::Record::new(game.0).to_string(),
        });
    }
    write_atomically(&path, texts.join("\n").as_bytes()).map_err(|fault| file_error(&path, fault))
}
