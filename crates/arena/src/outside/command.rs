//! The command that starts an outside engine, and the files that make it the engine that it is.

use std::collections::BTreeMap;
use std::env;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A program and its arguments.
#[derive(Clone)]
pub(crate) struct EngineCommand {
    pub(super) words: Vec<String>,
    /// The program's file, as it was when the engine was loaded.
    program: Option<(PathBuf, Stamp)>,
    /// Each argument and each option's value. Any of them may name a file.
    arguments: Vec<String>,
}

/// A file's length and time, which is enough to notice a rebuild while we run.
pub(crate) type Stamp = (u64, Option<SystemTime>);

pub(crate) fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.len(), file.modified().ok()))
}

/// Where the system finds a program. On Windows, its name may leave out `.exe`.
fn locate(program: &str) -> Option<PathBuf> {
    let folders = match program.contains(std::path::is_separator) {
        true => vec![PathBuf::new()],
        false => env::split_paths(&env::var_os("PATH")?).collect(),
    };
    let names = [format!("{program}{}", env::consts::EXE_SUFFIX), program.to_owned()];
    folders.iter().flat_map(|folder| names.iter().map(|name| folder.join(name))).find(|path| path.is_file())
}

fn checksum(path: &Path) -> io::Result<u32> {
    let mut reader = BufReader::new(File::open(path)?);
    let mut hasher = crc32fast::Hasher::new();
    while let bytes @ [_, ..] = reader.fill_buf()? {
        let length = bytes.len();
        hasher.update(bytes);
        reader.consume(length);
    }
    Ok(hasher.finalize())
}

impl EngineCommand {
    /// `words` starts with the program. `options` are the keys and values that the engine is sent.
    pub(crate) fn new(words: &[String], options: &[(String, String)]) -> EngineCommand {
        let program = locate(&words[0]).and_then(|path| stamp(&path).map(|stamp| (path, stamp)));
        let values =
            words[1..].iter().flat_map(|word| [word.as_str(), word.rsplit('=').next().unwrap_or(word)]);
        let values = values.chain(options.iter().map(|(_, value)| value.as_str()));
        EngineCommand { words: words.to_vec(), program, arguments: values.map(String::from).collect() }
    }

    /// The checksum of the program, and of each file among its arguments, by the word that names it.
    pub(crate) fn checksums(&self) -> BTreeMap<String, u32> {
        let program = self.program.iter().map(|(path, _)| (&self.words[0], path.as_path()));
        let arguments = self.arguments.iter().map(|word| (word, Path::new(word)));
        let files = program.chain(arguments).filter(|(_, path)| path.is_file());
        files.filter_map(|(word, path)| Some((word.clone(), checksum(path).ok()?))).collect()
    }

    /// Whether the program itself is no longer the one that was loaded.
    pub(super) fn is_rebuilt(&self) -> bool {
        self.program.as_ref().is_some_and(|(path, loaded)| stamp(path) != Some(*loaded))
    }
}
