//! Facts about a 3×3 grid held as nine bits, row by row.
//!
//! The same tables serve the cells of a local board and the boards of the big one.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

/// All nine places.
pub const FULL: u16 = 0x1ff;

/// The three rows, three columns and two diagonals.
pub const LINES: [u16; 8] = [0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124];

/// The number of ways to leave each of nine cells empty, ours or theirs.
pub const PATTERNS: usize = 19_683;

#[derive(Clone, Copy)]
struct Facts {
    completing: u16,
    ternary: u16,
    count: u8,
    has_line: bool,
    /// The lines that have one of its places or more, and those that have exactly one: a bit for each of [`LINES`].
    lines: [u8; 2],
}

static FACTS: [Facts; 512] = {
    let mut table = [Facts { completing: 0, ternary: 0, count: 0, has_line: false, lines: [0; 2] }; 512];
    let mut set: u16 = 0;
    while set <= FULL {
        let facts = &mut table[set as usize];
        facts.count = set.count_ones() as u8;
        let mut line = 0;
        while line < LINES.len() {
            let missing = LINES[line] & !set;
            facts.has_line |= missing == 0;
            if missing.count_ones() == 1 {
                facts.completing |= missing;
            }
            facts.lines[0] |= ((missing != LINES[line]) as u8) << line;
            facts.lines[1] |= ((missing.count_ones() == 2) as u8) << line;
            line += 1;
        }
        let mut place = 0;
        while place < 9 {
            facts.ternary += (set >> place & 1) * 3u16.pow(place);
            place += 1;
        }
        set += 1;
    }
    table
};

#[inline]
fn facts(set: u16) -> &'static Facts {
    &FACTS[usize::from(set & FULL)]
}

/// Whether `set` holds three in a row.
#[inline]
pub fn has_line(set: u16) -> bool {
    facts(set).has_line
}

/// The places that would complete a line of `set`, whether or not they are free.
#[inline]
pub fn completing(set: u16) -> u16 {
    facts(set).completing
}

/// The places that would make two in a line with one of `set`, on a line that has none of `blocked`.
#[inline]
pub(crate) fn seconds_in_line(set: u16, blocked: u16) -> u16 {
    static PLACES_ON: [u16; 256] = {
        let mut table = [0; 256];
        let mut lines: usize = 1;
        while lines < 256 {
            table[lines] = table[lines & (lines - 1)] | LINES[lines.trailing_zeros() as usize];
            lines += 1;
        }
        table
    };
    PLACES_ON[usize::from(facts(set).lines[1] & !facts(blocked).lines[0])] & !set
}

/// The size of `set`. A table, since baseline x86-64 has no instruction that counts bits.
#[inline]
pub fn count(set: u16) -> usize {
    usize::from(facts(set).count)
}

/// A number below [`PATTERNS`] that identifies two disjoint sets.
#[inline]
pub fn pattern(ours: u16, theirs: u16) -> usize {
    usize::from(facts(ours).ternary + 2 * facts(theirs).ternary)
}

/// Every pair of disjoint sets, as `(ours, theirs)`.
pub fn patterns() -> impl Iterator<Item = (u16, u16)> {
    (0..=FULL).flat_map(|ours| {
        (0..=FULL).filter(move |theirs| theirs & ours == 0).map(move |theirs| (ours, theirs))
    })
}

/// The members of `set`, in rising order.
#[inline]
pub fn places(mut set: u16) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (set != 0).then(|| {
            let place = set.trailing_zeros() as usize;
            set &= set - 1;
            place
        })
    })
}

/// The member of `set` that has `rank` smaller ones.
#[inline]
pub(crate) fn nth(set: u16, rank: usize) -> usize {
    static PLACES: [[u8; 9]; 512] = {
        let mut table = [[0; 9]; 512];
        let mut set = 0;
        while set < 512 {
            let mut rest = set as u16;
            let mut rank = 0;
            while rest != 0 {
                table[set][rank] = rest.trailing_zeros() as u8;
                rest &= rest - 1;
                rank += 1;
            }
            set += 1;
        }
        table
    };
    usize::from(PLACES[usize::from(set & FULL)][rank])
}
