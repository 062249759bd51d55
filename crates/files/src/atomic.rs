//! Writing a file so that a crash cannot spoil it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// The start of the name of a file that is still being written.
pub const TEMPORARY_PREFIX: &str = ".uttt-tmp-";

/// The most symbolic links in a chain, as on Linux.
const MAX_LINKS: usize = 40;

/// Replaces the file at `path`. After a crash or a full disk, it holds either its old bytes or all the new ones.
///
/// A symbolic link is followed, and a file keeps its permissions.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_atomically_from(path, bytes)
}

/// Where a chain of symbolic links ends, whether or not anything is there yet.
fn target(path: &Path) -> io::Result<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let Ok(next) = path.read_link() else { return Ok(path) };
        path.pop();
        path.push(next);
    }
    Err(io::Error::other("its symbolic links go round in a circle"))
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn temporary_in(folder: &Path) -> io::Result<tempfile::NamedTempFile> {
    folder.metadata()?;
    // `create_new` gives the usual permissions; tempfile's own are for the owner alone.
    tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))
}

/// Fails if [`write_atomically`] would for a lasting reason, so that long work can be refused before it starts.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match path.metadata() {
        Ok(existing) if existing.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(existing) if !existing.is_file() => Ok(()),
        Err(fault) if fault.kind() != io::ErrorKind::NotFound => Err(fault),
        _ if path.as_os_str().to_string_lossy().ends_with(std::path::is_separator) => {
            Err(io::ErrorKind::IsADirectory.into())
        }
        _ => temporary_in(folder_of(&target(path)?)).map(drop),
    }
}

/// As [`write_atomically`], with bytes that need not fit in memory.
pub fn write_atomically_from(path: &Path, mut contents: impl Read) -> io::Result<()> {
    let existing = path.metadata().ok();
    // Renaming over a device, such as /dev/stdout, would replace the device.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return io::copy(&mut contents, &mut File::create(path)?).map(drop);
    }
    let path = &target(path)?;
    let folder = folder_of(path);
    let mut file = temporary_in(folder)?;
    if let Some(existing) = existing {
        // Some file systems have no permissions to set.
        let _ = file.as_file().set_permissions(existing.permissions());
    }
    io::copy(&mut contents, file.as_file_mut())?;
    file.as_file().sync_all()?;
    // On Windows, tempfile's own rename fails if anyone has the old file open.
    fs::rename(file.path(), path)?;
    file.disable_cleanup(true);
    // Not every system can sync a folder; there the rename is as durable as it can be made.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
