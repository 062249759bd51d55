//! The optimiser's state, as a checkpoint holds it: its kind, and a burn record whose names start with a matrix's number.

use burn::tensor::{Bytes, TensorData};
use burn_optim::{StateSink, StateSource};
use burn_pack::{Reader, Writer};
use uttt_files::{Format, LoadError};
use uttt_network::Matrix;
use uttt_run::settings::OptimizerKind;

use super::soap::BASES;

const FORMAT: Format = Format { magic: *b"UTTTOPTM", version: 3, noun: "optimiser's state" };
const MOMENTS: [&str; 2] = ["momentum.moment_1", "momentum.moment_2"];
const OTHER_SIZE: &str = "it belongs to a network of another size";

fn text(fault: impl ToString) -> String {
    fault.to_string()
}

pub(super) fn write(kind: OptimizerKind, state: StateSink) -> Result<Vec<u8>, String> {
    let tensors = state.tensors.into_iter().map(|(name, data)| {
        let (bytes, shape, dtype) = data.into_parts();
        burn_pack::Tensor::new(name, dtype, shape, None, bytes)
    });
    let writer = Writer::new(tensors.collect());
    let writer = state.scalars.iter().fold(writer, |writer, (name, value)| writer.with_scalar(name, *value));
    Ok(FORMAT.encode(&(kind, writer.into_bytes().map_err(text)?.to_vec())))
}

/// Reads any version, for a network of these `matrices`.
pub(super) fn read(bytes: &[u8], matrices: &[Matrix]) -> Result<(OptimizerKind, StateSource), String> {
    let [first, second] = [1, 2].map(|version| Format { version, ..FORMAT });
    let (steps, floats) = match (first.decode(bytes), second.decode(bytes)) {
        (Ok((adam, steps, bases)), _) => (steps, [moments_of_version_1(adam)?, bases].concat()),
        (_, Err(LoadError::Newer(..))) => return read_record(bytes, matrices),
        (_, second) => second.map_err(text)?,
    };
    Ok((OptimizerKind::Soap, from_list(steps, &floats, matrices).ok_or(OTHER_SIZE)?))
}

fn read_record(bytes: &[u8], matrices: &[Matrix]) -> Result<(OptimizerKind, StateSource), String> {
    let (kind, record) = FORMAT.decode(bytes).map_err(text)?;
    let reader = Reader::from_bytes(Bytes::from_bytes_vec(record)).map_err(text)?;
    let mut source = StateSource::new(reader.scalars().clone());
    for tensor in reader.into_tensors().map_err(text)? {
        let (name, dtype, shape, _, bytes) = tensor.into_parts().map_err(text)?;
        let matrix = name.split('.').next().and_then(|number| matrices.get(number.parse::<usize>().ok()?));
        let Matrix { rows, columns, .. } = *matrix.ok_or(OTHER_SIZE)?;
        let basis = BASES.iter().position(|names| names.iter().any(|own| name.ends_with(own)));
        if shape != basis.map_or([rows, columns], |side| [[columns, rows][side]; 2]).into() {
            return Err(OTHER_SIZE.into());
        }
        source.insert_tensor(name, TensorData::from_bytes(bytes, shape, dtype));
    }
    Ok((kind, source))
}

/// Versions 1 and 2 hold SOAP's numbers in one list: Adam's first moments, its second ones, and then each matrix's bases.
fn from_list(steps: u64, mut floats: &[f32], matrices: &[Matrix]) -> Option<StateSource> {
    let numbered = || matrices.iter().enumerate();
    let times = numbered().map(|(number, _)| (format!("{number}.momentum.time"), (steps as usize).into()));
    let mut source = StateSource::new(times.collect());
    let mut take = |number: usize, name: &str, shape: [usize; 2]| {
        let values = floats.split_off(..shape[0] * shape[1])?.to_vec();
        source.insert_tensor(format!("{number}.{name}"), TensorData::new(values, shape));
        Some(())
    };
    for name in MOMENTS {
        numbered().try_for_each(|(number, matrix)| take(number, name, [matrix.rows, matrix.columns]))?;
    }
    for (number, matrix) in numbered().filter(|(_, matrix)| matrix.rows > 1) {
        for (names, size) in BASES.into_iter().zip([matrix.columns, matrix.rows]) {
            names.into_iter().try_for_each(|name| take(number, name, [size; 2]))?;
        }
    }
    floats.is_empty().then_some(source)
}

/// Version 1 holds Adam's two moments in a record of their own.
fn moments_of_version_1(record: Vec<u8>) -> Result<Vec<f32>, String> {
    let reader = Reader::from_bytes(Bytes::from_bytes_vec(record)).map_err(text)?;
    let [first, second] = MOMENTS.map(|name| reader.tensor_data(&format!("1.{name}")).map_err(text));
    Ok([first?, second?].concat().as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}
