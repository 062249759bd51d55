//! A clock for a whole game, and how its time is shared among the moves.

use std::time::Duration;

use uttt_game::Position;

/// One side's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clock {
    /// The time left.
    pub left: Duration,
    /// The time added after each move.
    pub increment: Duration,
}

impl Clock {
    /// An even share of the time, for a move in `position`.
    pub(crate) fn allot(self, position: &Position) -> Duration {
        if position.legal_moves().len() == 1 {
            return Duration::ZERO;
        }
        // Games end with about a fifth of the cells unplayed, and the last moves are proven quickly.
        let moves_left = position.open_cells() as u32 / 4 + 3;
        (self.usable() / moves_left + self.increment * 3 / 4).min(self.longest_move())
    }

    /// The most time that any move may take.
    pub(crate) fn longest_move(self) -> Duration {
        self.usable() / 2
    }

    fn usable(self) -> Duration {
        // For pipes and the scheduler, which the referee counts against us.
        const RESERVE: Duration = Duration::from_millis(30);
        // A clock that lives on its increment would never think if it first had to save all of that.
        let reserve = if self.increment.is_zero() { RESERVE } else { RESERVE.min(self.left / 2) };
        self.left.saturating_sub(reserve)
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::Rules;

    use super::*;

    #[test]
    fn a_move_never_takes_more_than_half_the_clock() {
        let position = Position::new(Rules::Standard);
        for (left, increment) in [(0, 0), (20, 5000), (100, 1000), (60_000, 0)] {
            let clock =
                Clock { left: Duration::from_millis(left), increment: Duration::from_millis(increment) };
            assert!(clock.allot(&position) <= clock.left / 2);
        }
    }
}
