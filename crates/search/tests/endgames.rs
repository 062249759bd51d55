//! The solver against reference positions.

use uttt_game::{Game, Move, Position, Rules};
use uttt_network::{Model, Network};
use uttt_search::solver::Solver;
use uttt_search::{Budget, Limit, Stop};

fn solver(bytes: usize, threads: usize) -> Solver {
    Solver::new(bytes, &Network::new(&Model::from_bytes(uttt_models::CHAMPION).unwrap()), threads).unwrap()
}

#[test]
fn the_solver_gets_every_reference_endgame_right_on_any_number_of_threads() {
    let mut solvers = [solver(64 << 20, 1), solver(64 << 20, 3), solver(1 << 18, 2)];
    let rows: Vec<&str> = include_str!("data/endgames.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 400);
    for row in rows {
        let [moves, _, value, best_moves, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{row}")
        };
        let game = Game::parse(Rules::Standard, moves).unwrap();
        let mut expected: Vec<Move> = best_moves.split(' ').map(|mv| mv.parse().unwrap()).collect();
        expected.sort();
        for solver in &mut solvers {
            let solution = solver.solve(game.position(), &Budget::default());
            assert_eq!((solution.value, &solution.best_moves), (value.parse().ok(), &expected), "{moves}");
        }
    }
}

#[test]
fn a_solver_out_of_budget_claims_nothing() {
    let budget = Budget::new(Limit::Nodes(1000), &Stop::default());
    let solution = solver(1 << 16, 1).solve(&Position::new(Rules::Standard), &budget);
    assert_eq!((solution.value, solution.best_moves, solution.complete), (None, vec![], false));
}

#[test]
fn a_larger_budget_never_proves_less() {
    for row in include_str!("data/endgames.tsv").lines().skip(1).step_by(10) {
        let game = Game::parse(Rules::Standard, row.split('\t').next().unwrap()).unwrap();
        let solutions = [3, 6, 9, 12, 15, 18].map(|power| {
            let budget = Budget::new(Limit::Nodes(1 << power), &Stop::default());
            solver(1 << 12, 1).solve(game.position(), &budget)
        });
        for [less, more] in solutions.array_windows() {
            assert!(less.value.is_none() || less.value == more.value, "{row}");
            assert!(
                less.best_moves.iter().all(|mv| more.best_moves.contains(mv))
                    && less.complete <= more.complete
            );
        }
    }
}
