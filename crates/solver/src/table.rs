//! The transposition table: what is proven of the positions that cost most to search.

use uttt_game::Verdict;

/// Bounds on a position's value, for the side to move.
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    key: u64,
    pub(crate) worst: Verdict,
    pub(crate) best: Verdict,
    /// The logarithm of the nodes that the bounds cost.
    effort: u8,
}

impl Entry {
    fn unknown(key: u64) -> Entry {
        Entry { key, worst: Verdict::Loss, best: Verdict::Win, effort: 0 }
    }
}

/// A cache line of entries.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Bucket([Entry; 4]);

pub(crate) struct Table(Vec<Bucket>);

impl Table {
    pub(crate) fn new(bytes: usize) -> Option<Table> {
        let count = (bytes / size_of::<Bucket>()).max(1);
        let mut buckets = Vec::new();
        buckets.try_reserve_exact(count).ok()?;
        buckets.resize(count, Bucket([Entry::unknown(0); 4]));
        Some(Table(buckets))
    }

    #[inline]
    fn bucket_index(&self, key: u64) -> usize {
        ((u128::from(key) * self.0.len() as u128) >> 64) as usize
    }

    /// The worst and the best that the position with this key can be worth, if it has an entry.
    #[inline]
    pub(crate) fn bounds(&self, key: u64) -> Option<(Verdict, Verdict)> {
        let Bucket(entries) = &self.0[self.bucket_index(key)];
        entries.iter().find(|entry| entry.key == key).map(|entry| (entry.worst, entry.best))
    }

    /// The entry for `key`, credited with `effort`. A new one replaces the cheapest of its bucket.
    #[inline]
    pub(crate) fn entry(&mut self, key: u64, effort: u8) -> &mut Entry {
        let index = self.bucket_index(key);
        let entries = self.0[index].0.iter_mut();
        let entry =
            entries.min_by_key(|entry| (entry.key != key, entry.effort)).expect("a bucket has entries");
        if entry.key != key {
            *entry = Entry::unknown(key);
        }
        entry.effort = entry.effort.max(effort);
        entry
    }
}
