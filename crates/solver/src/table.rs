//! The transposition table: what is proven of the positions that cost most to search.
//!
//! It grows one bucket at a time as entries come (linear hashing, Litwin 1980). So a small search never pays
//! for clearing a large table, and a large one never pauses to move it.

use uttt_game::Verdict;

/// The buckets that a table starts with.
const FIRST_BUCKETS: usize = 1 << 10;

/// Bounds on a position's value, for the side to move.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) worst: Verdict,
    pub(crate) best: Verdict,
}

#[derive(Clone, Copy)]
struct Entry {
    key: u64,
    bounds: Bounds,
    /// The logarithm of the nodes that the bounds cost.
    effort: u8,
}

const EMPTY: Entry = Entry { key: 0, bounds: Bounds { worst: Verdict::Loss, best: Verdict::Win }, effort: 0 };

/// A cache line of entries.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bucket([Entry; 4]);

pub(crate) struct Table {
    buckets: Vec<Bucket>,
    max_buckets: usize,
    /// How many entries have been written.
    writes: usize,
}

impl Table {
    pub(crate) fn new(bytes: usize) -> Option<Table> {
        let max_buckets = (bytes / size_of::<Bucket>()).max(1);
        let mut buckets = Vec::new();
        buckets.try_reserve_exact(max_buckets).ok()?;
        buckets.resize(max_buckets.min(FIRST_BUCKETS), Bucket([EMPTY; 4]));
        Some(Table { buckets, max_buckets, writes: 0 })
    }

    /// A key's low bits. Where their bucket is not there yet, one bit fewer.
    #[inline]
    fn bucket_index(&self, key: u64) -> usize {
        let span = self.buckets.len().next_power_of_two();
        let index = key as usize & (span - 1);
        if index < self.buckets.len() { index } else { index - span / 2 }
    }

    /// Adds a bucket, and moves into it the entries that now belong there.
    fn grow(&mut self) {
        let new = self.buckets.len();
        self.buckets.push(Bucket([EMPTY; 4]));
        let old = new - self.buckets.len().next_power_of_two() / 2;
        for place in 0..4 {
            if self.bucket_index(self.buckets[old].0[place].key) == new {
                self.buckets[new].0[place] = std::mem::replace(&mut self.buckets[old].0[place], EMPTY);
            }
        }
    }

    /// What is known of the position with this key, if it has an entry.
    #[inline]
    pub(crate) fn bounds(&self, key: u64) -> Option<Bounds> {
        let Bucket(entries) = &self.buckets[self.bucket_index(key)];
        entries.iter().find(|entry| entry.key == key).map(|entry| entry.bounds)
    }

    /// Narrows the bounds for `key`, which cost `effort`. A new entry replaces the cheapest of its bucket.
    #[inline]
    pub(crate) fn narrow(&mut self, key: u64, found: Bounds, effort: u8) {
        self.writes += 1;
        if self.buckets.len() < self.max_buckets.min(self.writes / 2) {
            self.grow();
        }
        let index = self.bucket_index(key);
        let entries = self.buckets[index].0.iter_mut();
        let entry =
            entries.min_by_key(|entry| (entry.key != key, entry.effort)).expect("a bucket has entries");
        if entry.key != key {
            *entry = Entry { key, ..EMPTY };
        }
        entry.bounds =
            Bounds { worst: entry.bounds.worst.max(found.worst), best: entry.bounds.best.min(found.best) };
        entry.effort = entry.effort.max(effort);
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rng;

    use super::*;

    #[test]
    fn a_table_grows_with_its_entries_up_to_its_cap_and_keeps_nearly_all() {
        let mut table = Table::new(64 * 30_000).unwrap();
        let keys = || (0..).map(|number| Rng::new(number).next_u64());
        let draw = Bounds { worst: Verdict::Draw, best: Verdict::Draw };
        keys().take(20_000).for_each(|key| table.narrow(key, draw, 1));
        assert_eq!(table.buckets.len(), 10_000);
        assert!(keys().take(20_000).filter(|&key| table.bounds(key).is_some()).count() > 17_000);
        keys().take(100_000).for_each(|key| table.narrow(key, draw, 1));
        assert_eq!(table.buckets.len(), 30_000);
    }
}
