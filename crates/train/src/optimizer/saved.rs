//! The optimiser's state, as a checkpoint holds it.

use burn_tensor::Bytes;
use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};

const FORMAT: Format = Format { magic: *b"UTTTOPTM", version: 2, noun: "optimiser's state" };
const FORMAT_1: Format = Format { version: 1, ..FORMAT };

#[derive(Serialize, Deserialize)]
pub(super) struct Saved {
    pub(super) steps: u64,
    /// Adam's mean for each weight, then its mean square for each, then each basis's covariance and vectors.
    pub(super) values: Vec<f32>,
}

impl Saved {
    pub(super) fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Result<Saved, String> {
        match FORMAT_1.decode(bytes) {
            Ok((adam, steps, bases)) => {
                let moments = moments_of_version_1(adam).map_err(|fault| fault.to_string())?;
                Ok(Saved { steps, values: [moments, bases].concat() })
            }
            Err(LoadError::Newer(..)) => FORMAT.decode(bytes).map_err(|fault| fault.to_string()),
            Err(fault) => Err(fault.to_string()),
        }
    }
}

/// Version 1 holds Adam's two moments in a record of burn's own optimiser.
fn moments_of_version_1(record: Vec<u8>) -> Result<Vec<f32>, burn_pack::Error> {
    let reader = burn_pack::Reader::from_bytes(Bytes::from_bytes_vec(record))?;
    let bytes =
        [reader.tensor_data("1.momentum.moment_1")?, reader.tensor_data("1.momentum.moment_2")?].concat();
    Ok(bytes.as_chunks().0.iter().copied().map(f32::from_le_bytes).collect())
}
