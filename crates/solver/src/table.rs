//! The transposition table: what is proven of the positions that cost most to search.

use uttt_game::Verdict;

/// Bounds on a position's value, for the side to move.
#[derive(Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) worst: Verdict,
    pub(crate) best: Verdict,
}

/// A position's key, and then its effort and its bounds, a byte for each. All zeros is an entry that knows nothing.
///
/// So the table starts as memory that the system has zeroed, and a page of it costs nothing until it is used.
type Entry = [u64; 2];

fn pack(key: u64, bounds: Bounds, effort: u8) -> Entry {
    let worst = bounds.worst.half_points() as u64;
    let best = bounds.best.for_opponent().half_points() as u64;
    [key, u64::from(effort) << 16 | worst << 8 | best]
}

fn unpack([_, data]: Entry) -> (Bounds, u8) {
    let verdict = |byte: u64| [Verdict::Loss, Verdict::Draw, Verdict::Win, Verdict::Win][byte as usize & 3];
    (Bounds { worst: verdict(data >> 8), best: verdict(data).for_opponent() }, (data >> 16) as u8)
}

/// Buckets of four entries, which is a cache line.
pub(crate) struct Table(Vec<[Entry; 4]>);

impl Table {
    pub(crate) fn new(bytes: usize) -> Option<Table> {
        bytemuck::try_zeroed_vec((bytes / size_of::<[Entry; 4]>()).max(1)).ok().map(Table)
    }

    #[inline]
    fn bucket_index(&self, key: u64) -> usize {
        ((u128::from(key) * self.0.len() as u128) >> 64) as usize
    }

    /// What is known of the position with this key, if it has an entry.
    #[inline]
    pub(crate) fn bounds(&self, key: u64) -> Option<Bounds> {
        self.0[self.bucket_index(key)].iter().find(|entry| entry[0] == key).map(|&entry| unpack(entry).0)
    }

    /// Narrows the bounds for `key`. `effort` is the logarithm of the nodes that this cost,
    /// and a new entry replaces the cheapest of its bucket.
    #[inline]
    pub(crate) fn narrow(&mut self, key: u64, found: Bounds, effort: u8) {
        let index = self.bucket_index(key);
        let entries = self.0[index].iter_mut();
        let entry =
            entries.min_by_key(|entry| (entry[0] != key, unpack(**entry).1)).expect("a bucket has entries");
        let (known, spent) = unpack(if entry[0] == key { *entry } else { [key, 0] });
        let bounds = Bounds { worst: known.worst.max(found.worst), best: known.best.min(found.best) };
        *entry = pack(key, bounds, spent.max(effort));
    }
}
