//! The tree of a Monte Carlo search, with proven results (Winands et al. 2008).
//!
//! A [`Guide`] supplies the two things that differ between searches: which child to try, and what a leaf is worth.

use std::cmp::Ordering;
use std::ops::Range;

use uttt_game::{Move, Position, Rules, Verdict};

use crate::{Candidate, Wdl};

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

    /// Counts a visit that found this value and chance of a draw.
    #[inline]
    pub(super) fn record(&mut self, value: f32, draw: f32) {
        self.visits = self.visits.saturating_add(1);
        self.shift(value - self.value, draw - self.draw);
    }

    /// Adds to the sums behind the means.
    #[inline]
    pub(super) fn shift(&mut self, value: f32, draw: f32) {
        if self.proof.is_none() {
            let weight = 1.0 / self.visits as f32;
            self.value += value * weight;
            self.draw += draw * weight;
        }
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
        let visits = Some(self.visits);
        let prior = has_prior.then_some(self.prior);
        Candidate { line, wdl: self.wdl(), proof: self.proof, visits, prior }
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
            .then(self.prior.total_cmp(&other.prior))
    }
}

/// What a guide makes of a new position, for the side to move.
pub(crate) enum Leaf {
    /// The game has ended.
    Over(Verdict),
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
    /// If set, the move to play is the one with the surest value, a draw being worth this. Else it is the most visited.
    const DRAW_WORTH: Option<f32>;

    /// How much each child of `parent` deserves the next simulation. `is_ours` if the root's side chooses among them.
    fn urgency(&self, parent: &Node, is_ours: bool) -> impl Fn(&Node) -> f32;

    /// Judges an unfinished position, and may append a node for each legal move. For the root it must.
    fn expand(&mut self, position: &Position, is_root: bool, nodes: &mut Vec<Node>) -> Leaf;
}

/// As [`Guide::expand`], for any position.
#[inline]
pub(super) fn judge(
    guide: &mut impl Guide,
    position: &Position,
    is_root: bool,
    nodes: &mut Vec<Node>,
) -> Leaf {
    match position.outcome() {
        Some(outcome) => Leaf::Over(outcome.for_side(position.side_to_move())),
        None => guide.expand(position, is_root, nodes),
    }
}

/// The index of the most urgent child that is not a proven loss.
///
/// A proven draw is visited for its parent's value, which at the root decides nothing.
#[inline(always)]
fn select<G: Guide>(guide: &G, parent: &Node, children: &[Node], depth: usize) -> usize {
    let urgency = guide.urgency(parent, depth.is_multiple_of(2));
    let mut best = (0, f32::NEG_INFINITY);
    for (index, child) in children.iter().enumerate() {
        let is_settled = if depth == 0 { child.proof.is_some() } else { child.proof == Some(Verdict::Loss) };
        let urgency = if is_settled { f32::NEG_INFINITY } else { urgency(child) };
        best = if urgency > best.1 { (index, urgency) } else { best };
    }
    best.0
}

/// The place of the unproven move with the best lower bound on its value. `moves` starts with the most visited.
///
/// Visits follow a sharp prior, and are slow to turn when the values disagree with it.
fn surest(moves: &[Node], draw_worth: f32) -> usize {
    let least_visits = moves[0].visits.div_ceil(8).max(1);
    let bound = |node: &Node| node.value + draw_worth * node.draw - (node.visits as f32).sqrt().recip();
    let rivals =
        (1..moves.len()).filter(|&place| moves[place].proof.is_none() && moves[place].visits >= least_visits);
    rivals.fold(0, |best, place| if bound(&moves[place]) > bound(&moves[best]) { place } else { best })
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
    pub(super) fn has_room(&self, room: usize) -> bool {
        self.nodes.capacity() - self.nodes.len() >= room
    }

    /// Makes room for `room` more nodes, by growing the array or by pruning the least visited half.
    #[inline]
    pub(super) fn make_room(&mut self, room: usize) {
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
    pub(crate) fn simulate<G: Guide>(&mut self, guide: &mut G, first: Option<usize>) -> u32 {
        self.make_room(81);
        let mut path = std::mem::take(&mut self.path);
        let position = self.descend(guide, first, &mut path);
        let depth = path.len() - 1;
        let first_child = self.nodes.len();
        let is_open = self.nodes[path[depth]].proof.is_none();
        let leaf = if is_open { Some(judge(guide, &position, depth == 0, &mut self.nodes)) } else { None };
        self.back_up(&path, leaf, first_child, |node, _, value, draw| node.record(value, draw));
        self.path = path;
        depth as u32
    }

    /// Fills `path` with the nodes from the root to a leaf or a proof, and returns the position there.
    #[inline(always)]
    pub(super) fn descend<G: Guide>(
        &mut self,
        guide: &G,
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
                None => self.next_child(guide, parent, depth),
            };
            position = position.play(self.nodes[index].mv);
        }
        path.push(index);
        position
    }

    /// Ends a simulation. The last node of `path` takes `leaf`, and the nodes from `first_child` on as its children.
    /// Then `update` gets each node of the path, with its depth, and the value and draw chance that were found.
    #[inline(always)]
    pub(super) fn back_up(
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
    fn next_child<G: Guide>(&mut self, guide: &G, parent: usize, depth: usize) -> usize {
        let node = &self.nodes[parent];
        let children = self.nodes[parent].children();
        let mut favourite = usize::from(node.favourite);
        let mut repeats = u32::from(node.repeats);
        if repeats > 0 && self.nodes[children.start + favourite].proof.is_none() {
            repeats -= 1;
        } else {
            favourite = select(guide, node, &self.nodes[children.clone()], depth);
            repeats = (self.nodes[children.start + favourite].visits / 8).min(G::MAX_REPEATS);
        }
        let node = &mut self.nodes[parent];
        node.favourite = favourite as u8;
        node.repeats = repeats as u8;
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

    /// The root's children, the one to play first.
    pub(super) fn ranked_moves<G: Guide>(&self) -> Vec<Node> {
        let mut moves = self.root_children().to_vec();
        moves.sort_by(|a, b| b.preference(a));
        let open = moves.iter().position(|node| node.proof.is_none());
        if let Some((open, draw_worth)) = open.zip(G::DRAW_WORTH) {
            let surest = surest(&moves[open..], draw_worth);
            moves[open..=open + surest].rotate_right(1);
        }
        // A proven draw gets no more visits, so it competes by value.
        let draw = moves.iter().position(|node| node.proof == Some(Verdict::Draw));
        if let Some((draw, open)) = draw.zip(open).filter(|_| self.root().proof.is_none()) {
            let best = if moves[open].value > 0.0 { open } else { draw };
            moves[..=best].rotate_right(1);
        }
        moves
    }
}
