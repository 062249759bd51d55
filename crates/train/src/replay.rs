//! The replay window: the positions of the newest generations, with their targets.

use std::collections::{HashSet, VecDeque};
use std::ops::RangeInclusive;

use uttt_game::{Outcome, Position, Rng, Side, Symmetry, Wdl};
use uttt_run::SelfPlay;
use uttt_selfplay::Shard;

/// A position and what to learn from it.
#[derive(Clone, Copy)]
pub(crate) struct Sample<'a> {
    pub(crate) position: &'a Position,
    /// For the side to move.
    pub(crate) wdl: Wdl,
    /// A weight for each legal move, in their usual order.
    pub(crate) weights: &'a [u8],
}

/// One cache line.
struct Entry {
    position: Position,
    wdl: Wdl,
    first_weight: u32,
}

struct Generation {
    number: u32,
    entries: Vec<Entry>,
    weights: Vec<u8>,
}

#[derive(Default)]
pub(crate) struct Replay {
    generations: VecDeque<Generation>,
    /// For each generation, the number of positions in it and in those before it.
    ends: Vec<usize>,
}

impl Replay {
    /// Adds a generation's games, and drops the generations outside `window`.
    pub(crate) fn push(&mut self, number: u32, shard: &Shard, value_blend: f32, window: RangeInclusive<u32>) {
        self.generations.retain(|generation| window.contains(&generation.number));
        let mut entries = Vec::with_capacity(shard.games.iter().map(|game| game.steps.len()).sum());
        let mut weights = Vec::new();
        for game in &shard.games {
            let targets = game.value_targets(shard.rules, value_blend);
            for ((position, wdl), step) in
                game.positions(shard.rules).into_iter().zip(targets).zip(&game.steps)
            {
                entries.push(Entry { position, wdl, first_weight: weights.len() as u32 });
                weights.extend(&step.weights);
            }
        }
        weights.shrink_to_fit();
        self.generations.push_back(Generation { number, entries, weights });
        let sizes = self.generations.iter().map(|generation| generation.entries.len());
        self.ends =
            sizes.scan(0, |total, size| Some(std::mem::replace(total, *total + size) + size)).collect();
    }

    /// The positions of the newest generation.
    pub(crate) fn newest_len(&self) -> usize {
        self.generations.back().map_or(0, |generation| generation.entries.len())
    }

    /// `count` positions, each as likely as any other. The window must not be empty.
    pub(crate) fn draw(&self, count: usize, rng: &mut Rng) -> Vec<Sample<'_>> {
        let sample = |index: usize| {
            let place = self.ends.partition_point(|&end| end <= index);
            let generation = &self.generations[place];
            let entry = &generation.entries[self.ends[place] - 1 - index];
            let weights =
                &generation.weights[entry.first_weight as usize..][..entry.position.legal_moves().len()];
            Sample { position: &entry.position, wdl: entry.wdl, weights }
        };
        (0..count).map(|_| sample(rng.below(self.ends[self.ends.len() - 1]))).collect()
    }
}

/// The figures that show whether a generation's games are varied and sound.
pub(crate) fn describe(shard: &Shard) -> SelfPlay {
    let mut figures = SelfPlay::default();
    let mut distinct = HashSet::new();
    let mut moves = 0;
    for game in &shard.games {
        let mut positions = game.positions(shard.rules);
        *match positions.pop().and_then(|end| end.outcome()) {
            Some(Outcome::Win(Side::X)) => &mut figures.x_wins,
            Some(Outcome::Win(Side::O)) => &mut figures.o_wins,
            _ => &mut figures.draws,
        } += 1;
        if let ([], [first, ..]) = (&game.opening[..], &game.steps[..]) {
            *figures.first_moves.entry(first.mv.to_string()).or_default() += 1;
        }
        distinct.extend(positions.iter().map(Symmetry::canonical_key));
        figures.positions += positions.len() as u32;
        moves += game.opening.len() + game.steps.len();
    }
    let games = shard.games.len() as u32;
    SelfPlay {
        games,
        distinct_positions: distinct.len() as u32,
        game_length: moves as f32 / games as f32,
        ..figures
    }
}

#[cfg(test)]
mod tests {
    use uttt_analysis::Stop;
    use uttt_network::{Model, Network, Shape};
    use uttt_settings::Settings;

    use super::*;

    #[test]
    fn every_position_of_the_window_is_drawn_with_its_own_targets_and_no_other_is() {
        let mut settings = Settings::baseline();
        settings.selfplay.games = 2;
        let network = Network::new(&Model::random(settings.rules, Shape::smallest(), &mut Rng::new(1)));
        let mut replay = Replay::default();
        let mut expected = HashSet::new();
        for generation in 1..=3 {
            let shard = settings.job(generation).run(&network, &Stop::default(), &|| {}).unwrap();
            replay.push(generation, &shard, 0.5, 2..=3);
            assert_eq!(replay.newest_len(), describe(&shard).positions as usize);
            for game in shard.games.iter().filter(|_| generation > 1) {
                let targets =
                    game.positions(shard.rules).into_iter().zip(game.value_targets(shard.rules, 0.5));
                expected.extend(
                    targets
                        .zip(&game.steps)
                        .map(|((position, wdl), step)| (position, wdl.win.to_bits(), step.weights.clone())),
                );
            }
        }
        let drawn = replay.draw(10_000, &mut Rng::new(1));
        assert!(
            expected
                == drawn
                    .iter()
                    .map(|sample| (*sample.position, sample.wdl.win.to_bits(), sample.weights.to_vec()))
                    .collect()
        );
    }
}
