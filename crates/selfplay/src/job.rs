//! Playing the games.

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use uttt_engine::{Exploration, Network, Search, Stop};
use uttt_game::{Move, Position, Rng, Rules};

use crate::{SelfPlayGame, Shard, Step};

/// Keeps self-play's random numbers apart from other uses of the run's seed.
const STREAM: u64 = u64::from_le_bytes(*b"selfplay");

/// Some games to play.
#[derive(Clone, Debug, PartialEq)]
pub struct Job {
    /// The rules.
    pub rules: Rules,
    /// The run's seed.
    pub seed: u64,
    /// The generation that the games belong to.
    pub generation: u32,
    /// Their numbers within it.
    pub games: Range<u32>,
    /// Each game opens with up to this many random moves, at most 16.
    pub random_moves: u32,
    /// How each later move is searched.
    pub exploration: Exploration,
}

impl Job {
    /// Plays the games on the current rayon pool, calling `on_game` after each. `None` if `stop` came first.
    pub fn run(&self, network: &Arc<Network>, stop: &Stop, on_game: &(dyn Fn() + Sync)) -> Option<Shard> {
        // Short tasks let a thread that is done with the learner share the last games.
        let games = self.games.clone().into_par_iter().with_max_len(4).map(|number| {
            let mut rng = Rng::derive(self.seed, &[STREAM, self.generation.into(), number.into()]);
            let opening = self.random_opening(&mut rng);
            self.play(network, opening, &mut rng, stop).inspect(|_| on_game())
        });
        Some(Shard { rules: self.rules, games: games.collect::<Option<_>>()? })
    }

    fn random_opening(&self, rng: &mut Rng) -> Vec<Move> {
        let length = rng.below(self.random_moves as usize + 1);
        let moves = (0..length).scan(Position::new(self.rules), |position, _| {
            position.random_move(rng).inspect(|&mv| *position = position.play(mv))
        });
        moves.collect()
    }

    fn play(
        &self,
        network: &Arc<Network>,
        opening: Vec<Move>,
        rng: &mut Rng,
        stop: &Stop,
    ) -> Option<SelfPlayGame> {
        let mut position = opening.iter().fold(Position::new(self.rules), |position, &mv| position.play(mv));
        let (mut search, mut steps) = (Search::for_self_play(Arc::clone(network)), Vec::new());
        while !position.is_over() {
            if stop.is_raised() {
                return None;
            }
            let explored = search.explore(&position, &self.exploration, rng);
            steps.push(Step::new(&explored));
            position = position.play(explored.mv);
        }
        Some(SelfPlayGame { opening, steps })
    }
}

#[cfg(test)]
mod tests {
    use uttt_engine::{Bot, BotKind, Limit, Model, Size, Wdl};
    use uttt_game::{Game, Side, Verdict};

    use super::*;

    fn job() -> Job {
        let exploration = Exploration { simulations: 16, candidates: 8, value_weight: 0.1 };
        Job { rules: Rules::Standard, seed: 1, generation: 1, games: 0..12, random_moves: 4, exploration }
    }

    fn network() -> Arc<Network> {
        Arc::new(Network::new(&Model::random(Rules::Standard, Size::SMALLEST, &mut Rng::new(1))))
    }

    /// A random game, stopped where `side` is to move, has a choice, and `wanted` holds.
    fn find(side: Side, wanted: fn(&Position) -> bool) -> Game {
        let (mut rng, mut game) = (Rng::new(7), Game::new(Rules::Standard));
        loop {
            let position = *game.position();
            match position.random_move(&mut rng) {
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
        let (position, side) = (game.position(), game.position().side_to_move());
        let wins = |mv: Move| {
            position.play(mv).outcome().is_some_and(|outcome| outcome.for_side(side) == Verdict::Win)
        };
        let analysis = Bot::new(BotKind::Network(network()), 1).analyze(position, Limit::Nodes(16)).unwrap();
        assert_eq!((analysis.wdl, wins(analysis.best_move)), (Some(value.into()), value == Verdict::Win));

        let played =
            job().play(&network(), game.moves().to_vec(), &mut Rng::new(1), &Stop::default()).unwrap();
        let first = &played.steps[0];
        assert_eq!((first.wdl, wins(first.mv)), (value.into(), value == Verdict::Win));
        for (mv, share) in position.legal_moves().zip(crate::policy_target(&first.weights)) {
            assert!(value == Verdict::Loss || wins(mv) == (share > 0.0));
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
    fn a_shard_survives_its_file_and_an_illegal_one_is_refused() {
        let shard = job().run(&network(), &Stop::default(), &|| {}).unwrap();
        assert_eq!(Shard::from_bytes(&shard.to_bytes()).unwrap(), shard);
        let spoilers: [fn(&mut SelfPlayGame); 3] = [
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
