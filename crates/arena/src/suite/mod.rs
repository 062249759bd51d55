//! Test suites: positions with their exact values, to score a player on.

mod making;
mod table;

use uttt_game::{Game, Move, Rules, Verdict};
use uttt_network::Network;

pub use making::SuitePlan;
pub use table::parse_suite;

/// A position with its solution.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// Its line in the file.
    pub line: usize,
    /// The position, which is not over.
    pub game: Game,
    /// The exact value for the side to move.
    pub value: Verdict,
    /// Every move that keeps it.
    pub best_moves: Vec<Move>,
}

/// Solved positions under one rule set. It is displayed as the table that [`parse_suite`] reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    /// The rules under which their values hold.
    pub rules: Rules,
    /// The positions.
    pub problems: Vec<Problem>,
}

impl Suite {
    /// The suite in `models/` for `rules`. Each call parses it again.
    ///
    /// ```
    /// use uttt_arena::Suite;
    /// use uttt_game::Rules;
    ///
    /// let champion = uttt_bot::player::champion_network(Rules::Standard);
    /// assert!(Suite::bundled(Rules::Standard).share_kept(&champion) > 0.7);
    /// ```
    pub fn bundled(rules: Rules) -> Suite {
        let text = match rules {
            Rules::Standard => uttt_models::SUITE,
            Rules::Codingame => uttt_models::SUITE_CODINGAME,
        };
        parse_suite(text, rules.into()).expect("the bundled suites are sound")
    }

    /// The share of the won and drawn positions in which the top move of the bare policy keeps the value.
    /// It is 1 if there are none.
    pub fn share_kept(&self, network: &Network) -> f64 {
        let mut evaluator = network.evaluator();
        let mut positions = 0;
        let mut kept = 0;
        for problem in self.problems.iter().filter(|problem| problem.value != Verdict::Loss) {
            let position = problem.game.position();
            let prediction = evaluator.predict(position);
            let top = position.legal_moves().zip(prediction.policy()).max_by(|a, b| a.1.total_cmp(b.1));
            positions += 1;
            kept += u32::from(top.is_some_and(|(mv, _)| problem.best_moves.contains(&mv)));
        }
        if positions == 0 { 1.0 } else { f64::from(kept) / f64::from(positions) }
    }
}

#[cfg(test)]
mod tests {
    use uttt_bot::player::{champion, champion_network};
    use uttt_game::Rng;
    use uttt_network::Model;

    use super::*;

    #[test]
    fn a_bundled_suite_puts_the_champion_between_an_untrained_network_and_perfect_play() {
        for rules in Rules::ALL {
            let suite = Suite::bundled(rules);
            assert_eq!((suite.rules, suite.problems.len()), (rules, 1000));
            let untrained =
                Network::new(&Model::random(rules, champion(rules).shape().clone(), &mut Rng::new(1)));
            let shares = [suite.share_kept(&untrained), suite.share_kept(&champion_network(rules))];
            assert!(shares[0] < 0.6 && (0.75..0.95).contains(&shares[1]), "{rules}: {shares:?}");
        }
    }

    #[test]
    fn lost_positions_do_not_count() {
        let champion = champion_network(Rules::Standard);
        let mut suite = Suite::bundled(Rules::Standard);
        let share = suite.share_kept(&champion);
        let game = Game::new(Rules::Standard);
        let best_moves = game.position().legal_moves().collect();
        suite.problems.push(Problem { line: 0, game, value: Verdict::Loss, best_moves });
        assert_eq!(suite.share_kept(&champion), share);
    }
}
