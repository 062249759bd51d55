//! Saving a game in progress among the records of a file.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use uttt_files::text;
use uttt_files::{check_writable, write_atomically};
use uttt_game::{Record, Rules, RulesChoice};

use crate::args::MAX_TEXT_BYTES;

/// The files that one game is saved in, each with the text that it was last given.
#[derive(Default)]
pub(crate) struct RecordFiles(HashMap<PathBuf, String>);

fn refusal(path: &Path) -> String {
    format!("cannot save the game in {}", path.display())
}

/// The contents of a file that a record may be added to.
pub(crate) fn earlier_records(path: &Path) -> Result<Vec<u8>> {
    let read = || {
        check_writable(path)?;
        let bytes = match text::read_bytes(path, MAX_TEXT_BYTES) {
            Err(missing) if missing.kind() == io::ErrorKind::NotFound => Vec::new(),
            bytes => bytes?,
        };
        // The rules of its games do not matter here.
        Record::parse_all(&text::decode(&bytes), RulesChoice::new(None, [Rules::Standard]))
            .context("it holds something other than game records")?;
        anyhow::Ok(text::appendable(&bytes).into_owned())
    };
    read().with_context(|| refusal(path))
}

impl RecordFiles {
    /// Adds `record` to the end of the file, in place of what this game left there before.
    pub(crate) fn save(&mut self, record: &Record, path: &Path) -> Result<()> {
        let mut bytes = earlier_records(path)?;
        if let Some(own) = path.canonicalize().ok().and_then(|path| self.0.get(&path)) {
            let is_own = |&start: &usize| {
                bytes[start..]
                    .strip_prefix(own.as_bytes())
                    .is_some_and(|rest| matches!(rest, [] | [b'\n', ..]))
            };
            if let Some(start) = (0..bytes.len()).rev().find(is_own) {
                bytes.drain(start..bytes.len().min(start + own.len() + 1));
            }
        }
        let others = bytes.trim_ascii_end();
        let text = record.to_string();
        let gap = if others.is_empty() { "" } else { "\n\n" };
        write_atomically(path, &[others, gap.as_bytes(), text.as_bytes()].concat())
            .with_context(|| refusal(path))?;
        self.0.insert(path.canonicalize().unwrap_or_else(|_| path.into()), text);
        Ok(())
    }
}
