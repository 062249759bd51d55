//! From single games to the figures of each pairing and each player.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::Serialize;
use uttt_bot::classic::Classic;
use uttt_bot::player::Fault;
use uttt_game::{Game, Outcome, Rules, Side, Verdict};

use crate::Tournament;
use crate::stats::{self, Elo, Pairs, Sprt, SprtState};

/// A game's place in a tournament.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    /// The contestants that play X and O.
    pub(crate) seats: [usize; 2],
    pub(crate) opening: u32,
    /// Marks the second game of a player against itself.
    pub(crate) repeat: bool,
}

impl Slot {
    /// The two games of an opening: the player as X, then as O.
    pub(crate) fn pair((player, opponent): (usize, usize), opening: u32) -> [Slot; 2] {
        [
            Slot { seats: [player, opponent], opening, repeat: false },
            Slot { seats: [opponent, player], opening, repeat: player == opponent },
        ]
    }
}

/// What the figures need to know of a game. It is small, since a tournament may hold millions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Played {
    outcome: Outcome,
    forfeit: Option<Fault>,
    /// Equal for games with the same start and moves.
    hash: u64,
    /// X's and O's seconds.
    thinking: [f32; 2],
    moves: [u8; 2],
}

impl Played {
    pub(crate) fn new(
        game: &Game,
        outcome: Outcome,
        forfeit: Option<Fault>,
        thinking: [Duration; 2],
        opening_moves: usize,
    ) -> Played {
        let mut hasher = DefaultHasher::new();
        let mut moves = [0; 2];
        game.hash(&mut hasher);
        game.steps()
            .skip(opening_moves)
            .for_each(|(position, _)| moves[position.side_to_move().index()] += 1);
        Played {
            outcome,
            forfeit,
            hash: hasher.finish(),
            thinking: thinking.map(|time| time.as_secs_f32()),
            moves,
        }
    }
}

/// Pairs of games, in which an exact repeat of an earlier pair adds to the score but not to the evidence.
#[derive(Clone, Default)]
struct PairCounter {
    counts: [u32; 5],
    distinct: HashSet<[u64; 2]>,
}

impl PairCounter {
    /// Counts the pair if both of its games are played.
    fn add(&mut self, slots: [Slot; 2], played: &HashMap<Slot, Played>) -> bool {
        let [Some(as_x), Some(as_o)] = slots.map(|slot| played.get(&slot)) else { return false };
        self.counts
            [as_x.outcome.for_side(Side::X).half_points() + as_o.outcome.for_side(Side::O).half_points()] +=
            1;
        self.distinct.insert([as_x.hash, as_o.hash]);
        true
    }

    fn total(&self) -> u32 {
        self.counts.iter().sum()
    }

    fn evidence(&self) -> Pairs {
        let weight = self.distinct.len() as f64 / f64::from(self.total().max(1));
        Pairs(self.counts.map(|count| f64::from(count) * weight))
    }
}

/// A pairing's test. It takes the pairs in the order of their openings, since quick games would otherwise count first.
pub(crate) struct Sequence {
    pairing: (usize, usize),
    counter: PairCounter,
    state: Option<SprtState>,
}

impl Sequence {
    pub(crate) fn new(pairing: (usize, usize)) -> Sequence {
        Sequence { pairing, counter: PairCounter::default(), state: None }
    }

    pub(crate) fn is_decided(&self) -> bool {
        self.state.is_some_and(|state| state.accepted.is_some())
    }

    pub(crate) fn wants(&self, slot: Slot) -> bool {
        !self.is_decided() && Slot::pair(self.pairing, slot.opening).contains(&slot)
    }

    pub(crate) fn advance(&mut self, sprt: &Sprt, played: &HashMap<Slot, Played>) {
        while !self.is_decided() && self.counter.add(Slot::pair(self.pairing, self.counter.total()), played) {
            self.state = Some(sprt.judge(&self.counter.evidence(), self.counter.total()));
        }
    }
}

/// Games by result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// The games won.
    pub wins: u32,
    /// The games drawn.
    pub draws: u32,
    /// The games lost.
    pub losses: u32,
}

impl Tally {
    fn add(&mut self, verdict: Verdict) {
        *[&mut self.losses, &mut self.draws, &mut self.wins][verdict.half_points()] += 1;
    }

    /// The number of games.
    pub fn games(&self) -> u32 {
        self.wins + self.draws + self.losses
    }

    /// From 0 to 1, a draw counting half; `None` without games.
    pub fn score(&self) -> Option<f64> {
        (self.games() > 0)
            .then(|| (f64::from(self.wins) + f64::from(self.draws) / 2.0) / f64::from(self.games()))
    }
}

/// One player's forfeits by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Forfeits {
    /// Its program ended.
    pub crashes: u32,
    /// It did not answer in time.
    pub timeouts: u32,
    /// Its answer was not a legal move.
    pub illegal_moves: u32,
}

/// One player's results against one opponent, from the player's side.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Pairing {
    /// The player's name.
    pub player: String,
    /// The opponent's name.
    pub opponent: String,
    /// Every game.
    #[serde(flatten)]
    pub tally: Tally,
    /// From 0 to 1.
    pub score: Option<f64>,
    /// The player's lead, from whole pairs.
    #[serde(flatten)]
    pub elo: Elo,
    /// The games that differ in some move.
    pub distinct_games: usize,
    /// The games that either side forfeited.
    pub forfeits: u32,
    /// The player's own forfeits.
    pub player_forfeits: Forfeits,
    /// The opponent's forfeits.
    pub opponent_forfeits: Forfeits,
    /// The pairs that scored 0, ½, 1, 1½ and 2.
    pub pairs: [u32; 5],
    /// The games as X.
    pub as_x: Tally,
    /// The games as O.
    pub as_o: Tally,
    /// The test, if there is one.
    pub sprt: Option<SprtState>,
    /// The player's and the opponent's mean time for a move. It stays out of the JSON, which is then repeatable.
    #[serde(skip)]
    pub time_per_move: [Duration; 2],
}

impl Pairing {
    fn new(tournament: &Tournament, sequence: &Sequence, played: &HashMap<Slot, Played>) -> (Pairing, Pairs) {
        let [player, opponent] =
            [sequence.pairing.0, sequence.pairing.1].map(|index| tournament.contestants[index].name.clone());
        let mut row = Pairing { player, opponent, sprt: sequence.state, ..Pairing::default() };
        let mut counter = PairCounter::default();
        let mut distinct = HashSet::new();
        let mut spent = [(Duration::ZERO, 0); 2];
        for slots in (0..tournament.pairs).map(|opening| Slot::pair(sequence.pairing, opening)) {
            counter.add(slots, played);
            for (side, slot) in [Side::X, Side::O].into_iter().zip(slots) {
                let Some(game) = played.get(&slot) else { continue };
                row.add(side, game);
                distinct.insert(game.hash);
                for ((time, moves), side) in spent.iter_mut().zip([side, side.other()]) {
                    *time += Duration::from_secs_f32(game.thinking[side.index()]);
                    *moves += u32::from(game.moves[side.index()]);
                }
            }
        }
        row.score = row.tally.score();
        row.elo = counter.evidence().elo();
        row.pairs = counter.counts;
        row.distinct_games = distinct.len();
        row.time_per_move = spent.map(|(time, moves)| time / moves.max(1));
        (row, counter.evidence())
    }

    fn add(&mut self, side: Side, game: &Played) {
        let verdict = game.outcome.for_side(side);
        self.tally.add(verdict);
        [&mut self.as_x, &mut self.as_o][side.index()].add(verdict);
        if let Some(fault) = game.forfeit {
            let forfeits = if verdict == Verdict::Loss {
                &mut self.player_forfeits
            } else {
                &mut self.opponent_forfeits
            };
            *match fault {
                Fault::Timeout => &mut forfeits.timeouts,
                Fault::IllegalMove => &mut forfeits.illegal_moves,
                _ => &mut forfeits.crashes,
            } += 1;
            self.forfeits += 1;
        }
    }
}

/// A player's place on the one scale.
#[derive(Clone, Debug, Serialize)]
pub struct Standing {
    /// Its name.
    pub player: String,
    /// Its lead over the anchor.
    #[serde(flatten)]
    pub elo: Elo,
    /// Its games against others.
    #[serde(flatten)]
    pub tally: Tally,
}

/// A tournament's figures.
#[derive(Clone, Debug, Serialize)]
pub struct Results {
    /// The rules.
    pub rules: Rules,
    /// Whether every game was played, or made needless by a test.
    pub complete: bool,
    /// The pairings, in the order asked for.
    pub pairings: Vec<Pairing>,
    /// The player that stands at 0.
    pub anchor: String,
    /// Every player, the strongest first.
    pub ratings: Vec<Standing>,
    #[serde(skip)]
    players: Vec<(String, Tally)>,
    #[serde(skip)]
    matches: Vec<(usize, usize, Pairs)>,
}

impl Results {
    pub(crate) fn new(
        tournament: &Tournament,
        played: &HashMap<Slot, Played>,
        sequences: &[Sequence],
    ) -> Results {
        let mut pairings = Vec::new();
        let mut matches = Vec::new();
        let mut seen = HashSet::new();
        let mut complete = true;
        for sequence in sequences {
            let (a, b) = sequence.pairing;
            let (row, evidence) = Pairing::new(tournament, sequence, played);
            complete &= sequence.is_decided() || row.tally.games() == 2 * tournament.pairs;
            if a != b && seen.insert((a.min(b), a.max(b))) {
                matches.push((a, b, evidence));
            }
            pairings.push(row);
        }
        let mut players: Vec<(String, Tally)> =
            tournament.contestants.iter().map(|c| (c.name.clone(), Tally::default())).collect();
        for (slot, game) in played.iter().filter(|(slot, _)| slot.seats[0] != slot.seats[1]) {
            for side in [Side::X, Side::O] {
                players[slot.seats[side.index()]].1.add(game.outcome.for_side(side));
            }
        }
        // Jardinero if it plays, else the strongest classic bot, else the last opponent.
        let preference = |&index: &usize| {
            let classic = tournament.contestants[index].classic();
            (classic == Some(Classic::Jardinero), classic.map(|classic| classic as u8), index)
        };
        let anchor = (0..players.len()).max_by_key(preference);
        let mut results = Results {
            rules: tournament.rules,
            complete,
            pairings,
            anchor: String::new(),
            ratings: Vec::new(),
            players,
            matches,
        };
        results.anchor_on(anchor.map_or("", |index| &tournament.contestants[index].name));
        results
    }

    /// Fits the ratings again, with the player of this name at 0. An unknown name changes nothing.
    pub fn anchor_on(&mut self, name: &str) {
        let Some(anchor) = self.players.iter().position(|(player, _)| player == name) else { return };
        let fitted = stats::fit_ratings(self.players.len(), &self.matches, anchor);
        self.anchor = self.players[anchor].0.clone();
        self.ratings = self
            .players
            .iter()
            .cloned()
            .zip(fitted)
            .map(|((player, tally), elo)| Standing { player, elo, tally })
            .collect();
        let rank = |standing: &Standing| match standing.elo {
            Elo { elo: Some(elo), .. } => elo,
            Elo { elo_low: Some(low), .. } => low + 1e5,
            Elo { elo_high: Some(high), .. } => high - 1e5,
            _ => -1e9,
        };
        self.ratings.sort_by(|a, b| rank(b).total_cmp(&rank(a)));
    }
}
