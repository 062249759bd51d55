//! The replay window: the positions of the newest generations, with their targets.

use std::collections::{HashSet, VecDeque};
use std::ops::RangeInclusive;

use uttt_game::{Outcome, Position, Rng, Side, Symmetry, Wdl};
use uttt_network::training::Batch;
use uttt_run::SelfPlay;
use uttt_selfplay::{Shard, policy_target, score_targets};

/// One cache line.
struct Entry {
    position: Position,
    /// For the side to move.
    wdl: Wdl,
    /// Where its moves start among the bytes.
    start: u32,
}

/// The samples of one generation's games.
pub(crate) struct Samples {
    generation: u32,
    entries: Vec<Entry>,
    /// For each entry, its step's weights and then its scores.
    bytes: Vec<u8>,
}

impl Samples {
    pub(crate) fn new(generation: u32, shard: &Shard, value_blend: f32) -> Samples {
        let mut entries = Vec::with_capacity(shard.games.iter().map(|game| game.steps.len()).sum());
        let mut bytes = Vec::new();
        for game in &shard.games {
            for ((position, step), wdl) in game.positions().zip(game.value_targets(value_blend)) {
                entries.push(Entry { position, wdl, start: bytes.len() as u32 });
                bytes.extend(&step.weights);
                bytes.extend(&step.scores);
            }
        }
        bytes.shrink_to_fit();
        Samples { generation, entries, bytes }
    }
}

#[derive(Default)]
pub(crate) struct Replay {
    generations: VecDeque<Samples>,
    /// For each generation, the number of positions in it and in those before it.
    ends: Vec<usize>,
}

impl Replay {
    /// Adds a generation, and drops those outside `window`.
    pub(crate) fn push(&mut self, samples: Samples, window: RangeInclusive<u32>) {
        self.generations.retain(|older| window.contains(&older.generation));
        self.generations.push_back(samples);
        let sizes = self.generations.iter().map(|generation| generation.entries.len());
        self.ends =
            sizes.scan(0, |total, size| Some(std::mem::replace(total, *total + size) + size)).collect();
    }

    /// The positions of the newest generation.
    pub(crate) fn newest_len(&self) -> usize {
        self.generations.back().map_or(0, |generation| generation.entries.len())
    }

    /// The numbers of `count` positions, each as likely as any other. The window must not be empty.
    ///
    /// They are sorted by their open cells, so those of one phase stand together.
    pub(crate) fn draw(&self, count: usize, rng: &mut Rng) -> Vec<usize> {
        let mut drawn = Vec::from_iter((0..count).map(|_| rng.below(self.ends[self.ends.len() - 1])));
        drawn.sort_by_cached_key(|&number| self.position(number).open_cells());
        drawn
    }

    pub(crate) fn position(&self, number: usize) -> &Position {
        &self.locate(number).0.position
    }

    /// The entry with this `number`, and its generation's bytes.
    fn locate(&self, number: usize) -> (&Entry, &[u8]) {
        let place = self.ends.partition_point(|&end| end <= number);
        let generation = &self.generations[place];
        (&generation.entries[self.ends[place] - 1 - number], &generation.bytes)
    }

    /// The samples with these numbers.
    pub(crate) fn gather(&self, numbers: &[usize]) -> Batch {
        // Nearly every read misses the cache. In short loops of their own, the misses overlap.
        let located: Vec<(&Entry, &[u8])> = numbers.iter().map(|&number| self.locate(number)).collect();
        let positions = located.iter().map(|(entry, _)| entry.position).collect();
        let wdl = located.iter().map(|(entry, _)| entry.wdl).collect();
        let mut policy = Vec::with_capacity(12 * numbers.len());
        let mut move_scores = Vec::with_capacity(policy.capacity());
        for (entry, bytes) in located {
            let moves = entry.position.legal_moves().len();
            let (weights, scores) = bytes[entry.start as usize..][..2 * moves].split_at(moves);
            policy.extend(policy_target(weights));
            move_scores.extend(score_targets(scores));
        }
        Batch { positions, policy, move_scores, wdl }
    }
}

/// The figures that show whether a generation's games are varied and sound.
pub(crate) fn describe(shard: &Shard) -> SelfPlay {
    let mut figures = SelfPlay::default();
    let mut distinct = HashSet::new();
    let mut moves = 0;
    for game in &shard.games {
        match game.result {
            Some(Outcome::Win(Side::X)) => figures.x_wins += 1,
            Some(Outcome::Win(Side::O)) => figures.o_wins += 1,
            Some(Outcome::Draw) => figures.draws += 1,
            None => {}
        }
        let imposed = game.opening.position().ply();
        if let (0, [first, ..]) = (imposed, &game.steps[..]) {
            *figures.first_moves.entry(first.mv.to_string()).or_default() += 1;
        }
        distinct.extend(game.positions().map(|(position, _)| Symmetry::canonical_key(&position)));
        figures.positions += game.steps.len() as u32;
        moves += imposed + game.steps.len();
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
    use uttt_network::{Model, Shape};
    use uttt_run::settings::Settings;
    use uttt_search::Stop;
    use uttt_selfplay::Materials;

    use super::*;

    fn bits(values: impl IntoIterator<Item = f32>) -> Vec<u32> {
        values.into_iter().map(f32::to_bits).collect()
    }

    #[test]
    fn every_position_of_the_window_is_drawn_with_its_own_targets_and_no_other_is() {
        let mut settings = Settings::baseline();
        settings.selfplay.games = 2;
        let materials = Materials::new(&Model::random(settings.rules, Shape::smallest(), &mut Rng::new(1)));
        let mut replay = Replay::default();
        let mut expected = HashSet::new();
        for generation in 1..=3 {
            let shard = settings.job(generation).run(&materials, &Stop::default(), &|| {}).unwrap();
            replay.push(Samples::new(generation, &shard, 0.5), 2..=3);
            assert_eq!(replay.newest_len(), describe(&shard).positions as usize);
            for game in shard.games.iter().filter(|_| generation > 1) {
                expected.extend(game.positions().zip(game.value_targets(0.5)).map(
                    |((position, step), wdl)| {
                        (
                            position,
                            wdl.win.to_bits(),
                            bits(policy_target(&step.weights).chain(score_targets(&step.scores).flatten())),
                        )
                    },
                ));
            }
        }
        let drawn = replay.draw(10_000, &mut Rng::new(1));
        let sample = |batch: Batch| {
            let by_move = batch.policy.into_iter().chain(batch.move_scores.into_iter().flatten());
            (batch.positions[0], batch.wdl[0].win.to_bits(), bits(by_move))
        };
        assert!(expected == drawn.chunks(1).map(|number| sample(replay.gather(number))).collect());
    }
}
