//! Finding the replays in a text of JSON: one, an array of them, or several joined.

use std::io::{self, BufRead, Read};

use serde::Deserialize;
use serde_json::Value;

use super::{Fields, RecordError, fault, replay};

/// The most bytes of a replay. Nearly all of one is its animation.
const MAX_BYTES: u64 = 16 << 20;
/// The first key of a text of JSON starts within this many bytes.
const MAX_LEAD: u64 = 4096;

/// Reads just enough to tell whether `source` is JSON, and returns those bytes too.
///
/// PGN's tags and comments start with the same brackets, so the quote of the first key decides.
pub(super) fn starts_as_json(source: impl BufRead) -> Result<(Vec<u8>, bool), RecordError> {
    let mut taken = Vec::new();
    let mut is_in_object = false;
    for byte in source.take(MAX_LEAD).bytes() {
        let byte = byte.map_err(|reason| fault(1 + line_ends(&taken), reason))?;
        taken.push(byte);
        match (is_in_object, byte) {
            (_, b' ' | b'\t' | b'\r' | b'\n') | (false, b'[') => {}
            (false, b'{') => is_in_object = true,
            (true, b'"') => return Ok((taken, true)),
            _ => break,
        }
    }
    Ok((taken, false))
}

fn line_ends(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

/// A reader that knows which line it has reached.
struct Counting<R> {
    source: R,
    line: usize,
}

impl<R: Read> Read for Counting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.line += line_ends(&buffer[..length]);
        Ok(length)
    }
}

/// The replays of a text. serde would read an array whole, so the brackets around them are followed here.
pub(super) struct Replays<R> {
    text: Counting<R>,
    open_arrays: usize,
    count: usize,
}

impl<R: BufRead> Replays<R> {
    pub(super) fn new(source: R) -> Replays<R> {
        Replays { text: Counting { source, line: 1 }, open_arrays: 0, count: 0 }
    }

    /// The next replay as the lines of a record, if there is one.
    pub(super) fn next(&mut self) -> Result<Option<Fields>, RecordError> {
        if !self.reach_object().map_err(|reason| fault(self.text.line, reason))? {
            return Ok(None);
        }
        self.count += 1;
        let first_line = self.text.line;
        // An array of replays is often one line.
        let numbered = |line, count, reason| fault(line, format!("replay {count}: {reason}"));
        let json = self.read_object().map_err(|reason| numbered(self.text.line, self.count, reason))?;
        let fields = replay::fields(&json).map_err(|reason| numbered(first_line, self.count, reason))?;
        Ok(Some(fields.into_iter().map(|(key, value)| (key.into(), (first_line, value))).collect()))
    }

    /// Passes over what lies between replays, and says whether another follows.
    fn reach_object(&mut self) -> io::Result<bool> {
        loop {
            match self.text.source.fill_buf()?.first() {
                Some(b'{') => return Ok(true),
                Some(b' ' | b'\t' | b'\r' | b'\n' | b',') => {}
                Some(b'[') => self.open_arrays += 1,
                Some(b']') if self.open_arrays > 0 => self.open_arrays -= 1,
                Some(_) => {
                    return Err(io::Error::other("something other than a replay follows the last one"));
                }
                None if self.open_arrays > 0 => {
                    return Err(io::Error::other("the array of replays is cut short"));
                }
                None => return Ok(false),
            }
            self.text.read_exact(&mut [0])?;
        }
    }

    fn read_object(&mut self) -> Result<Value, String> {
        let mut limited = self.text.by_ref().take(MAX_BYTES);
        Value::deserialize(&mut serde_json::Deserializer::from_reader(&mut limited)).map_err(|error| {
            if limited.limit() == 0 {
                return format!("it is longer than the limit of {} MiB", MAX_BYTES >> 20);
            }
            // serde counts its lines from the start of this replay.
            let place = format!(" at line {} column {}", error.line(), error.column());
            let reason = error.to_string().replace(&place, "");
            match error.classify() {
                serde_json::error::Category::Io => reason,
                serde_json::error::Category::Eof => "its JSON is cut short".into(),
                _ => format!("its JSON is damaged: {reason}"),
            }
        })
    }
}
