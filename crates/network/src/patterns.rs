//! What the network is told of one local board.
//!
//! Boards with the same traits share a profile, so the encoder needs to run only once for each profile.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::sync::LazyLock;

use uttt_game::grid;

/// The kinds of cell. An empty one is 4 × its use to us + its use to them; the last kind cannot be played.
pub(crate) const KINDS: usize = 17;

/// A number below [`KINDS`]. As an enum, it indexes a table with no bounds check.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[rustfmt::skip]
pub(crate) enum Kind { K0, K1, K2, K3, K4, K5, K6, K7, K8, K9, K10, K11, K12, K13, K14, K15, #[default] Unplayable }

#[rustfmt::skip]
const EMPTY_KINDS: [Kind; 16] = { use self::Kind::*; [K0, K1, K2, K3, K4, K5, K6, K7, K8, K9, K10, K11, K12, K13, K14, K15] };

// Where each family of traits starts, after the counts of each kind of empty cell.
/// The counts of lines that are empty, ours by one or two marks, and theirs by one or two.
const LINE_COUNTS: usize = 16;
/// For each side, whether it has room for a line, and whether it has a threat.
const PROSPECTS: usize = LINE_COUNTS + 5;
/// Whether the board is drawn, ours or theirs.
const CLOSED: usize = PROSPECTS + 4;
/// The number of traits.
pub(crate) const TRAITS: usize = CLOSED + 3;

#[derive(Clone, Copy, Default)]
pub(crate) struct Pattern {
    pub(crate) profile: u16,
    pub(crate) kinds: [Kind; 9],
}

pub(crate) struct Patterns {
    /// By `grid::pattern`.
    pub(crate) all: Vec<Pattern>,
    profiles: Vec<[f32; TRAITS]>,
}

pub(crate) static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let mut patterns = Patterns { all: vec![Pattern::default(); grid::PATTERNS], profiles: Vec::new() };
    let mut numbers = HashMap::new();
    for (ours, theirs) in grid::patterns() {
        let (traits, kinds) = describe(ours, theirs);
        let profile = *numbers.entry(traits).or_insert_with(|| {
            let scale = |index: usize| if index < PROSPECTS { 0.4 } else { 1.5 };
            patterns.profiles.push(std::array::from_fn(|index| f32::from(traits[index]) * scale(index)));
            patterns.profiles.len() as u16 - 1
        });
        patterns.all[grid::pattern(ours, theirs)] = Pattern { profile, kinds };
    }
    patterns
});

/// The traits of each profile: the encoder's inputs.
pub(crate) fn profiles() -> &'static [[f32; TRAITS]] {
    &PATTERNS.profiles
}

/// A board's traits, and the kind of each of its cells.
fn describe(ours: u16, theirs: u16) -> ([u8; TRAITS], [Kind; 9]) {
    let mut traits = [0; TRAITS];
    let mut kinds = [Kind::Unplayable; 9];
    let empty = grid::FULL & !(ours | theirs);
    if grid::has_line(ours) || grid::has_line(theirs) || empty == 0 {
        traits[CLOSED + if grid::has_line(ours) { 1 } else { 2 * usize::from(grid::has_line(theirs)) }] = 1;
        return (traits, kinds);
    }
    // A cell's use: 0 on no line that the side can finish, 1 on an empty one, 2 if it makes a threat, 3 if it wins.
    let mut uses = [[0; 9]; 2];
    for (who, own, other) in [(0, ours, theirs), (1, theirs, ours)] {
        for line in grid::LINES.iter().copied().filter(|line| line & other == 0) {
            let marks = grid::count(line & own);
            grid::places(line).for_each(|cell| uses[who][cell] = uses[who][cell].max(marks as u8 + 1));
            traits[LINE_COUNTS + if marks == 0 { 0 } else { 2 * who + marks }] +=
                u8::from(marks > 0 || who == 0);
            traits[PROSPECTS + 2 * who] = 1;
            traits[PROSPECTS + 2 * who + 1] |= u8::from(marks == 2);
        }
    }
    for cell in grid::places(empty) {
        kinds[cell] = EMPTY_KINDS[usize::from(4 * uses[0][cell] + uses[1][cell])];
        traits[kinds[cell] as usize] += 1;
    }
    (traits, kinds)
}
