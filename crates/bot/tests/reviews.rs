//! Reviews and puzzles, against a solver of their own.

use uttt_bot::player::{BotKind, BuiltInBot, champion_network};
use uttt_bot::review::{Attempt, Examiner, Puzzle, Review};
use uttt_game::{Game, Position, Record, Rules, Verdict};
use uttt_search::solver::{Solution, Solver};
use uttt_search::{Budget, Limit, Stop};

fn solve(position: &Position, nodes: u64) -> Solution {
    let mut solver = Solver::new(16 << 20, &champion_network(position.rules()), 1).unwrap();
    solver.solve(position, &Budget::new(Limit::Nodes(nodes), &Stop::default()))
}

fn careless_game(rules: Rules, seed: u64) -> Record {
    let mut kind = BotKind::champion(rules);
    kind.set_option("level", "3").unwrap();
    let mut bot = BuiltInBot::new(kind, seed);
    let mut game = Game::new(rules);
    while let Some(analysis) = bot.analyze(game.position(), Limit::Nodes(1)) {
        game.play(analysis.best_move).unwrap();
    }
    Record::new(game)
}

#[test]
fn a_solved_move_is_marked_just_if_it_lost_the_value_and_each_move_has_one_score() {
    let mut proven_mistakes = 0;
    for seed in 0..6 {
        let rules = [Rules::Standard, Rules::Codingame][seed as usize % 2];
        let record = careless_game(rules, seed);
        let mut judge = BuiltInBot::new(BotKind::champion(rules), 0);
        let review = Review::new(&record, |game| judge.analyze(game.position(), Limit::Nodes(30)).ok_or(()));
        let examiner = &mut Examiner::new(record.game.start(), &Budget::default()).unwrap();
        let (moves, analyses) = review.unwrap().conclude(examiner, 1_000_000);

        for (((position, mv), judged), analysis) in record.game.steps().zip(&moves).zip(&analyses) {
            let listed = analysis.candidates.iter().find(|each| each.line[0] == mv).unwrap();
            assert!((f64::from(listed.wdl.unwrap().score()) - judged.score_after).abs() < 1e-5);
            assert!(judged.best_move != judged.played || judged.score_before == judged.score_after);
            let solution = solve(&position, 100_000);
            if solution.complete {
                assert_eq!(judged.turning_point, !solution.best_moves.contains(&mv), "{position} {mv}");
                assert!(solution.best_moves.contains(&analysis.best_move));
                assert_eq!(judged.value_before, solution.value.map(|value| value.to_string()));
                proven_mistakes += usize::from(judged.turning_point);
            }
        }
    }
    assert!(proven_mistakes >= 3, "{proven_mistakes}");
}

#[test]
fn a_move_and_the_position_after_it_are_proven_together_however_few_the_nodes() {
    for seed in 0..20 {
        let record = careless_game(Rules::Codingame, seed);
        let mut judge = BuiltInBot::new(BotKind::champion(Rules::Codingame), 0);
        let review = Review::new(&record, |game| judge.analyze(game.position(), Limit::Nodes(2)).ok_or(()));
        let examiner = &mut Examiner::new(record.game.start(), &Budget::default()).unwrap();
        let (moves, _) = review.unwrap().conclude(examiner, 300 * seed);

        for [judged, reply] in moves.array_windows() {
            assert_eq!(judged.value_after.is_some(), reply.value_before.is_some(), "{judged:?} {reply:?}");
            if judged.value_after.as_deref() == Some("win") {
                assert_eq!(judged.value_before, judged.value_after);
                assert!(!judged.turning_point && !reply.turning_point);
            }
        }
    }
}

#[test]
fn a_puzzle_has_one_solution_and_its_seed_decides_it() {
    let stop = &Stop::default();
    for seed in 0..20 {
        let rules = [Rules::Standard, Rules::Codingame][seed as usize % 2];
        let puzzle = Puzzle::from_self_play(rules, seed, stop).unwrap().unwrap();
        for mv in puzzle.position.legal_moves() {
            let value = solve(&puzzle.position.play(mv), u64::MAX).value.unwrap().for_opponent();
            assert!(if puzzle.solutions.contains(mv) { value == puzzle.value } else { value < puzzle.value });
        }
        assert_eq!(puzzle.solutions.len(), 1);
        assert_ne!(puzzle.value, Verdict::Loss);
        assert_eq!(Puzzle::from_self_play(rules, seed, stop).unwrap(), Some(puzzle));
        assert_eq!(Puzzle::of(&puzzle.position, stop).unwrap(), Some(puzzle));
    }
}

#[test]
fn every_attempt_is_followed_to_its_proven_result() {
    let stop = &Stop::default();
    let mut most_solutions = 0;
    for seed in 0..16 {
        let mut next = Puzzle::from_self_play(Rules::Codingame, seed, stop).unwrap();
        while let Some(Puzzle { position, value, solutions }) = next.take() {
            most_solutions = most_solutions.max(solutions.len());
            for mv in position.legal_moves() {
                let attempt = Attempt::new(&position, mv, stop).unwrap();
                assert_eq!(attempt.value == Some(value), solutions.contains(mv));
                match attempt.next {
                    Some(later) => assert!(solutions.contains(mv) && later.value == value),
                    None => {
                        let outcome = attempt.line.position().outcome().unwrap();
                        assert_eq!(attempt.value, Some(outcome.for_side(position.side_to_move())));
                    }
                }
                next = next.or(attempt.next);
            }
        }
    }
    assert!(most_solutions > 1);
}

#[test]
fn a_position_that_is_unsolved_or_over_is_no_puzzle() {
    let finished = *careless_game(Rules::Standard, 1).game.position();
    for position in [Position::new(Rules::Standard), finished] {
        assert_eq!(Puzzle::of(&position, &Stop::default()).unwrap(), None);
    }
}
