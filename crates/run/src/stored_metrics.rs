//! Reading a `metrics.jsonl` of any release.

use uttt_game::Rng;

use crate::{Entrant, Evaluation, Match, Metrics, Score};

/// The sound lines of a `metrics.jsonl`, each with its figures. A line that is torn or still being written is left out.
pub(crate) fn parse(text: &str) -> impl Iterator<Item = (&str, Metrics)> {
    let mut best_before = 0;
    text.trim_start_matches('\u{feff}').lines().filter_map(move |line| {
        let mut metrics: Metrics = serde_json::from_str(line).ok()?;
        if let Some(evaluation) = &mut metrics.evaluation
            && evaluation.matches.is_empty()
        {
            evaluation.matches = matches_from_scores(evaluation, metrics.generation, best_before);
        }
        best_before = metrics.best_generation;
        Some((line, metrics))
    })
}

/// The matches of an evaluation that recorded only its scores. `best_before` is the generation that was best until then.
fn matches_from_scores(evaluation: &Evaluation, generation: u32, best_before: u32) -> Vec<Match> {
    let opponents = evaluation.scores.iter().map(|score| (Entrant::Opponent(score.opponent.clone()), score));
    let all = opponents.chain([(Entrant::Generation(best_before), &evaluation.against_best)]);
    all.map(|(opponent, score)| Match {
        player: Entrant::Generation(generation),
        opponent,
        pairs: as_pairs(score),
    })
    .collect()
}

/// Pairs with the score and about the spread of these games.
fn as_pairs(score: &Score) -> [u32; 5] {
    let games = [score.losses, score.draws, score.wins].map(|count| count.min(1 << 20) as usize);
    let total: usize = games.iter().sum();
    let half_points = |game: usize| usize::from(game >= games[0]) + usize::from(game >= games[0] + games[1]);
    let mut order: Vec<usize> = (0..total).collect();
    Rng::new(0).shuffle(&mut order);
    let mut pairs = [0; 5];
    for [first, second] in order.as_chunks().0 {
        pairs[half_points(*first) + half_points(*second)] += 1;
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_older_runs_games_keep_their_score_as_pairs() {
        let pairs =
            as_pairs(&Score { opponent: String::new(), wins: 50, draws: 30, losses: 20, score: 0.65 });
        assert_eq!(
            (pairs.iter().sum::<u32>(), (0..).zip(pairs).map(|(half, count)| half * count).sum::<u32>()),
            (50, 130)
        );
    }
}
