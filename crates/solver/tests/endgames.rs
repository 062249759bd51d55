//! The solver against reference positions.

use uttt_analysis::{Budget, Limit, Stop};
use uttt_game::{Game, Move, Position, Rules};
use uttt_solver::Solver;

#[test]
fn the_solver_gets_every_reference_endgame_right() {
    let mut solver = Solver::new(64 << 20, |_| 0).unwrap();
    let rows: Vec<&str> = include_str!("data/endgames.tsv").lines().skip(1).collect();
    assert_eq!(rows.len(), 400);
    for row in rows {
        let [moves, _, value, best_moves] = row.split('\t').collect::<Vec<_>>()[..] else { panic!("{row}") };
        let solution =
            solver.solve(Game::parse(Rules::Standard, moves).unwrap().position(), &Budget::default());
        let mut expected: Vec<Move> = best_moves.split(' ').map(|mv| mv.parse().unwrap()).collect();
        expected.sort();
        assert_eq!((solution.value, solution.best_moves), (value.parse().ok(), expected), "{moves}");
    }
}

#[test]
fn a_solver_out_of_budget_claims_nothing() {
    let budget = Budget::new(Limit::Nodes(1000), &Stop::default());
    let solution = Solver::new(1 << 16, |_| 0).unwrap().solve(&Position::new(Rules::Standard), &budget);
    assert_eq!((solution.value, solution.best_moves, solution.complete), (None, vec![], false));
}

#[test]
fn a_larger_budget_never_proves_less() {
    for row in include_str!("data/endgames.tsv").lines().skip(1).step_by(10) {
        let game = Game::parse(Rules::Standard, row.split('\t').next().unwrap()).unwrap();
        let solutions = [3, 6, 9, 12, 15, 18].map(|power| {
            let budget = Budget::new(Limit::Nodes(1 << power), &Stop::default());
            Solver::new(1 << 12, |_| 0).unwrap().solve(game.position(), &budget)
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
