//! The positions that games start from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uttt_bot::classic::Classic;
use uttt_bot::player::BuiltInBot;
use uttt_files::text;
use uttt_game::{Game, Rng, Rules, RulesChoice, Symmetry, movetext};
use uttt_search::Limit;

/// The largest openings file.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Where a tournament's openings come from. Each is played twice, with the sides swapped.
#[derive(Clone, Debug, PartialEq)]
pub enum Openings {
    /// Random moves from the tournament's seed.
    Seeded,
    /// These, in order, and round again if there are too few.
    Listed(OpeningList),
}

/// A fault in an openings file.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the openings in {path}: {reason}")]
pub struct OpeningsError {
    path: PathBuf,
    reason: String,
}

/// The lines of an openings file, all of which are sound. They stay text, since a game takes twenty times the memory.
#[derive(Clone, Debug, PartialEq)]
pub struct OpeningList {
    text: Arc<String>,
    rules: Rules,
    count: usize,
    /// The checksum of the openings, however they were written.
    checksum: u32,
}

impl OpeningList {
    /// The number of openings.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The openings in order.
    pub fn games(&self) -> impl Iterator<Item = Game> + Send + '_ {
        parse_lines(&self.text, self.rules).map(|game| game.expect("the lines were checked"))
    }
}

/// Reads moves, or a position and perhaps `moves` after it.
fn parse_opening(line: &str, rules: Rules) -> Result<Game, String> {
    let line = line
        .trim_matches(|symbol: char| symbol.is_whitespace() || matches!(symbol, ',' | ';' | '"'))
        .to_ascii_lowercase();
    let is_position =
        line.matches('/').count() >= 8 || text::words(&line).next().is_some_and(|word| word.len() > 80);
    let game = if is_position && !movetext::is_link(&line) {
        let (start, moves) = line.split_once(" moves").unwrap_or((&line, ""));
        let start = start.trim_start_matches("position").trim_start().trim_start_matches("fen");
        RulesChoice::from(rules).read_game(Some(start), moves)?
    } else {
        RulesChoice::from(rules).read_game(None, &line)?
    };
    if game.position().is_over() { Err("the game is already over".into()) } else { Ok(game) }
}

fn parse_lines(text: &str, rules: Rules) -> impl Iterator<Item = Result<Game, String>> + Send + '_ {
    let lines = text::lines(text).map(|(number, line)| (number, without_comment(line)));
    let lines = lines.filter(|(_, line)| text::words(line).next().is_some());
    lines.map(move |(number, line)| {
        parse_opening(line, rules).map_err(|fault| format!("line {number}: {fault}"))
    })
}

/// A comment starts at a `#` that begins a word or a cell. Within a word, as in ultimattt's positions, it is none.
fn without_comment(line: &str) -> &str {
    let starts_comment = |&(place, _): &(usize, &str)| {
        let before = line[..place].trim_end_matches('"');
        let is_ultimattt = before.matches(';').count() == 1 && before.starts_with(['x', 'o', 'X', 'O']);
        before.is_empty() || before.ends_with([' ', '\t', ',', ';']) && !is_ultimattt
    };
    line.match_indices('#').find(starts_comment).map_or(line, |(place, _)| &line[..place])
}

impl Openings {
    /// Every game starts on the empty board.
    pub fn none(rules: Rules) -> Openings {
        Openings::parse("startpos".into(), rules).expect("that is the empty board")
    }

    /// Reads a file with an opening on each line, as moves or as a position.
    pub fn load(path: &Path, rules: Rules) -> Result<Openings, OpeningsError> {
        let text = text::read(path, MAX_FILE_BYTES).map_err(|fault| fault.to_string());
        text.and_then(|text| Openings::parse(text, rules))
            .map_err(|reason| OpeningsError { path: path.to_owned(), reason })
    }

    /// Reads the text of an openings file.
    pub fn parse(text: String, rules: Rules) -> Result<Openings, String> {
        let mut count = 0;
        let mut checksum = crc32fast::Hasher::new();
        for game in parse_lines(&text, rules) {
            let game = game?;
            count += 1;
            checksum.update(format!("{} {}\n", game.start(), game.notation()).as_bytes());
        }
        if count == 0 {
            return Err("there are none; write one on each line, such as `e5 d4`".into());
        }
        Ok(Openings::Listed(OpeningList {
            text: Arc::new(text),
            rules,
            count,
            checksum: checksum.finalize(),
        }))
    }

    /// The openings in order, without end. The first ones do not depend on how many are taken.
    pub(crate) fn sequence(&self, rules: Rules, seed: u64) -> Box<dyn Iterator<Item = Game> + Send + '_> {
        match self {
            Openings::Seeded => Box::new(seeded(rules, seed)),
            Openings::Listed(list) => Box::new(std::iter::repeat(()).flat_map(|()| list.games())),
        }
    }

    /// Text that changes when the openings do.
    pub(crate) fn identity(&self) -> String {
        match self {
            Openings::Seeded => "seeded".into(),
            Openings::Listed(list) => format!("{} listed ({:08x})", list.count, list.checksum),
        }
    }
}

/// Random openings that differ even under symmetry, and that a shallow Jardinero finds level.
fn seeded(rules: Rules, seed: u64) -> impl Iterator<Item = Game> {
    const LENGTH: usize = 4;
    const LEVEL: std::ops::Range<f32> = 0.4..0.6;
    let mut rng = Rng::derive(seed, &[u64::from_le_bytes(*b"openings")]);
    let mut judge = BuiltInBot::classic(Classic::Jardinero, 0);
    let mut seen = HashSet::new();
    let attempt = move || {
        // Each move more gives about eight times the choice, and is added well before the openings run out.
        let length = LENGTH + (seen.len() / 400).max(1).ilog(8) as usize;
        let mut game = Game::new(rules);
        for _ in 0..length {
            game.play(rng.legal_move(game.position())?).ok()?;
        }
        let is_new = seen.insert(Symmetry::canonical_key(game.position()));
        (is_new && LEVEL.contains(&judge.analyze(game.position(), Limit::Depth(3))?.wdl?.score()))
            .then_some(game)
    };
    std::iter::repeat_with(attempt).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seeded_openings_differ_even_under_symmetry() {
        let openings: Vec<Game> = seeded(Rules::Standard, 1).take(10_000).collect();
        let images = |game: &Game| {
            Symmetry::ALL.map(|symmetry| symmetry.position(game.position()).to_string()).into_iter().min()
        };
        assert_eq!(openings.iter().map(images).collect::<HashSet<_>>().len(), 10_000);
        assert_ne!(openings[..5], seeded(Rules::Standard, 2).take(5).collect::<Vec<_>>());
    }

    #[test]
    fn a_file_reads_the_same_however_it_is_saved() {
        let read = |bytes: &[u8]| {
            Openings::parse(text::decode(bytes), Rules::Standard).map(|openings| openings.identity())
        };
        let clean = read(b"e5 d4\n9/9/9/5x3/9/9/9/9/9 o 2\n").unwrap();
        assert_eq!(
            read(b"\xef\xbb\xbf# mine\r\n\r\n E5,D4, # good\r\n,,\r\n9/9/9/5X3/9/9/9/9/9  O 2").unwrap(),
            clean
        );
        for text in [
            "startpos moves e5 d4\t# a tab\n9/9/9/5x3/9/9/9/9/9 o 2,",
            "1. e5 d4;;\n\"9/9/9/5x3/9/9/9/9/9 o 2\";\"# a cell\"",
            "https://uttt.ai/init?actions=x40o36\nposition fen 9/9/9/5x3/9/9/9/9/9 o 2 moves",
        ] {
            assert_eq!(read(text.as_bytes()).unwrap(), clean, "{text}");
        }
        assert_eq!(read(b"startpos").unwrap(), Openings::none(Rules::Standard).identity());
        assert_eq!(without_comment("X;#.#@.....;… # note"), "X;#.#@.....;… ");
        assert!(read(b"e5\n\ne5 a1").unwrap_err().starts_with("line 3: move 2: a1 is illegal"));
        assert!(read(b"# nothing\n").unwrap_err().contains("none"));
    }
}
