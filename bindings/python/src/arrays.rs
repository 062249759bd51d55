//! Numbers to and from numpy's arrays.

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyByteArray;
use uttt_bot::{Position, Rules};

use crate::refusal;

fn array<'py>(py: Python<'py>, bytes: &[u8], kind: &str, shape: &[usize]) -> PyResult<Bound<'py, PyAny>> {
    let flat = py.import("numpy")?.call_method1("frombuffer", (PyByteArray::new(py, bytes), kind))?;
    flat.call_method1("reshape", (shape,))
}

/// `numbers` as an array of this `shape`.
pub(crate) fn of_floats<'py>(
    py: Python<'py>,
    numbers: &[f32],
    shape: &[usize],
) -> PyResult<Bound<'py, PyAny>> {
    array(py, &Vec::from_iter(numbers.iter().flat_map(|number| number.to_ne_bytes())), "float32", shape)
}

/// The numbers of anything that numpy takes as an array, in order.
fn all_floats(source: &Bound<'_, PyAny>) -> PyResult<Vec<f32>> {
    let array = source.py().import("numpy")?.call_method1("asarray", (source,))?;
    let bytes: PyBackedBytes =
        array.call_method1("astype", ("float32",))?.call_method0("tobytes")?.extract()?;
    Ok(bytes.as_chunks().0.iter().copied().map(f32::from_ne_bytes).collect())
}

/// Those numbers, which must make so many `rows` of this `length`. A message calls them `name`.
pub(crate) fn floats(
    source: &Bound<'_, PyAny>,
    name: &str,
    rows: usize,
    length: usize,
) -> PyResult<Vec<f32>> {
    let numbers = all_floats(source)?;
    if numbers.len() != rows * length {
        return Err(refusal(format!("{name} must have {rows}×{length} numbers, and has {}", numbers.len())));
    }
    Ok(numbers)
}

/// The arrays `squares`, `side` and `legal`, with one row.
pub(crate) fn of_position<'py>(py: Python<'py>, position: &Position) -> PyResult<[Bound<'py, PyAny>; 3]> {
    Ok([
        array(py, &position.squares().map(i8::cast_unsigned), "int8", &[1, 81])?,
        array(py, &[position.side_to_move().number().cast_unsigned()], "int8", &[1])?,
        array(py, &position.legal_squares().map(u8::from), "bool", &[1, 81])?,
    ])
}

/// The position in each row of those three.
pub(crate) fn positions(
    rules: Rules,
    [squares, side, legal]: [&Bound<'_, PyAny>; 3],
) -> PyResult<Vec<Position>> {
    let side = all_floats(side)?;
    let squares = floats(squares, "`squares`", side.len(), 81)?;
    let legal = floats(legal, "`legal`", side.len(), 81)?;
    let position = |row: usize| {
        let [squares, legal] = [&squares, &legal].map(|all| all.as_chunks::<81>().0[row].map(f64::from));
        Position::from_arrays(rules, &squares, side[row].into(), &legal)
            .map_err(|fault| refusal(format!("row {row}: {fault}")))
    };
    (0..side.len()).map(position).collect()
}
