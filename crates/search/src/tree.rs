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

#[cfg(test)]
mod tests {
    use uttt_analysis::Limit;

    use super::*;
    use crate::Search;
    use crate::testing::{START, assert_consistent, endgames, minimax, run, search};

    #[test]
    fn each_node_holds_the_mean_of_what_was_found_below_it() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(3000), 1);
        assert_consistent(&mut search, 0, START);
    }

    #[test]
    fn small_endgames_are_proven_and_no_proof_claims_a_quicker_win_than_there_is() {
        for position in endgames() {
            let mut search = search();
            let analysis = run(&mut search, &position, Limit::Nodes(20_000), 1);
            let (value, plies) = minimax(&position);
            assert_eq!(minimax(&position.play(analysis.best_move)).0.for_opponent(), value, "{position}");
            if value != Verdict::Draw || analysis.proof.is_some() {
                assert_eq!((analysis.proof, analysis.wdl), (Some(value), Some(value.into())), "{position}");
                assert!(analysis.nodes < 20_000);
            }
            if value != Verdict::Draw && position.rules() == Rules::Standard {
                assert!(i32::from(search.tree.root().plies) >= plies, "{position}");
            }
        }
    }

    #[test]
    fn a_long_search_stays_within_its_cap() {
        let mut search = Search { tree: Tree::new(3000), ..search() };
        let analysis = run(&mut search, &START, Limit::Nodes(20_000), 1);
        assert!(search.tree.nodes.capacity() <= 3000);
        let visits: u32 = analysis.candidates.iter().filter_map(|candidate| candidate.visits).sum();
        assert_eq!((analysis.nodes, visits), (20_000, 19_999));
    }

    #[test]
    fn pruning_keeps_the_children_of_the_most_visited_and_frees_half_the_room() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(300), 1);
        search.tree.max_nodes = 3000;
        search.tree.grow(3000 - search.tree.nodes.len() + 1);
        assert!((400..=1500).contains(&search.tree.nodes.len()), "{}", search.tree.nodes.len());
        let visits = |has_children: bool| {
            let nodes =
                search.tree.nodes.iter().filter(move |node| node.children().is_empty() != has_children);
            nodes.map(|node| node.visits)
        };
        assert!(visits(true).min() > visits(false).max());
    }

    #[test]
    fn the_tree_is_kept_for_up_to_two_moves() {
        for moves in 0..4 {
            let mut search = search();
            let line = run(&mut search, &START, Limit::Nodes(5000), 1).main_line().to_vec();
            let later = line[..moves].iter().fold(START, |position, &mv| position.play(mv));
            run(&mut search, &later, Limit::Nodes(2), 1);
            assert_eq!(search.tree.root().visits > 2, moves <= 2);
            assert_consistent(&mut search, 0, later);
        }
    }

    #[test]
    fn a_selected_child_is_followed_again_before_the_next_selection() {
        let mut search = search();
        run(&mut search, &START, Limit::Nodes(2), 1);
        let last = search.tree.root().children().end - 1;
        search.tree.nodes[0].favourite = 80;
        search.tree.nodes[0].repeats = 2;
        search.tree.nodes[last].prior = 0.0;
        assert_eq!([(); 3].map(|()| search.tree.next_child(&search.puct, 0, 0) == last), [true, true, false]);
    }

    #[test]
    fn a_leaf_that_its_own_moves_prove_passes_up_the_proof_and_not_the_estimate() {
        let position = endgames().find(|position| position.winning_move().is_some()).unwrap();
        let mut tree = Tree::new(1000);
        tree.set_root(&position);
        let winner = Node::new(position.winning_move().unwrap(), 1.0).proven(Verdict::Win, 0);
        tree.nodes.push(winner);
        let mut passed = None;
        tree.back_up(&[0], Some(Leaf::Estimated(Verdict::Draw.into())), 1, |_, _, value, draw| {
            passed = Some((value, draw))
        });
        assert_eq!(passed, Some((-1.0, 0.0)));
    }
}
