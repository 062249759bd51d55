//! Finds a store's nodes by their keys. It is a hash table with linear probing, to which threads add with no lock.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use crate::guided::node::NodeId;
use uttt_network::prefetch;

/// Each slot is 0, or has a node's id in its low bits. The others hold part of the key, so a miss seldom reads a node.
pub(crate) struct Index(Vec<AtomicU32>);

impl Index {
    pub(crate) fn new() -> Index {
        Index(vec![AtomicU32::new(0)])
    }

    /// The most nodes that it may hold.
    pub(crate) fn capacity(&self) -> usize {
        self.0.len() / 2
    }

    /// Empties it, and gives it room for so many `nodes`.
    pub(crate) fn reset(&mut self, nodes: usize) {
        self.0.clear();
        self.0.resize_with((2 * nodes).next_power_of_two(), AtomicU32::default);
    }

    /// The bits of a place among the slots, and of an id.
    #[inline]
    fn mask(&self) -> u32 {
        self.0.len() as u32 - 1
    }

    /// The slot that is so many `steps` after the first for `key`.
    #[inline]
    fn slot(&self, key: u64, steps: u32) -> &AtomicU32 {
        &self.0[((key as u32).wrapping_add(steps) & self.mask()) as usize]
    }

    #[inline]
    pub(crate) fn prefetch(&self, key: u64) {
        prefetch(self.slot(key, 0));
    }

    /// The first node that may have this key, and that `has_key`.
    #[inline]
    pub(crate) fn find(&self, key: u64, has_key: impl Fn(NodeId) -> bool) -> Option<NodeId> {
        let mut steps = 0;
        loop {
            let entry = self.slot(key, steps).load(Acquire);
            let id = NodeId::new(entry & self.mask())?;
            if entry ^ key as u32 <= self.mask() && has_key(id) {
                return Some(id);
            }
            steps += 1;
        }
    }

    #[inline]
    pub(crate) fn add(&self, key: u64, id: NodeId, is_shared: bool) {
        let entry = key as u32 & !self.mask() | id.get();
        for steps in 0.. {
            let slot = self.slot(key, steps);
            if slot.load(Relaxed) != 0 {
                continue;
            }
            if !is_shared {
                return slot.store(entry, Release);
            }
            if slot.compare_exchange(0, entry, Release, Relaxed).is_ok() {
                return;
            }
        }
    }

    #[cfg(test)]
    pub(crate) fn bytes(&self) -> usize {
        4 * self.0.capacity()
    }
}
