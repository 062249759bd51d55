//! Where a model's opening book is found.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use uttt_game::{Book, Rules, text};
use uttt_network::BEST_MODEL;

/// The largest book that is read: about 400,000 lines.
const MAX_BYTES: u64 = 16 << 20;

/// Why a book that exists cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the opening book {0}: {1}; mend it, delete it, or make it again with `uttt book`")]
pub struct BookError(PathBuf, String);

/// The book of the bundled model for `rules`.
pub fn champion_book(rules: Rules) -> Book {
    let text = match rules {
        Rules::Standard => uttt_models::BOOK,
        Rules::Codingame => uttt_models::BOOK_CODINGAME,
    };
    Book::from_text(rules, text).expect("the bundled books are sound")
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

/// The book beside a model that was trained for `rules`; an empty one if there is none.
pub fn load_book(model: &Path, rules: Rules) -> Result<Book, BookError> {
    let path = book_path(model);
    let book = match text::read(&path, MAX_BYTES) {
        Ok(text) => Book::from_text(rules, &text),
        Err(fault) if matches!(fault.kind(), ErrorKind::NotFound | ErrorKind::InvalidFilename) => {
            Ok(Book::default())
        }
        Err(fault) => Err(fault.to_string()),
    };
    book.map_err(|reason| BookError(path, reason))
}
