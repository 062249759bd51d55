//! Keys for transposition tables.
//!
//! They ignore the cells of closed boards, which cannot matter again. Their values may differ between releases,
//! so do not store them.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

/// Two independent hashes of a position, for a table whose answers are called exact.
pub type WideKey = [u64; 2];

const FIRST_SEEDS: [u64; 6] = [
    0x9e37_79b9_7f4a_7c15,
    0xbf58_476d_1ce4_e5b9,
    0x94d0_49bb_1331_11eb,
    0xd6e8_feb8_6659_fd93,
    0xa076_1d64_78bd_642f,
    0xe703_7ed1_a0b4_28db,
];

#[inline]
fn fold_product(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    product as u64 ^ (product >> 64) as u64
}

#[inline]
fn seeded_key([x, o]: [u128; 2], boards: u64, turn: u64, seeds: [u64; 6]) -> u64 {
    let low = fold_product(x as u64 ^ seeds[0], o as u64 ^ seeds[1]);
    let high = fold_product(
        ((x >> 64) as u64 | boards << 17) ^ seeds[2],
        ((o >> 64) as u64 | turn << 17) ^ seeds[3],
    );
    fold_product(low ^ seeds[4], high ^ seeds[5])
}

/// One hash of 81 bits of marks for each side, and of up to 47 bits each about the boards and the turn.
#[inline]
pub(crate) fn narrow_key(marks: [u128; 2], boards: u64, turn: u64) -> u64 {
    seeded_key(marks, boards, turn, FIRST_SEEDS)
}

/// Two hashes of 81 bits of marks for each side, and of up to 47 bits each about the boards and the turn.
#[inline]
pub fn wide_key(marks: [u128; 2], boards: u64, turn: u64) -> WideKey {
    let other_seeds = FIRST_SEEDS.map(u64::swap_bytes);
    [seeded_key(marks, boards, turn, FIRST_SEEDS), seeded_key(marks, boards, turn, other_seeds)]
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;
    use crate::{Rng, Rules};

    #[test]
    fn both_words_tell_the_same_positions_apart_and_share_no_value() {
        let keys: HashSet<WideKey> = Rng::new(1)
            .positions(Rules::Standard)
            .take(50_000)
            .map(|position| wide_key(position.marks, 0, 0))
            .collect();
        let words: HashSet<u64> = keys.iter().flatten().copied().collect();
        assert!(keys.len() > 45_000 && words.len() == 2 * keys.len());
    }
}
