//! The tree of a Monte Carlo search, with proven results (Winands et al. 2008).
//!
//! A [`Guide`] supplies the two things that differ between searches: which child to try, and what a leaf is worth.

use std::cmp::Ordering;
use std::ops::Range;

use uttt_game::{Move, Position, Rules, Verdict};

use crate::budget::Meter;
use crate::{Analysis, Budget, Candidate, Report, Wdl};

/// 224 MiB of nodes. Pruning copies at most half of them, so a search stays under 350 MiB.
pub(crate) const MAX_NODES: usize = 8 << 20;

/// A move and what is known of it, for the side that made it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) mv: Move,
    pub(crate) proof: Option<Verdict>,
    /// With a proof, the length of the rest of its line.
    plies: u8,
    child_count: u8,
    /// The child that was last selected, and how many more simulations follow it with no new selection.
    favourite: u8,
    repeats: u8,
    first_child: u32,
    pub(crate) visits: u32,
    pub(crate) prior: f32,
    /// The mean chance of a win, less that of a loss.
    pub(crate) value: f32,
    /// The mean chance of a draw.
    pub(crate) draw: f32,
}

const _: () = assert!(size_of::<Node>() == 28);

impl Node {
    #[inline]
    pub(crate) fn new(mv: Move, prior: f32) -> Node {
        Node {
            mv,
            proof: None,
            plies: 0,
            child_count: 0,
            favourite: 0,
            repeats: 0,
            first_child: 0,
            visits: 0,
            prior,
            value: 0.0,
            draw: 0.0,
        }
    }

    #[inline]
    pub(crate) fn proven(self, verdict: Verdict, plies: u8) -> Node {
        let wdl = Wdl::from(verdict);
        Node { proof: Some(verdict), plies, value: wdl.win - wdl.loss, draw: wdl.draw, ..self }
    }

    #[inline]
    pub(crate) fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + usize::from(self.child_count)
    }

    /// The chances, if anything is known.
    pub(crate) fn wdl(&self) -> Option<Wdl> {
        let share = |sign: f32| ((1.0 - self.draw + sign * self.value) / 2.0).clamp(0.0, 1.0);
        (self.visits > 0 || self.proof.is_some()).then(|| Wdl {
            win: share(1.0),
            draw: self.draw,
            loss: share(-1.0),
        })
    }

    pub(crate) fn candidate(&self, line: Vec<Move>, has_prior: bool) -> Candidate {
        let (visits, prior) = (Some(self.visits), has_prior.then_some(self.prior));
        Candidate { line, wdl: self.wdl(), proof: self.proof, visits, prior }
    }

    /// Orders moves to play: the quickest proven win, then by visits, and last the slowest proven loss.
    fn preference(&self, other: &Node) -> Ordering {
        let rank = |node: &Node| match node.proof {
            Some(Verdict::Win) => (2, -i64::from(node.plies)),
            Some(Verdict::Loss) => (0, i64::from(node.plies)),
            _ => (1, i64::from(node.visits)),
        };
        rank(self)
            .cmp(&rank(other))
            .then(self.value.total_cmp(&other.value))
            .then(self.prior.total_cmp(&other.prior))
    }
}

/// What a guide makes of a new position, for the side to move.
pub(crate) enum Leaf {
    Proven(Verdict),
    Estimated(Wdl),
}

/// The policy of a search.
pub(crate) trait Guide {
    /// The simulations between looks at the clock.
    const STRIDE: u64;
    /// Whether the nodes' priors mean anything.
    const HAS_PRIORS: bool;
    /// The most simulations that follow one selection. Choices change slowly once they have many visits,
    /// and selecting at every level of a deep line costs as much as the network.
    const MAX_REPEATS: u32;

    /// How much each child of `parent` deserves the next simulation. `is_ours` if the root's side chooses among them.
    fn urgency(&self, parent: &Node, is_ours: bool) -> impl Fn(&Node) -> f32;

    /// Judges an unfinished position, and may append a node for each legal move. For the root it must.
    fn expand(&mut self, position: &Position, is_root: bool, nodes: &mut Vec<Node>) -> Leaf;
}

/// The index of the most urgent child that is not a proven loss.
///
/// A proven draw is visited for its parent's value, which at the root decides nothing.
#[inline(always)]
fn select<G: Guide>(guide: &G, parent: &Node, children: &[Node], depth: usize) -> usize {
    let (urgency, mut best) = (guide.urgency(parent, depth.is_multiple_of(2)), (0, f32::NEG_INFINITY));
    for (index, child) in children.iter().enumerate() {
        let is_settled = if depth == 0 { child.proof.is_some() } else { child.proof == Some(Verdict::Loss) };
        let urgency = if is_settled { f32::NEG_INFINITY } else { urgency(child) };
        best = if urgency > best.1 { (index, urgency) } else { best };
    }
    best.0
}

/// Nodes in one array: the root first, and each node's children side by side.
pub(crate) struct Tree {
    pub(crate) nodes: Vec<Node>,
    position: Position,
    max_nodes: usize,
    path: Vec<usize>,
}

impl Tree {
    pub(crate) fn new(max_nodes: usize) -> Tree {
        Tree { nodes: Vec::new(), position: Position::new(Rules::Standard), max_nodes, path: Vec::new() }
    }

    pub(crate) fn root(&self) -> &Node {
        &self.nodes[0]
    }

    pub(crate) fn root_children(&self) -> &[Node] {
        &self.nodes[self.root().children()]
    }

    /// Moves the root to `position`. What is known of it is kept if it lies within two moves of the old root.
    pub(crate) fn set_root(&mut self, position: &Position) {
        let found = (!self.nodes.is_empty()).then(|| self.find(0, self.position, position, 2)).flatten();
        match found.filter(|&index| self.nodes[index].child_count > 0) {
            Some(0) => {}
            Some(index) => self.keep(index, 0),
            None => {
                self.nodes.clear();
                self.nodes.push(Node::new(Move::new(0, 0), 1.0));
            }
        }
        self.position = *position;
    }

    fn find(&self, index: usize, position: Position, wanted: &Position, depth: u32) -> Option<usize> {
        if position == *wanted {
            return Some(index);
        }
        let mut children = self.nodes[index]
            .children()
            .filter(|&child| depth > 0 && wanted.mark(self.nodes[child].mv).is_some());
        children.find_map(|child| self.find(child, position.play(self.nodes[child].mv), wanted, depth - 1))
    }

    /// Keeps the tree below `root`. Nodes with fewer than `min_visits` lose their children, but not their values.
    fn keep(&mut self, root: usize, min_visits: u32) {
        let mut kept = Vec::with_capacity((self.nodes.len() / 2).max(1024).min(self.max_nodes));
        kept.push(self.nodes[root]);
        let mut next = 0;
        while next < kept.len() {
            let (first_child, node) = (kept.len() as u32, &mut kept[next]);
            if node.visits < min_visits && next > 0 {
                node.child_count = 0;
            }
            let children = node.children();
            node.first_child = first_child;
            if !children.is_empty() {
                kept.extend_from_slice(&self.nodes[children]);
            }
            next += 1;
        }
        self.nodes = kept;
    }

    /// Makes room for one more set of children, by growing the array or by pruning the least visited half.
    #[cold]
    fn make_room(&mut self) {
        if self.nodes.len() + 81 > self.max_nodes {
            let mut children_by_log_visits = [0; 33];
            for node in &self.nodes {
                children_by_log_visits[32 - node.visits.leading_zeros() as usize] +=
                    usize::from(node.child_count);
            }
            let fits =
                |log: &usize| children_by_log_visits[log + 1..].iter().sum::<usize>() < self.max_nodes / 2;
            self.keep(0, 1 << (0..32).find(fits).unwrap_or(31));
        }
        let wanted = (2 * self.nodes.len() + 1024).min(self.max_nodes);
        self.nodes.reserve_exact(wanted - self.nodes.len());
    }

    /// Runs one simulation, through the root's child number `first` if given, and returns its depth.
    #[inline]
    pub(crate) fn simulate<G: Guide>(&mut self, guide: &mut G, mut first: Option<usize>) -> u32 {
        if self.nodes.capacity() - self.nodes.len() < 81 {
            self.make_room();
        }
        let (mut index, mut position) = (0, self.position);
        self.path.clear();
        while self.nodes[index].child_count > 0 && self.nodes[index].proof.is_none() {
            let (depth, parent) = (self.path.len(), index);
            self.path.push(parent);
            index = match first.take() {
                Some(child) => self.nodes[parent].children().start + child,
                None => self.next_child(guide, parent, depth),
            };
            position = position.play(self.nodes[index].mv);
        }
        let was_proven = self.nodes[index].proof.is_some();
        let estimate = if was_proven { None } else { self.expand(guide, index, &position) };
        let leaf = &self.nodes[index];
        let (mut value, draw) = match estimate {
            Some(wdl) if leaf.proof.is_none() => (wdl.loss - wdl.win, wdl.draw),
            _ => (leaf.value, leaf.draw),
        };

        let mut newly_proven = !was_proven && leaf.proof.is_some();
        self.record(index, value, draw);
        for step in (0..self.path.len()).rev() {
            value = -value;
            newly_proven = newly_proven && self.try_to_prove(self.path[step]);
            self.record(self.path[step], value, draw);
        }
        self.path.len() as u32
    }

    #[inline(always)]
    fn next_child<G: Guide>(&mut self, guide: &G, parent: usize, depth: usize) -> usize {
        let (node, children) = (&self.nodes[parent], self.nodes[parent].children());
        let (mut favourite, mut repeats) = (usize::from(node.favourite), u32::from(node.repeats));
        if repeats > 0 && self.nodes[children.start + favourite].proof.is_none() {
            repeats -= 1;
        } else {
            favourite = select(guide, node, &self.nodes[children.clone()], depth);
            repeats = (self.nodes[children.start + favourite].visits / 8).min(G::MAX_REPEATS);
        }
        let node = &mut self.nodes[parent];
        (node.favourite, node.repeats) = (favourite as u8, repeats as u8);
        children.start + favourite
    }

    #[inline]
    fn expand<G: Guide>(&mut self, guide: &mut G, index: usize, position: &Position) -> Option<Wdl> {
        let first_child = self.nodes.len();
        let leaf = match position.outcome() {
            Some(outcome) => Leaf::Proven(outcome.for_side(position.side_to_move())),
            None => guide.expand(position, index == 0, &mut self.nodes),
        };
        let child_count = (self.nodes.len() - first_child) as u8;
        let node = &mut self.nodes[index];
        match leaf {
            Leaf::Proven(verdict) => {
                *node = node.proven(verdict.for_opponent(), u8::from(!position.is_over()));
                None
            }
            Leaf::Estimated(wdl) => {
                (node.first_child, node.child_count) = (first_child as u32, child_count);
                self.try_to_prove(index);
                Some(wdl)
            }
        }
    }

    #[inline]
    fn record(&mut self, index: usize, value: f32, draw: f32) {
        let node = &mut self.nodes[index];
        node.visits = node.visits.saturating_add(1);
        if node.proof.is_none() {
            let weight = 1.0 / node.visits as f32;
            node.value += (value - node.value) * weight;
            node.draw += (draw - node.draw) * weight;
        }
    }

    /// Proves a node if one reply wins or all are proven, and says whether it did.
    #[inline]
    fn try_to_prove(&mut self, index: usize) -> bool {
        let children = &self.nodes[self.nodes[index].children()];
        let best = children.iter().filter_map(|child| child.proof).max();
        let all_proven = || children.iter().all(|child| child.proof.is_some());
        let Some(best) = best.filter(|&best| best == Verdict::Win || all_proven()) else { return false };
        let lengths = children.iter().filter(|child| child.proof == Some(best)).map(|child| child.plies);
        let plies = if best == Verdict::Win { lengths.min() } else { lengths.max() };
        self.nodes[index] = self.nodes[index].proven(best.for_opponent(), plies.unwrap_or(0) + 1);
        true
    }

    /// Searches `position` until the budget is spent or its result is proven.
    pub(crate) fn analyze<G: Guide>(
        &mut self,
        guide: &mut G,
        position: &Position,
        budget: &Budget,
        report: Report<'_>,
    ) -> Analysis {
        let mut meter = Meter::start(budget, position, G::STRIDE);
        self.set_root(position);
        let mut depth = 0;
        while self.root().proof.is_none() {
            depth = depth.max(self.simulate(guide, None));
            // A search that only a depth limits could dwell on a proven draw for ever.
            let dwelling = budget.depth.is_some() && meter.nodes >= MAX_NODES as u64;
            if meter.count() || depth >= meter.max_depth || dwelling {
                break;
            }
            if meter.report_is_due() {
                report(&self.findings(meter.nodes, depth, G::HAS_PRIORS));
            }
        }
        self.findings(meter.nodes, depth, G::HAS_PRIORS)
    }

    /// The root's children, the one to play first.
    fn ranked_moves(&self) -> Vec<Node> {
        let mut moves = self.root_children().to_vec();
        moves.sort_by(|a, b| b.preference(a));
        // A proven draw gets no more visits, so it competes by value.
        let draw = moves.iter().position(|node| node.proof == Some(Verdict::Draw));
        let open = moves.iter().position(|node| node.proof.is_none());
        if let Some((draw, open)) = draw.zip(open).filter(|_| self.root().proof.is_none()) {
            let best = if moves[open].value > 0.0 { open } else { draw };
            moves[..=best].rotate_right(1);
        }
        moves
    }

    fn findings(&self, nodes: u64, depth: u32, has_priors: bool) -> Analysis {
        let moves = self.ranked_moves();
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
            nodes,
            depth,
            candidates: moves.iter().map(|node| node.candidate(line(node), has_priors)).collect(),
        }
    }
}
