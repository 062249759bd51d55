//! The positions that games start from.

mod lines;
mod records;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use uttt_bot::classic::Classic;
use uttt_bot::player::BuiltInBot;
use uttt_files::text;
use uttt_game::{Game, Rng, Rules, RulesChoice, Symmetry};
use uttt_search::Limit;

/// The largest openings file.
const MAX_FILE_BYTES: u64 = 64 << 20;
/// The most positions of [`Openings::starts`]: about 20,000 games.
const MAX_STARTS: usize = 1_000_000;

const NO_OPENINGS: &str = "there are none; write one on each line, such as `e5 d4`, or give game records";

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
    /// The rules of some records that they came from, if those are not their own.
    overruled: Option<Rules>,
}

impl OpeningList {
    /// Reads a file of records, or one with an opening on each line, as moves or as a position.
    ///
    /// Records that agree on their rules count as an input that states them.
    pub fn load(path: &Path, choice: RulesChoice) -> Result<OpeningList, OpeningsError> {
        read(path, |text| OpeningList::parse(text, choice))
    }

    fn parse(text: String, choice: RulesChoice) -> Result<OpeningList, String> {
        let usual = choice.decide(None);
        if !records::are_in(&text) {
            return OpeningList::from_lines(text, usual);
        }
        let found = records::openings(&text, usual)?;
        let rules = choice.decide(found.rules.iter().next().copied().filter(|_| found.rules.len() == 1));
        let list = OpeningList::from_lines(found.games.iter().map(lines::write).collect(), rules)?;
        Ok(OpeningList { overruled: found.rules.into_iter().find(|&own| own != rules), ..list })
    }

    fn from_lines(text: String, rules: Rules) -> Result<OpeningList, String> {
        let mut count = 0;
        let mut checksum = crc32fast::Hasher::new();
        for game in lines::parse(&text, rules) {
            let game = game?;
            count += 1;
            checksum.update(format!("{} {}\n", game.start(), game.notation()).as_bytes());
        }
        if count == 0 {
            return Err(NO_OPENINGS.into());
        }
        Ok(OpeningList { text: Arc::new(text), rules, count, checksum: checksum.finalize(), overruled: None })
    }

    /// The rules that the openings are played under.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// What its user should know, if some come from games under other rules.
    pub fn warning(&self) -> Option<String> {
        let rules = self.rules;
        self.overruled.map(|own| {
            format!("the openings include games under {own} rules, and are played under {rules} rules")
        })
    }

    /// The number of openings.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The openings in order.
    pub fn games(&self) -> impl Iterator<Item = Game> + Send + '_ {
        lines::parse(&self.text, self.rules).map(|game| game.expect("the lines were checked"))
    }
}

/// What `parse` makes of the text of a file.
fn read<T>(path: &Path, parse: impl FnOnce(String) -> Result<T, String>) -> Result<T, OpeningsError> {
    let text = text::read(path, MAX_FILE_BYTES).map_err(|fault| fault.to_string());
    text.and_then(parse).map_err(|reason| OpeningsError { path: path.to_owned(), reason })
}

/// The first game that reaches each position, of which there may be `limit`.
fn distinct(games: impl Iterator<Item = Result<Game, String>>, limit: usize) -> Result<Vec<Game>, String> {
    let mut seen = HashSet::new();
    let mut kept = Vec::new();
    for game in games {
        let game = game?;
        if seen.insert(*game.position()) {
            kept.push(game);
        }
        if kept.len() > limit {
            return Err(format!("it has more than the limit of {limit} positions; use a part of it"));
        }
    }
    if kept.is_empty() { Err(NO_OPENINGS.into()) } else { Ok(kept) }
}

impl Openings {
    /// Every game starts on the empty board.
    pub fn none(rules: Rules) -> Openings {
        Openings::parse("startpos".into(), rules).expect("that is the empty board")
    }

    /// Reads the text of a file that [`OpeningList::load`] takes.
    pub fn parse(text: String, rules: Rules) -> Result<Openings, String> {
        OpeningList::parse(text, rules.into()).map(Openings::Listed)
    }

    /// Every position that self-play may start from, in a file that [`OpeningList::load`] takes: each listed opening,
    /// or each unfinished position of each record. Each comes once, in the order of the file, and there may be a million.
    ///
    /// All are under `rules`. [`OpeningList::warning`] says whether the file has others.
    pub fn starts(path: &Path, rules: Rules) -> Result<Vec<Game>, OpeningsError> {
        read(path, |text| {
            if records::are_in(&text) {
                distinct(records::positions(&text, rules), MAX_STARTS)
            } else {
                distinct(lines::parse(&text, rules), MAX_STARTS)
            }
        })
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
        assert_eq!(lines::without_comment("X;#.#@.....;… # note"), "X;#.#@.....;… ");
        assert!(read(b"e5\n\ne5 a1").unwrap_err().starts_with("line 3: move 2: a1 is illegal"));
        assert!(read(b"# nothing\n").unwrap_err().contains("none"));
    }

    #[test]
    fn only_distinct_positions_count_towards_the_limit() {
        let games = || lines::parse("e5\nd4\ne5", Rules::Standard);
        assert_eq!(distinct(games(), 2).unwrap().len(), 2);
        assert!(distinct(games(), 1).unwrap_err().contains("limit of 1 positions"));
    }
}
