//! The positions that games start from.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use uttt_analysis::Limit;
use uttt_classic::Classic;
use uttt_game::{Game, Rng, Rules, Symmetry, parse_game, text};
use uttt_player::Bot;

/// The largest openings file.
const MAX_FILE_BYTES: u64 = 16 << 20;

/// Where a tournament's openings come from. Each is played twice, with the sides swapped.
#[derive(Clone, Debug, PartialEq)]
pub enum Openings {
    /// Random moves from the tournament's seed.
    Seeded,
    /// These, in order, and round again if there are too few.
    Listed(Vec<Game>),
}

/// A fault in an openings file.
#[derive(Debug, thiserror::Error)]
#[error("cannot use the openings in {path}: {reason}")]
pub struct OpeningsError {
    path: PathBuf,
    reason: String,
}

impl Openings {
    /// Every game starts on the empty board.
    pub fn none(rules: Rules) -> Openings {
        Openings::Listed(vec![Game::new(rules)])
    }

    /// Reads a file with an opening on each line, as moves or as a position.
    pub fn load(path: &Path, rules: Rules) -> Result<Openings, OpeningsError> {
        let text = text::read(path, MAX_FILE_BYTES).map_err(|fault| fault.to_string());
        text.and_then(|text| Openings::parse(&text, rules))
            .map_err(|reason| OpeningsError { path: path.to_owned(), reason })
    }

    /// Reads the text of an openings file.
    pub fn parse(text: &str, rules: Rules) -> Result<Openings, String> {
        let opening = |line: &str| {
            let line = line.split(" #").next().unwrap_or(line);
            let is_position =
                line.contains('/') || text::words(line).next().is_some_and(|word| word.len() > 80);
            let game =
                if is_position { parse_game(rules, Some(line), "") } else { parse_game(rules, None, line) }?;
            if game.position().is_over() { Err("the game is already over".to_owned()) } else { Ok(game) }
        };
        let lines = text::lines(text).filter(|(_, line)| text::words(line).next().is_some());
        let games =
            lines.map(|(number, line)| opening(line).map_err(|fault| format!("line {number}: {fault}")));
        let games: Vec<Game> = games.collect::<Result<_, _>>()?;
        if games.is_empty() {
            Err("there are none; write one on each line, such as `e5 d4`".into())
        } else {
            Ok(Openings::Listed(games))
        }
    }

    /// The openings in order, without end. The first ones do not depend on how many are taken.
    pub(crate) fn sequence(&self, rules: Rules, seed: u64) -> Box<dyn Iterator<Item = Game> + Send + '_> {
        match self {
            Openings::Seeded => Box::new(seeded(rules, seed)),
            Openings::Listed(games) => Box::new(games.iter().cloned().cycle()),
        }
    }

    /// Text that changes when the openings do.
    pub(crate) fn identity(&self) -> String {
        let Openings::Listed(games) = self else { return "seeded".into() };
        let lines: String =
            games.iter().map(|game| format!("{} {}\n", game.start(), game.notation())).collect();
        format!("{} listed ({:08x})", games.len(), crc32fast::hash(lines.as_bytes()))
    }
}

/// Random openings that differ even under symmetry, and that a shallow Jardinero finds level.
fn seeded(rules: Rules, seed: u64) -> impl Iterator<Item = Game> {
    const LENGTH: usize = 4;
    const LEVEL: std::ops::Range<f32> = 0.4..0.6;
    let mut rng = Rng::derive(seed, &[u64::from_le_bytes(*b"openings")]);
    let mut judge = Bot::classic(Classic::Jardinero, 0);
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
        let read = |bytes: &[u8]| Openings::parse(&text::decode(bytes), Rules::Standard);
        let clean = read(b"e5 d4\n9/9/9/5x3/9/9/9/9/9 o 2\n").unwrap();
        assert_eq!(
            read(b"\xef\xbb\xbf# mine\r\n\r\n E5,D4, # good\r\n,,\r\n9/9/9/5X3/9/9/9/9/9  O 2").unwrap(),
            clean
        );
        assert!(read(b"e5\n\ne5 a1").unwrap_err().starts_with("line 3: move 2: a1 is illegal"));
        assert!(read(b"# nothing\n").unwrap_err().contains("none"));
    }
}
