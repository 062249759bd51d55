//! Room for nodes and their edges, with an index by key. Threads add to it with no lock; it grows while they pause.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU32, AtomicUsize};

use crate::guided::node::{Edge, Node, NodeId};

/// Memory comes in chunks, so that growing moves nothing.
const CHUNK_NODES: usize = 1 << 7;
/// A node has about seven edges.
const CHUNK_EDGES: usize = 8 * CHUNK_NODES;
/// A chunk of nodes with its share of the index, and a chunk of edges.
const CHUNK_BYTES: usize = CHUNK_NODES * (size_of::<Node>() + 8) + CHUNK_EDGES * size_of::<Edge>();

fn new_chunk<T: Default, const N: usize>() -> Box<[T; N]> {
    let items: Box<[T]> = (0..N).map(|_| T::default()).collect();
    <Box<[T; N]> as TryFrom<Box<[T]>>>::try_from(items).ok().unwrap()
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
    max_chunks: usize,
    /// The chunks that may be used before the next pause. The rest are left from an earlier search.
    open_chunks: usize,
    /// By a key's low bits, the first node of a list; or 0.
    buckets: Vec<AtomicU32>,
    in_use: InUse,
}

impl NodeStore {
    /// An empty store that may grow to `bytes`. It holds at least the longest game.
    pub(crate) fn new(bytes: usize) -> NodeStore {
        NodeStore {
            nodes: Vec::new(),
            edges: Vec::new(),
            max_chunks: (bytes / CHUNK_BYTES).clamp(8, u32::MAX as usize / CHUNK_EDGES),
            open_chunks: 0,
            buckets: vec![AtomicU32::new(0)],
            in_use: InUse::default(),
        }
    }

    /// Forgets every node, in no time, and keeps the memory.
    pub(crate) fn clear(&mut self) {
        self.open_chunks = 0;
        self.buckets.truncate(1);
        self.buckets[0] = AtomicU32::new(0);
        self.in_use = InUse::default();
    }

    /// Whether a node may have been refused.
    #[inline]
    pub(crate) fn is_full(&self) -> bool {
        self.in_use.nodes.load(Relaxed) >= self.open_chunks * CHUNK_NODES
            || self.in_use.edges.load(Relaxed) >= self.open_chunks * CHUNK_EDGES
    }

    /// Grows by an eighth, and by at least `nodes`, if the cap allows. It says whether it did.
    pub(crate) fn grow(&mut self, nodes: usize) -> bool {
        let before = self.open_chunks;
        // Refused requests were counted too.
        self.in_use.nodes.fetch_min(before * CHUNK_NODES, Relaxed);
        self.in_use.edges.fetch_min(before * CHUNK_EDGES, Relaxed);
        self.open_chunks = (before + (before / 8).max(nodes.div_ceil(CHUNK_NODES))).min(self.max_chunks);
        while self.nodes.len() < self.open_chunks {
            self.nodes.push(new_chunk());
            self.edges.push(new_chunk());
        }
        if self.buckets.len() < self.open_chunks * CHUNK_NODES {
            self.rebuild_index();
        }
        self.open_chunks > before
    }

    fn rebuild_index(&mut self) {
        self.buckets.clear();
        self.buckets.resize_with((self.open_chunks * CHUNK_NODES).next_power_of_two(), AtomicU32::default);
        for id in (1..=self.in_use.nodes.load(Relaxed) as u32).filter_map(NodeId::new) {
            let node = self.node(id);
            let bucket = self.bucket(node.key.load(Relaxed));
            node.next.store(bucket.load(Relaxed), Relaxed);
            bucket.store(id.get(), Relaxed);
        }
    }

    #[inline]
    fn bucket(&self, key: u64) -> &AtomicU32 {
        &self.buckets[key as usize & (self.buckets.len() - 1)]
    }

    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        let place = id.get() as usize - 1;
        &self.nodes[place / CHUNK_NODES][place % CHUNK_NODES]
    }

    #[inline]
    pub(crate) fn edges(&self, node: &Node) -> &[Edge] {
        let first = node.first_edge.load(Relaxed) as usize;
        &self.edges[first / CHUNK_EDGES][first % CHUNK_EDGES..][..node.edge_count.load(Relaxed) as usize]
    }

    #[inline]
    pub(crate) fn find(&self, key: u64) -> Option<NodeId> {
        let mut id = NodeId::new(self.bucket(key).load(Acquire))?;
        while self.node(id).key.load(Relaxed) != key {
            id = NodeId::new(self.node(id).next.load(Relaxed))?;
        }
        Some(id)
    }

    /// Adds a node, which `fill` makes ready before any other thread can find it; `None` if the store is full.
    ///
    /// Two threads may add the same position at once. Both nodes are then sound, and the later one is found.
    #[inline]
    pub(crate) fn add(
        &self,
        key: u64,
        edge_count: usize,
        fill: impl FnOnce(&Node, &[Edge]),
    ) -> Option<NodeId> {
        let first_edge = self.take_edges(edge_count)?;
        let place = self.in_use.nodes.fetch_add(1, Relaxed);
        let id = NodeId::new(place as u32 + 1).filter(|_| place < self.open_chunks * CHUNK_NODES)?;
        let node = self.node(id);
        node.key.store(key, Relaxed);
        node.first_edge.store(first_edge as u32, Relaxed);
        node.edge_count.store(edge_count as u8, Relaxed);
        fill(node, self.edges(node));
        let bucket = self.bucket(key);
        let mut first = bucket.load(Relaxed);
        loop {
            node.next.store(first, Relaxed);
            match bucket.compare_exchange(first, id.get(), Release, Relaxed) {
                Ok(_) => return Some(id),
                Err(newer) => first = newer,
            }
        }
    }

    /// The first of `count` unused edges that lie in one chunk.
    #[inline]
    fn take_edges(&self, count: usize) -> Option<usize> {
        loop {
            let first = self.in_use.edges.fetch_add(count, Relaxed);
            if first + count > self.open_chunks * CHUNK_EDGES {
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
            + 4 * self.buckets.capacity()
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
                    store.add(key, 1 + key as usize % 16, mark).is_some()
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
        assert!(added.len() > 12_000 && store.bytes() <= 4 << 20);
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
