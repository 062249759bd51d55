//! Playing many games in parallel.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use uttt_bot::player::{Fault, Player, PlayerError};
use uttt_game::{Game, Outcome, Rng, Rules, Side};
use uttt_search::Stop;

use crate::pauses::{Pause, PauseWatch};
use crate::referee::{self, Finished, Seat};
use crate::results::{Played, Sequence, Slot};
use crate::stats::Sprt;
use crate::{Contestant, Journal, JournalError, Openings, Results, Timeouts};

/// The most times that a game is played again after short pauses, which a busy machine has all the time.
const MAX_HICCUPS: u32 = 3;

/// Who plays whom, and how. Under node and depth limits, built-in players give the same games at any thread count.
#[derive(Clone)]
pub struct Tournament {
    /// The players. Their names differ.
    pub contestants: Vec<Contestant>,
    /// Each player and opponent, as indices. A pairing and its mirror image share their games.
    pub pairings: Vec<(usize, usize)>,
    /// The openings for each pairing, which make twice as many games.
    pub pairs: u32,
    /// The rules.
    pub rules: Rules,
    /// Decides the openings and the players' random choices.
    pub seed: u64,
    /// Where the openings come from.
    pub openings: Openings,
    /// How long to wait for a player.
    pub timeouts: Timeouts,
    /// A test that ends each pairing as soon as it is decided.
    pub sprt: Option<Sprt>,
    /// The games played at once.
    pub threads: usize,
}

/// News from a tournament in progress.
#[derive(Clone, Debug)]
pub enum MatchEvent<'a> {
    /// This many games have a result, of at most this many.
    Progress(usize, usize),
    /// The named player forfeited a game.
    Forfeit(&'a str, &'a PlayerError),
}

/// Why a tournament could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ArenaError {
    /// The named engine did not start.
    #[error("{0} did not start: {detail}", detail = .1.detail)]
    Start(String, PlayerError),
    /// The named engine cannot play these games.
    #[error("{0} cannot play: {detail}", detail = .1.detail)]
    Unusable(String, PlayerError),
    /// The games could not be recorded.
    #[error("{0}")]
    Journal(#[from] JournalError),
}

/// Calls a function so many times, side by side if it can, and returns when all calls have.
type Threads<'a> = &'a dyn Fn(usize, &(dyn Fn() + Sync));

/// What the threads share.
struct Scoreboard<'a> {
    /// Every game to play, with its opening.
    schedule: Box<dyn Iterator<Item = (Slot, Game)> + Send + 'a>,
    played: HashMap<Slot, Played>,
    /// For each pairing, its test so far.
    sequences: Vec<Sequence>,
    /// The most games that there will be.
    total: usize,
    journal: Option<&'a mut Journal>,
    error: Option<ArenaError>,
}

/// Makes one thread's panic end the others' games too.
struct StopOnPanic<'a>(&'a Stop);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.raise();
        }
    }
}

impl Tournament {
    /// A tournament from seeded openings, with the usual timeouts and no test.
    pub fn new(
        contestants: Vec<Contestant>,
        pairings: Vec<(usize, usize)>,
        pairs: u32,
        rules: Rules,
        seed: u64,
        threads: usize,
    ) -> Tournament {
        Tournament {
            contestants,
            pairings,
            pairs,
            rules,
            seed,
            openings: Openings::Seeded,
            timeouts: Timeouts::default(),
            sprt: None,
            threads,
        }
    }

    /// Checks that every outside engine starts.
    pub fn check_engines(&self, stop: &Stop) -> Result<(), ArenaError> {
        self.contestants.iter().try_for_each(|contestant| {
            match contestant.check(self.rules, self.timeouts, stop) {
                Err(error) if error.fault != Fault::Stopped => {
                    Err(ArenaError::Start(contestant.name.clone(), error))
                }
                _ => Ok(()),
            }
        })
    }

    /// Plays the games that `journal` lacks. If `stop` is raised, the results hold the games that were finished.
    pub fn run(
        &self,
        journal: Option<&mut Journal>,
        stop: &Stop,
        on_event: &(dyn Fn(MatchEvent<'_>) + Sync),
    ) -> Result<Results, ArenaError> {
        let on_new_threads = |lanes: usize, lane: &(dyn Fn() + Sync)| {
            thread::scope(|scope| (0..lanes).for_each(|_| drop(scope.spawn(lane))));
        };
        self.run_on(&on_new_threads, journal, stop, on_event)
    }

    /// Plays as [`Tournament::run`] does, but on the caller's threads.
    pub fn run_on(
        &self,
        threads: Threads<'_>,
        mut journal: Option<&mut Journal>,
        stop: &Stop,
        on_event: &(dyn Fn(MatchEvent<'_>) + Sync),
    ) -> Result<Results, ArenaError> {
        let mut seen = HashSet::new();
        let seatings: Vec<Slot> = self
            .pairings
            .iter()
            .flat_map(|&pairing| Slot::pair(pairing, 0))
            .filter(|&slot| seen.insert(slot))
            .collect();
        let total = seatings.len() * self.pairs as usize;
        let mut played = journal.as_deref_mut().map(Journal::take_played).unwrap_or_default();
        played.retain(|slot, _| slot.opening < self.pairs && seen.contains(&Slot { opening: 0, ..*slot }));
        on_event(MatchEvent::Progress(played.len(), total));

        // Opening by opening, so that every pairing has had the same ones whenever the tournament stops.
        let schedule = (0..self.pairs).zip(self.openings.sequence(self.rules, self.seed)).flat_map(
            move |(opening, game)| {
                seatings.clone().into_iter().map(move |slot| (Slot { opening, ..slot }, game.clone()))
            },
        );
        let sequences = self.pairings.iter().map(|&pairing| Sequence::new(pairing)).collect();
        let mut scoreboard =
            Scoreboard { schedule: Box::new(schedule), played, sequences, total, journal, error: None };
        scoreboard.advance_tests(self.sprt);
        let scoreboard = Mutex::new(scoreboard);
        let stop = stop.child();
        let pauses = &PauseWatch::new();
        let done = stop.child();
        thread::scope(|scope| {
            if self.contestants.iter().any(|contestant| contestant.depends_on_time()) {
                scope.spawn(|| pauses.keep(&done));
            }
            let _alarm = StopOnPanic(&done);
            threads(self.threads.min(total), &|| self.work(&scoreboard, pauses, &stop, on_event));
            done.raise();
        });
        let Scoreboard { played, sequences, error, .. } =
            scoreboard.into_inner().unwrap_or_else(PoisonError::into_inner);
        error.map_or_else(|| Ok(Results::new(self, &played, &sequences)), Err)
    }

    /// Plays one game. If this process stood still in a way that may have decided it, it is played again.
    fn play(
        &self,
        slot: Slot,
        opening: &Game,
        players: &mut [Box<dyn Player>; 2],
        pauses: &PauseWatch,
        stop: &Stop,
    ) -> Result<Finished, (Side, PlayerError)> {
        let contestants = slot.seats.map(|index| &self.contestants[index]);
        let is_timed = contestants.iter().any(|contestant| !contestant.limit.is_repeatable());
        let mut rng = Rng::derive(
            self.seed,
            &[slot.opening.into(), slot.repeat.into(), (slot.seats[0] < slot.seats[1]).into()],
        );
        let seeds = [rng.next_u64(), rng.next_u64()];
        let mut hiccups = 0;
        loop {
            let start = Instant::now();
            let [x, o] = players;
            let seats = [
                Seat { player: &mut **x, limit: contestants[0].limit, seed: seeds[0] },
                Seat { player: &mut **o, limit: contestants[1].limit, seed: seeds[1] },
            ];
            let finished = referee::play(seats, opening.clone(), self.timeouts.margin, stop)?;
            let is_lost_on_time =
                finished.forfeit.as_ref().is_some_and(|error| error.fault == Fault::Timeout);
            match (is_timed || is_lost_on_time).then(|| pauses.since(start)).flatten() {
                Some(Pause::Suspension) => {}
                Some(Pause::Hiccup) if is_lost_on_time && hiccups < MAX_HICCUPS => hiccups += 1,
                _ => return Ok(finished),
            }
        }
    }

    fn work(
        &self,
        scoreboard: &Mutex<Scoreboard<'_>>,
        pauses: &PauseWatch,
        stop: &Stop,
        on_event: &(dyn Fn(MatchEvent<'_>) + Sync),
    ) {
        let lock = || -> MutexGuard<'_, Scoreboard<'_>> {
            scoreboard.lock().unwrap_or_else(PoisonError::into_inner)
        };
        let _alarm = StopOnPanic(stop);
        // Outside engines are kept from game to game. Built-in players are made anew, so that nothing can leak.
        let mut idle: Vec<(usize, Box<dyn Player>)> = Vec::new();
        let is_outside = |index: usize| self.contestants[index].command().is_some();
        while !stop.is_raised() {
            let Some((slot, opening)) = lock().next_game() else { break };
            let mut players =
                slot.seats.map(|index| match idle.iter().position(|(owner, _)| *owner == index) {
                    Some(place) => idle.remove(place).1,
                    None => self.contestants[index].player(self.rules, self.timeouts, stop),
                });
            // A thread has no more engines running than one game can need.
            let room = slot.seats.into_iter().filter(|&index| !is_outside(index)).count();
            idle.drain(..idle.len().saturating_sub(room));
            let opening_moves = opening.moves().len();
            let result = self.play(slot, &opening, &mut players, pauses, stop);
            idle.extend(slot.seats.into_iter().zip(players).filter(|&(index, _)| is_outside(index)));

            let name = |side: Side| &self.contestants[slot.seats[side.index()]].name;
            let mut scoreboard = lock();
            let recorded = match result {
                Err((_, error)) if error.fault == Fault::Stopped => break,
                Err((side, error)) => Err(ArenaError::Unusable(name(side).clone(), error)),
                Ok(finished) => {
                    if let (Some(error), Outcome::Win(winner)) = (&finished.forfeit, finished.outcome) {
                        on_event(MatchEvent::Forfeit(name(winner.other()), error));
                    }
                    scoreboard.record(self, slot, finished, opening_moves)
                }
            };
            if let Err(error) = recorded {
                scoreboard.error.get_or_insert(error);
                stop.raise();
            }
            on_event(MatchEvent::Progress(scoreboard.played.len(), scoreboard.total));
        }
    }
}

impl Scoreboard<'_> {
    fn next_game(&mut self) -> Option<(Slot, Game)> {
        let Scoreboard { schedule, played, sequences, .. } = self;
        if sequences.iter().all(Sequence::is_decided) {
            return None;
        }
        schedule.find(|(slot, _)| {
            !played.contains_key(slot) && sequences.iter().any(|sequence| sequence.wants(*slot))
        })
    }

    fn record(
        &mut self,
        tournament: &Tournament,
        slot: Slot,
        finished: Finished,
        opening_moves: usize,
    ) -> Result<(), ArenaError> {
        if let Some(journal) = &mut self.journal {
            journal.append(tournament, slot, &finished, opening_moves)?;
        }
        let fault = finished.forfeit.map(|error| error.fault);
        self.played.insert(
            slot,
            Played::new(&finished.game, finished.outcome, fault, finished.thinking, opening_moves),
        );
        self.advance_tests(tournament.sprt);
        Ok(())
    }

    fn advance_tests(&mut self, sprt: Option<Sprt>) {
        if let Some(sprt) = sprt {
            self.sequences.iter_mut().for_each(|sequence| sequence.advance(&sprt, &self.played));
        }
    }
}
