//! Our side of the two engine protocols: any [`Player`](uttt_bot::player::Player) as a program that reads and writes lines.

pub mod codingame;
pub mod ugi;

use std::io::{self, BufRead, Read};

/// The longest line that either end of a protocol may send. A whole game takes under 300 bytes.
const MAX_LINE: usize = 64 << 10;

/// Why a conversation ended early.
#[derive(Debug, thiserror::Error)]
pub enum ProtocolError {
    /// Reading or writing failed.
    #[error("{0}")]
    Io(#[from] io::Error),
    /// The other end sent something that cannot be followed.
    #[error("{0}")]
    Input(String),
    /// The player failed.
    #[error("{0}")]
    Player(#[from] uttt_bot::player::PlayerError),
}

/// The next line that is not blank, trimmed, or `None` at the end. A line longer than 64 KiB is an error.
pub fn read_line(input: &mut impl BufRead) -> io::Result<Option<String>> {
    loop {
        let mut bytes = Vec::new();
        if input.by_ref().take(MAX_LINE as u64 + 1).read_until(b'\n', &mut bytes)? == 0 {
            return Ok(None);
        }
        if bytes.len() > MAX_LINE {
            return Err(io::Error::new(
                io::ErrorKind::InvalidData,
                "a line is longer than the limit of 64 KiB",
            ));
        }
        let text = String::from_utf8_lossy(&bytes);
        let line = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
        if !line.is_empty() {
            return Ok(Some(line.to_owned()));
        }
    }
}
