//! The search that one thread makes alone.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::{Move, Position, Verdict};

use crate::SearchConstants;
use crate::guided::graph::Graph;
use crate::guided::searcher::Searcher;
use crate::guided::stats::Proof;
use crate::guided::walk::Walk;

/// The memory of the search for the hardest move.
const TRAP_BYTES: usize = 8 << 20;

impl Searcher {
    /// A walk while no other thread is at work.
    pub(crate) fn walk_alone<'a>(
        &'a mut self,
        graph: &'a mut Graph,
        is_late: &'a dyn Fn() -> bool,
    ) -> Walk<'a, false> {
        graph.make_room(1);
        Walk { searcher: self, graph, is_late }
    }

    /// Makes `position`, which must not be over, the root. If it had to be judged, that is one simulation.
    pub(crate) fn begin(&mut self, graph: &mut Graph, position: &Position) -> u64 {
        self.depth = 0;
        graph.set_root(position);
        let mut done = 0;
        loop {
            let mut walk = self.walk_alone(graph, &|| true);
            done += u64::from(walk.simulate(0));
            if walk.recall_proofs().is_some() {
                return done;
            }
        }
    }

    /// Runs simulations until `budget` are done, the root is proven or it is late, and counts them.
    pub(crate) fn run(&mut self, graph: &mut Graph, budget: u64, is_late: &dyn Fn() -> bool) -> u64 {
        let mut done = 0;
        while done < budget && graph.verdict().is_none() {
            let batch = (budget - done).min(self.constants.max_batch()) as u32;
            done += u64::from(self.walk_alone(graph, is_late).simulate(batch));
            if is_late() {
                break;
            }
        }
        done
    }

    /// In a root that is proven drawn or lost, the move that keeps the value and is hardest to answer,
    /// with the simulations that finding it took.
    ///
    /// That is the move that looks best to a search with no solver.
    pub(crate) fn hardest_move(
        &self,
        graph: &Graph,
        budget: u64,
        is_late: &dyn Fn() -> bool,
    ) -> Option<(Move, u64)> {
        let verdict = graph.verdict().filter(|&verdict| verdict != Verdict::Win)?;
        let moves = graph.root_moves().into_iter().filter(|each| each.verdict() == Some(verdict));
        let keeping = Vec::from_iter(moves.map(|each| each.mv));
        let budget = budget.min(self.constants.trap_simulations as u64);
        if budget < 2 || keeping.len() < 2 {
            return None;
        }
        let constants = SearchConstants { solver_effort: 0.0, ..self.constants };
        let mut searcher = Searcher::new(self.evaluator.fork(), constants);
        let mut plain = Graph::new(TRAP_BYTES);
        let mut done = searcher.begin(&mut plain, &graph.root);
        for edge in plain.peek(&graph.root)?.1 {
            if !keeping.contains(&edge.mv()) {
                edge.stats.set_proof(Some(Proof { verdict: Verdict::Loss, plies: 0 }));
            }
        }
        done += searcher.run(&mut plain, budget - done, is_late);
        Some((constants.rank(&plain)[0].mv, done))
    }
}
