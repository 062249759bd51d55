//! The graph's positions and moves.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64};

use uttt_game::Move;

use crate::guided::stats::{AtomicF32, AtomicShare, Estimate, Proof, Stats};
use uttt_network::prefetch;

/// A node's place in its store, counted from 1.
pub(crate) type NodeId = std::num::NonZeroU32;

/// The most edges that a node has in itself. Only a free choice of boards has more.
pub(crate) const OWN_EDGES: usize = 9;

/// A position that the network has judged. It fills four cache lines, and most visits read only the first two.
#[derive(Default)]
#[repr(C, align(64))]
pub(crate) struct Node {
    pub(crate) stats: Stats,
    /// What the position looked like before any of its moves was tried.
    first_value: AtomicF32,
    /// The network's expected score, with no correction.
    network_score: AtomicShare,
    /// The network's doubt about its value.
    pub(crate) doubt: AtomicShare,
    first_draw: AtomicShare,
    /// Its edges stand in the order of their priors. None after this many has been tried.
    tried: AtomicU8,
    // The rest belongs to the store.
    pub(crate) edge_count: AtomicU8,
    /// Where its edges start among those of the store, if it has too many of them.
    pub(crate) first_edge: AtomicU32,
    pub(crate) key: AtomicU64,
    pub(crate) own_edges: [Edge; OWN_EDGES],
}

const _: () = assert!(size_of::<Node>() == 256);

impl Node {
    /// Asks for the lines that a visit is likely to read.
    #[inline]
    pub(crate) fn prefetch(&self) {
        prefetch(self);
        prefetch(&self.own_edges[1]);
    }

    /// Asks for all of its lines.
    #[inline]
    pub(crate) fn prefetch_all(&self) {
        self.prefetch();
        prefetch(&self.own_edges[4]);
        prefetch(&self.own_edges[7]);
    }

    #[inline]
    pub(crate) fn first_estimate(&self) -> Estimate {
        Estimate { value: self.first_value.get(), draw: self.first_draw.get() }
    }

    /// The network's value, with no correction.
    #[inline]
    pub(crate) fn network_value(&self) -> f32 {
        2.0 * self.network_score.get() - 1.0
    }

    /// Makes it a node with one visit, which found `estimate` from the network's value and its doubt.
    #[inline]
    pub(crate) fn reset(&self, estimate: Estimate, network_value: f32, doubt: f32) {
        self.stats.reset(1, estimate, None);
        self.first_value.set(estimate.value);
        self.first_draw.set(estimate.draw);
        self.network_score.set((0.5 + 0.5 * network_value).max(0.0));
        self.doubt.set(doubt);
        self.tried.store(0, Relaxed);
    }

    #[inline]
    pub(crate) fn copy_from(&self, other: &Node) {
        self.reset(other.first_estimate(), other.network_value(), other.doubt.get());
        self.stats.copy_from(&other.stats);
        self.tried.store(other.tried.load(Relaxed), Relaxed);
    }

    #[inline]
    pub(crate) fn tried(&self) -> usize {
        usize::from(self.tried.load(Relaxed))
    }

    /// Notes that the edge at `place` is being tried.
    #[inline]
    pub(crate) fn mark_tried(&self, place: usize, is_shared: bool) {
        if !is_shared {
            self.tried.store(self.tried.load(Relaxed).max(place as u8 + 1), Relaxed);
        } else if place >= self.tried() {
            self.tried.fetch_max(place as u8 + 1, Relaxed);
        }
    }
}

/// A move. It counts its own visits, and keeps the estimate that its child had at the last of them.
#[derive(Default)]
pub(crate) struct Edge {
    pub(crate) stats: Stats,
    pub(crate) prior: AtomicShare,
    child: AtomicU32,
    square: AtomicU8,
    /// The threads that are searching below it now.
    pub(crate) threads: AtomicU8,
}

impl Edge {
    /// Makes it a move with no visit.
    #[inline]
    pub(crate) fn reset(&self, mv: Move, prior: f32, proof: Option<Proof>) {
        self.stats.reset(0, Estimate::default(), proof);
        self.prior.set(prior);
        self.child.store(0, Relaxed);
        self.square.store(mv.index() as u8, Relaxed);
    }

    /// Copies an edge of another store, whose child must be looked up again.
    #[inline]
    pub(crate) fn copy_from(&self, other: &Edge) {
        self.reset(other.mv(), other.prior.get(), None);
        self.stats.copy_from(&other.stats);
    }

    #[inline]
    pub(crate) fn mv(&self) -> Move {
        let square = usize::from(self.square.load(Relaxed));
        Move::new(square / 9, square % 9)
    }

    #[inline]
    pub(crate) fn child(&self) -> Option<NodeId> {
        NodeId::new(self.child.load(Acquire))
    }

    #[inline]
    pub(crate) fn set_child(&self, child: NodeId) {
        self.child.store(child.get(), Release);
    }
}
