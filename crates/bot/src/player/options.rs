//! The options of a network's search, by the names that every interface gives them.

use std::ops::RangeInclusive;

use uttt_files::text::{excerpt, nearest, printable};
use uttt_search::{Search, SearchConstants};

use crate::player::Level;
use crate::player::variety::USUAL_VARIETY;

/// The key of the option for the threads of one search.
pub const THREADS: &str = "threads";

/// The key of the option for a search's memory, in MiB.
pub const MEMORY: &str = "memory";

/// The key of the option for the opening book.
pub const BOOK: &str = "book";

/// The key of the option for a [`Level`].
pub const LEVEL: &str = "level";

const TEMPERATURE: &str = "temperature";
const VARIETY: &str = "variety";
/// The value that leaves an option to the circumstances.
const AUTO: &str = "auto";

/// The values of the option for the book.
const BOOK_USES: [(&str, Option<bool>); 3] = [("on", Some(true)), ("off", Some(false)), (AUTO, None)];

/// Why an option cannot be set.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct OptionError(pub(crate) String);

impl OptionError {
    /// The error for a key that is none of the `known` ones.
    pub fn unknown<'a>(key: &str, known: impl IntoIterator<Item = &'a str>) -> OptionError {
        let known = Vec::from_iter(known);
        let advice = match nearest(key, known.iter().copied()) {
            Some(nearest) => format!("the closest is `{}`", printable(nearest)),
            None if known.is_empty() => "this player takes none".into(),
            None => format!("there are {}", printable(&known.join(", "))),
        };
        OptionError(format!("there is no option {}; {advice}", excerpt(key)))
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
    pub book: Option<bool>,
    /// How well it plays. With `None`, as well as its limit allows.
    pub(crate) level: Option<Level>,
    /// The temperature at which its move is drawn; 0 for none.
    pub(crate) temperature: f32,
    /// The percentage points that a drawn move may give up. With `None`, that depends on its level and its opponent.
    pub(crate) variety: Option<f32>,
    /// Whether it plays a person.
    pub(crate) faces_person: bool,
    /// The numbers that tune it.
    pub constants: SearchConstants,
}

impl Default for SearchOptions {
    fn default() -> SearchOptions {
        SearchOptions {
            threads: 1,
            memory: Search::DEFAULT_MEMORY,
            book: None,
            level: None,
            temperature: 0.0,
            variety: None,
            faces_person: false,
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

    /// Its level, if one is stated.
    pub fn level(&self) -> Option<Level> {
        self.level
    }

    /// Its level, if that holds it back.
    pub(crate) fn handicap(&self) -> Option<Level> {
        self.level.filter(|&level| level != Level::FULL)
    }

    /// The temperature in force: its own, or else its level's, unless it has a variety of its own.
    pub(crate) fn temperature(&self) -> f32 {
        let level = self.level.filter(|_| self.temperature == 0.0 && self.variety.is_none());
        level.map_or(self.temperature, Level::temperature)
    }

    /// The variety in force. Unless that is stated, a bare policy outside the levels has none.
    pub(crate) fn variety(&self, searches: bool) -> f32 {
        let is_wanted = self.handicap().is_some() || self.faces_person && searches;
        self.variety.unwrap_or(if is_wanted && self.temperature() == 0.0 { USUAL_VARIETY } else { 0.0 })
    }

    /// Whether it plays from its book. Unless it is told, it does in timed games in which it is to play its best.
    pub(crate) fn uses_book(&self, is_timed_game: bool) -> bool {
        self.book.unwrap_or(is_timed_game && self.plays_its_best())
    }

    /// Whether it plays the best move that it finds, with no level, temperature or variety to hold it back.
    pub fn plays_its_best(&self) -> bool {
        self.handicap().is_none() && self.temperature == 0.0 && self.variety(true) == 0.0
    }

    /// Every option.
    pub fn list(&self) -> Vec<PlayerOption> {
        let book = BOOK_USES.iter().find(|(_, book)| *book == self.book).map_or(AUTO, |(word, _)| word);
        let own = [
            (THREADS, self.threads.to_string()),
            (MEMORY, self.memory.to_string()),
            (BOOK, book.into()),
            (LEVEL, self.level.unwrap_or(Level::FULL).number().to_string()),
            (TEMPERATURE, self.temperature.to_string()),
            (VARIETY, self.variety.map_or(AUTO.into(), |points| points.to_string())),
        ];
        let constants = SearchConstants::ALL
            .iter()
            .map(|constant| (constant.name, constant.get(self.constants).to_string()));
        own.into_iter().chain(constants).map(|(key, value)| PlayerOption { key, value }).collect()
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
        let outside = |range: &RangeInclusive<f32>| {
            refusal(format!("a number from {} to {}", range.start(), range.end()))
        };
        let number = |range: RangeInclusive<f32>| {
            value.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| outside(&range))
        };
        match key.as_str() {
            THREADS => self.threads = count(SearchOptions::MAX_THREADS)?,
            MEMORY => self.memory = count(SearchOptions::MAX_MEMORY)?,
            BOOK => {
                let book = BOOK_USES.iter().find(|(word, _)| value.eq_ignore_ascii_case(word));
                self.book = book.ok_or_else(|| refusal("on, off or auto".into()))?.1;
            }
            LEVEL => self.level = Level::new(count(Level::FULL.number())?),
            TEMPERATURE => self.temperature = number(0.0..=100.0)?,
            VARIETY if value.eq_ignore_ascii_case(AUTO) => self.variety = None,
            VARIETY => self.variety = Some(number(0.0..=100.0)?),
            _ => {
                let Some(constant) = SearchConstants::ALL.iter().find(|constant| constant.name == key) else {
                    return Err(OptionError::unknown(&key, self.list().iter().map(|option| option.key)));
                };
                let changed = value.parse().ok().and_then(|number| constant.set(self.constants, number));
                self.constants = changed.ok_or_else(|| outside(&constant.range))?;
            }
        }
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
                THREADS | MEMORY | LEVEL => "3",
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
            ("level", "13", "from 1 to 12"),
            ("temperature", "nan", "from 0 to 100"),
            ("variety", "-1", "from 0 to 100"),
            ("caution", "", "from 0 to 100"),
        ] {
            let mut options = SearchOptions::default();
            assert!(options.set(key, value).unwrap_err().to_string().contains(message), "{key}");
            assert_eq!(options, SearchOptions::default());
        }
    }
}
