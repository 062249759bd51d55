//! The options of a network's search, by the names that every interface gives them.

use uttt_game::text::{excerpt, nearest, printable};
use uttt_search::{Search, SearchConstants};

/// The key of the option for the threads of one search.
pub const THREADS: &str = "threads";

/// The key of the option for a search's memory, in MiB.
pub const MEMORY: &str = "memory";

/// The key of the option for the opening book.
pub const BOOK: &str = "book";

/// The values of that option.
const BOOK_USES: [(&str, Option<bool>); 3] = [("on", Some(true)), ("off", Some(false)), ("auto", None)];

/// Why an option cannot be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(String);

impl OptionError {
    /// The error for a key that is none of the `known` ones.
    pub fn unknown<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> OptionError {
        OptionError(match nearest(key, known) {
            Some(nearest) => {
                format!("there is no option {}; the closest is `{}`", excerpt(key), printable(nearest))
            }
            None => format!("there is no option {}; this player takes none", excerpt(key)),
        })
    }
}

/// An option with its value.
#[derive(Clone, Debug, PartialEq)]
pub struct PlayerOption {
    /// Its key.
    pub key: &'static str,
    /// Its value, as it would be written.
    pub value: String,
}

/// How a network's search plays.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchOptions {
    /// The threads of one search.
    pub threads: usize,
    /// The cap on its memory, in MiB.
    pub memory: usize,
    /// Whether it plays from its book. With `None`, it does in timed games.
    pub(crate) book: Option<bool>,
    /// The numbers that tune it.
    pub constants: SearchConstants,
}

impl Default for SearchOptions {
    fn default() -> SearchOptions {
        SearchOptions {
            threads: 1,
            memory: Search::DEFAULT_MEMORY,
            book: None,
            constants: SearchConstants::default(),
        }
    }
}

impl SearchOptions {
    /// The most threads of one search.
    pub const MAX_THREADS: usize = Search::MAX_THREADS;
    /// Its usual memory, in MiB.
    pub const DEFAULT_MEMORY: usize = Search::DEFAULT_MEMORY;
    /// The most memory that it can use, in MiB.
    pub const MAX_MEMORY: usize = 1 << 16;

    /// Every option.
    pub fn list(&self) -> Vec<PlayerOption> {
        let threads = PlayerOption { key: THREADS, value: self.threads.to_string() };
        let memory = PlayerOption { key: MEMORY, value: self.memory.to_string() };
        let book = BOOK_USES.iter().filter(|(_, book)| *book == self.book);
        let book = book.map(|&(word, _)| PlayerOption { key: BOOK, value: word.into() });
        let constants = SearchConstants::ALL.iter().map(|constant| PlayerOption {
            key: constant.name,
            value: constant.get(self.constants).to_string(),
        });
        [threads, memory].into_iter().chain(book).chain(constants).collect()
    }

    /// Sets one option. Its key may be in either case, and have `-` for `_`.
    pub fn set(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        let key = key.trim().to_lowercase().replace('-', "_");
        let value = value.trim();
        let refusal =
            |allowed: String| OptionError(format!("{key} must be {allowed}, not {}", excerpt(value)));
        let count = |most: usize| {
            let count = value.parse().ok().filter(|count| (1..=most).contains(count));
            count.ok_or_else(|| refusal(format!("from 1 to {most}")))
        };
        match key.as_str() {
            THREADS => return count(SearchOptions::MAX_THREADS).map(|count| self.threads = count),
            MEMORY => return count(SearchOptions::MAX_MEMORY).map(|count| self.memory = count),
            BOOK => {
                let book = BOOK_USES.iter().find(|(word, _)| value.eq_ignore_ascii_case(word));
                return book
                    .map(|&(_, book)| self.book = book)
                    .ok_or_else(|| refusal("on, off or auto".into()));
            }
            _ => {}
        }
        let Some(constant) = SearchConstants::ALL.iter().find(|constant| constant.name == key) else {
            return Err(OptionError::unknown(&key, self.list().iter().map(|option| option.key)));
        };
        let changed = value.parse().ok().and_then(|number| constant.set(self.constants, number));
        let range = &constant.range;
        self.constants =
            changed.ok_or_else(|| refusal(format!("a number from {} to {}", range.start(), range.end())))?;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_option_changes_itself_alone() {
        let defaults = SearchOptions::default().list();
        for (place, option) in defaults.iter().enumerate() {
            let value = match option.key {
                THREADS | MEMORY => "3",
                BOOK => "off",
                _ => "0.75",
            };
            let mut options = SearchOptions::default();
            options.set(&option.key.to_uppercase().replace('_', "-"), value).unwrap();
            let mut expected = defaults.clone();
            expected[place].value = value.into();
            assert_eq!(options.list(), expected);
        }
    }

    #[test]
    fn a_bad_option_is_refused_and_changes_nothing() {
        for (key, value, message) in [
            ("explortion", "1", "the closest is `exploration`"),
            ("thread", "2", "the closest is `threads`"),
            ("threads", "0", "from 1 to 64"),
            ("exploration", "nan", "from 0 to 100"),
            ("exploration", "-1", "from 0 to 100"),
            ("memory", "0", "from 1 to 65536"),
            ("book", "yes", "on, off or auto"),
            ("caution", "", "from 0 to 100"),
        ] {
            let mut options = SearchOptions::default();
            assert!(options.set(key, value).unwrap_err().to_string().contains(message), "{key}");
            assert_eq!(options, SearchOptions::default());
        }
    }
}
