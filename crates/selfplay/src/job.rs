//! Playing the games.

use std::num::NonZeroU32;
use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use uttt_files::LoadError;
use uttt_game::{Move, Position, Rng, Rules};
use uttt_network::Network;
use uttt_search::Stop;
use uttt_search::{GumbelSettings, Search, SearchConstants};

use crate::shard::FORMAT;
use crate::{SelfPlayGame, Shard, Step};

/// Keeps self-play's random numbers apart from other uses of the run's seed.
const STREAM: u64 = u64::from_le_bytes(*b"selfplay");

/// Some games to play.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Job {
    /// The rules.
    pub rules: Rules,
    /// The run's seed.
    pub seed: u64,
    /// The generation that the games belong to.
    pub generation: u32,
    /// Their numbers within it.
    pub games: Range<u32>,
    /// Each game opens with up to this many random moves.
    pub random_moves: u32,
    /// How each later move is searched.
    pub gumbel: GumbelSettings,
}

impl Job {
    /// The allowed numbers of games in a generation.
    pub const GAMES: RangeInclusive<u32> = 1..=100_000;
    /// The allowed `random_moves`. No game can end within them.
    pub const RANDOM_MOVES: RangeInclusive<u32> = 0..=16;
    /// The allowed `gumbel.simulations`.
    pub const SIMULATIONS: RangeInclusive<u32> = 2..=100_000;
    /// The allowed `gumbel.candidates`.
    pub const CANDIDATES: RangeInclusive<u32> = 2..=81;
    /// The allowed `gumbel.value_weight`.
    pub const VALUE_WEIGHT: RangeInclusive<f64> = 0.001..=10.0;

    /// Whether every setting is within its range.
    pub fn is_sound(&self) -> bool {
        let GumbelSettings { simulations, candidates, value_weight } = self.gumbel;
        Job::GAMES.contains(&self.games.end)
            && Job::RANDOM_MOVES.contains(&self.random_moves)
            && Job::SIMULATIONS.contains(&simulations)
            && Job::CANDIDATES.contains(&candidates)
            && Job::VALUE_WEIGHT.contains(&value_weight.into())
    }

    /// Smaller jobs of up to `size` games, which together give the same games.
    pub fn parts(&self, size: NonZeroU32) -> impl Iterator<Item = Job> {
        self.games.clone().step_by(size.get() as usize).map(move |first| Job {
            games: first..first.saturating_add(size.get()).min(self.games.end),
            ..self.clone()
        })
    }

    /// Reads a shard that was played elsewhere, and checks that it has this job's rules and openings.
    pub fn check(&self, bytes: &[u8]) -> Result<Shard, LoadError> {
        let shard = Shard::from_bytes(bytes)?;
        let openings = self.games.clone().map(|number| self.start(number).0);
        if shard.rules == self.rules && openings.eq(shard.games.iter().map(|game| &game.opening[..])) {
            Ok(shard)
        } else {
            Err(FORMAT.damaged("it holds the games of another job"))
        }
    }

    /// Plays the games on the current rayon pool, calling `on_game` after each. `None` if `stop` came first.
    pub fn run(&self, network: &Network, stop: &Stop, on_game: &(dyn Fn() + Sync)) -> Option<Shard> {
        let play = |number: u32| self.game(number, network, stop, &|| {}).inspect(|_| on_game());
        let games = self.games.clone().into_par_iter().with_max_len(1).map(play);
        Some(Shard { rules: self.rules, games: games.collect::<Option<_>>()? })
    }

    /// Plays one of the games, and calls `between_moves` before each search. `None` if `stop` came first.
    pub fn game(
        &self,
        number: u32,
        network: &Network,
        stop: &Stop,
        between_moves: &dyn Fn(),
    ) -> Option<SelfPlayGame> {
        let (opening, mut rng) = self.start(number);
        self.play(network, opening, &mut rng, &|| {
            between_moves();
            !stop.is_raised()
        })
    }

    /// A game's random opening, and the random numbers for the rest of it.
    fn start(&self, number: u32) -> (Vec<Move>, Rng) {
        let mut rng = Rng::derive(self.seed, &[STREAM, self.generation.into(), number.into()]);
        let length = rng.below(self.random_moves as usize + 1);
        let moves = (0..length).scan(Position::new(self.rules), |position, _| {
            rng.legal_move(position).inspect(|&mv| *position = position.play(mv))
        });
        (moves.collect(), rng)
    }

    fn play(
        &self,
        network: &Network,
        opening: Vec<Move>,
        rng: &mut Rng,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<SelfPlayGame> {
        let mut position = opening.iter().fold(Position::new(self.rules), |position, &mv| position.play(mv));
        let mut search = Search::new(network, SearchConstants::for_self_play(), Search::DEFAULT_MEMORY);
        let mut steps = Vec::new();
        while !position.is_over() {
            if !goes_on() {
                return None;
            }
            let choice = search.explore(&position, &self.gumbel, rng);
            steps.push(Step::new(&choice));
            position = position.play(choice.mv);
        }
        Some(SelfPlayGame { opening, steps })
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Game, Side, Verdict, Wdl};
    use uttt_network::{Model, Shape};
    use uttt_search::{Budget, Limit};

    use super::*;

    fn job() -> Job {
        let gumbel = GumbelSettings { simulations: 16, candidates: 8, value_weight: 0.1 };
        Job { rules: Rules::Standard, seed: 1, generation: 1, games: 0..12, random_moves: 4, gumbel }
    }

    fn network() -> Network {
        Network::new(&Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1)))
    }

    /// A random game, stopped where `side` is to move, has a choice, and `wanted` holds.
    fn find(side: Side, wanted: fn(&Position) -> bool) -> Game {
        let mut rng = Rng::new(7);
        let mut game = Game::new(Rules::Standard);
        loop {
            let position = *game.position();
            match rng.legal_move(&position) {
                None => game = Game::new(Rules::Standard),
                Some(_)
                    if position.side_to_move() == side
                        && position.legal_moves().len() > 2
                        && wanted(&position) =>
                {
                    return game;
                }
                Some(mv) => game.play(mv).unwrap(),
            }
        }
    }

    /// Checks the search, self-play and the stored targets in a position whose value is known.
    fn assert_value(game: &Game, value: Verdict) {
        let position = game.position();
        let side = game.position().side_to_move();
        let wins = |mv: Move| {
            position.play(mv).outcome().is_some_and(|outcome| outcome.for_side(side) == Verdict::Win)
        };
        let budget = Budget::new(Limit::Nodes(16), &Stop::default());
        let analysis =
            Search::new(&network(), SearchConstants::default(), 1).analyze(position, &budget, 1, &mut |_| {});
        assert_eq!((analysis.wdl, wins(analysis.best_move)), (Some(value.into()), value == Verdict::Win));

        let played = job().play(&network(), game.moves().to_vec(), &mut Rng::new(1), &|| true).unwrap();
        let first = &played.steps[0];
        assert_eq!((first.wdl, wins(first.mv)), (value.into(), value == Verdict::Win));
        for (mv, share) in position.legal_moves().zip(crate::policy_target(&first.weights)) {
            assert!(value == Verdict::Loss || wins(mv) == (share > 0.0));
        }
        for (mv, score) in position.legal_moves().zip(crate::score_targets(&first.scores)) {
            assert!(!wins(mv) || score == Some(1.0));
            assert!(value != Verdict::Loss || score == Some(0.0));
        }
        for blend in [0.0, 0.7, 1.0] {
            let target: Wdl = played.value_targets(Rules::Standard, blend)[0];
            assert!((target.score() - Wdl::from(value).score()).abs() < 1e-5, "{target:?}");
        }
    }

    #[test]
    fn a_win_in_one_is_a_win_for_either_side() {
        for side in [Side::X, Side::O] {
            assert_value(&find(side, |position| position.winning_move().is_some()), Verdict::Win);
        }
    }

    #[test]
    fn a_forced_loss_is_a_loss_for_either_side() {
        for side in [Side::X, Side::O] {
            let is_lost = |position: &Position| {
                position.legal_moves().all(|mv| position.play(mv).winning_move().is_some())
            };
            assert_value(&find(side, is_lost), Verdict::Loss);
        }
    }

    #[test]
    fn a_game_depends_on_its_number_alone() {
        let run = |threads, games| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            pool.install(|| Job { games, ..job() }.run(&network(), &Stop::default(), &|| {})).unwrap().games
        };
        let all = run(1, 0..12);
        assert_eq!(all[5..], run(64, 5..12));
        assert!(all.windows(2).all(|pair| pair[0] != pair[1]));
    }

    #[test]
    fn parts_give_the_same_games_and_each_accepts_only_its_own() {
        let run = |job: &Job| job.run(&network(), &Stop::default(), &|| {}).unwrap();
        let parts: Vec<Job> = job().parts(NonZeroU32::new(5).unwrap()).collect();
        let shards: Vec<Shard> = parts.iter().map(run).collect();
        assert!(shards.iter().flat_map(|shard| &shard.games).eq(&run(&job()).games));
        for (index, shard) in shards.iter().enumerate() {
            assert_eq!(parts[1].check(&shard.to_bytes()).is_ok(), index == 1);
        }
    }

    #[test]
    fn a_shard_survives_its_file_and_an_illegal_one_is_refused() {
        let shard = job().run(&network(), &Stop::default(), &|| {}).unwrap();
        assert_eq!(Shard::from_bytes(&shard.to_bytes()).unwrap(), shard);
        let spoilers: [fn(&mut SelfPlayGame); 4] = [
            |game| game.steps[0].scores.clear(),
            |game| game.steps.truncate(9),
            |game| game.steps[3].mv = game.steps[2].mv,
            |game| game.steps[0].wdl.win = f32::NAN,
        ];
        for spoil in spoilers {
            let mut spoiled = shard.clone();
            spoil(&mut spoiled.games[0]);
            assert!(Shard::from_bytes(&spoiled.to_bytes()).is_err());
        }
    }
}
