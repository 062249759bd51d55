//! The numbers that tune the search. Each is also an option of a player, under its name here.

use std::ops::RangeInclusive;

/// The numbers that tune the search. Values run from -1, a loss, to 1, a win.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SearchConstants {
    /// The weight of the prior against the values (Silver et al. 2017).
    pub(crate) exploration: f32,
    /// An unvisited move is taken to be this much worse than its parent.
    pub(crate) unvisited_penalty: f32,
    /// A draw counts as this much of a loss for us. That costs nothing against an equal,
    /// and beats weaker players more often.
    pub(crate) draw_aversion: f32,
    /// A selected move is followed again, with no new selection, for this share of its visits. Choices change slowly
    /// once they have many visits, and selecting at every level of a deep line costs as much as the network.
    pub(crate) repeat_share: f32,
    /// The most such repeats.
    pub(crate) max_repeats: f32,
    /// The move to play has the best value less this ÷ √visits.
    pub(crate) caution: f32,
    /// It must have this share of the most visited move's visits.
    pub(crate) rival_share: f32,
}

impl Default for SearchConstants {
    fn default() -> SearchConstants {
        SearchConstants {
            exploration: 1.0,
            unvisited_penalty: 0.15,
            draw_aversion: 0.3,
            repeat_share: 0.125,
            max_repeats: 15.0,
            caution: 1.0,
            rival_share: 0.125,
        }
    }
}

/// One field of [`SearchConstants`], for those who set it by name.
pub struct Constant {
    /// Its name.
    pub name: &'static str,
    /// The values that it may have.
    pub range: RangeInclusive<f32>,
    field: fn(&mut SearchConstants) -> &mut f32,
}

/// Lists fields with their ranges.
macro_rules! constants {
    ($($field:ident: $range:expr),+ $(,)?) => {
        &[$(Constant { name: stringify!($field), range: $range, field: |constants| &mut constants.$field }),+]
    };
}

impl SearchConstants {
    /// Every constant.
    pub const ALL: &[Constant] = constants! {
        exploration: 0.0..=100.0,
        unvisited_penalty: -2.0..=2.0,
        draw_aversion: -1.0..=1.0,
        repeat_share: 0.0..=1.0,
        max_repeats: 0.0..=255.0,
        caution: 0.0..=100.0,
        rival_share: 0.0..=1.0,
    };

    /// The constants of self-play, which takes a draw for what it is worth.
    pub fn for_self_play() -> SearchConstants {
        SearchConstants { draw_aversion: 0.0, ..SearchConstants::default() }
    }
}

impl Constant {
    /// Its value among `constants`.
    pub fn get(&self, mut constants: SearchConstants) -> f32 {
        *(self.field)(&mut constants)
    }

    /// `constants` with this one at `value`, if that is within its range.
    pub fn set(&self, mut constants: SearchConstants, value: f32) -> Option<SearchConstants> {
        *(self.field)(&mut constants) = value;
        self.range.contains(&value).then_some(constants)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn self_play_differs_from_play_only_in_its_view_of_a_draw() {
        let aversion = SearchConstants::ALL.iter().find(|constant| constant.name == "draw_aversion").unwrap();
        assert_eq!(aversion.get(SearchConstants::default()), 0.3);
        assert_eq!(aversion.set(SearchConstants::default(), 0.0), Some(SearchConstants::for_self_play()));
    }
}
