//! One game's state, and the referee's rules for changing it. Nothing here waits or reads a clock.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use uttt_game::{Game, Move, Outcome, Position, Record, Side, grid};
use web_time::Instant;

use crate::{Refusal, Seat, stored_game, stored_seats};

/// Both sides, in the order of a table's seats.
pub const SIDES: [Side; 2] = [Side::X, Side::O];
/// Until each side has moved, no clock runs, and a game that is given up has no winner.
const OPENING_MOVES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct TimeControl {
    pub(crate) initial: Duration,
    pub(crate) increment: Duration,
    /// Each side's time when the turn began.
    left: [Duration; 2],
}

impl TimeControl {
    pub(crate) fn new(initial: Duration, increment: Duration) -> TimeControl {
        TimeControl { initial, increment, left: [initial; 2] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Reason {
    Line,
    Boards,
    Draw,
    Resignation,
    Time,
    Abandoned,
    Aborted,
    Declined,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Ending {
    winner: Option<Side>,
    reason: Reason,
}

/// A player's offer of another game, which has a free seat for the other player.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Rematch {
    game: String,
    by: Side,
}

/// Its JSON is the stored format. What is skipped starts afresh on loading, so nobody pays for a restart.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Table {
    /// The game's name in links.
    pub id: String,
    /// Rises with every change.
    pub version: u64,
    /// The moves so far.
    #[serde(with = "stored_game")]
    pub game: Game,
    /// For each position so far, the chances that X wins, of a draw, and that O wins.
    pub(crate) chances: Vec<[f32; 3]>,
    /// X's and O's.
    #[serde(deserialize_with = "stored_seats::deserialize")]
    pub seats: [Seat; 2],
    /// Whether it is between two people on different devices, who can abandon it.
    is_online: bool,
    pub(crate) clock: Option<TimeControl>,
    pub(crate) ending: Option<Ending>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) rematch: Option<Rematch>,
    #[serde(skip, default = "Instant::now")]
    turn_began: Instant,
    /// For each side that has left, when its time to return runs out.
    #[serde(skip)]
    pub(crate) return_by: [Option<Instant>; 2],
    /// Why the bot to move cannot.
    #[serde(skip)]
    pub trouble: Option<String>,
}

impl Table {
    pub(crate) fn new(
        id: String,
        start: Position,
        seats: [Seat; 2],
        clock: Option<TimeControl>,
        now: Instant,
    ) -> Table {
        Table {
            id,
            version: 0,
            game: Game::from_position(start),
            chances: Vec::new(),
            is_online: seats.contains(&Seat::Invite),
            seats,
            clock,
            ending: None,
            rematch: None,
            turn_began: now,
            return_by: [None; 2],
            trouble: None,
        }
    }

    /// Whether both seats are taken and the game has not ended.
    pub fn is_playing(&self) -> bool {
        self.ending.is_none() && !self.seats.contains(&Seat::Invite)
    }

    /// Whether it has ended, in any way.
    pub fn is_over(&self) -> bool {
        self.ending.is_some()
    }

    /// Marks a change, before it is stored. A new position gets its chances from `advantage`.
    pub fn stamp(&mut self, advantage: impl FnOnce(&Position) -> [f32; 3]) {
        if self.chances.len() <= self.game.moves().len() {
            self.chances.push(advantage(self.game.position()));
        }
        self.version += 1;
    }

    /// Whether no person plays.
    pub fn has_only_bots(&self) -> bool {
        self.seats.iter().all(|seat| matches!(seat, Seat::Bot { .. }))
    }

    /// Whether the game must go on with nobody looking: by a bot's reply, a clock or a player's absence.
    pub fn needs_referee(&self) -> bool {
        let bot_will_reply = self.bot_to_move().is_some() && self.trouble.is_none() && !self.has_only_bots();
        bot_will_reply || self.running_clock().is_some() || self.is_playing() && self.is_online
    }

    /// The sides that `token` may move.
    pub fn sides(&self, token: &str) -> Vec<Side> {
        let holds = |side: &Side| match &self.seats[side.index()] {
            Seat::Human { token: own, .. } => own.as_bytes().ct_eq(token.as_bytes()).into(),
            _ => false,
        };
        SIDES.into_iter().filter(holds).collect()
    }

    /// The side to move.
    pub fn turn(&self) -> Side {
        self.game.position().side_to_move()
    }

    /// The id of the bot whose turn it is.
    pub fn bot_to_move(&self) -> Option<&str> {
        match &self.seats[self.turn().index()] {
            Seat::Bot { opponent, .. } if self.is_playing() => Some(opponent),
            _ => None,
        }
    }

    /// The person whose time is passing. A bot pays only for its search, and not for waiting its turn at a thread.
    pub(crate) fn running_clock(&self) -> Option<Side> {
        let has_begun = self.clock.is_some() && self.game.moves().len() >= OPENING_MOVES;
        (has_begun && self.is_playing() && self.bot_to_move().is_none()).then(|| self.turn())
    }

    pub(crate) fn time_left(&self, side: Side, now: Instant) -> Option<Duration> {
        let spent = if self.running_clock() == Some(side) { now - self.turn_began } else { Duration::ZERO };
        self.clock.map(|clock| clock.left[side.index()].saturating_sub(spent))
    }

    /// Charges the side to move for its time so far.
    fn charge(&mut self, now: Instant) {
        let side = self.turn();
        let left = self.time_left(self.turn(), now);
        if let Some((clock, left)) = self.clock.as_mut().zip(left) {
            clock.left[side.index()] = left;
        }
        self.turn_began = now;
    }

    /// Charges the running clock for `passed`, which went by before the game was loaded.
    pub(crate) fn charge_for(&mut self, passed: Duration) {
        if let Some((side, clock)) = self.running_clock().zip(self.clock.as_mut()) {
            clock.left[side.index()] = clock.left[side.index()].saturating_sub(passed);
        }
    }

    fn end(&mut self, winner: Option<Side>, reason: Reason, now: Instant) {
        self.charge(now);
        self.ending = Some(Ending { winner, reason });
        self.return_by = [None; 2];
        self.trouble = None;
    }

    fn check_playing(&self) -> Result<(), Refusal> {
        match self.ending {
            Some(_) => Err(Refusal::conflict("the game is over")),
            None if !self.is_playing() => Err(Refusal::conflict("the other player has not joined yet")),
            None => Ok(()),
        }
    }

    pub(crate) fn join(&mut self, seat: Seat) -> Result<(), Refusal> {
        let free =
            self.seats.iter_mut().find(|seat| **seat == Seat::Invite).filter(|_| self.ending.is_none());
        *free.ok_or_else(|| Refusal::conflict("this game has no free seat"))? = seat;
        Ok(())
    }

    /// Makes a move for whoever holds `sides`. `number`, from 1, keeps a repeated request from counting twice.
    pub(crate) fn play(
        &mut self,
        sides: &[Side],
        mv: Move,
        number: Option<usize>,
        now: Instant,
    ) -> Result<(), Refusal> {
        self.check_playing()?;
        let side = self.turn();
        let next = self.game.moves().len() + 1;
        if let Some(number) = number.filter(|&number| number != next) {
            return Err(Refusal::conflict(format!("the next move is number {next}, not {number}")));
        }
        if !sides.contains(&side) {
            return Err(Refusal::conflict(format!("it is {side}'s turn")));
        }
        if self.time_left(side, now) == Some(Duration::ZERO) {
            return Err(Refusal::conflict("your time has run out"));
        }
        let illegal = |fault| Refusal::bad(format!("{mv} is illegal: {fault}"));
        let position = self.game.position().try_play(mv).map_err(illegal)?;
        self.charge(now);
        if let Some(clock) = self.clock.as_mut().filter(|_| next > OPENING_MOVES) {
            clock.left[side.index()] += clock.increment;
        }
        self.game.play(mv).map_err(illegal)?;
        match position.outcome() {
            Some(Outcome::Win(winner)) => {
                let reason =
                    if grid::has_line(position.won_boards(winner)) { Reason::Line } else { Reason::Boards };
                self.end(Some(winner), reason, now);
            }
            Some(Outcome::Draw) => self.end(None, Reason::Draw, now),
            None => {}
        }
        Ok(())
    }

    /// Makes a bot's move, which took it `spent` to find.
    pub fn play_for_bot(&mut self, mv: Move, spent: Duration, now: Instant) -> Result<(), Refusal> {
        self.check_playing()?;
        let side = self.turn();
        if let Some(clock) = self.clock.as_mut().filter(|_| self.game.moves().len() >= OPENING_MOVES) {
            clock.left[side.index()] = clock.left[side.index()].saturating_sub(spent);
        }
        if self.time_left(side, now) == Some(Duration::ZERO) {
            self.end(Some(side.other()), Reason::Time, now);
            return Ok(());
        }
        self.play(&[side], mv, None, now)
    }

    /// Ends the game with no winner, unless each side has moved.
    pub fn abort(&mut self, now: Instant) -> Result<(), Refusal> {
        if self.is_over() || self.game.moves().len() >= OPENING_MOVES {
            self.check_playing()?;
            return Err(Refusal::conflict("each side has moved, so the game can only be resigned"));
        }
        self.end(None, Reason::Aborted, now);
        Ok(())
    }

    /// Ends a game that still has a free seat. Saying so twice changes nothing.
    pub fn decline(&mut self, now: Instant) -> Result<(), Refusal> {
        if !self.seats.contains(&Seat::Invite) {
            return Err(Refusal::conflict("this game has no free seat"));
        }
        if !self.is_over() {
            self.end(None, Reason::Declined, now);
        }
        Ok(())
    }

    /// Notes an offer of the game `next`. An earlier offer stands, unless it is the one that this `replaces`.
    pub(crate) fn offer_rematch(
        &mut self,
        by: Side,
        next: &Table,
        replaces: Option<&str>,
    ) -> Result<(), Refusal> {
        if !self.is_over() {
            return Err(Refusal::conflict("the game is not over"));
        }
        let is_repeat = self.rematch.as_ref().is_some_and(|offer| offer.game == next.id);
        if !is_repeat && (next.is_over() || !next.seats.contains(&Seat::Invite)) {
            return Err(Refusal::conflict("the game on offer has no free seat"));
        }
        self.rematch.take_if(|offer| replaces == Some(&offer.game));
        self.rematch.get_or_insert(Rematch { game: next.id.clone(), by });
        Ok(())
    }

    /// Gives up for whoever holds `sides`: for the side to move, if that is both.
    pub fn resign(&mut self, sides: &[Side], now: Instant) -> Result<(), Refusal> {
        if self.abort(now).is_ok() {
            return Ok(());
        }
        self.check_playing()?;
        let loser = if sides.contains(&self.turn()) { self.turn() } else { self.turn().other() };
        self.end(Some(loser.other()), Reason::Resignation, now);
        Ok(())
    }

    /// Applies what time alone decides. `return_by` holds the deadline of each side that is away.
    pub fn tick(&mut self, return_by: [Option<Instant>; 2], now: Instant) {
        if let Some(side) =
            self.running_clock().filter(|&side| self.time_left(side, now) == Some(Duration::ZERO))
        {
            self.end(Some(side.other()), Reason::Time, now);
        }
        if !(self.is_online && self.is_playing()) {
            return;
        }
        self.return_by = return_by;
        if let Some(gone) =
            SIDES.into_iter().find(|side| return_by[side.index()].is_some_and(|limit| limit <= now))
        {
            let has_won =
                return_by[gone.other().index()].is_none() && self.game.moves().len() >= OPENING_MOVES;
            self.end(has_won.then(|| gone.other()), Reason::Abandoned, now);
        }
    }

    /// The game with its players, its clock and its ending.
    pub fn record(&self) -> Record {
        let mut record = Record::new(self.game.clone());
        for (key, seat) in ["x", "o"].into_iter().zip(&self.seats) {
            seat.name().into_iter().for_each(|name| record.tag(key, name));
        }
        if let Some(TimeControl { initial, increment, .. }) = self.clock {
            record.tag("clock", format!("{}s+{}s", initial.as_secs_f64(), increment.as_secs_f64()));
        }
        if let Some(Ending { winner, reason }) = self.ending.filter(|_| record.result.is_none()) {
            record.result = winner.map(Outcome::Win);
            record.tag("ending", format!("{reason:?}").to_lowercase());
        }
        record
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn human(token: &str) -> Seat {
        Seat::Human { name: token.into(), token: token.into() }
    }

    /// An online game with ten seconds each and two more a move, after `moves`.
    fn table(moves: &[&str], now: Instant) -> Table {
        let clock = Some(TimeControl::new(10 * SECOND, 2 * SECOND));
        let mut table = Table::new(
            "id".into(),
            Position::new(uttt_game::Rules::Standard),
            [human("a"), Seat::Invite],
            clock,
            now,
        );
        table.join(human("b")).unwrap();
        moves.iter().for_each(|mv| table.play(&SIDES, mv.parse().unwrap(), None, now).unwrap());
        table
    }

    fn ending(winner: Option<Side>, reason: Reason) -> Option<Ending> {
        Some(Ending { winner, reason })
    }

    #[test]
    fn a_move_costs_its_time_and_earns_the_increment() {
        let now = Instant::now();
        let mut table = table(&["e5", "d4"], now);
        table.play(&[Side::X], "b2".parse().unwrap(), Some(3), now + 3 * SECOND).unwrap();
        let left = SIDES.map(|side| table.time_left(side, now + 4 * SECOND));
        assert_eq!(left, [Some(9 * SECOND); 2]);
    }

    #[test]
    fn a_late_move_is_refused_and_loses() {
        let now = Instant::now();
        let mut table = table(&["e5", "d4"], now);
        let late = now + 10 * SECOND;
        assert!(table.play(&[Side::X], "b2".parse().unwrap(), None, late).is_err());
        table.tick([None; 2], late);
        assert_eq!(table.ending, ending(Some(Side::O), Reason::Time));
        assert_eq!(table.record().result, Some(Outcome::Win(Side::O)));
    }

    #[test]
    fn a_bot_pays_for_its_search_and_not_for_its_wait() {
        let now = Instant::now();
        for (spent, left, ended) in [(3, 9, None), (10, 0, ending(Some(Side::O), Reason::Time))] {
            let mut table = table(&["e5", "d4"], now);
            let late = now + 100 * SECOND;
            table.seats[0] =
                Seat::Bot { name: "Randy".into(), opponent: "randy".into(), copy: None, trained_for: None };
            table.tick([None; 2], late);
            table.play_for_bot("b2".parse().unwrap(), spent * SECOND, late).unwrap();
            assert_eq!((table.time_left(Side::X, late), table.ending), (Some(left * SECOND), ended));
        }
    }

    #[test]
    fn no_clock_runs_before_both_have_moved() {
        let now = Instant::now();
        let mut table = table(&["e5"], now);
        table.tick([None; 2], now + 100 * SECOND);
        assert_eq!((table.ending, table.time_left(Side::O, now + 100 * SECOND)), (None, Some(10 * SECOND)));
        table.resign(&[Side::X], now).unwrap();
        assert_eq!(table.ending, ending(None, Reason::Aborted));
    }

    #[test]
    fn an_abort_that_comes_too_late_changes_nothing() {
        let now = Instant::now();
        let mut table = table(&["e5", "d4"], now);
        assert!(table.abort(now).unwrap_err().reason.contains("only be resigned"));
        assert_eq!(table.ending, None);
    }

    #[test]
    fn only_a_player_who_stayed_wins_an_abandoned_game() {
        let now = Instant::now();
        for (other, winner) in [(None, Some(Side::O)), (Some(now + 5 * SECOND), None)] {
            let mut table = table(&["e5", "d4"], now);
            table.tick([Some(now + SECOND), other], now);
            assert_eq!(table.ending, None);
            table.tick([Some(now + SECOND), other], now + SECOND);
            assert_eq!(table.ending, ending(winner, Reason::Abandoned));
        }
    }
}
