//! Playing the games, and having them labelled.

use std::num::NonZeroU32;
use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use uttt_files::LoadError;
use uttt_game::{Game, Rng, Rules};
use uttt_network::Network;
use uttt_search::Stop;
use uttt_search::{GumbelSettings, Search, SearchConstants};

use crate::shard::FORMAT;
use crate::{Materials, Shard, Step, TrainingGame};

/// Keeps self-play's random numbers apart from other uses of the run's seed.
const STREAM: u64 = u64::from_le_bytes(*b"selfplay");

/// Some games to play or to label.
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
    /// The allowed numbers of a generation's games of self-play.
    pub const GAMES: RangeInclusive<u32> = 0..=100_000;
    /// The allowed numbers of its games from data. They go to the workers in one piece.
    pub const DATA_GAMES: RangeInclusive<u32> = 1..=20_000;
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
        self.games.end <= Job::GAMES.end() + Job::DATA_GAMES.end()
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

    /// Reads a shard that was made elsewhere, and checks that it has this job's games.
    pub fn check(&self, materials: &Materials, bytes: &[u8]) -> Result<Shard, LoadError> {
        let shard = Shard::from_bytes(bytes)?;
        let is_ours = |(number, game): (u32, &TrainingGame)| match materials.data.get(&number) {
            Some(given) => game.opening == given.opening && game.moves().eq(given.moves()),
            None => game.opening == self.start(number, materials).0 && game.end().is_over(),
        };
        if shard.games.len() == self.games.len() && self.games.clone().zip(&shard.games).all(is_ours) {
            Ok(shard)
        } else {
            Err(FORMAT.damaged("it holds the games of another job"))
        }
    }

    /// Makes the games on the current rayon pool, calling `on_game` after each. `None` if `stop` came first.
    pub fn run(&self, materials: &Materials, stop: &Stop, on_game: &(dyn Fn() + Sync)) -> Option<Shard> {
        let play = |number: u32| self.game(number, materials, stop, &|| {}).inspect(|_| on_game());
        let games = self.games.clone().into_par_iter().with_max_len(1).map(play);
        Some(Shard { rules: self.rules, games: games.collect::<Option<_>>()? })
    }

    /// Makes one of the games, and calls `between_moves` before each search. `None` if `stop` came first.
    pub fn game(
        &self,
        number: u32,
        materials: &Materials,
        stop: &Stop,
        between_moves: &dyn Fn(),
    ) -> Option<TrainingGame> {
        let given = materials.data.get(&number);
        let game = given.cloned().or_else(|| {
            let (opening, mut rng) = self.start(number, materials);
            self.play(&materials.network, opening, &mut rng, &|| {
                between_moves();
                !stop.is_raised()
            })
        })?;
        match materials.teacher.as_ref().filter(|_| given.is_some() || materials.data.is_empty()) {
            Some(teacher) => teacher.label(&game, self.gumbel.simulations, stop, between_moves),
            None => Some(game),
        }
    }

    /// A game's opening, and the random numbers for the rest of it.
    fn start(&self, number: u32, materials: &Materials) -> (Game, Rng) {
        let mut rng = Rng::derive(self.seed, &[STREAM, self.generation.into(), number.into()]);
        if let Some(opening) = materials.openings.get(&number) {
            return (opening.clone(), rng);
        }
        let mut opening = Game::new(self.rules);
        for _ in 0..rng.below(self.random_moves as usize + 1) {
            let mv = rng.legal_move(opening.position()).expect("no game ends so soon");
            opening.play(mv).expect("it is legal");
        }
        (opening, rng)
    }

    fn play(
        &self,
        network: &Network,
        opening: Game,
        rng: &mut Rng,
        goes_on: &dyn Fn() -> bool,
    ) -> Option<TrainingGame> {
        let mut position = *opening.position();
        let mut search = Search::new(network, SearchConstants::for_self_play(), Search::DEFAULT_MEMORY);
        let mut steps = Vec::new();
        while !position.is_over() {
            if !goes_on() {
                return None;
            }
            let choice = search.explore(&position, &self.gumbel, rng);
            steps.push(Step::new(choice.mv, choice.wdl, &choice.policy, &choice.scores));
            position = position.play(choice.mv);
        }
        Some(TrainingGame { opening, steps, result: position.outcome(), is_taught: false })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use uttt_game::{Move, Position, Side, Verdict, Wdl};
    use uttt_network::{Model, Shape};
    use uttt_search::{Budget, Limit};

    use super::*;

    fn job() -> Job {
        let gumbel = GumbelSettings { simulations: 16, candidates: 8, value_weight: 0.1 };
        Job { rules: Rules::Standard, seed: 1, generation: 1, games: 0..12, random_moves: 4, gumbel }
    }

    fn materials() -> Materials {
        Materials::new(&Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1)))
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
        let analysis = Search::new(&materials().network, SearchConstants::default(), 1).analyze(
            position,
            &budget,
            1,
            &mut |_| {},
        );
        assert_eq!((analysis.wdl, wins(analysis.best_move)), (Some(value.into()), value == Verdict::Win));

        let played = job().play(&materials().network, game.clone(), &mut Rng::new(1), &|| true).unwrap();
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
            let target: Wdl = played.value_targets(blend)[0];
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
            pool.install(|| Job { games, ..job() }.run(&materials(), &Stop::default(), &|| {})).unwrap().games
        };
        let all = run(1, 0..12);
        assert_eq!(all[5..], run(64, 5..12));
        assert!(all.windows(2).all(|pair| pair[0] != pair[1]));
    }

    #[test]
    fn parts_give_the_same_games_and_each_accepts_only_its_own() {
        let run = |job: &Job| job.run(&materials(), &Stop::default(), &|| {}).unwrap();
        let parts: Vec<Job> = job().parts(NonZeroU32::new(5).unwrap()).collect();
        let shards: Vec<Shard> = parts.iter().map(run).collect();
        assert!(shards.iter().flat_map(|shard| &shard.games).eq(&run(&job()).games));
        for (index, shard) in shards.iter().enumerate() {
            assert_eq!(parts[1].check(&materials(), &shard.to_bytes()).is_ok(), index == 1);
        }
    }

    #[test]
    fn a_teacher_labels_the_data_or_else_the_own_games_and_a_worker_gets_all_of_it() {
        let run = |materials: &Materials| {
            let sent = Materials::from_bytes(&materials.to_bytes()).unwrap();
            let shard = job().run(&sent, &Stop::default(), &|| {}).unwrap();
            assert_eq!(job().run(materials, &Stop::default(), &|| {}).unwrap(), shard);
            job().check(materials, &shard.to_bytes()).unwrap().games
        };
        let mut materials = materials();
        let opening = Game::from_position(*find(Side::O, |position| position.ply() > 20).position());
        materials.openings.insert(3, opening.clone());
        let plain = run(&materials);
        assert_eq!(plain[3].opening, opening);

        let teacher = crate::Teacher::load(&"champion@4".parse().unwrap(), Rules::Standard).unwrap();
        materials.teacher = Some(Arc::new(teacher));
        let taught = run(&materials);
        assert!(
            taught
                .iter()
                .zip(&plain)
                .all(|(a, b)| a.is_taught && a.moves().eq(b.moves()) && a.steps != b.steps)
        );
        materials.data.insert(11, plain[0].clone());
        assert_eq!(run(&materials), [&plain[..11], &taught[..1]].concat());
    }

    #[test]
    fn a_shard_survives_its_file_and_an_illegal_one_is_refused() {
        let shard = job().run(&materials(), &Stop::default(), &|| {}).unwrap();
        assert_eq!(Shard::from_bytes(&shard.to_bytes()).unwrap(), shard);
        let spoilers: [fn(&mut TrainingGame); 4] = [
            |game| game.steps[0].scores.clear(),
            |game| game.steps.clear(),
            |game| game.steps[3].weights.fill(0),
            |game| game.steps[0].wdl.win = f32::NAN,
        ];
        for spoil in spoilers {
            let mut spoiled = shard.clone();
            spoil(&mut spoiled.games[0]);
            assert!(Shard::from_bytes(&spoiled.to_bytes()).is_err());
        }
    }
}
