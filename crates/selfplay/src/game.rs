//! A game to learn from. It holds moves and their targets, not network inputs, so that the inputs can change without losing data.

use serde::{Deserialize, Serialize};
use uttt_game::{Game, Move, Outcome, Position, Record, Rules, Verdict, Wdl};

/// A move, with what to learn from the position before it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// The move that was played.
    pub mv: Move,
    /// The search's chances before it, for the side that played it.
    pub wdl: Wdl,
    /// A weight for each legal move, in their usual order. The largest is 255.
    pub weights: Vec<u8>,
    /// The search's score for each too, from 1 for a loss to 255 for a win; 0 if it has none.
    pub scores: Vec<u8>,
}

impl Step {
    /// `policy` and `scores` have a figure for each legal move. The policy need not add up to 1.
    pub(crate) fn new(mv: Move, wdl: Wdl, policy: &[f32], scores: &[Option<f32>]) -> Step {
        let scale = 255.0 / policy.iter().copied().fold(0.0, f32::max);
        let weights = policy.iter().map(|share| (share * scale + 0.5) as u8).collect();
        let scores = scores.iter().map(|score| score.map_or(0, |score| (1.5 + 254.0 * score) as u8));
        Step { mv, wdl, weights, scores: scores.collect() }
    }

    /// A move of which nothing is known but how the game ended.
    fn played(position: &Position, mv: Move, result: Option<Outcome>) -> Step {
        let verdict = result.map_or(Verdict::Draw, |result| result.for_side(position.side_to_move()));
        let policy = Vec::from_iter(position.legal_moves().map(|legal| f32::from(legal == mv)));
        Step::new(mv, verdict.into(), &policy, &vec![None; policy.len()])
    }

    fn fits(&self, position: &Position) -> bool {
        self.weights.len() == position.legal_moves().len()
            && self.scores.len() == self.weights.len()
            && self.weights.iter().any(|&weight| weight > 0)
            && self.wdl.to_array().iter().all(|chance| (-0.01..=1.01).contains(chance))
    }
}

/// The policy target that a step's `weights` stand for: a probability for each legal move, in their usual order.
pub fn policy_target(weights: &[u8]) -> impl Iterator<Item = f32> + '_ {
    let total: f32 = weights.iter().copied().map(f32::from).sum();
    weights.iter().map(move |&weight| f32::from(weight) / total)
}

/// The targets that a step's `scores` stand for: from 0 to 1, for each legal move that the search tried or proved.
pub fn score_targets(scores: &[u8]) -> impl Iterator<Item = Option<f32>> + '_ {
    scores.iter().map(|score| score.checked_sub(1).map(|steps| f32::from(steps) / 254.0))
}

/// A game from self-play or from a user's data.
#[derive(Clone, Debug, PartialEq)]
pub struct TrainingGame {
    /// Its rules, its start, and the moves that were imposed. Nothing is learned from those.
    pub opening: Game,
    /// The rest.
    pub steps: Vec<Step>,
    /// How it ended. A game that was given up or broken off may stop before the board decides it.
    pub result: Option<Outcome>,
    /// Whether a teacher gave the targets, and not the player that made the moves.
    pub is_taught: bool,
}

impl TrainingGame {
    /// A game whose targets are the moves and the result of `record`.
    pub fn from_record(record: &Record) -> TrainingGame {
        let mut opening = record.game.clone();
        while opening.moves().len() > record.imposed_moves() {
            opening.undo();
        }
        let chosen = record.game.steps().skip(opening.moves().len());
        let steps = chosen.map(|(position, mv)| Step::played(&position, mv, record.result)).collect();
        TrainingGame { opening, steps, result: record.result, is_taught: false }
    }

    /// The rules that it was played under.
    pub fn rules(&self) -> Rules {
        self.opening.position().rules()
    }

    /// The same moves under other rules. The targets are then wrong, until a teacher gives new ones.
    #[must_use]
    pub fn with_rules(self, rules: Rules) -> TrainingGame {
        let game = TrainingGame { opening: self.opening.with_rules(rules), ..self };
        TrainingGame { result: game.end().outcome().or(game.result), ..game }
    }

    /// The moves of its steps.
    pub fn moves(&self) -> impl Iterator<Item = Move> + '_ {
        self.steps.iter().map(|step| step.mv)
    }

    /// Each step, with the position before it.
    pub fn positions(&self) -> impl Iterator<Item = (Position, &Step)> {
        self.steps.iter().scan(*self.opening.position(), |position, step| {
            let after = position.play(step.mv);
            Some((std::mem::replace(position, after), step))
        })
    }

    /// The position after the last step.
    pub(crate) fn end(&self) -> Position {
        self.moves().fold(*self.opening.position(), Position::play)
    }

    /// Whether it has a value to learn: a result, or a teacher's chances.
    pub fn has_values(&self) -> bool {
        self.result.is_some() || self.is_taught
    }

    /// The value target of each step, for the side that played it: TD(λ) over the search values (Sutton 1988).
    ///
    /// `blend` is λ. At 1 the target is the game's result, and at 0 the step's own search value.
    /// A teacher's value stands alone, since the moves that followed were not its own.
    pub fn value_targets(&self, blend: f32) -> Vec<Wdl> {
        let Some(result) = self.result.filter(|_| !self.is_taught) else {
            return self.steps.iter().map(|step| step.wdl).collect();
        };
        let at_the_end = Wdl::from(result.for_side(self.end().side_to_move()));
        let backwards = self.steps.iter().rev().scan(at_the_end, |later, step| {
            *later = step.wdl * (1.0 - blend) + later.for_opponent() * blend;
            Some(*later)
        });
        let mut targets: Vec<Wdl> = backwards.collect();
        targets.reverse();
        targets
    }

    /// Whether each step is legal and has targets that fit, and the result agrees with the board.
    pub(crate) fn is_sound(&self) -> bool {
        let step = |position: Position, step: &Step| {
            position.try_play(step.mv).ok().filter(|_| step.fits(&position))
        };
        let end = self.steps.iter().try_fold(*self.opening.position(), step);
        end.is_some_and(|end| !end.is_over() || end.outcome() == self.result)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_teaches_its_chosen_moves_and_its_result_from_each_side() {
        let text = "opening-moves: 1\nmoves: e5 d4 b2\nresult: o";
        let game = TrainingGame::from_record(&Record::parse_all(text, Rules::Standard.into()).unwrap()[0]);
        assert!(game.is_sound() && game.opening.notation() == "e5");
        for (position, step) in game.positions() {
            let target = position.legal_moves().zip(policy_target(&step.weights));
            assert!(target.into_iter().all(|(mv, share)| share == f32::from(mv == step.mv)));
        }
        assert_eq!(game.value_targets(0.5), [Verdict::Win, Verdict::Loss].map(Wdl::from));
    }
}
