//! Where a game turned.

use serde::Serialize;
use uttt_game::{Game, Move, Position, Record, Verdict, Wdl};
use uttt_search::{Analysis, rounded};

use crate::review::Examiner;

/// The solver's usual nodes for a whole game: a few seconds.
pub const REVIEW_NODES: u64 = 40_000_000;
/// Where nothing is proven, a move turns the game if it costs this much of the mover's expected score.
const TURNING_LOSS: f32 = 0.15;

/// A move, judged for the side that made it.
#[derive(Clone, Debug, Serialize)]
pub struct Judged {
    /// Its number in the game, from 1.
    pub number: usize,
    /// `X` or `O`.
    pub side: String,
    /// The move.
    #[serde(rename = "move")]
    pub played: String,
    /// The judge's choice.
    pub best_move: String,
    /// The expected score with that choice, from 0 to 1.
    pub score_before: f64,
    /// The expected score after the move.
    pub score_after: f64,
    /// The exact result with the judge's choice, if it is proven.
    pub value_before: Option<String>,
    /// The exact result after the move, if it is proven.
    pub value_after: Option<String>,
    /// The expected score that it gave away, where a win is 1. An imposed move gives away nothing.
    pub points_lost: f64,
    /// Whether it lost the value; or, where that is not proven, whether another move looks much better.
    pub turning_point: bool,
}

/// A game's positions as a judge sees them.
pub struct Review<'a> {
    record: &'a Record,
    /// One for each unfinished position.
    analyses: Vec<Analysis>,
    /// The scores of those positions as the judge gave them, before any proof.
    estimates: Vec<f32>,
}

/// What is known of a move, for the side that made it.
struct Worth {
    wdl: Wdl,
    proof: Option<Verdict>,
}

fn chances(analysis: &Analysis) -> Wdl {
    analysis.wdl.unwrap_or(Verdict::Draw.into())
}

impl<'a> Review<'a> {
    /// Has `judge` analyse each unfinished position of a record, in order.
    pub fn new<E>(
        record: &'a Record,
        mut judge: impl FnMut(&Game) -> Result<Analysis, E>,
    ) -> Result<Review<'a>, E> {
        let mut so_far = Game::from_position(*record.game.start());
        let mut analyses = Vec::new();
        for &mv in record.game.moves() {
            analyses.push(judge(&so_far)?);
            so_far.play(mv).expect("a game's moves are legal");
        }
        if !so_far.position().is_over() {
            analyses.push(judge(&so_far)?);
        }
        let estimates = analyses.iter().map(|analysis| chances(analysis).score()).collect();
        Ok(Review { record, analyses, estimates })
    }

    /// Proves what `max_nodes` allow, and judges each move. Also returns the analyses, which agree with the judgements.
    ///
    /// An opening move that was imposed on its player is never a turning point.
    pub fn conclude(mut self, examiner: &mut Examiner, max_nodes: u64) -> (Vec<Judged>, Vec<Analysis>) {
        self.solve_backwards(examiner, max_nodes);
        self.pass_proofs_forwards(examiner);
        let steps = self.record.game.steps().enumerate();
        let moves = steps.map(|(index, (position, mv))| self.judge(index, &position, mv)).collect();
        (moves, self.analyses)
    }

    /// Each proof finds the later ones in the table. One that is too hard leaves nodes for the easy ones before it.
    fn solve_backwards(&mut self, examiner: &mut Examiner, mut nodes_left: u64) {
        let game = &self.record.game;
        let positions = Vec::from_iter(game.positions().take(self.analyses.len()));
        for (index, position) in positions.iter().enumerate().rev() {
            if let Some(&mv) = game.moves().get(index)
                && let played = self.worth(index, position, mv)
                && played.proof == Some(Verdict::Win)
            {
                amend(&mut self.analyses[index], mv, &played);
                self.analyses[index].proof = played.proof;
            }
            let spent = examiner.settle(position, &mut self.analyses[index], nodes_left / 3 * 2);
            nodes_left = nodes_left.saturating_sub(spent);
        }
    }

    /// A move's proof may have been finished only after the position that it leads to was given up.
    fn pass_proofs_forwards(&mut self, examiner: &mut Examiner) {
        for (index, (position, mv)) in self.record.game.steps().enumerate() {
            if let Some(value) = self.worth(index, &position, mv).proof
                && let Some(next) = self.analyses.get_mut(index + 1)
                && next.proof.is_none()
            {
                next.proof = Some(value.for_opponent());
                examiner.settle(&position.play(mv), next, 0);
            }
        }
    }

    /// A move is worth what the position after it is, which was searched for its own sake.
    fn worth(&self, index: usize, position: &Position, mv: Move) -> Worth {
        let listed = self.analyses[index].candidates.iter().find(|each| each.line[0] == mv);
        let next = self.analyses.get(index + 1);
        let result = position.play(mv).outcome().map(|outcome| outcome.for_side(position.side_to_move()));
        let proof = result
            .or(next.and_then(|next| next.proof).map(Verdict::for_opponent))
            .or(listed.and_then(|listed| listed.proof));
        let estimate = next.map(|next| chances(next).for_opponent());
        let wdl = proof.map(Wdl::from).or(estimate).expect("a game that goes on has another analysis");
        Worth { wdl, proof }
    }

    fn judge(&mut self, index: usize, position: &Position, mv: Move) -> Judged {
        let played = self.worth(index, position, mv);
        let analysis = &mut self.analyses[index];
        amend(analysis, mv, &played);
        let listed = analysis.candidates.iter().find(|each| each.line[0] == analysis.best_move);
        let best = listed.and_then(|best| best.wdl).unwrap_or(chances(analysis)).score();

        let loss = match (analysis.proof, played.proof) {
            _ if index < self.record.imposed_moves() => 0.0,
            (Some(before), Some(after)) => Wdl::from(before).score() - Wdl::from(after).score(),
            _ if analysis.best_move == mv => 0.0,
            _ => {
                // A proof is further from even than an estimate, so the estimates must show the loss by themselves too.
                let estimate = self.estimates.get(index + 1).map_or(played.wdl.score(), |next| 1.0 - next);
                (best - played.wdl.score()).min(self.estimates[index] - estimate)
            }
        };
        Judged {
            number: position.ply() + 1,
            side: position.side_to_move().to_string(),
            played: mv.to_string(),
            best_move: analysis.best_move.to_string(),
            score_before: rounded(best),
            score_after: rounded(played.wdl.score()),
            value_before: analysis.proof.map(|value| value.to_string()),
            value_after: played.proof.map(|value| value.to_string()),
            points_lost: rounded(loss.max(0.0)),
            turning_point: loss >= TURNING_LOSS,
        }
    }
}

/// Gives the move that was played its one score, in the analysis of the position before it.
fn amend(analysis: &mut Analysis, mv: Move, played: &Worth) {
    let Some(place) = analysis.candidates.iter().position(|each| each.line[0] == mv) else { return };
    if analysis.candidates[place].proof != played.proof {
        // The search did not see this value, so its line need not lead there.
        analysis.candidates[place].line.truncate(1);
    }
    analysis.candidates[place].wdl = Some(played.wdl);
    analysis.candidates[place].proof = played.proof;
    match played.proof {
        Some(Verdict::Win) if analysis.proof.is_none() => analysis.candidates[..=place].rotate_right(1),
        Some(Verdict::Loss) if analysis.proof.is_none() => analysis.candidates[place..].rotate_left(1),
        _ => return,
    }
    analysis.best_move = analysis.candidates[0].line[0];
}
