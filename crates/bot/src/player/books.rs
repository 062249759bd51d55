//! A model's opening book: where it is found, and the line by which it names its model and rules.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use uttt_files::text;
use uttt_game::{Book, Rules};
use uttt_network::{BEST_MODEL, Model};

/// The largest book that is read: about 400,000 lines.
const MAX_BYTES: u64 = 16 << 20;

/// Why a book that exists cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BookError {
    /// It is damaged, for this reason.
    #[error("cannot read the opening book {0}: {1}; mend it, delete it, or make it again with `uttt book`")]
    Unreadable(PathBuf, String),
    /// It names another model.
    #[error(
        "the opening book {0} was made for another model, so it is not used; make it again with `uttt book --force`"
    )]
    OtherModel(PathBuf),
}

/// A model's book, which is empty if it has none. A fault counts only once the book is wanted.
pub type FoundBook = Result<Book, BookError>;

/// The text of a file that holds `book` for `model` alone.
pub fn book_text(book: &Book, model: &Model) -> String {
    format!("# model: {:08x}, rules: {}\n{book}", model.fingerprint(), book.rules())
}

/// The fingerprint and the rules in the line that [`book_text`] starts with.
fn owner(line: &str) -> Option<(u32, Rules)> {
    let line = line.trim().strip_prefix('#')?.to_lowercase().replace(':', " ");
    let ["model", model, "rules", rules] = Vec::from_iter(text::words(&line))[..] else { return None };
    Some((u32::from_str_radix(model, 16).ok()?, rules.parse().ok()?))
}

/// Reads the `text` of the book at `path`. One that names no model is for any, under that model's rules.
pub(crate) fn parse_book(text: &str, path: &Path, model: &Model) -> FoundBook {
    let rules = match text.lines().find_map(owner) {
        Some((fingerprint, _)) if fingerprint != model.fingerprint() => {
            return Err(BookError::OtherModel(path.into()));
        }
        Some((_, rules)) => rules,
        None => model.rules(),
    };
    Book::from_text(rules, text).map_err(|reason| BookError::Unreadable(path.into(), reason))
}

/// The place of the book of a model file, a checkpoint or a run directory.
pub fn book_path(model: &Path) -> PathBuf {
    let file = if model.is_dir() { model.join(BEST_MODEL) } else { model.to_owned() };
    // A model may have any name, even that of a book.
    if file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("uttt")) {
        file.with_extension("book")
    } else {
        file.with_added_extension("book")
    }
}

/// The book beside `model`, which was read from `source`.
pub fn load_book(source: &Path, model: &Model) -> FoundBook {
    let path = book_path(source);
    match text::read(&path, MAX_BYTES) {
        Ok(text) => parse_book(&text, &path, model),
        Err(fault) if matches!(fault.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
            Ok(Book::new(model.rules()))
        }
        Err(fault) => Err(BookError::Unreadable(path, fault.to_string())),
    }
}
