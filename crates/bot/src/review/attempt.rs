//! What comes of a move in a puzzle.

use uttt_game::{Game, Move, Position, Verdict};
use uttt_search::solver::Solution;
use uttt_search::{Budget, Limit, Stop};

use crate::player::{BotKind, BuiltInBot};
use crate::review::examiner::solver;
use crate::review::puzzle::MAX_PROOF;
use crate::review::{NoMemory, Puzzle};

/// The solver's nodes for a whole line.
const MAX_NODES: u64 = 8 * MAX_PROOF;
/// The champion's search, which picks among the moves of equal value.
const CHOICE: Limit = Limit::Nodes(500);

/// A move, and the best play that follows it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// The exact result after the move for its side, if that is proven.
    pub value: Option<Verdict>,
    /// It goes on until `next`, or else as far as is proven, which is usually to the game's end.
    pub line: Game,
    /// After a good move, the next position in which its side can go wrong.
    pub next: Option<Puzzle>,
}

impl Attempt {
    /// Follows `mv`, which must be legal in `position`.
    pub fn new(position: &Position, mv: Move, stop: &Stop) -> Result<Attempt, NoMemory> {
        let mut solver = solver(position.rules())?;
        let mut nodes_left = MAX_NODES;
        let mut solve = |position: &Position| {
            let found = solver.solve(position, &Budget::new(Limit::Nodes(nodes_left / 2), stop));
            nodes_left = nodes_left.saturating_sub(found.nodes);
            found
        };
        let is_good = solve(position).best_moves.contains(&mv);
        let mut champion = BuiltInBot::new(BotKind::champion(position.rules()), 0);
        let mut attempt = Attempt { value: None, line: Game::from_position(*position), next: None };
        let mut following = Some(mv);
        while let Some(mv) = following {
            attempt.line.play(mv).expect("the move is legal");
            let reached = *attempt.line.position();
            let is_own_turn = reached.side_to_move() == position.side_to_move();
            if let Some(outcome) = reached.outcome() {
                attempt.value.get_or_insert(outcome.for_side(position.side_to_move()));
                break;
            }
            let found = solve(&reached);
            attempt.value = attempt.value.or(found.value.map(Verdict::for_opponent));
            // A win in one needs no asking.
            if is_good && is_own_turn && reached.winning_move().is_none() {
                attempt.next = Puzzle::proven_by(&reached, &found);
            }
            if attempt.next.is_some() {
                break;
            }
            following = best_move(&reached, &found, &mut champion);
        }
        Ok(attempt)
    }
}

/// The champion's choice among the moves that are proven to keep the value.
fn best_move(position: &Position, found: &Solution, champion: &mut BuiltInBot) -> Option<Move> {
    let candidates = champion.analyze(position, CHOICE)?.candidates;
    let ranked = position.winning_move().into_iter().chain(candidates.iter().map(|each| each.line[0]));
    ranked.chain(position.legal_moves()).find(|mv| found.best_moves.contains(mv))
}
