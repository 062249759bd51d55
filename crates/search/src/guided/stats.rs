//! What the search knows of a position or a move, in cells that threads share with no lock.
//!
//! Only counts are added to. Estimates are worked out afresh from below and stored whole, so one that a race
//! has left stale is mended by the next visit, and none drifts or sticks however long a search runs.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU16, AtomicU32};

use uttt_game::{Verdict, Wdl};

/// A float that threads share.
#[derive(Default)]
pub(crate) struct AtomicF32(AtomicU32);

impl AtomicF32 {
    #[inline]
    pub(crate) fn get(&self) -> f32 {
        f32::from_bits(self.0.load(Relaxed))
    }

    #[inline]
    pub(crate) fn set(&self, value: f32) {
        self.0.store(value.to_bits(), Relaxed);
    }
}

/// A number from 0 to 1 that threads share, in 16 bits: five of a float's exponent, and eleven of its digits.
#[derive(Default)]
pub(crate) struct AtomicShare(AtomicU16);

impl AtomicShare {
    const DROPPED_BITS: u32 = 12;
    /// The bits of the least number, which is about 5e-10.
    const LEAST: u32 = 96 << 23;

    #[inline]
    pub(crate) fn get(&self) -> f32 {
        f32::from_bits((u32::from(self.0.load(Relaxed)) << AtomicShare::DROPPED_BITS) + AtomicShare::LEAST)
    }

    #[inline]
    pub(crate) fn set(&self, share: f32) {
        let rounded = share.to_bits() + (1 << AtomicShare::DROPPED_BITS >> 1);
        self.0
            .store((rounded.saturating_sub(AtomicShare::LEAST) >> AtomicShare::DROPPED_BITS) as u16, Relaxed);
    }
}

/// One side's chances, in a form that can be averaged and negated.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Estimate {
    /// The chance of a win, less that of a loss.
    pub(crate) value: f32,
    /// The chance of a draw.
    pub(crate) draw: f32,
}

impl From<Wdl> for Estimate {
    #[inline]
    fn from(wdl: Wdl) -> Estimate {
        Estimate { value: wdl.win - wdl.loss, draw: wdl.draw }
    }
}

impl Estimate {
    #[inline]
    pub(crate) fn for_opponent(self) -> Estimate {
        Estimate { value: -self.value, ..self }
    }

    /// This, moved by `share` of the way to `other`.
    #[inline]
    pub(crate) fn toward(self, other: Estimate, share: f32) -> Estimate {
        Estimate {
            value: self.value + share * (other.value - self.value),
            draw: self.draw + share * (other.draw - self.draw),
        }
    }

    pub(crate) fn wdl(self) -> Wdl {
        let share = |sign: f32| ((1.0 - self.draw + sign * self.value) / 2.0).clamp(0.0, 1.0);
        Wdl { win: share(1.0), draw: self.draw, loss: share(-1.0) }
    }
}

/// An exact result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Proof {
    pub(crate) verdict: Verdict,
    /// The most moves until that result is plain.
    pub(crate) plies: u8,
}

impl Proof {
    #[inline]
    pub(crate) fn for_opponent(self) -> Proof {
        Proof { verdict: self.verdict.for_opponent(), ..self }
    }
}

/// Visits, an estimate and perhaps a proof. A node's are for the side to move, and an edge's for the side that moves.
#[derive(Default)]
pub(crate) struct Stats {
    value: AtomicF32,
    draw: AtomicF32,
    visits: AtomicU32,
    /// Its plies, above 1 + its half points in the low byte; or 0.
    proof: AtomicU16,
}

impl Stats {
    #[inline]
    pub(crate) fn reset(&self, visits: u32, estimate: Estimate, proof: Option<Proof>) {
        self.set_visits(visits);
        self.set_estimate(estimate);
        self.set_proof(proof);
    }

    #[inline]
    pub(crate) fn copy_from(&self, other: &Stats) {
        self.reset(other.visits(), other.estimate(), other.proof());
    }

    #[inline]
    pub(crate) fn visits(&self) -> u32 {
        self.visits.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set_visits(&self, visits: u32) {
        self.visits.store(visits, Relaxed);
    }

    /// Adds visits. Doing so atomically costs time, so it is done only if other threads are at work.
    #[inline]
    pub(crate) fn add_visits(&self, visits: u32, is_shared: bool) {
        if is_shared && self.visits() < u32::MAX / 2 {
            self.visits.fetch_add(visits, Relaxed);
        } else {
            self.set_visits(self.visits().saturating_add(visits));
        }
    }

    /// The proven result if there is one, and else the value so far.
    #[inline]
    pub(crate) fn estimate(&self) -> Estimate {
        match self.verdict() {
            None => self.unproven_estimate(),
            Some(verdict) => Estimate::from(Wdl::from(verdict)),
        }
    }

    /// The value so far, even if there is a proof.
    #[inline]
    pub(crate) fn unproven_estimate(&self) -> Estimate {
        Estimate { value: self.value.get(), draw: self.draw.get() }
    }

    #[inline]
    pub(crate) fn is_proven(&self) -> bool {
        self.proof.load(Relaxed) != 0
    }

    #[inline]
    pub(crate) fn set_estimate(&self, estimate: Estimate) {
        self.value.set(estimate.value);
        self.draw.set(estimate.draw);
    }

    #[inline]
    pub(crate) fn proof(&self) -> Option<Proof> {
        let [plies, code] = self.proof.load(Relaxed).to_be_bytes();
        (code != 0).then(|| Proof { verdict: Verdict::ALL[usize::from(code - 1).min(2)], plies })
    }

    #[inline]
    pub(crate) fn verdict(&self) -> Option<Verdict> {
        self.proof().map(|proof| proof.verdict)
    }

    #[inline]
    pub(crate) fn set_proof(&self, proof: Option<Proof>) {
        let bytes = proof.map_or([0; 2], |proof| [proof.plies, proof.verdict as u8 + 1]);
        self.proof.store(u16::from_be_bytes(bytes), Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_proof_outranks_any_estimate_until_it_is_withdrawn() {
        let stats = Stats::default();
        let estimate = Estimate { value: 0.25, draw: 0.25 };
        for verdict in Verdict::ALL {
            let proof = Some(Proof { verdict, plies: 81 });
            stats.reset(3, estimate, proof);
            assert_eq!((stats.proof(), stats.estimate().wdl()), (proof, verdict.into()));
        }
        stats.set_proof(None);
        assert_eq!(stats.estimate().wdl(), Wdl { win: 0.5, draw: 0.25, loss: 0.25 });
    }

    #[test]
    fn visits_stop_at_the_largest_count() {
        for is_shared in [false, true] {
            let stats = Stats::default();
            stats.set_visits(u32::MAX - 1);
            stats.add_visits(5, is_shared);
            assert_eq!(stats.visits(), u32::MAX);
        }
    }
}
