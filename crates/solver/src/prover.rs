//! Alpha-beta over win, draw and loss, on one thread.

use uttt_game::hashing::{WideKey, wide_key};
use uttt_game::tactics::Outlook;
use uttt_game::{Position, Verdict};

use crate::claims::Claims;
use crate::order::{MoveOrder, RankedMoves};
use crate::table::{Bounds, ProofTable};

/// With fewer open cells, searching a position costs less than a cache miss.
const WORTH_STORING: usize = 6;
/// With this many, it pays to look for an answer among the children's entries first.
const WORTH_PEEKING: usize = 14;
/// With this many, a position is worth the work of one thread.
const WORTH_CLAIMING: usize = 18;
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
        if position.winning_move().is_some() {
            return Some(true);
        }
        self.search(position, goal)
    }

    /// The same, for a position that is not over and has no winning move.
    fn search(&mut self, position: &Position, goal: Verdict) -> Option<bool> {
        let outlook = Outlook::new(position);
        let (worst, best) = outlook.bounds(position.rules());
        if let Some(answer) = (Bounds { worst, best }).settle(goal) {
            return Some(answer);
        }
        let open_cells = position.open_cells();
        let key = (open_cells >= WORTH_STORING).then(|| wide_key(position));
        if let Some(answer) = key.and_then(|key| self.look_up(key, goal)) {
            return Some(answer);
        }
        let nodes_before = self.nodes;
        self.count()?;
        let answer = open_cells >= WORTH_PEEKING && self.some_child_is_known_to_reach(position, goal)
            || self.some_move_reaches(position, &outlook, open_cells, goal)?;
        if let Some(key) = key {
            self.table.narrow(key, Bounds::from_answer(goal, answer), self.nodes - nodes_before);
            self.writes += 1;
        }
        Some(answer)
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

    fn some_child_is_known_to_reach(&self, position: &Position, goal: Verdict) -> bool {
        position
            .legal_moves()
            .any(|mv| self.look_up(wide_key(&position.play(mv)), refutation(goal)) == Some(false))
    }

    #[inline]
    fn some_move_reaches(
        &mut self,
        position: &Position,
        outlook: &Outlook,
        open_cells: usize,
        goal: Verdict,
    ) -> Option<bool> {
        let mut moves = RankedMoves::default();
        self.order.rank(position, outlook, open_cells, &mut moves);
        if let Some(claims) = self.claims.filter(|_| open_cells >= WORTH_CLAIMING) {
            return self.share_moves(position, moves, goal, claims);
        }
        while let Some(mv) = moves.take_best() {
            let works = !self.reaches(&position.play(mv), refutation(goal))?;
            self.order.learn(position, mv, works);
            if works {
                return Some(true);
            }
        }
        Some(false)
    }

    /// All threads work on the first move, which mostly decides. Of the rest, those that another has claimed
    /// are left for last (ABDADA, Weill 1996).
    fn share_moves(
        &mut self,
        position: &Position,
        mut moves: RankedMoves,
        goal: Verdict,
        claims: &Claims,
    ) -> Option<bool> {
        let mut queue: Vec<_> = std::iter::from_fn(|| moves.take_best()).collect();
        let count = queue.len();
        let mut place = 0;
        while let Some(&mv) = queue.get(place) {
            let child = position.play(mv);
            let claim = claims.take(child.key());
            if claim.is_none() && (1..count).contains(&place) {
                queue.push(mv);
            } else if !self.reaches(&child, refutation(goal))? {
                return Some(true);
            } else if let Some(answer) = self.look_up(wide_key(position), goal) {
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
