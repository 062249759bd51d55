//! The lines of a file of records, read as they are needed.

use std::collections::VecDeque;
use std::io::{BufRead, Read};

use uttt_files::text;

use super::{RecordError, fault};

/// The most bytes of a line, and of a record.
pub(super) const MAX_BYTES: usize = 1 << 20;

/// A trimmed line of text, with its number.
pub(super) type Line = (usize, String);

pub(super) fn too_long(line: usize, what: &str) -> RecordError {
    fault(line, format!("this {what} is longer than the limit of {} MiB", MAX_BYTES >> 20))
}

/// The lines that [`text::lines`] would give.
pub(super) struct Lines<R> {
    source: R,
    /// How many lines the source has given.
    count: usize,
    is_exhausted: bool,
    waiting: VecDeque<Line>,
}

impl<R: BufRead> Lines<R> {
    pub(super) fn new(source: R) -> Lines<R> {
        Lines { source, count: 0, is_exhausted: false, waiting: VecDeque::new() }
    }

    pub(super) fn next(&mut self) -> Result<Option<Line>, RecordError> {
        while self.waiting.is_empty() && !self.is_exhausted {
            self.count += 1;
            let mut bytes = Vec::new();
            let read = self.source.by_ref().take(MAX_BYTES as u64 + 1).read_until(b'\n', &mut bytes);
            self.is_exhausted = read.map_err(|reason| fault(self.count, reason))? == 0;
            if bytes.len() > MAX_BYTES {
                return Err(too_long(self.count, "line"));
            }
            let line = String::from_utf8_lossy(&bytes);
            self.waiting.extend(text::lines(&line).map(|(_, line)| (self.count, line.into())));
        }
        Ok(self.waiting.pop_front())
    }

    /// The next lines, until they are longer than a record may be.
    pub(super) fn block(&mut self) -> Result<Vec<Line>, RecordError> {
        let mut block = Vec::new();
        let mut bytes = 0;
        while bytes <= MAX_BYTES
            && let Some(line) = self.next()?
        {
            bytes += line.1.len();
            block.push(line);
        }
        Ok(block)
    }

    /// Has these lines, the last that were taken, come again.
    pub(super) fn put_back(&mut self, lines: impl IntoIterator<Item = Line, IntoIter: DoubleEndedIterator>) {
        lines.into_iter().rev().for_each(|line| self.waiting.push_front(line));
    }

    /// Whether it is known that no line follows.
    pub(super) fn is_at_end(&self) -> bool {
        self.is_exhausted && self.waiting.is_empty()
    }
}
