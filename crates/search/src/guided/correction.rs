//! Corrects the network's values by the errors that the search has found in similar positions.
//!
//! Within one search, most positions share most of their boards, and the network misjudges a board in the same way
//! wherever it stands. So the error is fitted as a sum: a term for each local board, and one for the big board.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::{Position, Side};
use uttt_network::prefetch;

/// Terms are found by hashing. Two that share a place only blur each other.
const TERM_BITS: u32 = 14;
const TERMS: usize = 1 << TERM_BITS;

/// The terms, for X. There are none until the first is learned.
#[derive(Default)]
pub(crate) struct Correction(Vec<f32>);

/// The terms of one position.
pub(crate) struct Terms {
    places: [usize; 10],
    /// Turns X's view into that of the side to move.
    sign: f32,
}

#[inline]
fn term_places(position: &Position) -> [usize; 10] {
    let place = |number: u32| (number.wrapping_mul(0x9e37_79b1) >> (32 - TERM_BITS)) as usize;
    let pair = |x: u16, o: u16| u32::from(x) | u32::from(o) << 9;
    let won = pair(position.won_boards(Side::X), position.won_boards(Side::O));
    let mut places = [place(won | (9 + position.side_to_move() as u32) << 18); 10];
    for (board, slot) in places[..9].iter_mut().enumerate() {
        *slot = place(
            pair(position.cells(Side::X, board), position.cells(Side::O, board)) | (board as u32) << 18,
        );
    }
    places
}

impl Correction {
    /// Finds the terms of `position`, and asks for their memory.
    #[inline(always)]
    pub(crate) fn terms(&self, position: &Position) -> Terms {
        let places = term_places(position);
        if let Some(terms) = self.0.first_chunk::<TERMS>() {
            places.iter().for_each(|&place| prefetch(&terms[place]));
        }
        Terms { places, sign: if position.side_to_move() == Side::X { 1.0 } else { -1.0 } }
    }

    /// What to add to the network's value, for the side to move.
    #[inline(always)]
    pub(crate) fn expected_error(&self, terms: &Terms) -> f32 {
        let Some(all) = self.0.first_chunk::<TERMS>() else { return 0.0 };
        terms.sign * terms.places.iter().map(|&place| all[place]).sum::<f32>()
    }

    /// Moves the expected error toward `error`, by `rate` of the way.
    pub(crate) fn learn(&mut self, position: &Position, error: f32, rate: f32) {
        self.0.resize(TERMS, 0.0);
        let terms = self.terms(position);
        let step = terms.sign * rate * (error - self.expected_error(&terms)) / terms.places.len() as f32;
        terms.places.iter().for_each(|&place| self.0[place] += step);
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;

    #[test]
    fn an_error_is_learned_at_its_rate_and_carries_over_to_a_similar_position_with_its_sign_turned() {
        let position = Rng::new(1).positions(Rules::Standard).find(|position| position.ply() == 20).unwrap();
        let mut correction = Correction::default();
        assert_eq!(correction.expected_error(&correction.terms(&position)), 0.0);
        correction.learn(&position, 0.4, 0.5);
        assert!((correction.expected_error(&correction.terms(&position)) - 0.2).abs() < 1e-6);
        // A move changes one board and the turn, which are two terms of ten.
        let next = position.play(position.legal_moves().next().unwrap());
        assert!((correction.expected_error(&correction.terms(&next)) + 0.16).abs() < 1e-6);
    }
}
