//! All that a search remembers: a graph with one node for each position, and the solver's table.
//!
//! The graph lies in two stores. Nodes are added to the newer, and one in the older is copied over when a simulation
//! reaches it. When the root moves or the newer store is full, the older is emptied and they change places.
//! So what is no longer visited is forgotten, and nothing is ever swept or copied in bulk.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::Relaxed;

use crate::solver::ProofTable;
use uttt_game::{Position, Rules};

use crate::guided::node::{Edge, Node, NodeId};
use crate::guided::store::NodeStore;

pub(crate) struct Graph {
    pub(crate) root: Position,
    pub(crate) newer: NodeStore,
    pub(crate) older: NodeStore,
    pub(crate) proofs: ProofTable,
}

impl Graph {
    /// An empty graph that may grow to `bytes`.
    pub(crate) fn new(bytes: usize) -> Graph {
        Graph {
            root: Position::new(Rules::Standard),
            newer: NodeStore::new(bytes / 16 * 7),
            older: NodeStore::new(bytes / 16 * 7),
            proofs: ProofTable::new(bytes / 8),
        }
    }

    pub(crate) fn set_root(&mut self, position: &Position) {
        if self.root != *position {
            self.root = *position;
            self.swap_stores();
        }
    }

    pub(crate) fn swap_stores(&mut self) {
        std::mem::swap(&mut self.newer, &mut self.older);
        self.newer.clear();
    }

    /// Whether the search must pause for [`Graph::make_room`].
    #[inline]
    pub(crate) fn needs_room(&self) -> bool {
        self.newer.is_full() || self.proofs.is_crowded()
    }

    /// Makes room for about `nodes` more, if it is needed.
    pub(crate) fn make_room(&mut self, nodes: usize) {
        self.proofs.make_room();
        if self.newer.is_full() && !self.newer.grow(nodes) {
            self.swap_stores();
            self.newer.grow(nodes);
        }
    }

    /// The node with this key in the newer store, to which it is copied if need be and if there is room.
    #[inline(always)]
    pub(crate) fn fetch(&self, key: u64, is_shared: bool) -> Option<NodeId> {
        self.newer.find(key).or_else(|| self.copy(self.older.node(self.older.find(key)?), is_shared))
    }

    #[inline(never)]
    fn copy(&self, original: &Node, is_shared: bool) -> Option<NodeId> {
        let originals = self.older.edges(original);
        self.newer.add(original.key.load(Relaxed), originals.len(), is_shared, |node, edges| {
            node.copy_from(original);
            edges.iter().zip(originals).for_each(|(edge, original)| edge.copy_from(original));
        })
    }

    /// Asks for what [`Graph::fetch`] will read first.
    #[inline]
    pub(crate) fn prefetch(&self, key: u64) {
        self.newer.prefetch(key);
        self.older.prefetch(key);
        self.newer.prefetch_room();
    }

    /// A position's node and edges in either store, to be read.
    pub(crate) fn peek(&self, position: &Position) -> Option<(&Node, &[Edge])> {
        [&self.newer, &self.older].iter().copied().find_map(|store| {
            let node = store.node(store.find(position.key())?);
            Some((node, store.edges(node)))
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::Limit;

    use crate::SearchConstants;
    use crate::guided::testing::{START, run, search, search_with};

    #[test]
    fn a_long_search_stays_within_its_cap_and_forgets_no_visit_of_the_root() {
        let mut search = search_with(SearchConstants::default(), 1);
        let analysis = run(&mut search, &START, Limit::Nodes(50_000), 1);
        assert!(search.graph.newer.bytes() + search.graph.older.bytes() <= 1 << 20);
        let visits: u32 = analysis.candidates.iter().filter_map(|candidate| candidate.visits).sum();
        assert_eq!((analysis.nodes, visits), (50_000, 49_999));
    }

    #[test]
    fn a_later_position_keeps_its_visits_and_only_what_is_reached_is_copied() {
        for moves in 1..4 {
            let mut search = search();
            let line = run(&mut search, &START, Limit::Nodes(50_000), 1).main_line().to_vec();
            let later = line[..moves].iter().fold(START, |position, &mv| position.play(mv));
            let visits = |search: &crate::Search| search.graph.peek(&later).unwrap().0.stats.visits();
            let before = visits(&search);
            run(&mut search, &later, Limit::Nodes(2), 1);
            assert!(before > 10 && visits(&search) == before + 2);
            assert!(search.graph.newer.bytes() < search.graph.older.bytes() / 50);
        }
    }
}
