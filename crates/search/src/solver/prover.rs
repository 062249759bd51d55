//! Alpha-beta over win, draw and loss, on one thread.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::hashing::WideKey;
use uttt_game::{Move, Position, Verdict};

use crate::solver::claims::Claims;
use crate::solver::endgame::Endgame;
use crate::solver::order::{MoveOrder, RankedMoves, Square};
use crate::solver::table::{Bounds, ProofTable};

/// With fewer open cells, searching a position costs less than a cache miss.
const WORTH_STORING: usize = 6;
/// With this many, it pays to look for an answer among the children's entries first.
const WORTH_PEEKING: usize = 18;
/// With this many, a position is worth the work of one thread.
const WORTH_CLAIMING: usize = 18;
/// With this many, the network's order of the moves saves more than it costs.
const WORTH_THE_NETWORK: usize = 22;
/// The nodes between looks at the clock.
const NODES_PER_LOOK: u64 = 512;

/// Work on a proof, within a budget. Each question gets `None` once that is spent.
pub struct Prover<'a> {
    order: &'a mut MoveOrder,
    table: &'a ProofTable,
    /// What other threads are working on, if any share the work.
    pub(crate) claims: Option<&'a Claims>,
    nodes: u64,
    max_nodes: u64,
    next_look: u64,
    is_late: &'a dyn Fn() -> bool,
    writes: usize,
}

impl<'a> Prover<'a> {
    /// A prover that gives up after `max_nodes`, or when `is_late` says so.
    pub fn new(
        order: &'a mut MoveOrder,
        table: &'a ProofTable,
        max_nodes: u64,
        is_late: &'a dyn Fn() -> bool,
    ) -> Prover<'a> {
        Prover {
            order,
            table,
            claims: None,
            nodes: 0,
            max_nodes,
            next_look: NODES_PER_LOOK,
            is_late,
            writes: 0,
        }
    }

    /// The positions that it has searched.
    pub(crate) fn nodes(&self) -> u64 {
        self.nodes
    }

    /// The exact value for the side to move. A good `guess` finds it sooner.
    pub fn value(&mut self, position: &Position, guess: Verdict) -> Option<Verdict> {
        let goal = guess.max(Verdict::Draw);
        Some(match (goal, self.reaches(position, goal)?) {
            (Verdict::Win, true) => Verdict::Win,
            (Verdict::Win, false) if self.reaches(position, Verdict::Draw)? => Verdict::Draw,
            (_, false) => Verdict::Loss,
            (_, true) if self.reaches(position, Verdict::Win)? => Verdict::Win,
            (_, true) => Verdict::Draw,
        })
    }

    /// Whether the side to move can force `goal`, a draw or a win, or better.
    pub(crate) fn reaches(&mut self, position: &Position, goal: Verdict) -> Option<bool> {
        if let Some(outcome) = position.outcome() {
            return Some(outcome.for_side(position.side_to_move()) >= goal);
        }
        let endgame = Endgame::new(position);
        endgame.bounds().settle(goal).or_else(|| self.search(&endgame, Some(position), goal))
    }

    /// Whether the side to move can force `goal` in an endgame that its bounds do not settle.
    /// The position is given in full too while the network may be asked.
    fn search(&mut self, endgame: &Endgame, position: Option<&Position>, goal: Verdict) -> Option<bool> {
        let key = (endgame.open_cells >= WORTH_STORING).then(|| endgame.key());
        if let Some(answer) = key.and_then(|key| self.look_up(key, goal)) {
            return Some(answer);
        }
        let nodes_before = self.nodes;
        self.count()?;
        let position = position.filter(|_| endgame.open_cells >= WORTH_THE_NETWORK);
        let answer = self.some_move_reaches(endgame, position, goal)?;
        if let Some(key) = key {
            self.table.narrow(key, Bounds::from_answer(goal, answer), self.nodes - nodes_before);
            self.writes += 1;
        }
        Some(answer)
    }

    /// Whether the move to `square` forces `goal`.
    #[inline(always)]
    fn move_reaches(
        &mut self,
        endgame: &Endgame,
        position: Option<&Position>,
        (board, cell): Square,
        goal: Verdict,
    ) -> Option<bool> {
        let child = endgame.after(board, cell);
        if let Some(is_refuted) = child.bounds().settle(refutation(goal)) {
            return Some(!is_refuted);
        }
        let position = position.map(|position| position.play(Move::new(board, cell)));
        Some(!self.search(&child, position.as_ref(), refutation(goal))?)
    }

    #[inline]
    fn count(&mut self) -> Option<()> {
        if self.nodes >= self.next_look {
            self.next_look += NODES_PER_LOOK;
            if (self.is_late)() {
                self.max_nodes = 0;
            }
        }
        (self.nodes < self.max_nodes).then(|| self.nodes += 1)
    }

    #[inline]
    fn look_up(&self, key: WideKey, goal: Verdict) -> Option<bool> {
        self.table.bounds(key)?.settle(goal)
    }

    #[inline(always)]
    fn some_move_reaches(
        &mut self,
        endgame: &Endgame,
        position: Option<&Position>,
        goal: Verdict,
    ) -> Option<bool> {
        let mut moves = RankedMoves::default();
        self.order.rank(endgame, &mut moves);
        let is_known_to_reach = |(board, cell): Square| {
            self.look_up(endgame.after(board, cell).key(), refutation(goal)) == Some(false)
        };
        if endgame.open_cells >= WORTH_PEEKING && moves.squares().any(is_known_to_reach) {
            return Some(true);
        }
        if let Some(position) = position {
            self.order.ask_network(position, &mut moves);
        }
        if let Some(claims) = self.claims.filter(|_| endgame.open_cells >= WORTH_CLAIMING) {
            return self.share_moves(endgame, position, &mut moves, goal, claims);
        }
        while let Some(square) = moves.take_best() {
            let works = self.move_reaches(endgame, position, square, goal)?;
            self.order.learn(endgame.side, square, works);
            if works {
                return Some(true);
            }
        }
        Some(false)
    }

    /// All threads work on the first move, which mostly decides. Of the rest, those that another has claimed
    /// are left for last (ABDADA, Weill 1996).
    #[inline(never)]
    fn share_moves(
        &mut self,
        endgame: &Endgame,
        position: Option<&Position>,
        moves: &mut RankedMoves,
        goal: Verdict,
        claims: &Claims,
    ) -> Option<bool> {
        let mut queue: Vec<_> = std::iter::from_fn(|| moves.take_best()).collect();
        let count = queue.len();
        let mut place = 0;
        while let Some(&(board, cell)) = queue.get(place) {
            let claim = claims.take(endgame.after(board, cell).key()[0]);
            if claim.is_none() && (1..count).contains(&place) {
                queue.push((board, cell));
            } else if self.move_reaches(endgame, position, (board, cell), goal)? {
                return Some(true);
            } else if let Some(answer) = self.look_up(endgame.key(), goal) {
                return Some(answer);
            }
            place += 1;
        }
        Some(false)
    }
}

impl Drop for Prover<'_> {
    fn drop(&mut self) {
        self.table.count_writes(self.writes);
    }
}

/// What the opponent must reach to deny us `goal`.
pub(crate) fn refutation(goal: Verdict) -> Verdict {
    if goal == Verdict::Win { Verdict::Draw } else { Verdict::Win }
}

impl Bounds {
    /// What it shows that `goal` is reached, or that it is not.
    fn from_answer(goal: Verdict, is_reached: bool) -> Bounds {
        if is_reached {
            Bounds { worst: goal, best: Verdict::Win }
        } else {
            Bounds { worst: Verdict::Loss, best: refutation(goal).for_opponent() }
        }
    }

    /// Whether a value within these bounds reaches `goal`, if they settle it.
    fn settle(self, goal: Verdict) -> Option<bool> {
        (self.worst >= goal || self.best < goal).then_some(self.worst >= goal)
    }
}
