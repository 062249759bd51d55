//! One thread of a search, and the search that it makes alone.

use uttt_game::tactics::TaggedMoves;
use uttt_game::{Move, Position, Verdict};
use uttt_network::{Evaluator, Prediction};
use uttt_solver::MoveOrder;

use crate::SearchConstants;
use crate::correction::Correction;
use crate::graph::Graph;
use crate::stats::Proof;
use crate::walk::Walk;

/// The memory of the search for the hardest move.
const TRAP_BYTES: usize = 8 << 20;

/// What one thread has to itself.
pub(crate) struct Searcher {
    pub(crate) constants: SearchConstants,
    pub(crate) evaluator: Box<dyn Evaluator>,
    pub(crate) moves: TaggedMoves,
    pub(crate) prediction: Prediction,
    pub(crate) correction: Correction,
    pub(crate) order: MoveOrder,
    /// The depth of its deepest simulation since the root was set.
    pub(crate) depth: u32,
}

impl Searcher {
    pub(crate) fn new(evaluator: Box<dyn Evaluator>, constants: SearchConstants) -> Searcher {
        Searcher {
            constants,
            order: MoveOrder::new(evaluator.fork()),
            evaluator,
            moves: TaggedMoves::default(),
            prediction: Prediction::default(),
            correction: Correction::default(),
            depth: 0,
        }
    }

    /// A walk while no other thread is at work.
    pub(crate) fn walk_alone<'a>(
        &'a mut self,
        graph: &'a mut Graph,
        is_late: &'a dyn Fn() -> bool,
    ) -> Walk<'a> {
        graph.make_room(1);
        Walk { searcher: self, graph, is_shared: false, is_late }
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
