//! A file that a command is to write.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use uttt_files::{check_writable, write_atomically};

use crate::args::MAX_TEXT_BYTES;

/// A place that was found free and writable before the work began.
pub(crate) struct OutFile(PathBuf);

impl OutFile {
    /// Refuses to replace a file, unless what it holds `is_ours` or the user has said `--force`. It makes the file's folder.
    pub(crate) fn claim(path: &Path, force: bool, is_ours: impl Fn(&[u8]) -> bool) -> Result<OutFile> {
        let existing = path.metadata().map_or(0, |file| if file.is_file() { file.len() } else { 0 });
        let may_go = || existing <= MAX_TEXT_BYTES && std::fs::read(path).is_ok_and(|old| is_ours(&old));
        if existing > 0 && !force && !may_go() {
            bail!(
                "{} exists and holds something else; choose another name, or replace it with --force",
                path.display()
            );
        }
        let file = OutFile(path.into());
        let folder = std::fs::create_dir_all(path.parent().unwrap_or(path));
        folder.and_then(|()| check_writable(path)).with_context(|| file.refusal())?;
        Ok(file)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    /// What an error in writing it starts with.
    pub(crate) fn refusal(&self) -> String {
        format!("cannot write {}", self.0.display())
    }

    pub(crate) fn write(&self, bytes: &[u8]) -> Result<()> {
        write_atomically(&self.0, bytes).with_context(|| self.refusal())
    }
}
