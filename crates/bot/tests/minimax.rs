//! The searches and the solver, against plain minimax.

use uttt_bot::classic::Classic;
use uttt_bot::player::{BotKind, BuiltInBot, Player};
use uttt_game::{Game, Move, Position, Rng, Rules, Verdict};
use uttt_network::{Model, Network, Shape};
use uttt_search::solver::Solver;
use uttt_search::{Budget, Limit, Stop};

fn minimax(position: &Position) -> Verdict {
    if let Some(outcome) = position.outcome() {
        return outcome.for_side(position.side_to_move());
    }
    position.legal_moves().map(|mv| minimax(&position.play(mv)).for_opponent()).max().unwrap()
}

fn keeping_moves(position: &Position, value: Verdict) -> Vec<Move> {
    position.legal_moves().filter(|&mv| minimax(&position.play(mv)).for_opponent() == value).collect()
}

/// Unfinished positions with few open cells, under both rules.
fn small_endgames(count: usize) -> Vec<Position> {
    let mut rng = Rng::new(5);
    let games = [Rules::Standard, Rules::Codingame].into_iter().cycle().map(|rules| {
        let mut position = Position::new(rules);
        while position.open_cells() > 8 && !position.is_over() {
            position = position.play(rng.legal_move(&position).unwrap());
        }
        position
    });
    games.filter(|position| !position.is_over()).take(count).collect()
}

fn untrained_model() -> Model {
    Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1))
}

fn untrained() -> BotKind {
    BotKind::from_model(&untrained_model())
}

#[test]
fn the_solver_agrees_with_minimax_even_with_a_tiny_table() {
    for bytes in [64, 1 << 16] {
        let mut solver = Solver::new(bytes, &Network::new(&untrained_model()), 1).unwrap();
        for position in small_endgames(200) {
            let solution = solver.solve(&position, &Budget::default());
            let value = minimax(&position);
            assert_eq!(
                (solution.value, solution.best_moves),
                (Some(value), keeping_moves(&position, value)),
                "{position}"
            );
        }
    }
}

#[test]
fn tree_searches_prove_small_endgames_and_keep_their_value() {
    for kind in [untrained(), BotKind::Classic(Classic::Rollout)] {
        for position in small_endgames(200) {
            let analysis = BuiltInBot::new(kind.clone(), 1).analyze(&position, Limit::Nodes(50_000)).unwrap();
            let value = minimax(&position);
            assert!(keeping_moves(&position, value).contains(&analysis.best_move), "{position}");
            if analysis.proof.is_some() || value != Verdict::Draw {
                assert_eq!((analysis.proof, analysis.wdl), (Some(value), Some(value.into())), "{position}");
            }
        }
    }
}

#[test]
fn alpha_beta_plays_small_endgames_perfectly() {
    for classic in [Classic::Jardinerito, Classic::Jardinero] {
        for position in small_endgames(100) {
            let analysis = BuiltInBot::classic(classic, 1).analyze(&position, Limit::Depth(20)).unwrap();
            let value = minimax(&position);
            assert!(keeping_moves(&position, value).contains(&analysis.best_move), "{classic} in {position}");
            assert_eq!(analysis.proof, Some(value).filter(|&value| value != Verdict::Draw));
        }
    }
}

#[test]
fn every_bot_moves_legally_on_the_smallest_budgets() {
    let stopped = Stop::default();
    stopped.raise();
    let limits = [Limit::Nodes(1), Limit::Nodes(2), Limit::Depth(1), Limit::Time(std::time::Duration::ZERO)];
    let mut budgets = limits.map(|limit| Budget::new(limit, &Stop::default())).to_vec();
    budgets.push(Budget { stop: stopped, ..Budget::default() });
    for kind in Classic::ALL.map(BotKind::Classic).into_iter().chain([untrained()]) {
        for budget in &budgets {
            let mut bot = BuiltInBot::new(kind.clone(), 1);
            let mut game = Game::new(Rules::Codingame);
            while let Ok(analysis) = bot.choose(&game, budget, &mut |_| {}) {
                game.clone().with_moves(&uttt_files::text::join(analysis.main_line())).unwrap();
                game.play(analysis.best_move).unwrap();
            }
            assert!(game.position().is_over());
        }
    }
}
