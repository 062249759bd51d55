//! The levels, from a beginner's opponent to full strength.
//!
//! A low level has no search, and overlooks marks. It plays its best move in the position that it sees,
//! so it misses a threat the more often, the more marks that takes and the further away they are.
//! It always sees a move that wins the game.

use std::ops::RangeInclusive;

use uttt_game::{Move, Outcome, Position, Rng};

/// How well a model plays.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Level(usize);

struct Rung {
    name: &'static str,
    simulations: u64,
    /// The chance of overlooking a mark in a board that it cannot play in.
    oversight: f32,
    /// Its move is drawn at this temperature, where overlooking marks leaves it too strong.
    temperature: f32,
}

/// The weakest first. They are evenly spaced for the champions, as `docs/measurements.md` shows.
const LADDER: [Rung; 12] = [
    Rung { name: "first game", simulations: 1, oversight: 1.0, temperature: 5.0 },
    Rung { name: "beginner", simulations: 1, oversight: 0.8, temperature: 1.6 },
    Rung { name: "novice", simulations: 1, oversight: 0.715, temperature: 0.0 },
    Rung { name: "casual", simulations: 1, oversight: 0.55, temperature: 0.0 },
    Rung { name: "keen", simulations: 1, oversight: 0.37, temperature: 0.0 },
    Rung { name: "skilled", simulations: 1, oversight: 0.195, temperature: 0.0 },
    Rung { name: "strong", simulations: 1, oversight: 0.035, temperature: 0.0 },
    Rung { name: "very strong", simulations: 9, oversight: 0.0, temperature: 0.0 },
    Rung { name: "expert", simulations: 30, oversight: 0.0, temperature: 0.0 },
    Rung { name: "master", simulations: 140, oversight: 0.0, temperature: 0.0 },
    Rung { name: "grandmaster", simulations: 850, oversight: 0.0, temperature: 0.0 },
    Rung { name: "full strength", simulations: 12_000, oversight: 0.0, temperature: 0.0 },
];

/// Whether `mv` ends the game with a win for its side. No level passes such a move over.
pub(super) fn wins_at_once(position: &Position, mv: Move) -> bool {
    position.play(mv).outcome() == Some(Outcome::Win(position.side_to_move()))
}

impl Level {
    /// The levels' numbers.
    pub const NUMBERS: RangeInclusive<usize> = 1..=LADDER.len();
    /// The highest, which no limit is too long for.
    pub const FULL: Level = Level(LADDER.len());

    /// The level with this number, if there is one.
    pub fn new(number: usize) -> Option<Level> {
        Level::NUMBERS.contains(&number).then_some(Level(number))
    }

    /// Its number.
    pub fn number(self) -> usize {
        self.0
    }

    /// Its strength in plain words.
    pub fn name(self) -> &'static str {
        self.rung().name
    }

    /// Its simulations for each move, if no limit is stated. Below the highest level, it never has more.
    pub(crate) fn simulations(self) -> u64 {
        self.rung().simulations
    }

    /// The temperature at which its move is drawn, if none is stated; 0 for none.
    pub(crate) fn temperature(self) -> f32 {
        self.rung().temperature
    }

    /// `position` as this level sees it. A mark in a board that it can play in is overlooked less often.
    pub(crate) fn sight(self, position: &Position, rng: &mut Rng) -> Position {
        if position.legal_moves().any(|mv| wins_at_once(position, mv)) {
            return *position;
        }
        let far = self.rung().oversight;
        let is_near = |square: Move| position.playable_boards() & 1 << square.board() != 0;
        position.without_marks(|square| rng.unit() < if is_near(square) { far * far } else { far })
    }

    fn rung(self) -> &'static Rung {
        &LADDER[self.0 - 1]
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Game, Rules};

    use super::*;

    #[test]
    fn each_level_sees_more_or_searches_longer_than_the_one_below() {
        for [low, high] in LADDER.array_windows() {
            assert!(high.oversight <= low.oversight && high.simulations >= low.simulations);
            assert!(high.oversight < low.oversight || high.simulations > low.simulations);
        }
        // A search of a position that is not the real one would give lines that cannot be played.
        assert!(LADDER.iter().all(|rung| rung.oversight == 0.0 || rung.simulations == 1));
    }

    #[test]
    fn the_lowest_level_overlooks_nothing_when_it_can_win_at_once() {
        let positions = Rng::new(1).positions(Rules::Standard).filter(|each| each.winning_move().is_some());
        for position in positions.take(20) {
            assert_eq!(Level(1).sight(&position, &mut Rng::new(1)), position);
        }
    }

    #[test]
    fn closed_boards_are_always_seen_and_near_marks_more_often_than_far_ones() {
        let position = *Game::parse(Rules::Standard, "d4 b2 f6 h8 e5 a1").unwrap().position();
        let mut rng = Rng::new(1);
        let sights = Vec::from_iter((0..1000).map(|_| Level(3).sight(&position, &mut rng)));
        let seen = |square: &str| {
            sights.iter().filter(|sight| sight.mark(square.parse().unwrap()).is_some()).count()
        };
        assert_eq!(seen("e5"), 1000);
        assert!(seen("b2") > seen("h8") + 100 && seen("h8") > 100);
        assert!(sights.iter().all(|sight| sight.playable_boards() == position.playable_boards()));
    }
}
