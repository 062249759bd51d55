//! The command that starts an outside engine, and the files that make it the engine that it is.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A program and its arguments.
#[derive(Clone)]
pub(crate) struct EngineCommand {
    pub(super) words: Vec<String>,
    /// The files that the words named when the engine was loaded.
    files: Vec<NamedFile>,
}

#[derive(Clone)]
struct NamedFile {
    word: String,
    path: PathBuf,
    stamp: Stamp,
}

/// A file's length and time, which is enough to notice a rebuild while we run.
type Stamp = (u64, Option<SystemTime>);

fn stamp(path: &Path) -> Option<Stamp> {
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.len(), file.modified().ok()))
}

/// Where the system finds a program.
fn locate(program: &str) -> Option<PathBuf> {
    if program.contains(std::path::is_separator) {
        return Some(program.into());
    }
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(program))
        .find(|path| path.is_file())
}

/// Whether an argument names a file that an engine writes, or is an option for one.
fn is_log(word: &str) -> bool {
    let name = word.rsplit(std::path::is_separator).next().unwrap_or(word).to_lowercase();
    name.split(['-', '_', '.', '='])
        .any(|part| matches!(part, "log" | "logfile" | "out" | "output" | "debug"))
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
    /// `words` starts with the program.
    pub(crate) fn new(words: &[String]) -> EngineCommand {
        let program = locate(&words[0]).map(|path| (words[0].clone(), path));
        let inputs = words
            .windows(2)
            .filter(|pair| !(is_log(&pair[1]) || pair[0].starts_with('-') && is_log(&pair[0])));
        let arguments = inputs.map(|pair| {
            let word = pair[1].rsplit('=').next().unwrap_or(&pair[1]);
            (word.to_owned(), PathBuf::from(word))
        });
        let files = program
            .into_iter()
            .chain(arguments)
            .filter_map(|(word, path)| Some(NamedFile { stamp: stamp(&path)?, word, path }));
        EngineCommand { words: words.to_vec(), files: files.collect() }
    }

    /// The checksum of the program, and of each script or model among its arguments, by the word that names it.
    pub(crate) fn checksums(&self) -> BTreeMap<String, u32> {
        self.files.iter().filter_map(|file| Some((file.word.clone(), checksum(&file.path).ok()?))).collect()
    }

    /// Whether the program itself is no longer the one that was loaded.
    pub(super) fn is_rebuilt(&self) -> bool {
        let program = self.files.first().filter(|file| file.word == self.words[0]);
        program.is_some_and(|program| stamp(&program.path) != Some(program.stamp))
    }
}
