//! Text that people write: reading it however it was saved, and quoting it safely.

use std::borrow::Cow;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// Reads a text file of at most `limit` bytes. See [`decode`].
pub fn read(path: &Path, limit: u64) -> io::Result<String> {
    read_bytes(path, limit).map(|bytes| decode(&bytes))
}

/// Reads a file of at most `limit` bytes.
pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("it is larger than the limit of {} KiB", limit >> 10),
        ));
    }
    Ok(bytes)
}

/// Decodes UTF-8, or what a byte order mark names, and [tidies](tidy) it. A bad byte becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    tidy(&encoding_rs::UTF_8.decode(bytes).0)
}

/// The text that [`decode`] gives, as a stream of UTF-8.
pub fn decoding(source: impl Read) -> impl BufRead {
    let decoded =
        DecodeReaderBytesBuilder::new().encoding(Some(encoding_rs::UTF_8)).bom_override(true).build(source);
    BufReader::new(Tidying { decoded, piece: Cursor::default(), is_after_return: false })
}

/// Tidies a text piece by piece.
struct Tidying<R> {
    /// Each of its reads ends with a whole character.
    decoded: R,
    piece: Cursor<String>,
    /// A `\r\n` may lie across two pieces.
    is_after_return: bool,
}

impl<R: Read> Read for Tidying<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.fill_buf()?.is_empty() {
            let mut bytes = [0; 8192];
            let length = self.decoded.read(&mut bytes)?;
            if length == 0 {
                break;
            }
            let text = String::from_utf8_lossy(&bytes[..length]);
            self.piece =
                Cursor::new(tidy(text.strip_prefix('\n').filter(|_| self.is_after_return).unwrap_or(&text)));
            self.is_after_return = text.ends_with('\r');
        }
        self.piece.read(buffer)
    }
}

/// `text` with plain line ends and spaces, and without the invisible marks that editors leave.
pub fn tidy(text: &str) -> String {
    let mut tidied = String::with_capacity(text.len());
    let mut symbols = text.chars().peekable();
    while let Some(symbol) = symbols.next() {
        match symbol {
            // Files joined with `cat` carry a byte order mark in the middle, and DOS tools end a file with Ctrl-Z.
            '\u{feff}' | '\u{200b}' | '\u{1a}' => {}
            '\u{a0}' => tidied.push(' '),
            '\r' if symbols.peek() == Some(&'\n') => {}
            '\r' => tidied.push('\n'),
            _ => tidied.push(symbol),
        }
    }
    tidied
}

/// A text file's contents in a form that UTF-8 can be added to. Bad bytes stay, since they may be someone's name.
pub fn appendable(bytes: &[u8]) -> Cow<'_, [u8]> {
    let (text, encoding, _) = encoding_rs::UTF_8.decode(bytes);
    if encoding == encoding_rs::UTF_8 { bytes.into() } else { text.into_owned().into_bytes().into() }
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

/// The one of `known` that `typed` may have been meant for: it is a few slips away, or one is the start of the other.
pub fn nearest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed: String = typed.to_lowercase().chars().take(80).collect();
    let slips = |word: &'a str| {
        let lower = word.to_lowercase();
        let shorter = lower.len().min(typed.len());
        let slips = strsim::damerau_levenshtein(&lower, &typed);
        let is_cut = shorter >= 3 && (lower.starts_with(&typed) || typed.starts_with(&lower));
        (is_cut || slips <= shorter.div_ceil(4)).then_some((slips, word))
    };
    known.into_iter().filter_map(slips).min().map(|(_, word)| word)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_encoding_reads_alike() {
        let utf16: Vec<u8> = "\u{feff}e5 é\r\nd4".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in
            ["e5 é\nd4".as_bytes(), "\u{feff}e5\u{a0}é\r\nd4".as_bytes(), "e5 é\rd4".as_bytes(), &utf16]
        {
            assert_eq!(decode(bytes), "e5 é\nd4");
        }
        assert_eq!(decode(b"\xc3\xa9 \xe9"), "é \u{fffd}");
        assert_eq!(appendable(b"\xe9"), &b"\xe9"[..]);
        assert_eq!(appendable(&utf16), "e5 é\r\nd4".as_bytes());
    }

    #[test]
    fn a_stream_reads_as_the_whole_wherever_it_is_cut() {
        let text = "\u{feff}e5\u{a0}é😀\r\n\r\rd4\u{feff}\n\n";
        let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<u8>>();
        let long = text.repeat(3000);
        for bytes in [text.into(), utf16(text), b"a\xe9 \xc3".into(), utf16(&long), long.into_bytes()] {
            for cut in 0..bytes.len().min(40) {
                let (start, rest) = bytes.split_at(cut);
                assert_eq!(io::read_to_string(decoding(start.chain(rest))).unwrap(), decode(&bytes));
            }
        }
    }

    #[test]
    fn quoted_text_is_short_and_inert() {
        assert_eq!(excerpt("a\x1b[2J\n"), "`a\\u{1b}[2J\\n`");
        assert!(excerpt(&"x".repeat(1000)).len() < 70);
    }
}
