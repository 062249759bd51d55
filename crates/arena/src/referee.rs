//! One game between two players.

use std::time::{Duration, Instant};

use uttt_bot::player::{Fault, Player, PlayerError};
use uttt_game::{Game, Move, Outcome, Side};
use uttt_search::{Budget, Clock, Limit, Stop};

/// A player at the board.
pub(crate) struct Seat<'a> {
    pub(crate) player: &'a mut dyn Player,
    pub(crate) limit: Limit,
    pub(crate) seed: u64,
}

/// A game that has a result.
pub(crate) struct Finished {
    pub(crate) game: Game,
    pub(crate) outcome: Outcome,
    /// Why the loser forfeited, if it did.
    pub(crate) forfeit: Option<PlayerError>,
    /// The time that X and O spent on their moves.
    pub(crate) thinking: [Duration; 2],
}

struct Referee<'a, 'b> {
    seats: [Seat<'a>; 2],
    game: Game,
    clocks: [Option<Clock>; 2],
    thinking: [Duration; 2],
    margin: Duration,
    stop: &'b Stop,
}

/// Plays on from `opening`. A fault that is no forfeit leaves the game without a result, and is returned with its side.
pub(crate) fn play(
    seats: [Seat<'_>; 2],
    opening: Game,
    margin: Duration,
    stop: &Stop,
) -> Result<Finished, (Side, PlayerError)> {
    let clocks =
        seats.each_ref().map(|seat| if let Limit::Clock(clock) = seat.limit { Some(clock) } else { None });
    let mut referee = Referee { seats, game: opening, clocks, thinking: [Duration::ZERO; 2], margin, stop };
    let (outcome, forfeit) = match referee.run() {
        Ok(outcome) => (outcome, None),
        Err((side, error)) if matches!(error.fault, Fault::Unusable | Fault::Stopped) => {
            return Err((side, error));
        }
        Err((side, error)) => (Outcome::Win(side.other()), Some(error)),
    };
    Ok(Finished { game: referee.game, outcome, forfeit, thinking: referee.thinking })
}

impl Referee<'_, '_> {
    fn run(&mut self) -> Result<Outcome, (Side, PlayerError)> {
        for (side, seat) in [Side::X, Side::O].into_iter().zip(&mut self.seats) {
            seat.player.new_game(seat.seed).map_err(|error| (side, error))?;
        }
        loop {
            if let Some(outcome) = self.game.position().outcome() {
                return Ok(outcome);
            }
            let side = self.game.position().side_to_move();
            let mv = self.ask(side.index()).map_err(|error| (side, error))?;
            let illegal =
                |reason| (side, PlayerError::new(Fault::IllegalMove, format!("it played {mv}: {reason}")));
            self.game.play(mv).map_err(illegal)?;
        }
    }

    fn ask(&mut self, side: usize) -> Result<Move, PlayerError> {
        let Seat { player, limit, .. } = &mut self.seats[side];
        let mut budget = Budget::new(*limit, self.stop);
        // An opponent without a clock is shown as having ours.
        budget.clocks = self.clocks[side].map(|own| self.clocks.map(|clock| clock.unwrap_or(own)));
        player.prepare(&self.game, &budget)?;
        let is_timed = !player.is_starting();
        let start = Instant::now();
        let analysis = player.choose(&self.game, &budget, &mut |_| {});
        let spent = if is_timed { start.elapsed() } else { Duration::ZERO };
        self.thinking[side] += spent;
        let mv = analysis?.best_move;
        if self.stop.is_raised() {
            return Err(PlayerError::new(Fault::Stopped, "its search was cut short"));
        }
        if let Some(clock) = &mut self.clocks[side] {
            if spent > clock.left + self.margin {
                return Err(PlayerError::new(
                    Fault::Timeout,
                    format!("it took {spent:.0?} with {:.0?} on its clock", clock.left),
                ));
            }
            clock.left = clock.left.saturating_sub(spent) + clock.increment;
        }
        Ok(mv)
    }
}
