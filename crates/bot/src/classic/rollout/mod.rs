//! Tree search on random playouts: UCT (Kocsis and Szepesvári 2006) with proven results (Winands et al. 2008).

mod tree;

use uttt_game::{Position, Rng, Verdict, Wdl};
use uttt_search::{Analysis, Budget, Candidate, Meter, Report};

use self::tree::{MAX_NODES, Node, Tree};

/// The weight of UCT's bonus against values from -1 to 1.
const EXPLORATION: f32 = 0.9;

#[derive(Default)]
pub(crate) struct Rollout {
    tree: Tree,
    /// The nodes of the simulation in progress, from the root.
    path: Vec<usize>,
}

/// The natural logarithm to within 0.06, from the bits of the float. The system's may differ between machines.
fn rough_ln(count: u32) -> f32 {
    ((count as f32).to_bits() - 1f32.to_bits()) as f32 * (std::f32::consts::LN_2 / (1 << 23) as f32)
}

/// The result of random moves from `position`, for the side to move.
fn play_out(position: &Position, rng: &mut Rng) -> Verdict {
    let mut end = *position;
    while let Some(mv) = rng.legal_move(&end) {
        end = end.play(mv);
    }
    end.outcome().map_or(Verdict::Draw, |outcome| outcome.for_side(position.side_to_move()))
}

impl Rollout {
    /// Searches `position` until the budget is spent or its result is proven.
    pub(crate) fn analyze(
        &mut self,
        position: &Position,
        budget: &Budget,
        rng: &mut Rng,
        report: Report<'_>,
    ) -> Analysis {
        let mut meter = Meter::start(budget, position, 16);
        let mut depth = 0;
        if let Some(only) = budget.only {
            self.tree = Tree::default();
            self.tree.set_root(position);
            self.tree.add_children(0, only.map(|mv| Node::new(mv, rng.unit())));
        }
        self.tree.set_root(position);
        while self.tree.nodes[0].proof.is_none() {
            self.simulate(position, rng);
            depth = depth.max(self.path.len() as u32 - 1);
            // A search that only a depth limits could dwell on a proven draw for ever.
            let is_dwelling = budget.depth.is_some() && meter.nodes() >= MAX_NODES as u64;
            if meter.count() || depth >= meter.max_depth() || is_dwelling {
                break;
            }
            if meter.report_is_due() {
                report(&self.findings(meter.nodes(), depth));
            }
        }
        let findings = self.findings(meter.nodes(), depth);
        if budget.only.is_some() {
            self.tree = Tree::default();
        }
        findings
    }

    fn simulate(&mut self, root: &Position, rng: &mut Rng) {
        self.tree.make_room();
        let mut position = *root;
        let mut index = 0;
        self.path.clear();
        while !self.tree.nodes[index].children().is_empty() && self.tree.nodes[index].proof.is_none() {
            self.path.push(index);
            index = self.select(index);
            position = position.play(self.tree.nodes[index].mv);
        }
        let was_open = self.tree.nodes[index].proof.is_none();
        let playout = if was_open { self.expand(index, &position, rng) } else { None };

        let leaf = &mut self.tree.nodes[index];
        let wdl = Wdl::from(leaf.proof.or(playout.map(Verdict::for_opponent)).unwrap_or(Verdict::Draw));
        let mut value = wdl.win - wdl.loss;
        let mut newly_proven = was_open && leaf.proof.is_some();
        leaf.record(value, wdl.draw);
        for &ancestor in self.path.iter().rev() {
            value = -value;
            newly_proven = newly_proven && self.tree.try_to_prove(ancestor);
            self.tree.nodes[ancestor].record(value, wdl.draw);
        }
        self.path.push(index);
    }

    /// The most urgent child that is not a proven loss. At the root, no proven child is worth a visit.
    #[inline]
    fn select(&self, parent: usize) -> usize {
        let node = &self.tree.nodes[parent];
        let reach = EXPLORATION * rough_ln(node.visits.max(1)).sqrt();
        let mut best = (0, f32::NEG_INFINITY);
        for (place, child) in self.tree.nodes[node.children()].iter().enumerate() {
            let is_settled =
                if parent == 0 { child.proof.is_some() } else { child.proof == Some(Verdict::Loss) };
            let urgency = match child.visits {
                _ if is_settled => f32::NEG_INFINITY,
                0 => 100.0 + child.order,
                visits => child.value + reach / (visits as f32).sqrt(),
            };
            best = if urgency > best.1 { (place, urgency) } else { best };
        }
        node.children().start + best.0
    }

    /// Proves the leaf at `index`, or else gives it children and returns a playout's result for the side to move.
    #[inline]
    fn expand(&mut self, index: usize, position: &Position, rng: &mut Rng) -> Option<Verdict> {
        if let Some(outcome) = position.outcome() {
            self.tree.nodes[index].prove(outcome.for_side(position.side_to_move().other()), 0);
            return None;
        }
        let winning_move = position.winning_move();
        if winning_move.is_some() && index > 0 {
            self.tree.nodes[index].prove(Verdict::Loss, 1);
            return None;
        }
        let children = position.legal_moves().map(|mv| {
            let mut child = Node::new(mv, rng.unit());
            if Some(mv) == winning_move {
                child.prove(Verdict::Win, 0);
            }
            child
        });
        self.tree.add_children(index, children);
        Some(play_out(position, rng))
    }

    /// The root's children, the one to play first.
    fn ranked_moves(&self) -> Vec<Node> {
        let root = &self.tree.nodes[0];
        let mut moves = self.tree.nodes[root.children()].to_vec();
        moves.sort_by(|a, b| b.preference(a));
        // A proven draw gets no more visits, so it competes by value.
        let open = moves.iter().position(|node| node.proof.is_none());
        let draw = moves.iter().position(|node| node.proof == Some(Verdict::Draw));
        if let Some((draw, open)) = draw.zip(open).filter(|_| root.proof.is_none()) {
            let best = if moves[open].value > 0.0 { open } else { draw };
            moves[..=best].rotate_right(1);
        }
        moves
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
        candidate
    }

    fn findings(&self, nodes: u64, depth: u32) -> Analysis {
        let candidates = self.ranked_moves().iter().map(|node| self.candidate(node)).collect();
        let root = &self.tree.nodes[0];
        let mut analysis = Analysis::from_candidates(candidates, nodes, depth);
        analysis.wdl = analysis.wdl.or(root.wdl().map(Wdl::for_opponent));
        analysis.proof = root.proof.map(Verdict::for_opponent);
        analysis
    }
}
