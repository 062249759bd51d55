//! The tree of a Monte Carlo search, with proven results (Winands et al. 2008).

use uttt_game::{Move, Position, Rules, Verdict, Wdl};

use crate::node::Node;
use crate::puct::{Leaf, Puct};

/// 224 MiB of nodes. Pruning copies at most half of them, so a search stays under 350 MiB.
pub(crate) const MAX_NODES: usize = 8 << 20;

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

    /// Whether `room` more nodes fit in the array as it is.
    #[inline]
    pub(crate) fn has_room(&self, room: usize) -> bool {
        self.nodes.capacity() - self.nodes.len() >= room
    }

    /// Makes room for `room` more nodes, by growing the array or by pruning the least visited half.
    #[inline]
    pub(crate) fn make_room(&mut self, room: usize) {
        if !self.has_room(room) {
            self.grow(room);
        }
    }

    #[cold]
    fn grow(&mut self, room: usize) {
        if self.nodes.len() + room > self.max_nodes {
            let mut children_by_log_visits = [0; 33];
            for node in &self.nodes {
                children_by_log_visits[32 - node.visits.leading_zeros() as usize] +=
                    usize::from(node.child_count);
            }
            let fits =
                |log: &usize| children_by_log_visits[log + 1..].iter().sum::<usize>() < self.max_nodes / 2;
            self.keep(0, 1 << (0..32).find(fits).unwrap_or(31));
        }
        let wanted = (2 * self.nodes.len() + room.max(1024)).min(self.max_nodes);
        self.nodes.reserve_exact(wanted - self.nodes.len());
    }

    /// Runs one simulation, through the root's child number `first` if given, and returns its depth.
    #[inline]
    pub(crate) fn simulate(&mut self, puct: &mut Puct, first: Option<usize>) -> u32 {
        self.make_room(81);
        let mut path = std::mem::take(&mut self.path);
        let position = self.descend(puct, first, &mut path);
        let depth = path.len() - 1;
        let first_child = self.nodes.len();
        let is_open = self.nodes[path[depth]].proof.is_none();
        let leaf = if is_open { Some(puct.judge(&position, depth == 0, &mut self.nodes)) } else { None };
        self.back_up(&path, leaf, first_child, |node, _, value, draw| node.record(value, draw));
        self.path = path;
        depth as u32
    }

    /// Fills `path` with the nodes from the root to a leaf or a proof, and returns the position there.
    #[inline(always)]
    pub(crate) fn descend(
        &mut self,
        puct: &Puct,
        mut first: Option<usize>,
        path: &mut Vec<usize>,
    ) -> Position {
        let mut index = 0;
        let mut position = self.position;
        path.clear();
        while self.nodes[index].child_count > 0 && self.nodes[index].proof.is_none() {
            let depth = path.len();
            let parent = index;
            path.push(parent);
            index = match first.take() {
                Some(child) => self.nodes[parent].children().start + child,
                None => self.next_child(puct, parent, depth),
            };
            position = position.play(self.nodes[index].mv);
        }
        path.push(index);
        position
    }

    /// Ends a simulation. The last node of `path` takes `leaf`, and the nodes from `first_child` on as its children.
    /// Then `update` gets each node of the path, with its depth, and the value and draw chance that were found.
    #[inline(always)]
    pub(crate) fn back_up(
        &mut self,
        path: &[usize],
        leaf: Option<Leaf>,
        first_child: usize,
        mut update: impl FnMut(&mut Node, usize, f32, f32),
    ) {
        let last = path.len() - 1;
        let is_new = leaf.is_some();
        let estimate = leaf.and_then(|leaf| self.attach(path[last], leaf, first_child));
        let node = &mut self.nodes[path[last]];
        let (mut value, draw) = match estimate {
            Some(wdl) if node.proof.is_none() => (wdl.loss - wdl.win, wdl.draw),
            _ => (node.value, node.draw),
        };
        let mut newly_proven = is_new && node.proof.is_some();
        update(node, last, value, draw);
        for depth in (0..last).rev() {
            value = -value;
            newly_proven = newly_proven && self.try_to_prove(path[depth]);
            update(&mut self.nodes[path[depth]], depth, value, draw);
        }
    }

    #[inline(always)]
    fn next_child(&mut self, puct: &Puct, parent: usize, depth: usize) -> usize {
        let node = &self.nodes[parent];
        let children = node.children();
        let mut favourite = usize::from(node.favourite);
        let mut repeats = node.repeats;
        if repeats > 0 && self.nodes[children.start + favourite].proof.is_none() {
            repeats -= 1;
        } else {
            favourite = puct.select(node, &self.nodes[children.clone()], depth);
            repeats = puct.repeats(&self.nodes[children.start + favourite]);
        }
        let node = &mut self.nodes[parent];
        node.favourite = favourite as u8;
        node.repeats = repeats;
        children.start + favourite
    }

    #[inline]
    fn attach(&mut self, index: usize, leaf: Leaf, first_child: usize) -> Option<Wdl> {
        let child_count = (self.nodes.len() - first_child) as u8;
        let node = &mut self.nodes[index];
        match leaf {
            Leaf::Over(verdict) => *node = node.proven(verdict.for_opponent(), 0),
            Leaf::Proven(verdict) => *node = node.proven(verdict.for_opponent(), 1),
            Leaf::Estimated(wdl) => {
                if child_count > 0 {
                    node.first_child = first_child as u32;
                    node.child_count = child_count;
                    self.try_to_prove(index);
                }
                return Some(wdl);
            }
        }
        None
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
}
