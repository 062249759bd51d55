//! The transposition table: what is proven of the positions that cost most to search. Threads share it with no lock.
//!
//! It grows a bucket at a time (linear hashing, Litwin 1980). So a small search never pays for clearing
//! a large table, and a large one never pauses to move it.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use uttt_game::Verdict;
use uttt_game::hashing::WideKey;

/// The buckets that a table grows to as soon as it is used.
const FIRST_BUCKETS: usize = 1 << 10;

/// The low bits of an entry's record, which hold its effort and its bounds. The rest is part of its key.
const RECORD_BITS: u64 = 0x3ff;

/// Bounds on a position's value, for the side to move.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Bounds {
    pub(crate) worst: Verdict,
    pub(crate) best: Verdict,
}

/// 118 bits of a key, and what is known of its position.
///
/// An entry that two threads wrote at once matches neither key (Hyatt and Mann 2002).
#[derive(Default)]
struct Entry {
    /// The key's first word, xor the record.
    lock: AtomicU64,
    /// The high bits of its second word; the logarithm of the nodes that the bounds cost; the bounds.
    record: AtomicU64,
}

impl Entry {
    /// The key's first word, and the record.
    #[inline]
    fn read(&self) -> [u64; 2] {
        let record = self.record.load(Relaxed);
        [self.lock.load(Relaxed) ^ record, record]
    }

    #[inline]
    fn write(&self, [first, record]: [u64; 2]) {
        self.lock.store(first ^ record, Relaxed);
        self.record.store(record, Relaxed);
    }

    #[inline]
    fn bounds(&self, key: WideKey) -> Option<Bounds> {
        let [first, record] = self.read();
        let verdict = |bits: u64| Verdict::ALL[(bits as usize & 3).min(2)];
        (first == key[0] && record ^ key[1] <= RECORD_BITS)
            .then(|| Bounds { worst: verdict(record >> 2), best: verdict(record) })
    }

    #[inline]
    fn effort(&self) -> u64 {
        (self.record.load(Relaxed) & RECORD_BITS) >> 4
    }
}

/// A cache line of entries.
#[derive(Default)]
#[repr(align(64))]
struct Bucket([Entry; 4]);

/// What provers have proven.
pub struct ProofTable {
    buckets: Vec<Bucket>,
    max_buckets: usize,
    /// How many entries have been written.
    writes: AtomicUsize,
}

impl ProofTable {
    /// A table that may grow to `bytes`.
    pub fn new(bytes: usize) -> ProofTable {
        let max_buckets = (bytes / size_of::<Bucket>()).max(1);
        ProofTable { buckets: vec![Bucket::default()], max_buckets, writes: AtomicUsize::new(0) }
    }

    /// Claims all of its memory now, and says whether that was to be had.
    pub(crate) fn try_reserve(&mut self) -> bool {
        self.buckets.try_reserve_exact(self.max_buckets - self.buckets.len()).is_ok()
    }

    /// Whether it has all the room that it may have.
    pub(crate) fn is_fully_grown(&self) -> bool {
        self.buckets.len() == self.max_buckets
    }

    /// Whether it holds so much that [`ProofTable::make_room`] is due.
    #[inline]
    pub fn is_crowded(&self) -> bool {
        !self.is_fully_grown() && self.writes.load(Relaxed) > 2 * self.buckets.len()
    }

    /// Grows a little beyond what has been written.
    pub fn make_room(&mut self) {
        if self.is_crowded() {
            let wanted = (self.writes.load(Relaxed) / 8 * 5).max(FIRST_BUCKETS).min(self.max_buckets);
            self.buckets.reserve_exact(self.max_buckets - self.buckets.len());
            (self.buckets.len()..wanted).for_each(|_| self.split());
        }
    }

    /// Adds a bucket, and moves into it the entries that now belong there.
    fn split(&mut self) {
        let new = self.buckets.len();
        self.buckets.push(Bucket::default());
        let old = new - self.buckets.len().next_power_of_two() / 2;
        for (from, to) in self.buckets[old].0.iter().zip(&self.buckets[new].0) {
            if self.bucket_index(from.read()[0]) == new {
                to.write(from.read());
                from.write([0; 2]);
            }
        }
    }

    /// The low bits of a key's first word. Where their bucket is not there yet, one bit fewer.
    #[inline]
    fn bucket_index(&self, first: u64) -> usize {
        let span = self.buckets.len().next_power_of_two();
        let index = first as usize & (span - 1);
        if index < self.buckets.len() { index } else { index - span / 2 }
    }

    /// What is known of the position with this key, if it has an entry.
    #[inline]
    pub(crate) fn bounds(&self, key: WideKey) -> Option<Bounds> {
        self.buckets[self.bucket_index(key[0])].0.iter().find_map(|entry| entry.bounds(key))
    }

    /// Narrows the bounds for `key`, which cost `nodes`. A new entry replaces the cheapest of its bucket.
    #[inline]
    pub(crate) fn narrow(&self, key: WideKey, mut found: Bounds, nodes: u64) {
        let entries = self.buckets[self.bucket_index(key[0])].0.iter();
        let entry = entries.min_by_key(|entry| (entry.read()[0] != key[0], entry.effort())).unwrap();
        let mut effort = u64::from(64 - nodes.leading_zeros()).min(63);
        if let Some(known) = entry.bounds(key) {
            found = Bounds { worst: known.worst.max(found.worst), best: known.best.min(found.best) };
            effort = effort.max(entry.effort());
        }
        entry.write([
            key[0],
            key[1] & !RECORD_BITS | effort << 4 | (found.worst as u64) << 2 | found.best as u64,
        ]);
    }

    /// Counts calls of [`ProofTable::narrow`]. Threads report many at once, so as not to contend for the count.
    pub(crate) fn count_writes(&self, writes: usize) {
        self.writes.fetch_add(writes, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;

    const DRAW: Bounds = Bounds { worst: Verdict::Draw, best: Verdict::Draw };

    fn keys() -> impl Iterator<Item = WideKey> {
        let mut rng = Rng::new(1);
        std::iter::repeat_with(move || [rng.next_u64(), rng.next_u64()])
    }

    #[test]
    fn a_table_grows_with_its_entries_up_to_its_cap_and_keeps_nearly_all() {
        let mut table = ProofTable::new(64 * 30_000);
        let fill = |table: &mut ProofTable, count| {
            for key in keys().take(count) {
                table.narrow(key, DRAW, 1);
                table.count_writes(1);
                table.make_room();
            }
        };
        fill(&mut table, 20_000);
        assert!((10_000..=12_500).contains(&table.buckets.len()));
        assert!(keys().take(20_000).filter(|&key| table.bounds(key) == Some(DRAW)).count() > 17_000);
        fill(&mut table, 100_000);
        assert_eq!((table.buckets.len(), table.buckets.capacity()), (30_000, 30_000));
    }

    #[test]
    fn an_entry_answers_only_to_118_bits_of_its_key() {
        let table = ProofTable::new(0);
        let key = keys().next().unwrap();
        table.narrow(key, DRAW, u64::MAX);
        let flipped = |bit: usize| {
            let mut other = key;
            other[bit / 64] ^= 1 << (bit % 64);
            other
        };
        assert_eq!((0..128).filter(|&bit| table.bounds(flipped(bit)).is_none()).count(), 118);
    }

    #[test]
    fn bounds_narrow_and_the_cheapest_entry_gives_way() {
        let table = ProofTable::new(0);
        let keys: Vec<WideKey> = keys().take(5).collect();
        for (&key, nodes) in keys.iter().zip([100, 2, 1000, 50, 1]) {
            table.narrow(key, Bounds { worst: Verdict::Draw, best: Verdict::Win }, nodes);
        }
        table.narrow(keys[0], Bounds { worst: Verdict::Loss, best: Verdict::Draw }, 1);
        assert_eq!(table.bounds(keys[0]), Some(DRAW));
        assert_eq!(
            Vec::from_iter(keys.iter().map(|&key| table.bounds(key).is_some())),
            [true, false, true, true, true]
        );
    }
}
