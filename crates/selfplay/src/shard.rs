//! The file of a job's games.

use std::borrow::Cow;
use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};
use uttt_game::{Game, Move, Outcome, Position, Rules, Wdl};

use crate::{Step, TrainingGame};

pub(crate) const FORMAT: Format = Format { magic: *b"UTTTGAME", version: 3, noun: "file of games" };

/// A game in version 2: an opening from the empty board, and steps to the end.
type Game2 = (Vec<Move>, Vec<Step>);
/// A game in version 1, whose steps have no scores.
type Game1 = (Vec<Move>, Vec<(Move, Wdl, Vec<u8>)>);

/// A game in a file. The file holds the rules.
#[derive(Serialize, Deserialize)]
pub(crate) struct StoredGame<'a> {
    /// The position before the opening, unless that is the empty board.
    start: Option<String>,
    opening: Vec<Move>,
    steps: Cow<'a, [Step]>,
    /// The result, unless the board shows it.
    stated_result: Option<Outcome>,
    is_taught: bool,
}

impl StoredGame<'_> {
    pub(crate) fn new(game: &TrainingGame) -> StoredGame<'_> {
        let start = game.opening.start();
        StoredGame {
            start: (start.ply() > 0).then(|| start.to_string()),
            opening: game.opening.moves().to_vec(),
            steps: Cow::Borrowed(&game.steps),
            stated_result: game.result.filter(|_| !game.end().is_over()),
            is_taught: game.is_taught,
        }
    }

    fn from_version_2((opening, steps): Game2) -> StoredGame<'static> {
        StoredGame { start: None, opening, steps: steps.into(), stated_result: None, is_taught: false }
    }

    fn from_version_1((opening, steps): Game1) -> StoredGame<'static> {
        let step = |(mv, wdl, weights): (Move, Wdl, Vec<u8>)| Step {
            mv,
            wdl,
            scores: vec![0; weights.len()],
            weights,
        };
        StoredGame::from_version_2((opening, steps.into_iter().map(step).collect()))
    }

    /// The game, if it keeps to `rules`.
    pub(crate) fn replay(self, rules: Rules) -> Option<TrainingGame> {
        let start = self.start.map_or(Ok(Position::new(rules)), |text| Position::parse(rules, &text));
        let mut opening = Game::from_position(start.ok()?);
        self.opening.into_iter().try_for_each(|mv| opening.play(mv)).ok()?;
        let end =
            self.steps.iter().try_fold(*opening.position(), |position, step| position.try_play(step.mv));
        let result = self.stated_result.or(end.ok()?.outcome());
        let game =
            TrainingGame { opening, steps: self.steps.into_owned(), result, is_taught: self.is_taught };
        game.is_sound().then_some(game)
    }
}

/// The games of one job.
#[derive(Clone, Debug, PartialEq)]
pub struct Shard {
    /// The rules that they were played under.
    pub rules: Rules,
    /// The games, in the order of their numbers. Each has a step.
    pub games: Vec<TrainingGame>,
}

impl Shard {
    /// The bytes of a file of games.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(&(self.rules, Vec::from_iter(self.games.iter().map(StoredGame::new))))
    }

    /// Reads the bytes of a file of games, and replays each game to check it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Shard, LoadError> {
        let (rules, stored): (Rules, Vec<StoredGame<'_>>) = match Format::version_of(bytes) {
            Some(1) => {
                let (rules, games): (Rules, Vec<Game1>) = FORMAT.decode(bytes)?;
                (rules, games.into_iter().map(StoredGame::from_version_1).collect())
            }
            Some(2) => {
                let (rules, games): (Rules, Vec<Game2>) = FORMAT.decode(bytes)?;
                (rules, games.into_iter().map(StoredGame::from_version_2).collect())
            }
            _ => FORMAT.decode(bytes)?,
        };
        let replay = |game: StoredGame<'_>| game.replay(rules).filter(|game| !game.steps.is_empty());
        let games = stored.into_iter().map(replay).collect::<Option<_>>();
        Ok(Shard { rules, games: games.ok_or_else(|| FORMAT.damaged("a game breaks the rules"))? })
    }

    /// Reads a file of games.
    pub fn load(path: &Path) -> Result<Shard, LoadError> {
        Shard::from_bytes(&FORMAT.read(path)?)
    }
}
