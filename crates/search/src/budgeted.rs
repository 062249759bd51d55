//! Running a tree's simulations within a budget, and reading off what they found.

use uttt_analysis::{Analysis, Budget, Candidate, Meter, Report};
use uttt_game::{Position, Verdict, Wdl};

use crate::Search;
use crate::node::Node;
use crate::tree::MAX_NODES;

/// The simulations between looks at the clock.
const STRIDE: u64 = 16;

/// How far a search has come.
pub(crate) struct Progress {
    meter: Meter,
    depth: u32,
    is_done: bool,
    owes_report: bool,
}

impl Progress {
    /// Counts a simulation of this depth, and says whether to pause: at the budget's end, or for a report.
    #[inline]
    pub(crate) fn count(&mut self, depth: u32) -> bool {
        self.depth = self.depth.max(depth);
        // A search that only a depth limits could dwell on a proven draw for ever.
        let dwelling = self.meter.max_depth() < u32::MAX && self.meter.nodes() >= MAX_NODES as u64;
        self.is_done = self.meter.count() || self.depth >= self.meter.max_depth() || dwelling;
        self.owes_report = !self.is_done && self.meter.report_is_due();
        self.is_done || self.owes_report
    }
}

impl Search {
    /// Calls `advance`, which runs and counts some simulations, until the search is over.
    #[inline]
    pub(crate) fn run(
        &mut self,
        position: &Position,
        budget: &Budget,
        report: Report<'_>,
        mut advance: impl FnMut(&mut Search, &mut Progress),
    ) -> Analysis {
        let meter = Meter::start(budget, position, STRIDE);
        let mut progress = Progress { meter, depth: 0, is_done: false, owes_report: false };
        self.tree.set_root(position);
        while self.tree.root().proof.is_none() && !progress.is_done {
            advance(self, &mut progress);
            if std::mem::take(&mut progress.owes_report) {
                report(&self.findings(&progress));
            }
        }
        self.findings(&progress)
    }

    fn findings(&self, progress: &Progress) -> Analysis {
        let root = self.tree.root();
        let moves = self.puct.rank(root, self.tree.root_children());
        let candidates = moves.iter().map(|node| self.candidate(node)).collect();
        let mut analysis = Analysis::from_candidates(candidates, progress.meter.nodes(), progress.depth);
        analysis.wdl = analysis.wdl.or(root.wdl().map(Wdl::for_opponent));
        analysis.proof = root.proof.map(Verdict::for_opponent);
        analysis
    }

    fn candidate(&self, first: &Node) -> Candidate {
        let reply = |node: &&Node| {
            let best = self.tree.nodes.get(node.children())?.iter().max_by(|a, b| a.preference(b));
            best.filter(|best| best.wdl().is_some())
        };
        let mut candidate =
            Candidate::bare(std::iter::successors(Some(first), reply).map(|node| node.mv).collect());
        candidate.wdl = first.wdl();
        candidate.proof = first.proof;
        candidate.visits = Some(first.visits);
        candidate.prior = Some(first.prior);
        candidate
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use uttt_analysis::{Limit, Stop};

    use super::*;
    use crate::testing::{START, run, search};

    #[test]
    fn one_node_is_the_bare_policy() {
        let mut search = search();
        let analysis = run(&mut search, &START, Limit::Nodes(1), 1);
        let prediction = search.puct.evaluator.predict(&START);
        assert_eq!((analysis.nodes, analysis.wdl), (1, Some(prediction.wdl)));
        assert!(analysis.candidates.is_sorted_by(|a, b| a.prior >= b.prior) && search.tree.nodes.is_empty());
        assert_eq!(analysis.candidates[0].prior, Some(prediction.policy()[analysis.best_move.index()]));
    }

    #[test]
    fn a_depth_ends_the_search_at_the_first_simulation_that_reaches_it() {
        let deep = run(&mut search(), &START, Limit::Depth(4), 1);
        assert_eq!(deep.depth, 4);
        assert_eq!(run(&mut search(), &START, Limit::Nodes(deep.nodes - 1), 1).depth, 3);
    }

    #[test]
    fn a_long_search_reports_on_its_way() {
        let stop = Stop::default();
        let mut reported = 0;
        let budget = Budget::new(Limit::Time(Duration::from_secs(20)), &stop);
        let analysis = search().analyze(&START, &budget, 1, &mut |found| {
            reported = found.nodes;
            stop.raise();
        });
        assert!(reported >= 4096 && (reported..=reported + STRIDE).contains(&analysis.nodes));
    }

    #[test]
    fn only_a_search_to_a_depth_gives_up_when_its_tree_is_full() {
        let ends_at = |budget: Budget| {
            let mut progress = Progress {
                meter: Meter::start(&budget, &START, STRIDE),
                depth: 0,
                is_done: false,
                owes_report: false,
            };
            (0..=MAX_NODES).position(|_| progress.count(1) && progress.is_done)
        };
        assert_eq!(ends_at(Budget { depth: Some(9), ..Budget::default() }), Some(MAX_NODES));
        assert_eq!(ends_at(Budget::default()), None);
    }
}
