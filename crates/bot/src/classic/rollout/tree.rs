//! Rollout's tree. It is frozen with the bot, so the network's search has a tree of its own.

use std::cmp::Ordering;
use std::ops::Range;

use uttt_game::{Move, Position, Verdict, Wdl};

/// 192 MiB of nodes. Pruning copies at most half of them.
pub(super) const MAX_NODES: usize = 8 << 20;

/// A move and what is known of it, for the side that made it.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) mv: Move,
    pub(super) proof: Option<Verdict>,
    /// With a proof, the length of the rest of its line.
    plies: u8,
    child_count: u8,
    first_child: u32,
    pub(super) visits: u32,
    /// A random number. Of the moves that have no visit, the one with the highest is tried first.
    pub(super) order: f32,
    /// The mean chance of a win, less that of a loss.
    pub(super) value: f32,
    /// The mean chance of a draw.
    draw: f32,
}

impl Node {
    pub(super) fn new(mv: Move, order: f32) -> Node {
        Node {
            mv,
            proof: None,
            plies: 0,
            child_count: 0,
            first_child: 0,
            visits: 0,
            order,
            value: 0.0,
            draw: 0.0,
        }
    }

    pub(super) fn prove(&mut self, verdict: Verdict, plies: u8) {
        let wdl = Wdl::from(verdict);
        self.proof = Some(verdict);
        self.plies = plies;
        self.value = wdl.win - wdl.loss;
        self.draw = wdl.draw;
    }

    pub(super) fn children(&self) -> Range<usize> {
        self.first_child as usize..self.first_child as usize + usize::from(self.child_count)
    }

    /// Counts a visit that found this value and chance of a draw.
    pub(super) fn record(&mut self, value: f32, draw: f32) {
        self.visits = self.visits.saturating_add(1);
        if self.proof.is_none() {
            let weight = 1.0 / self.visits as f32;
            self.value += (value - self.value) * weight;
            self.draw += (draw - self.draw) * weight;
        }
    }

    /// The chances, if anything is known.
    pub(super) fn wdl(&self) -> Option<Wdl> {
        let share = |sign: f32| ((1.0 - self.draw + sign * self.value) / 2.0).clamp(0.0, 1.0);
        (self.visits > 0 || self.proof.is_some()).then(|| Wdl {
            win: share(1.0),
            draw: self.draw,
            loss: share(-1.0),
        })
    }

    /// Orders moves to play: the quickest proven win, then by visits, and last the slowest proven loss.
    pub(super) fn preference(&self, other: &Node) -> Ordering {
        let rank = |node: &Node| match node.proof {
            Some(Verdict::Win) => (2, -i64::from(node.plies)),
            Some(Verdict::Loss) => (0, i64::from(node.plies)),
            _ => (1, i64::from(node.visits)),
        };
        rank(self)
            .cmp(&rank(other))
            .then(self.value.total_cmp(&other.value))
            .then(self.order.total_cmp(&other.order))
    }
}

/// Nodes in one array: the root first, and each node's children side by side.
#[derive(Default)]
pub(super) struct Tree {
    pub(super) nodes: Vec<Node>,
    /// The root's position, once there is a root.
    position: Option<Position>,
}

impl Tree {
    /// Moves the root to `position`. What is known of it is kept if it lies within two moves of the old root.
    pub(super) fn set_root(&mut self, position: &Position) {
        let found = self.position.and_then(|old| self.find(0, old, position, 2));
        match found.filter(|&index| self.nodes[index].child_count > 0) {
            Some(0) => {}
            Some(index) => self.keep(index, 0),
            None => {
                self.nodes.clear();
                self.nodes.push(Node::new(Move::new(0, 0), 1.0));
            }
        }
        self.position = Some(*position);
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
        let mut kept = Vec::with_capacity((self.nodes.len() / 2).clamp(1024, MAX_NODES));
        kept.push(self.nodes[root]);
        let mut next = 0;
        while next < kept.len() {
            let first_child = kept.len() as u32;
            let node = &mut kept[next];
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

    /// Makes room for one node's children, by growing the array or by pruning the least visited half.
    #[inline]
    pub(super) fn make_room(&mut self) {
        if self.nodes.capacity() - self.nodes.len() < 81 {
            self.grow();
        }
    }

    #[cold]
    fn grow(&mut self) {
        if self.nodes.len() + 81 > MAX_NODES {
            let mut children_by_log_visits = [0; 33];
            for node in &self.nodes {
                children_by_log_visits[32 - node.visits.leading_zeros() as usize] +=
                    usize::from(node.child_count);
            }
            let fits = |log: &usize| children_by_log_visits[log + 1..].iter().sum::<usize>() < MAX_NODES / 2;
            self.keep(0, 1 << (0..32).find(fits).unwrap_or(31));
        }
        let wanted = (2 * self.nodes.len() + 1024).min(MAX_NODES);
        self.nodes.reserve_exact(wanted - self.nodes.len());
    }

    pub(super) fn add_children(&mut self, parent: usize, children: impl Iterator<Item = Node>) {
        let first_child = self.nodes.len();
        self.nodes.extend(children);
        self.nodes[parent].first_child = first_child as u32;
        self.nodes[parent].child_count = (self.nodes.len() - first_child) as u8;
        self.try_to_prove(parent);
    }

    /// Proves a node if one reply wins or all are proven, and says whether it did.
    #[inline]
    pub(super) fn try_to_prove(&mut self, index: usize) -> bool {
        let children = &self.nodes[self.nodes[index].children()];
        let best = children.iter().filter_map(|child| child.proof).max();
        let all_proven = || children.iter().all(|child| child.proof.is_some());
        let Some(best) = best.filter(|&best| best == Verdict::Win || all_proven()) else { return false };
        let lengths = children.iter().filter(|child| child.proof == Some(best)).map(|child| child.plies);
        let plies = if best == Verdict::Win { lengths.min() } else { lengths.max() };
        self.nodes[index].prove(best.for_opponent(), plies.unwrap_or(0) + 1);
        true
    }
}
