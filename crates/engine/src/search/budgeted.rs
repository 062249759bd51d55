//! Running a tree's simulations within a budget, and reading off what they found.

use uttt_game::{Position, Verdict};

use super::tree::{Guide, MAX_NODES, Node, Tree};
use crate::budget::Meter;
use crate::{Analysis, Budget, Report, Wdl};

/// How far a search has come.
pub(super) struct Progress {
    meter: Meter,
    depth: u32,
    is_done: bool,
    owes_report: bool,
}

impl Progress {
    /// Counts a simulation of this depth, and says whether to pause: at the budget's end, or for a report.
    #[inline]
    pub(super) fn count(&mut self, depth: u32) -> bool {
        self.depth = self.depth.max(depth);
        // A search that only a depth limits could dwell on a proven draw for ever.
        let dwelling = self.meter.max_depth < u32::MAX && self.meter.nodes >= MAX_NODES as u64;
        self.is_done = self.meter.count() || self.depth >= self.meter.max_depth || dwelling;
        self.owes_report = !self.is_done && self.meter.report_is_due();
        self.is_done || self.owes_report
    }
}

impl Tree {
    /// Searches `position` until the budget is spent or its result is proven.
    pub(crate) fn analyze<G: Guide>(
        &mut self,
        guide: &mut G,
        position: &Position,
        budget: &Budget,
        report: Report<'_>,
    ) -> Analysis {
        self.search::<G>(position, budget, report, |tree, progress| {
            progress.count(tree.simulate(guide, None));
        })
    }

    /// Calls `advance`, which runs and counts some simulations, until the search is over.
    #[inline]
    pub(super) fn search<G: Guide>(
        &mut self,
        position: &Position,
        budget: &Budget,
        report: Report<'_>,
        mut advance: impl FnMut(&mut Tree, &mut Progress),
    ) -> Analysis {
        let meter = Meter::start(budget, position, G::STRIDE);
        let mut progress = Progress { meter, depth: 0, is_done: false, owes_report: false };
        self.set_root(position);
        while self.root().proof.is_none() && !progress.is_done {
            advance(self, &mut progress);
            if std::mem::take(&mut progress.owes_report) {
                report(&self.findings::<G>(&progress));
            }
        }
        self.findings::<G>(&progress)
    }

    fn findings<G: Guide>(&self, progress: &Progress) -> Analysis {
        let moves = self.ranked_moves::<G>();
        let line = |first: &Node| {
            let reply = |node: &&Node| {
                let best = self.nodes.get(node.children())?.iter().max_by(|a, b| a.preference(b));
                best.filter(|best| best.wdl().is_some())
            };
            std::iter::successors(Some(first), reply).map(|node| node.mv).collect()
        };
        Analysis {
            best_move: moves[0].mv,
            wdl: moves[0].wdl().or(self.root().wdl().map(Wdl::for_opponent)),
            proof: self.root().proof.map(Verdict::for_opponent),
            nodes: progress.meter.nodes,
            depth: progress.depth,
            candidates: moves.iter().map(|node| node.candidate(line(node), G::HAS_PRIORS)).collect(),
        }
    }
}
