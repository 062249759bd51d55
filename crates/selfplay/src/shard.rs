//! Self-play games and their file. It holds moves and search results, not network inputs,
//! so that the inputs can change without losing data.

use std::path::Path;

use serde::{Deserialize, Serialize};
use uttt_files::{Format, LoadError};
use uttt_game::{Move, Position, Rules, Verdict, Wdl};
use uttt_search::GumbelChoice;

pub(crate) const FORMAT: Format = Format { magic: *b"UTTTGAME", version: 2, noun: "file of games" };
const FORMAT_1: Format = Format { version: 1, ..FORMAT };

/// A game in version 1, whose steps have no scores.
type Game1 = (Vec<Move>, Vec<(Move, Wdl, Vec<u8>)>);

/// A searched move.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The move that was played.
    pub mv: Move,
    /// The search's chances before it, for the side that played it.
    pub wdl: Wdl,
    /// A weight for each legal move, in their usual order. The largest is 255.
    pub weights: Vec<u8>,
    /// The search's score for each too, from 1 for a loss to 255 for a win; 0 if it has none.
    pub scores: Vec<u8>,
}

impl Step {
    pub(crate) fn new(choice: &GumbelChoice) -> Step {
        let scale = 255.0 / choice.policy.iter().copied().fold(0.0, f32::max);
        let weights = choice.policy.iter().map(|share| (share * scale + 0.5) as u8).collect();
        let scores = choice.scores.iter().map(|score| score.map_or(0, |score| (1.5 + 254.0 * score) as u8));
        Step { mv: choice.mv, wdl: choice.wdl, weights, scores: scores.collect() }
    }

    fn fits(&self, position: &Position) -> bool {
        self.weights.len() == position.legal_moves().len()
            && self.scores.len() == self.weights.len()
            && self.weights.iter().any(|&weight| weight > 0)
            && self.wdl.to_array().iter().all(|chance| (-0.01..=1.01).contains(chance))
    }
}

/// The policy target that a step's `weights` stand for: a probability for each legal move, in their usual order.
pub fn policy_target(weights: &[u8]) -> impl Iterator<Item = f32> + '_ {
    let total: f32 = weights.iter().copied().map(f32::from).sum();
    weights.iter().map(move |&weight| f32::from(weight) / total)
}

/// The targets that a step's `scores` stand for: from 0 to 1, for each legal move that the search tried or proved.
pub fn score_targets(scores: &[u8]) -> impl Iterator<Item = Option<f32>> + '_ {
    scores.iter().map(|score| score.checked_sub(1).map(|steps| f32::from(steps) / 254.0))
}

/// A finished game.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SelfPlayGame {
    /// The random moves that opened it.
    pub opening: Vec<Move>,
    /// The rest.
    pub steps: Vec<Step>,
}

impl SelfPlayGame {
    fn from_version_1((opening, steps): Game1) -> SelfPlayGame {
        let step = |(mv, wdl, weights): (Move, Wdl, Vec<u8>)| Step {
            mv,
            wdl,
            scores: vec![0; weights.len()],
            weights,
        };
        SelfPlayGame { opening, steps: steps.into_iter().map(step).collect() }
    }

    /// The position before each step, and then the final one.
    pub fn positions(&self, rules: Rules) -> Vec<Position> {
        let mut positions =
            vec![self.opening.iter().fold(Position::new(rules), |position, &mv| position.play(mv))];
        for (index, step) in self.steps.iter().enumerate() {
            positions.push(positions[index].play(step.mv));
        }
        positions
    }

    /// The value target of each step, for the side that played it: TD(λ) over the search values (Sutton 1988).
    ///
    /// `blend` is λ. At 1 the target is the game's result, and at 0 the step's own search value.
    pub fn value_targets(&self, rules: Rules, blend: f32) -> Vec<Wdl> {
        let end = self.positions(rules)[self.steps.len()];
        let result = end.outcome().map_or(Verdict::Draw, |outcome| outcome.for_side(end.side_to_move()));
        let backwards = self.steps.iter().rev().scan(Wdl::from(result), |later, step| {
            *later = step.wdl * (1.0 - blend) + later.for_opponent() * blend;
            Some(*later)
        });
        let mut targets: Vec<Wdl> = backwards.collect();
        targets.reverse();
        targets
    }

    fn is_sound(&self, rules: Rules) -> bool {
        let start =
            self.opening.iter().try_fold(Position::new(rules), |position, &mv| position.try_play(mv).ok());
        let step = |position: Position, step: &Step| {
            position.try_play(step.mv).ok().filter(|_| step.fits(&position))
        };
        start.and_then(|start| self.steps.iter().try_fold(start, step)).is_some_and(|end| end.is_over())
    }
}

/// The games of one job.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shard {
    /// The rules that they were played under.
    pub rules: Rules,
    /// The games, in the order of their numbers.
    pub games: Vec<SelfPlayGame>,
}

impl Shard {
    /// The bytes of a file of games.
    pub fn to_bytes(&self) -> Vec<u8> {
        FORMAT.encode(self)
    }

    /// Reads the bytes of a file of games, and replays each game to check it.
    pub fn from_bytes(bytes: &[u8]) -> Result<Shard, LoadError> {
        let shard = match FORMAT_1.decode::<(Rules, Vec<Game1>)>(bytes) {
            Ok((rules, games)) => {
                Shard { rules, games: games.into_iter().map(SelfPlayGame::from_version_1).collect() }
            }
            Err(LoadError::Newer(..)) => FORMAT.decode(bytes)?,
            Err(fault) => return Err(fault),
        };
        let is_sound = shard.games.iter().all(|game| game.is_sound(shard.rules));
        if is_sound { Ok(shard) } else { Err(FORMAT.damaged("a game breaks the rules")) }
    }

    /// Reads a file of games.
    pub fn load(path: &Path) -> Result<Shard, LoadError> {
        Shard::from_bytes(&FORMAT.read(path)?)
    }
}
