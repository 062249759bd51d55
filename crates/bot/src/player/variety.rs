//! Drawing a move among those that a search has weighed, so that games differ.

use uttt_game::{Move, Rng, Verdict};
use uttt_search::{Analysis, Candidate};

/// The `variety` against people and below the highest level, in percentage points.
pub(crate) const USUAL_VARIETY: f32 = 1.0;
/// The temperature at which `variety` draws, if none is given.
const VARIETY_TEMPERATURE: f32 = 2.0;

/// Whether playing `candidate` throws no proof away.
///
/// Beside a proven draw, any move that is not proven may lose. Only the search's own choice is worth that risk.
pub fn is_safe(analysis: &Analysis, candidate: &Candidate) -> bool {
    let has_sure_draw = analysis.candidates.iter().any(|each| each.proof == Some(Verdict::Draw));
    match candidate.proof {
        Some(verdict) => verdict != Verdict::Loss,
        None => !has_sure_draw || candidate.line[0] == analysis.best_move,
    }
}

/// A move drawn by its visits at `temperature`, among those within `variety` percentage points of the best.
/// Without a search, priors stand for both visits and scores. A setting of 0 is off, and a proven result is never risked.
pub(crate) fn draw(analysis: &Analysis, temperature: f32, variety: f32, rng: &mut Rng) -> Move {
    if temperature == 0.0 && variety == 0.0 || analysis.proof.is_some() {
        return analysis.best_move;
    }
    let is_searched = analysis.nodes > 1;
    let worth = |each: &Candidate| if is_searched { each.wdl.map(|wdl| wdl.score()) } else { each.prior };
    let support =
        |each: &Candidate| if is_searched { each.visits.map(|count| count as f32) } else { each.prior };
    let least = analysis.candidates.first().and_then(worth).map(|best| best - variety / 100.0);
    let is_eligible = |each: &&Candidate| is_safe(analysis, each) && (variety == 0.0 || worth(each) >= least);

    // The largest logit after Gumbel noise is a draw from their softmax.
    let temperature = if temperature > 0.0 { temperature } else { VARIETY_TEMPERATURE };
    let noisy = analysis.candidates.iter().filter(is_eligible).filter_map(|each| {
        let logit = support(each).filter(|&support| support > 0.0)?.ln();
        Some((logit - temperature * (-rng.unit().ln()).ln(), each.line[0]))
    });
    noisy.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(analysis.best_move, |(_, mv)| mv)
}

#[cfg(test)]
mod tests {
    use uttt_game::Wdl;

    use super::*;

    /// Moves by their visits, scores and priors.
    fn analysis(nodes: u64) -> Analysis {
        let moves = [(64, 0.60, 0.1), (16, 0.59, 0.095), (16, 0.50, 0.005), (0, 0.0, 0.0)];
        let candidates = (0..).zip(moves).map(|(cell, (visits, win, prior))| {
            let mut candidate = Candidate::bare(vec![Move::new(0, cell)]);
            candidate.visits = Some(visits);
            candidate.wdl = Some(Wdl { win, draw: 0.0, loss: 1.0 - win });
            candidate.prior = Some(prior);
            candidate
        });
        Analysis::from_candidates(candidates.collect(), nodes, 1)
    }

    #[track_caller]
    fn assert_drawn(analysis: &Analysis, temperature: f32, variety: f32, weights: [f32; 4]) {
        let mut rng = Rng::new(1);
        let mut shares = [0.0; 4];
        (0..4000).for_each(|_| shares[draw(analysis, temperature, variety, &mut rng).cell()] += 1.0 / 4000.0);
        for (share, weight) in shares.into_iter().zip(weights) {
            let expected = weight / weights.iter().sum::<f32>();
            assert!((share - expected).abs() < 0.03 && (share > 0.0) == (weight > 0.0), "{shares:?}");
        }
    }

    #[test]
    fn temperature_draws_by_visits_or_with_no_search_by_priors() {
        assert_drawn(&analysis(97), 0.0, 0.0, [1.0, 0.0, 0.0, 0.0]);
        assert_drawn(&analysis(97), 1.0, 0.0, [4.0, 1.0, 1.0, 0.0]);
        assert_drawn(&analysis(97), 0.5, 0.0, [16.0, 1.0, 1.0, 0.0]);
        assert_drawn(&analysis(97), 1e-30, 0.0, [1.0, 0.0, 0.0, 0.0]);
        assert_drawn(&analysis(1), 1.0, 0.0, [20.0, 19.0, 1.0, 0.0]);
    }

    #[test]
    fn variety_keeps_to_the_moves_that_are_nearly_best() {
        assert_drawn(&analysis(97), 0.0, 2.0, [2.0, 1.0, 0.0, 0.0]);
        assert_drawn(&analysis(97), 1.0, 2.0, [4.0, 1.0, 0.0, 0.0]);
        assert_drawn(&analysis(97), 0.0, 0.5, [1.0, 0.0, 0.0, 0.0]);
        assert_drawn(&analysis(1), 1.0, 2.0, [20.0, 19.0, 0.0, 0.0]);
    }

    #[test]
    fn no_proof_is_thrown_away() {
        let mut analysis = analysis(97);
        analysis.candidates[1].proof = Some(Verdict::Loss);
        assert_drawn(&analysis, 1.0, 0.0, [4.0, 0.0, 1.0, 0.0]);
        analysis.candidates[1].proof = Some(Verdict::Draw);
        assert_drawn(&analysis, 1.0, 0.0, [4.0, 1.0, 0.0, 0.0]);
        analysis.proof = Some(Verdict::Win);
        assert_drawn(&analysis, 1.0, 100.0, [1.0, 0.0, 0.0, 0.0]);
    }
}
