//! The search's constants by name, for players' options and for the tuner.

use std::ops::RangeInclusive;

use crate::SearchConstants;

/// One field of [`SearchConstants`], for those who set it by name.
pub struct Constant {
    /// Its name.
    pub name: &'static str,
    /// The values that it may have.
    pub range: RangeInclusive<f32>,
    /// A change that is large enough to show in games.
    pub step: f32,
    /// The smallest change that is not lost to rounding.
    pub finest_step: f32,
    field: fn(&mut SearchConstants) -> &mut f32,
}

/// The finest step of a constant that is not a count. Tuned values are given to four decimals.
const FINE: f32 = 0.001;

/// Lists fields with their ranges, their usual steps and their finest ones.
macro_rules! constants {
    ($($field:ident: $range:expr, $step:expr, $finest:expr;)+) => {
        &[$(Constant { name: stringify!($field), range: $range, step: $step, finest_step: $finest, field: |constants| &mut constants.$field }),+]
    };
}

impl SearchConstants {
    /// Every constant.
    pub const ALL: &[Constant] = constants! {
        exploration: 0.0..=100.0, 0.12, FINE;
        doubt_weight: 0.0..=1.0, 0.15, FINE;
        optimism: 0.0..=10.0, 0.6, FINE;
        unvisited_penalty: -2.0..=2.0, 0.1, FINE;
        draw_aversion: -1.0..=1.0, 0.15, FINE;
        repeat_share: 0.0..=1.0, 0.06, FINE;
        max_repeats: 0.0..=255.0, 8.0, 1.0;
        caution: 0.0..=100.0, 0.6, FINE;
        rival_share: 0.0..=1.0, 0.08, FINE;
        exploration_growth: 0.0..=10.0, 0.06, FINE;
        softening: 0.0..=1.0, 0.08, FINE;
        minimax_weight: 0.0..=1.0, 0.12, FINE;
        own_weight: 0.1..=100.0, 1.5, FINE;
        correction_weight: 0.0..=2.0, 0.3, FINE;
        correction_rate: 0.0..=1.0, 0.04, FINE;
        solver_cells: 0.0..=81.0, 4.0, 1.0;
        solver_growth: 0.0..=10.0, 0.6, FINE;
        solver_effort: 0.0..=10000.0, 15.0, FINE;
        trap_simulations: 0.0..=100000.0, 1000.0, 100.0;
        virtual_loss: 0.0..=100.0, 0.5, FINE;
        clock_base: 0.0..=10.0, 0.3, FINE;
        clock_doubt: 0.0..=100.0, 1.0, FINE;
    };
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
