//! Who plays whom in a gauntlet, and the limits on its size.

use std::collections::HashSet;

use uttt_bot::classic::Classic;
use uttt_bot::player::Spec;

use crate::Contestant;

const MAX_PLAYERS: usize = 256;
const MAX_GAMES: u64 = 2_000_000;

/// Reads the number of games for each pairing.
pub fn parse_games(text: &str) -> Result<u32, &'static str> {
    let games =
        text.trim().parse().ok().filter(|games| (2..=MAX_GAMES as u32).contains(games) && games % 2 == 0);
    games.ok_or("give an even number from 2 to 2000000, since each opening is played from both sides")
}

/// The contestants and the pairings of a [`Tournament`](crate::Tournament).
#[derive(Default)]
pub struct Lineup {
    /// The players. Their names differ.
    pub contestants: Vec<Contestant>,
    /// Each player and opponent, as indices.
    pub pairings: Vec<(usize, usize)>,
}

impl Lineup {
    /// The opponents of a gauntlet that names none.
    pub fn usual_opponents() -> Vec<Spec> {
        Classic::ALL[..4].iter().map(|classic| classic.name().parse().expect("it is a player")).collect()
    }

    /// Refuses too many players, before any is loaded.
    pub fn check_size(players: usize) -> Result<(), String> {
        if players > MAX_PLAYERS {
            return Err(format!("there are {players} players, and the limit is {MAX_PLAYERS}"));
        }
        Ok(())
    }

    /// Each of `players` has so many `games` against each of `against`, and in a round robin against the others.
    ///
    /// Two of one name are one player.
    pub fn new(
        players: Vec<Contestant>,
        against: Vec<Contestant>,
        is_round_robin: bool,
        games: u32,
    ) -> Result<Lineup, String> {
        let mut lineup = Lineup::default();
        let players = Vec::from_iter(players.into_iter().map(|each| lineup.enter(each)));
        let against = Vec::from_iter(against.into_iter().map(|each| lineup.enter(each)));
        let mut seen = HashSet::new();
        for (place, &player) in players.iter().enumerate() {
            let rivals = players[place + 1..].iter().filter(|&&rival| is_round_robin && rival != player);
            let pairings = rivals.chain(&against).map(|&opponent| (player, opponent));
            lineup.pairings.extend(pairings.filter(|&pairing| seen.insert(pairing)));
        }
        match lineup.pairings.len() as u64 * u64::from(games) {
            0 if is_round_robin => Err("a round robin needs two different players".into()),
            0 => Err("a gauntlet needs a player and an opponent".into()),
            1..=MAX_GAMES => Ok(lineup),
            total => {
                Err(format!("that makes {total} games, and the limit is {MAX_GAMES}; ask for fewer games"))
            }
        }
    }

    /// The most threads that one of its searches uses.
    pub fn threads_each(&self) -> usize {
        self.contestants.iter().map(Contestant::threads).max().unwrap_or(1)
    }

    fn enter(&mut self, contestant: Contestant) -> usize {
        self.contestants.iter().position(|known| known.name == contestant.name).unwrap_or_else(|| {
            self.contestants.push(contestant);
            self.contestants.len() - 1
        })
    }
}
