//! Positions in which some moves keep a proven win or draw, and the others do not.

use crate::player::{BotKind, BuiltInBot};
use uttt_game::{MoveSet, Position, Rng, Rules, Verdict};
use uttt_search::solver::Solution;
use uttt_search::{Budget, Limit, Stop};

use crate::review::NoMemory;
use crate::review::examiner::solver;

/// A position that takes the solver longer is no puzzle for a person.
pub(super) const MAX_PROOF: u64 = 2_000_000;
/// In self-play's puzzles, few enough cells are open for a person to see to the end.
const MAX_OPEN_CELLS: usize = 22;
/// The self-play is quick, and loose enough for its games to differ.
const SELF_PLAY: Limit = Limit::Nodes(16);
const TEMPERATURE: &str = "1";

/// A position with its good moves.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Puzzle {
    /// The position.
    pub position: Position,
    /// A win or a draw, for the side to move.
    pub value: Verdict,
    /// Every other move is proven to be worse.
    pub solutions: MoveSet,
}

impl Puzzle {
    /// `position` as a puzzle, if it is one.
    pub fn of(position: &Position, stop: &Stop) -> Result<Option<Puzzle>, NoMemory> {
        let found = solver(position.rules())?.solve(position, &Budget::new(Limit::Nodes(MAX_PROOF), stop));
        Ok(Puzzle::proven_by(position, &found))
    }

    /// A puzzle with one solution, from the champion's games against itself, which `seed` decides. `None` if `stop` comes first.
    pub fn from_self_play(rules: Rules, seed: u64, stop: &Stop) -> Result<Option<Puzzle>, NoMemory> {
        let mut solver = solver(rules)?;
        let mut rng = Rng::new(seed);
        let budget = Budget::new(Limit::Nodes(MAX_PROOF), stop);
        while !stop.is_raised() {
            let mut positions = self_play(rules, rng.next_u64());
            positions.retain(is_worth_asking);
            rng.shuffle(&mut positions);
            let mut puzzles =
                positions.iter().filter_map(|each| Puzzle::proven_by(each, &solver.solve(each, &budget)));
            if let Some(puzzle) = puzzles.find(|puzzle| puzzle.solutions.len() == 1) {
                return Ok(Some(puzzle));
            }
        }
        Ok(None)
    }

    pub(super) fn proven_by(position: &Position, found: &Solution) -> Option<Puzzle> {
        let solutions = MoveSet::from_iter(found.best_moves.iter().copied());
        let can_go_wrong = solutions != position.legal_moves();
        (found.complete && can_go_wrong).then_some(Puzzle {
            position: *position,
            value: found.value?,
            solutions,
        })
    }
}

/// The unfinished positions of one game.
fn self_play(rules: Rules, seed: u64) -> Vec<Position> {
    let mut kind = BotKind::champion(rules);
    kind.set_option("temperature", TEMPERATURE).expect("a network takes a temperature");
    let mut bot = BuiltInBot::new(kind, seed);
    let next = |position: &Position| Some(position.play(bot.analyze(position, SELF_PLAY)?.best_move));
    std::iter::successors(Some(Position::new(rules)), next).filter(|each| !each.is_over()).collect()
}

/// Whether it is small enough, and a look one move ahead leaves several moves to choose from.
fn is_worth_asking(position: &Position) -> bool {
    let safe_moves = position.legal_moves().filter(|&mv| position.play(mv).winning_move().is_none());
    position.open_cells() <= MAX_OPEN_CELLS && position.winning_move().is_none() && safe_moves.count() >= 3
}
