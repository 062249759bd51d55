//! Going through a file of records one at a time, since it may be far larger than its games' figures.

use std::error::Error;
use std::io::BufRead;

use uttt_files::text;

const HEADER: &str = "uttt-record";

/// How a file of records ends.
pub(super) struct End {
    /// The bytes before a last record that a crash cut short.
    pub(super) sound_length: u64,
    /// Whether those bytes end a line, so that a record can follow them.
    pub(super) is_closed: bool,
}

/// A line without its spaces and its case.
fn squeezed(line: &[u8]) -> String {
    text::decode(line).to_ascii_lowercase().replace(char::is_whitespace, "")
}

fn lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_inclusive(|byte| matches!(byte, b'\n' | b'\r'))
}

/// Gives `visit` the text of each whole record, and the number of lines before it.
pub(super) fn scan(
    mut input: impl BufRead,
    mut visit: impl FnMut(&str, usize) -> Result<(), Box<dyn Error>>,
) -> Result<End, Box<dyn Error>> {
    let mut record = Vec::new();
    let mut has_header = false;
    let mut offset = 0;
    let mut lines_before = 0;
    let mut chunk = Vec::new();
    while input.read_until(b'\n', &mut chunk)? > 0 {
        for line in lines(&chunk) {
            let is_header = line.len() >= HEADER.len()
                && line.iter().any(|byte| matches!(byte, b'u' | b'U'))
                && squeezed(line).starts_with(HEADER);
            if is_header && has_header {
                let text = text::decode(&record);
                visit(&text, lines_before)?;
                lines_before += text.lines().count();
                offset += record.len();
                record.clear();
            }
            has_header |= is_header;
            record.extend_from_slice(line);
        }
        chunk.clear();
    }
    let sound = without_torn_record(&record);
    visit(&text::decode(sound), lines_before)?;
    Ok(End {
        sound_length: (offset + sound.len()) as u64,
        is_closed: sound.last().is_none_or(|&last| last == b'\n'),
    })
}

/// The end of a file without what a crash cut short. A whole record ends with its result.
fn without_torn_record(bytes: &[u8]) -> &[u8] {
    // A power cut can leave zeros where the last write should be.
    let bytes = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let mut whole = 0;
    let mut offset = 0;
    for line in lines(bytes) {
        offset += line.len();
        if matches!(squeezed(line).as_str(), "result:x" | "result:o" | "result:draw") {
            whole = offset;
        }
    }
    // Anything else at the end is left for the parser to name.
    let tail = squeezed(&bytes[whole..]);
    let is_torn = !tail.is_empty() && (tail.starts_with(HEADER) || HEADER.starts_with(&tail));
    if is_torn { &bytes[..whole] } else { bytes }
}
