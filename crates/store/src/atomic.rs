//! Writing a file so that a crash cannot spoil it.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

/// The start of the name of a file that is still being written.
pub const TEMPORARY_PREFIX: &str = ".uttt-tmp-";

/// Replaces the file at `path`. After a crash or a full disk, it holds either its old bytes or all the new ones.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // Renaming over a link would replace the link, and over a device such as /dev/stdout the device.
    if path.metadata().is_ok_and(|existing| !existing.is_file()) {
        return std::fs::write(path, bytes);
    }
    let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    folder.metadata()?;
    // `create_new` gives the usual permissions; tempfile's own are for the owner alone.
    let mut file =
        tempfile::Builder::new().prefix(TEMPORARY_PREFIX).make_in(folder, |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    // Not every system can sync a folder; there the rename is as durable as it can be made.
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
    Ok(())
}
