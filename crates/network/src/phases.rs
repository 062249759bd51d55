//! Weights that change with the phase of the game, which costs no time in play.
//!
//! Each phase has its own weights, but they are not learned apart. A matrix has some *variations* of its own size, and
//! a phase adds each to it with a factor. Those follow waves over the game, so every position teaches every phase.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;

use crate::Matrix;

/// The phases of a network that has variations.
const PHASES: usize = 8;

/// The number of phases in a network of these `matrices`.
pub(crate) fn phase_count(matrices: &[Matrix]) -> usize {
    if matrices.iter().any(|matrix| matrix.variation.is_some()) { PHASES } else { 1 }
}

/// The phase among `count` of a position with so many `open_cells`, from the end of the game. Each of eight spans eight numbers.
#[inline(always)]
pub(crate) fn phase(open_cells: usize, count: usize) -> usize {
    (open_cells.clamp(10, 73) - 10) * count / 64
}

/// What makes a matrix the variation of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Variation {
    /// The number of that other matrix.
    pub(crate) of: usize,
    /// How often its factor crosses zero in a game.
    pub(crate) crossings: usize,
}

impl Variation {
    /// Its factor in `phase`. The wave is a triangle, since a cosine's last digit differs between systems.
    pub(crate) fn factor(self, phase: usize) -> f32 {
        let along = self.crossings * (2 * phase + 1) % (4 * PHASES);
        (along.abs_diff(2 * PHASES) as f32 / PHASES as f32 - 1.0) * 1.25
    }
}

/// The `weights` of the matrix with this `number`, with its variations added as `phase` has them. `None` if it has none.
pub(crate) fn varied<'a>(
    weights: impl Fn(usize) -> &'a [f32],
    matrices: &[Matrix],
    number: usize,
    phase: usize,
) -> Option<Vec<f32>> {
    let mut sums = None;
    for (other, matrix) in matrices.iter().enumerate() {
        let Some(variation) = matrix.variation.filter(|variation| variation.of == number) else { continue };
        let factor = variation.factor(phase);
        for (sum, weight) in zip(sums.get_or_insert_with(|| weights(number).to_vec()), weights(other)) {
            *sum += factor * weight;
        }
    }
    sums
}

/// A model's `weights` as `phase` has them.
pub(crate) fn folded(weights: &[f32], matrices: &[Matrix], phase: usize) -> Vec<f32> {
    let own = |number: usize| &weights[matrices[number].range()];
    let folded = |number| varied(own, matrices, number, phase).unwrap_or_else(|| own(number).to_vec());
    Vec::from_iter((0..matrices.len()).map(folded)).concat()
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;

    #[test]
    fn a_game_passes_through_the_phases_in_order() {
        let game =
            Rng::new(1).positions(Rules::Standard).enumerate().take_while(|(ply, own)| own.ply() == *ply);
        let mut phases = Vec::from_iter(game.map(|(_, position)| phase(position.open_cells(), PHASES)));
        phases.dedup();
        assert!(phases.starts_with(&[7, 6, 5, 4, 3, 2]) && phases.is_sorted_by(|a, b| a > b), "{phases:?}");
    }

    #[test]
    fn a_variations_factor_crosses_zero_so_often_and_has_no_mean() {
        for crossings in 1..PHASES {
            let factors =
                Vec::from_iter((0..PHASES).map(|phase| Variation { of: 0, crossings }.factor(phase)));
            assert_eq!(factors.array_windows().filter(|[a, b]| a * b < 0.0).count(), crossings);
            assert_eq!(factors.iter().sum::<f32>(), 0.0);
        }
    }
}
