//! The positions that threads are working on. A claim is only a hint: a wrong one costs time, never an answer.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Many more than 64 threads hold at once.
const SLOTS: usize = 1 << 13;

/// Keys by their low bits.
pub(crate) struct Claims(Vec<AtomicU64>);

/// One thread's claim, which ends when it is dropped.
pub(crate) struct Claim<'a>(&'a AtomicU64);

impl Claims {
    pub(crate) fn new() -> Claims {
        Claims((0..SLOTS).map(|_| AtomicU64::new(0)).collect())
    }

    /// Claims the position with this key, unless another thread has.
    pub(crate) fn take(&self, key: u64) -> Option<Claim<'_>> {
        let slot = &self.0[key as usize % SLOTS];
        (slot.swap(key, Relaxed) != key).then(|| Claim(slot))
    }
}

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.store(0, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_has_one_claim_at_a_time() {
        let claims = Claims::new();
        let first = claims.take(7);
        assert!(first.is_some() && claims.take(7).is_none() && claims.take(8).is_some());
        drop(first);
        assert!(claims.take(7).is_some());
    }
}
