//! Text that people write: reading it however it was saved, and quoting it safely.

use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Reads a text file of at most `limit` bytes. See [`decode`].
pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {} KiB", limit >> 10),
        ));
    }
    decode(&bytes).ok_or_else(|| io::Error::new(io::ErrorKind::InvalidData, "it is not a text file"))
}

/// Decodes UTF-8, UTF-16 with a byte order mark, or else Windows-1252, with any kind of line end.
///
/// No-break spaces become spaces. Returns `None` for binary data.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let fallback =
        if std::str::from_utf8(bytes).is_ok() { encoding_rs::UTF_8 } else { encoding_rs::WINDOWS_1252 };
    let (text, _, _) = fallback.decode(bytes);
    // Files joined with `cat` carry a byte order mark in the middle, and DOS tools end a file with Ctrl-Z.
    let text = text.replace(['\u{feff}', '\u{200b}', '\u{1a}'], "").replace('\u{a0}', " ");
    (!text.contains('\0')).then(|| text.replace("\r\n", "\n").replace('\r', "\n"))
}

/// The lines of `text` that say something, trimmed, with their numbers from 1. Comment lines start with `#`.
pub fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().map(str::trim)).filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
}

/// The words of a list. Spaces, commas, semicolons and the quotes that spreadsheets add all separate them.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || matches!(c, ',' | ';' | '"' | '\u{feff}'))
        .filter(|word| !word.is_empty())
}

/// The items with a space between them.
pub fn join<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(" ")
}

/// `text` with its control characters escaped, so that it stays one line and cannot drive a terminal.
pub fn printable(text: &str) -> String {
    text.chars()
        .map(|c| if c.is_control() { c.escape_default().to_string() } else { c.to_string() })
        .collect()
}

/// The start of `text`, quoted for an error message.
pub fn excerpt(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    format!("`{}{}`", printable(&shown), if shown.len() < text.len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_alike() {
        let utf16: Vec<u8> = "\u{feff}e5 é\r\nd4".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in ["e5 é\nd4".as_bytes(), "\u{feff}e5\u{a0}é\r\nd4".as_bytes(), b"e5 \xe9\rd4", &utf16] {
            assert_eq!(decode(bytes).as_deref(), Some("e5 é\nd4"));
        }
        assert_eq!(decode(b"UTTT\0\x01"), None);
    }

    #[test]
    fn quoted_text_is_short_and_inert() {
        assert_eq!(excerpt("a\x1b[2J\n"), "`a\\u{1b}[2J\\n`");
        assert!(excerpt(&"x".repeat(1000)).len() < 70);
    }
}
