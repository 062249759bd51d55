//! Building an opening book: deep searches of the positions that its owner is likeliest to meet, as X or as O.

use std::collections::{BTreeMap, HashSet};

use rayon::prelude::*;
use uttt_bot::player::{BotKind, BuiltInBot, is_safe};
use uttt_game::{Book, Game, Move, Rules, Symmetry};
use uttt_search::{Analysis, Budget, Candidate, Limit, Stop};

/// The positions that are searched side by side. It is fixed, so that the number of threads changes nothing.
const WAVE: usize = 16;
/// The search that guesses an opponent's move is this many times shorter than the book's own.
const GUESS_DIVISOR: u64 = 16;
/// How often an opponent is taken to play any move at all.
const SURPRISE: f32 = 0.08;
/// A move is as good as the best if its score is within this of it,
const EQUAL_SCORE: f32 = 0.003;
/// and it has this share of its visits.
const EQUAL_VISITS: f32 = 0.25;

/// A position in which the book's owner is to move, with the chance of meeting it.
struct Visit {
    game: Game,
    chance: f32,
}

struct Builder<'a> {
    kind: &'a BotKind,
    simulations: u64,
    stop: &'a Stop,
}

/// A book for `size` positions, each from a search of so many `simulations`, on the current pool of threads.
///
/// The likeliest positions come first. If `stop` is raised, it holds those that were finished. `report` is told their number.
pub fn build_book(
    kind: &BotKind,
    rules: Rules,
    size: usize,
    simulations: u64,
    stop: &Stop,
    mut report: impl FnMut(usize),
) -> Book {
    let builder = Builder { kind, simulations, stop };
    let mut book = Book::new(rules);
    let mut waiting: BTreeMap<u64, Visit> = BTreeMap::new();
    let mut searched = HashSet::new();
    let start = Visit { game: Game::new(rules), chance: 1.0 };
    let mut found = builder.replies(&start);
    found.push(start);
    loop {
        for visit in found.drain(..) {
            let key = Symmetry::canonical_key(visit.game.position());
            if !searched.contains(&key) {
                waiting.entry(key).and_modify(|known| known.chance += visit.chance).or_insert(visit);
            }
        }
        let mut keys: Vec<u64> = waiting.keys().copied().collect();
        keys.sort_by(|a, b| waiting[b].chance.total_cmp(&waiting[a].chance));
        keys.truncate(WAVE.min(size - searched.len()));
        let wave: Vec<Visit> = keys.iter().filter_map(|key| waiting.remove(key)).collect();
        searched.extend(keys);
        let answers: Vec<_> =
            wave.into_par_iter().with_max_len(1).filter_map(|visit| builder.answer(visit)).collect();
        if answers.is_empty() || stop.is_raised() {
            return book;
        }
        for (line, replies) in answers.into_iter().flatten() {
            book.add(line.moves());
            found.extend(replies);
        }
        report(searched.len());
    }
}

/// The best move, and then those that the search cannot tell from it. A proven move has no equal.
fn equal_moves(analysis: &Analysis) -> Vec<Move> {
    let figures =
        |each: &Candidate| Some((each.wdl.filter(|_| each.proof.is_none())?.score(), each.visits? as f32));
    let best = analysis.candidates.iter().find(|each| each.line[0] == analysis.best_move).and_then(figures);
    let is_equal = |each: &&Candidate| {
        best.zip(figures(each)).is_some_and(|((best_score, best_visits), (score, visits))| {
            score >= best_score - EQUAL_SCORE && visits >= EQUAL_VISITS * best_visits
        })
    };
    let equals = analysis
        .candidates
        .iter()
        .filter(is_equal)
        .filter(|each| is_safe(analysis, each))
        .map(|each| each.line[0]);
    [analysis.best_move].into_iter().chain(equals.filter(|&mv| mv != analysis.best_move)).collect()
}

impl Builder<'_> {
    fn search(&self, game: &Game, simulations: u64) -> Option<Analysis> {
        let budget = Budget::new(Limit::Nodes(simulations.max(2)), self.stop);
        BuiltInBot::new(self.kind.clone(), 0).search(game.position(), &budget, &mut |_| {})
    }

    /// The lines that end with the best move and with its equals, each with what may follow it.
    fn answer(&self, visit: Visit) -> Option<Vec<(Game, Vec<Visit>)>> {
        let mut moves = equal_moves(&self.search(&visit.game, self.simulations)?);
        let mut keys = HashSet::new();
        moves.retain(|&mv| keys.insert(Symmetry::canonical_key(&visit.game.position().play(mv))));
        let lines = moves.iter().map(|&mv| {
            let answered = visit.after(mv, 1.0 / moves.len() as f32);
            let replies = self.replies(&answered);
            (answered.game, replies)
        });
        Some(lines.collect())
    }

    /// Where the opponent's moves lead. A search plays its favourite more often than it visits it, so visits are squared.
    fn replies(&self, visit: &Visit) -> Vec<Visit> {
        let guess = self.search(&visit.game, self.simulations / GUESS_DIVISOR);
        let moves = guess.map_or(Vec::new(), |analysis| analysis.candidates);
        let weights: Vec<f32> =
            moves.iter().map(|each| (1.0 + each.visits.unwrap_or(0) as f32).powi(2)).collect();
        let total: f32 = weights.iter().sum();
        let chance = |weight: f32| (1.0 - SURPRISE) * weight / total + SURPRISE / moves.len() as f32;
        let replies =
            moves.iter().zip(weights).map(|(each, weight)| visit.after(each.line[0], chance(weight)));
        replies.filter(|reply| !reply.game.position().is_over()).collect()
    }
}

impl Visit {
    fn after(&self, mv: Move, chance: f32) -> Visit {
        let mut game = self.game.clone();
        game.play(mv).expect("a search finds legal moves");
        Visit { game, chance: self.chance * chance }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Verdict, Wdl};

    use super::*;

    #[test]
    fn a_move_is_equal_if_it_is_near_the_best_in_score_and_in_visits_and_nothing_is_proven() {
        let moves = [(400, 0.6), (200, 0.599), (300, 0.59), (50, 0.61)];
        let candidates = (0..).zip(moves).map(|(cell, (visits, win))| {
            let mut candidate = Candidate::bare(vec![Move::new(0, cell)]);
            candidate.visits = Some(visits);
            candidate.wdl = Some(Wdl { win, draw: 0.0, loss: 1.0 - win });
            candidate
        });
        let analysis = Analysis::from_candidates(candidates.collect(), 950, 1);
        assert_eq!(equal_moves(&analysis), [0, 1].map(|cell| Move::new(0, cell)));
        for proven in [0, 3] {
            let mut analysis = analysis.clone();
            analysis.candidates[proven].proof = Some(Verdict::Draw);
            assert_eq!(equal_moves(&analysis), [Move::new(0, 0)]);
        }
    }
}
