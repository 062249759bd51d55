//! The envelope of every binary file.
//!
//! A file is an 8-byte magic, a little-endian `u32` version, a bincode payload, and the CRC-32 of all that.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// The largest binary file that is read.
const MAX_BYTES: usize = 1 << 30;

/// A kind of binary file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// The first bytes of such a file.
    pub magic: [u8; 8],
    /// The version that this build writes, and the newest that it reads.
    pub version: u32,
    /// What messages call such a file.
    pub noun: &'static str,
}

/// Why a file could not be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LoadError {
    /// The system could not read it.
    #[error("{0}")]
    Io(io::Error),
    /// It has no bytes.
    #[error("the file is empty; copy or export the {0} again")]
    Empty(&'static str),
    /// It is some other kind of file.
    #[error("it is not a uttt {0}; name a file written by `uttt train` or `uttt export`")]
    Foreign(&'static str),
    /// It was cut short or changed.
    #[error("the {0} is damaged ({1}); restore it from a copy, or make it again")]
    Damaged(&'static str, String),
    /// A later release wrote it.
    #[error("the {0} uses {1}, which is newer than this uttt; upgrade uttt to read it")]
    Newer(&'static str, String),
}

impl Format {
    /// The bytes of a file that holds `value`.
    pub fn encode<T: Serialize>(&self, value: &T) -> Vec<u8> {
        let mut bytes = [&self.magic[..], &self.version.to_le_bytes()].concat();
        bincode::serde::encode_into_std_write(value, &mut bytes, bincode::config::standard())
            .expect("our own types encode into memory");
        bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
        bytes
    }

    /// The version that a file's bytes state. Nothing is checked until they are decoded.
    pub fn version_of(bytes: &[u8]) -> Option<u32> {
        Some(u32::from_le_bytes(*bytes.get(8..)?.first_chunk()?))
    }

    /// The value in a file's bytes.
    pub fn decode<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T, LoadError> {
        self.check_magic(bytes)?;
        let (body, checksum) = bytes
            .split_last_chunk::<4>()
            .filter(|_| bytes.len() >= 16)
            .ok_or(self.damaged("it is cut short"))?;
        if crc32fast::hash(body) != u32::from_le_bytes(*checksum) {
            return Err(self.damaged("its checksum is wrong"));
        }
        let version = u32::from_le_bytes([body[8], body[9], body[10], body[11]]);
        if version > self.version {
            return Err(LoadError::Newer(self.noun, format!("format version {version}")));
        }
        // Without a limit, a few bytes can ask for terabytes.
        let config = bincode::config::standard().with_limit::<MAX_BYTES>();
        match bincode::serde::decode_from_slice(&body[12..], config) {
            Ok((value, length)) if 12 + length == body.len() => Ok(value),
            _ => Err(self.damaged("its contents do not fit its format")),
        }
    }

    /// The bytes of the file at `path`. A file of another kind is refused before much of it is read.
    pub fn read(&self, path: &Path) -> Result<Vec<u8>, LoadError> {
        let file = File::open(path).map_err(LoadError::Io)?;
        let mut bytes = Vec::new();
        (&file).take(8).read_to_end(&mut bytes).map_err(LoadError::Io)?;
        self.check_magic(&bytes)?;
        if file.metadata().map_err(LoadError::Io)?.len() > MAX_BYTES as u64 {
            return Err(self.damaged("it is larger than the limit of 1 GiB"));
        }
        file.take(MAX_BYTES as u64).read_to_end(&mut bytes).map_err(LoadError::Io)?;
        Ok(bytes)
    }

    /// The error for a file of this kind that is wrong for `reason`.
    pub fn damaged(&self, reason: &str) -> LoadError {
        LoadError::Damaged(self.noun, reason.to_owned())
    }

    fn check_magic(&self, bytes: &[u8]) -> Result<(), LoadError> {
        match &bytes[..bytes.len().min(8)] {
            [] => Err(LoadError::Empty(self.noun)),
            start if self.magic.starts_with(start) => Ok(()),
            _ => Err(LoadError::Foreign(self.noun)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FORMAT: Format = Format { magic: *b"UTTTTEST", version: 1, noun: "sample" };

    fn message(bytes: &[u8]) -> String {
        FORMAT.decode::<Vec<u32>>(bytes).unwrap_err().to_string()
    }

    #[test]
    fn each_kind_of_bad_file_has_its_own_message() {
        let good = FORMAT.encode(&vec![1u32, 2, 3]);
        assert_eq!(FORMAT.decode::<Vec<u32>>(&good).unwrap(), [1, 2, 3]);
        assert!(message(b"").contains("empty"));
        assert!(message(b"hello, world").contains("not a uttt sample"));
        assert!(message(&Format { version: 2, ..FORMAT }.encode(&0)).contains("upgrade uttt"));
        for length in 1..good.len() {
            assert!(message(&good[..length]).contains("damaged"));
        }
        for bit in 64..8 * good.len() {
            let mut flipped = good.clone();
            flipped[bit / 8] ^= 1 << (bit % 8);
            assert!(message(&flipped).contains("damaged"));
        }
    }

    #[test]
    fn a_huge_stated_length_is_refused() {
        assert!(message(&FORMAT.encode(&(1u64 << 44))).contains("damaged"));
    }
}
