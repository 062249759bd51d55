//! Room for nodes and their edges, with an index by key. Threads add to it with no lock; it grows while they pause.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::guided::index::Index;
use crate::guided::node::{Edge, Node, NodeId, OWN_EDGES};

/// Memory comes in chunks, so that growing moves nothing.
const CHUNK_NODES: usize = 1 << 7;
/// Only the nodes with too many edges to hold them need these.
const CHUNK_EDGES: usize = 2 * CHUNK_NODES;
/// The memory of a chunk of nodes with its share of the index, and that of a chunk of edges.
const CHUNK_BYTES: [usize; 2] = [CHUNK_NODES * (size_of::<Node>() + 16), CHUNK_EDGES * size_of::<Edge>()];
/// An emptied index keeps its room up to this many nodes, since the next search is likely to be as large as the last.
const KEPT_INDEX: usize = 1 << 18;

/// Places in either kind of chunk fit 32 bits.
const MAX_CHUNKS: usize = 1 << 22;

/// The bytes of so many `chunks` of nodes and of edges.
fn memory(chunks: [usize; 2]) -> usize {
    chunks[0] * CHUNK_BYTES[0] + chunks[1] * CHUNK_BYTES[1]
}

fn new_chunk<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = (0..N).map(|_| T::default()).collect();
    <Box<[T; N]> as TryFrom<Box<[T]>>>::try_from(items).ok().unwrap()
}

/// Adds `count` to `counter`, and returns what it was. Doing so atomically costs time.
#[inline]
fn take(counter: &AtomicUsize, count: usize, is_shared: bool) -> usize {
    if is_shared {
        return counter.fetch_add(count, Relaxed);
    }
    let before = counter.load(Relaxed);
    counter.store(before + count, Relaxed);
    before
}

/// The counts of what is in use, on a cache line that only those who add a node need.
#[derive(Default)]
#[repr(align(64))]
struct InUse {
    nodes: AtomicUsize,
    edges: AtomicUsize,
}

pub(crate) struct NodeStore {
    nodes: Vec<Box<[Node; CHUNK_NODES]>>,
    edges: Vec<Box<[Edge; CHUNK_EDGES]>>,
    max_bytes: usize,
    /// The chunks of nodes and of edges that may be used before the next pause. The rest are left from an earlier search.
    open_chunks: [usize; 2],
    index: Index,
    in_use: InUse,
}

impl NodeStore {
    /// An empty store that may grow to `bytes`. It holds at least the longest game.
    pub(crate) fn new(bytes: usize) -> NodeStore {
        NodeStore {
            nodes: Vec::new(),
            edges: Vec::new(),
            max_bytes: bytes.max(memory([8, 32])),
            open_chunks: [0; 2],
            index: Index::new(),
            in_use: InUse::default(),
        }
    }

    /// Forgets every node, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.index.reset(self.node_room().min(KEPT_INDEX));
        self.open_chunks = [0; 2];
        self.in_use = InUse::default();
    }

    #[inline]
    fn node_room(&self) -> usize {
        self.open_chunks[0] * CHUNK_NODES
    }

    #[inline]
    fn edge_room(&self) -> usize {
        self.open_chunks[1] * CHUNK_EDGES
    }

    /// Whether a node may have been refused.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.in_use.nodes.load(Relaxed) >= self.node_room()
            || self.in_use.edges.load(Relaxed) >= self.edge_room()
    }

    /// Gives an eighth more room to whatever has run out, and at least enough for `nodes`, as far as the cap allows.
    /// It says whether there is room now.
    pub(crate) fn grow(&mut self, nodes: usize) -> bool {
        let rooms = [self.node_room(), self.edge_room()];
        for (kind, &in_use) in [&self.in_use.nodes, &self.in_use.edges].iter().enumerate() {
            // Refused requests were counted too.
            if in_use.fetch_min(rooms[kind], Relaxed) >= rooms[kind] {
                let wanted = (self.open_chunks[kind] / 8).max(nodes.div_ceil(CHUNK_NODES));
                // Half of what is left stays for the other kind.
                let affordable =
                    ((self.max_bytes - memory(self.open_chunks)) / CHUNK_BYTES[kind]).div_ceil(2);
                self.open_chunks[kind] = (self.open_chunks[kind] + wanted.min(affordable)).min(MAX_CHUNKS);
            }
        }
        let mut kept = [self.nodes.len().max(self.open_chunks[0]), self.edges.len().max(self.open_chunks[1])];
        if memory(kept) > self.max_bytes {
            kept = self.open_chunks;
        }
        self.nodes.resize_with(kept[0], new_chunk);
        self.edges.resize_with(kept[1], new_chunk);
        if self.index.capacity() < self.node_room() {
            self.rebuild_index();
        }
        !self.is_full()
    }

    fn rebuild_index(&mut self) {
        self.index.reset(self.node_room());
        for id in (1..=self.in_use.nodes.load(Relaxed) as u32).filter_map(NodeId::new) {
            self.index.add(self.node(id).key.load(Relaxed), id, false);
        }
    }

    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        let place = id.get() as usize - 1;
        &self.nodes[place / CHUNK_NODES][place % CHUNK_NODES]
    }

    #[inline]
    pub(crate) fn edges<'a>(&'a self, node: &'a Node) -> &'a [Edge] {
        let count = usize::from(node.edge_count.load(Relaxed));
        node.own_edges.get(..count).unwrap_or_else(|| {
            let first = node.first_edge.load(Relaxed) as usize;
            &self.edges[first / CHUNK_EDGES][first % CHUNK_EDGES..][..count]
        })
    }

    /// Asks for what [`NodeStore::find`] will read first.
    #[inline]
    pub(crate) fn prefetch(&self, key: u64) {
        self.index.prefetch(key);
    }

    /// Asks for what the next [`NodeStore::add`] will write.
    #[inline]
    pub(crate) fn prefetch_room(&self) {
        let place = self.in_use.nodes.load(Relaxed);
        if let Some(chunk) = self.nodes.get(place / CHUNK_NODES) {
            chunk[place % CHUNK_NODES].prefetch_all();
        }
    }

    #[inline]
    pub(crate) fn find(&self, key: u64) -> Option<NodeId> {
        self.index.find(key, |id| {
            self.node(id).prefetch_all();
            self.node(id).key.load(Relaxed) == key
        })
    }

    /// Adds a node, which `fill` makes ready before any other thread can find it; `None` if the store is full.
    ///
    /// Two threads may add the same position at once. Both nodes are then sound, and one of them is found.
    #[inline]
    pub(crate) fn add(
        &self,
        key: u64,
        edge_count: usize,
        is_shared: bool,
        fill: impl FnOnce(&Node, &[Edge]),
    ) -> Option<NodeId> {
        let first_edge = if edge_count > OWN_EDGES { self.take_edges(edge_count, is_shared)? } else { 0 };
        let place = take(&self.in_use.nodes, 1, is_shared);
        let id = NodeId::new(place as u32 + 1).filter(|_| place < self.node_room())?;
        let node = self.node(id);
        node.key.store(key, Relaxed);
        node.first_edge.store(first_edge as u32, Relaxed);
        node.edge_count.store(edge_count as u8, Relaxed);
        fill(node, self.edges(node));
        self.index.add(key, id, is_shared);
        Some(id)
    }

    /// The first of `count` unused edges that lie in one chunk.
    #[inline]
    fn take_edges(&self, count: usize, is_shared: bool) -> Option<usize> {
        loop {
            let first = take(&self.in_use.edges, count, is_shared);
            if first + count > self.edge_room() {
                return None;
            }
            if first % CHUNK_EDGES + count <= CHUNK_EDGES {
                return Some(first);
            }
        }
    }

    /// The memory that it holds.
    #[cfg(test)]
    pub(crate) fn bytes(&self) -> usize {
        self.nodes.len() * size_of::<[Node; CHUNK_NODES]>()
            + self.edges.len() * size_of::<[Edge; CHUNK_EDGES]>()
            + self.index.bytes()
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;

    #[test]
    fn a_store_finds_all_that_threads_added_as_it_grew_and_stops_at_its_cap() {
        let mut store = NodeStore::new(4 << 20);
        let mut added: Vec<u64> = Vec::new();
        while store.grow(1) {
            let fill = |seed: usize| {
                let mut rng = Rng::new((added.len() + seed) as u64);
                let keys = std::iter::repeat_with(|| rng.next_u64());
                let add = |&key: &u64| {
                    let mark = |_: &Node, edges: &[Edge]| {
                        edges.iter().for_each(|edge| edge.stats.set_visits(key as u32))
                    };
                    store.add(key, 1 + key as usize % 16, true, mark).is_some()
                };
                keys.take_while(add).collect::<Vec<u64>>()
            };
            let keys = std::thread::scope(|scope| {
                [0, 1 << 20, 2 << 20]
                    .map(|seed| scope.spawn(move || fill(seed)))
                    .map(|thread| thread.join().unwrap())
            });
            assert!(store.is_full());
            added.extend(keys.concat());
        }
        let further_edges = added.iter().map(|&key| 1 + key as usize % 16).filter(|&count| count > OWN_EDGES);
        let used = added.len() * size_of::<Node>() + further_edges.sum::<usize>() * size_of::<Edge>();
        assert!(used > (4 << 20) / 10 * 9 && store.bytes() <= 4 << 20, "{used}");
        for &key in &added {
            let edges = store.edges(store.node(store.find(key).unwrap()));
            assert!(
                edges.len() == 1 + key as usize % 16
                    && edges.iter().all(|edge| edge.stats.visits() == key as u32)
            );
        }
        store.clear();
        assert!(store.grow(1) && added.iter().all(|&key| store.find(key).is_none()));
    }
}
