//! Exact values, by alpha-beta over win, draw and loss with a transposition table.

mod table;

use uttt_analysis::{Budget, Meter};
use uttt_game::tactics::{Offer, Outlook, Tag};
use uttt_game::{Move, Position, Verdict};

use crate::table::{Bounds, Table};

/// What is proven of a position.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The exact value for the side to move, or `None` if the budget ran out first.
    pub value: Option<Verdict>,
    /// The moves proven to keep the value.
    pub best_moves: Vec<Move>,
    /// Whether every move was decided, so that `best_moves` is complete.
    pub complete: bool,
    /// The positions visited.
    pub nodes: u64,
}

/// A solver, with a table that it keeps from one position to the next.
pub struct Solver<H> {
    table: Table,
    heuristic: H,
    /// For each side and square, how often that move has decided a position lately.
    history: [[i32; 81]; 2],
}

/// With fewer open cells, searching a position costs less than a cache miss or a careful order.
const WORTH_STORING: usize = 6;

impl<H: Fn(&Position) -> i32> Solver<H> {
    /// A solver whose table may grow to `bytes`, or `None` if that much memory is not to be had.
    ///
    /// `heuristic` scores a position for the side to move, with 400 for a clear lead. It orders the moves,
    /// so it decides how fast a value is found, but never which.
    pub fn new(bytes: usize, heuristic: H) -> Option<Solver<H>> {
        Some(Solver { table: Table::new(bytes)?, heuristic, history: [[0; 81]; 2] })
    }

    /// Finds the value of `position`, and then every move that keeps it, as far as `budget` allows.
    ///
    /// The work is done in one order, so a larger budget never proves less.
    pub fn solve(&mut self, position: &Position, budget: &Budget) -> Solution {
        let meter = &mut Meter::start(budget, position, 1024);
        let Some(value) = self.value(position, meter) else {
            return Solution { value: None, best_moves: Vec::new(), complete: false, nodes: meter.nodes() };
        };
        // What the table can tell comes first, so that one slow move does not hide the move that proved the value.
        let no_search = &mut Meter::start(&Budget { nodes: Some(0), ..Budget::default() }, position, 1024);
        let mut answers: Vec<(Move, Option<bool>)> =
            position.legal_moves().map(|mv| (mv, self.keeps(position, mv, value, no_search))).collect();
        for (mv, answer) in &mut answers {
            if answer.is_none() && !meter.is_spent() {
                *answer = self.keeps(position, *mv, value, meter);
            }
        }
        Solution {
            value: Some(value),
            best_moves: answers
                .iter()
                .filter(|(_, answer)| *answer == Some(true))
                .map(|(mv, _)| *mv)
                .collect(),
            complete: answers.iter().all(|(_, answer)| answer.is_some()),
            nodes: meter.nodes(),
        }
    }

    /// Whether `mv` keeps the position's `value`; `None` if the budget ran out.
    fn keeps(&mut self, position: &Position, mv: Move, value: Verdict, meter: &mut Meter) -> Option<bool> {
        Some(value == Verdict::Loss || !self.reaches(&position.play(mv), refutation(value), meter)?)
    }

    fn value(&mut self, position: &Position, meter: &mut Meter) -> Option<Verdict> {
        Some(if !self.reaches(position, Verdict::Draw, meter)? {
            Verdict::Loss
        } else if self.reaches(position, Verdict::Win, meter)? {
            Verdict::Win
        } else {
            Verdict::Draw
        })
    }

    /// Whether the side to move can force `goal`, a draw or a win, or better; `None` if the budget ran out.
    fn reaches(&mut self, position: &Position, goal: Verdict, meter: &mut Meter) -> Option<bool> {
        if let Some(outcome) = position.outcome() {
            return Some(outcome.for_side(position.side_to_move()) >= goal);
        }
        if position.winning_move().is_some() {
            return Some(true);
        }
        let outlook = Outlook::new(position);
        let (worst, best) = outlook.bounds(position.rules());
        if let Some(answer) = decide(worst, best, goal) {
            return Some(answer);
        }
        let is_large = position.open_cells() >= WORTH_STORING;
        if let Some(answer) = is_large.then(|| self.look_up(position, goal)).flatten() {
            return Some(answer);
        }
        let nodes_before = meter.nodes();
        if meter.count() {
            return None;
        }
        let answer = self.some_move_reaches(position, &outlook, goal, is_large, meter)?;
        if is_large {
            self.store(position, goal, answer, (meter.nodes() - nodes_before).ilog2() as u8 + 1);
        }
        Some(answer)
    }

    fn some_move_reaches(
        &mut self,
        position: &Position,
        outlook: &Outlook,
        goal: Verdict,
        is_large: bool,
        meter: &mut Meter,
    ) -> Option<bool> {
        let side = position.side_to_move().index();
        let mut ranked = [0; 81];
        let mut count = 0;
        for mv in position
            .legal_moves()
            .filter(|&mv| !matches!(outlook.tag(mv.board(), mv.cell()), Tag::Plain(_, Offer::Game)))
        {
            let child = position.play(mv);
            // Of equally good moves, the one with fewer replies has the smaller proof.
            let mut promise = self.history[side][mv.index()] / 32 - 20 * child.legal_moves().len() as i32;
            if is_large {
                promise -= (self.heuristic)(&child);
            }
            ranked[count] = promise << 8 | mv.index() as i32;
            count += 1;
        }
        for number in 0..count {
            let mv = take_best(&mut ranked[number..count]);
            let works = !self.reaches(&position.play(mv), refutation(goal), meter)?;
            let history = &mut self.history[side][mv.index()];
            *history += if works { 256 } else { -256 } - *history / 32;
            if works {
                return Some(true);
            }
        }
        Some(false)
    }

    fn look_up(&self, position: &Position, goal: Verdict) -> Option<bool> {
        let Bounds { worst, best } = self.table.bounds(position.key())?;
        decide(worst, best, goal)
    }

    fn store(&mut self, position: &Position, goal: Verdict, reached: bool, effort: u8) {
        let found = if reached {
            Bounds { worst: goal, best: Verdict::Win }
        } else {
            Bounds { worst: Verdict::Loss, best: refutation(goal).for_opponent() }
        };
        self.table.narrow(position.key(), found, effort);
    }
}

/// Brings the highest of some ranked moves to the front, and returns the move in its low byte.
#[inline]
fn take_best(ranked: &mut [i32]) -> Move {
    let best = (0..ranked.len()).max_by_key(|&index| ranked[index]).unwrap_or(0);
    ranked.swap(0, best);
    Move::try_from(ranked[0] as u8).expect("the low byte is a move's index")
}

/// What the opponent must reach to deny us `goal`.
fn refutation(goal: Verdict) -> Verdict {
    if goal == Verdict::Win { Verdict::Draw } else { Verdict::Win }
}

/// Whether a value between `worst` and `best` reaches `goal`, if they settle it.
fn decide(worst: Verdict, best: Verdict, goal: Verdict) -> Option<bool> {
    (worst >= goal || best < goal).then_some(worst >= goal)
}
