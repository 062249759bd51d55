//! A position's value and the moves that keep it, on any number of threads.

use crate::{Alarm, Budget};
use uttt_game::{Move, Position, Verdict};
use uttt_network::Network;

use crate::solver::claims::Claims;
use crate::solver::order::MoveOrder;
use crate::solver::prover::{Prover, refutation};
use crate::solver::table::ProofTable;

/// The table grows between rounds of work. The first has this many nodes, on one thread.
const SHORTEST_ROUND: u64 = 1 << 11;
/// Growing for more nodes than this would make a search late.
const LONGEST_ROUND: u64 = 1 << 19;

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
pub struct Solver {
    table: ProofTable,
    /// One for each thread.
    orders: Vec<MoveOrder>,
    claims: Claims,
}

/// What is left of a budget.
struct Allowance {
    alarm: Alarm,
    nodes: u64,
    max_nodes: u64,
}

impl Solver {
    /// A solver whose table may grow to `bytes`, or `None` if that much memory is not to be had.
    ///
    /// `network` orders the moves, so it decides how fast a value is found, but never which.
    pub fn new(bytes: usize, network: &Network, threads: usize) -> Option<Solver> {
        let mut table = ProofTable::new(bytes);
        let orders = (0..threads.max(1)).map(|_| MoveOrder::new(network.evaluator())).collect();
        table.try_reserve().then(|| Solver { table, orders, claims: Claims::new() })
    }

    /// The value of `position` alone, unless `max_nodes` or `alarm` come first; and the nodes that it took.
    pub fn value(&mut self, position: &Position, max_nodes: u64, alarm: &Alarm) -> (Option<Verdict>, u64) {
        let allowance = &mut Allowance { alarm: alarm.child(), nodes: 0, max_nodes };
        let guess = self.orders[0].guess(position);
        (self.ask(allowance, |prover| prover.value(position, guess)), allowance.nodes)
    }

    /// Finds the value of `position`, and then every move that keeps it, as far as `budget` allows.
    ///
    /// One thread does the work in one order, so a larger budget never proves less.
    pub fn solve(&mut self, position: &Position, budget: &Budget) -> Solution {
        let alarm = Alarm::start(budget, position);
        let allowance = &mut Allowance { alarm, nodes: 0, max_nodes: budget.nodes.unwrap_or(u64::MAX) };
        let guess = self.orders[0].guess(position);
        let Some(value) = self.ask(allowance, |prover| prover.value(position, guess)) else {
            return Solution { value: None, best_moves: Vec::new(), complete: false, nodes: allowance.nodes };
        };
        let keeps = |prover: &mut Prover<'_>, mv: Move| {
            Some(value == Verdict::Loss || !prover.reaches(&position.play(mv), refutation(value))?)
        };
        // What the table can tell comes first, so that one slow move does not hide the move that proved the value.
        let mut answers: Vec<(Move, Option<bool>)> = position
            .legal_moves()
            .map(|mv| (mv, keeps(&mut Prover::new(&mut self.orders[0], &self.table, 0, &|| true), mv)))
            .collect();
        for (mv, answer) in answers.iter_mut().filter(|(_, answer)| answer.is_none()) {
            *answer = self.ask(allowance, |prover| keeps(prover, *mv));
        }
        Solution {
            value: Some(value),
            best_moves: answers
                .iter()
                .filter(|(_, answer)| *answer == Some(true))
                .map(|(mv, _)| *mv)
                .collect(),
            complete: answers.iter().all(|(_, answer)| answer.is_some()),
            nodes: allowance.nodes,
        }
    }

    /// Puts a question in round after round, each of which finds the work of the last in the table.
    fn ask<T: Send>(
        &mut self,
        allowance: &mut Allowance,
        question: impl Fn(&mut Prover<'_>) -> Option<T> + Sync,
    ) -> Option<T> {
        let mut threads = 1;
        loop {
            self.table.make_room();
            let round = if self.table.is_fully_grown() {
                u64::MAX
            } else {
                (allowance.nodes / 2).clamp(SHORTEST_ROUND, LONGEST_ROUND)
            };
            let threads_now = if round == u64::MAX { self.orders.len() } else { threads };
            let max_nodes = round.min(allowance.max_nodes.saturating_sub(allowance.nodes));
            let (answer, nodes) = self.run_round(threads_now, max_nodes, &allowance.alarm, &question);
            allowance.nodes += nodes;
            if answer.is_some() || allowance.nodes >= allowance.max_nodes || allowance.alarm.has_rung() {
                return answer;
            }
            threads = self.orders.len();
        }
    }

    /// The answer, if a thread finds it, and the nodes of all.
    fn run_round<T: Send>(
        &mut self,
        threads: usize,
        max_nodes: u64,
        alarm: &Alarm,
        question: &(impl Fn(&mut Prover<'_>) -> Option<T> + Sync),
    ) -> (Option<T>, u64) {
        let Solver { table, orders, claims } = self;
        let alarm = alarm.child();
        let work = |order: &mut MoveOrder| {
            let is_late = || alarm.has_rung();
            let mut prover = Prover::new(order, table, max_nodes.div_ceil(threads as u64), &is_late);
            prover.claims = (threads > 1).then_some(claims);
            let answer = question(&mut prover);
            alarm.ring();
            (answer, prover.nodes())
        };
        let (own, others) = orders[..threads].split_first_mut().expect("there is a thread");
        std::thread::scope(|scope| {
            // If the system has no thread to spare, the work goes on with fewer.
            let helpers: Vec<_> = others
                .iter_mut()
                .filter_map(|order| std::thread::Builder::new().spawn_scoped(scope, || work(order)).ok())
                .collect();
            let first = work(own);
            let results = helpers.into_iter().map(|helper| helper.join().expect("no prover panics"));
            results.fold(first, |(answer, nodes), (other, more)| (answer.or(other), nodes + more))
        })
    }
}
