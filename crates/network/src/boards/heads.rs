//! The network's two heads, in floats. Play and training share them.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use uttt_game::Wdl;
use uttt_game::tactics::TaggedMove;

use super::features::Features;
use super::layout::{Layout, MOVE_WIDTH, VALUE_WIDTH};
use crate::math::{Aligned, Rows};
use crate::places::tag_number;
use crate::{Prediction, softmax};

/// What the heads take from the trunk, and compute on the way to a prediction. One value is reused for many positions.
#[derive(Clone)]
pub(super) struct Heads {
    /// Each board's share in the state of a move that is made there.
    pub(super) sources: Aligned<[[f32; MOVE_WIDTH]; 9]>,
    /// Each board's share in the state of a move that sends the opponent there.
    pub(super) targets: Aligned<[[f32; MOVE_WIDTH]; 9]>,
    /// A state for each legal move, from the start.
    pub(super) move_states: Aligned<[[f32; MOVE_WIDTH]; 81]>,
    pub(super) move_logits: [f32; 81],
    /// The mean of the moves' states under the policy: a look one move ahead, for the value.
    pub(super) ahead: [f32; MOVE_WIDTH],
    pub(super) hidden: [f32; VALUE_WIDTH],
    pub(super) value_logits: [f32; 3],
}

impl Default for Heads {
    fn default() -> Heads {
        Heads {
            sources: Aligned([[0.0; MOVE_WIDTH]; 9]),
            targets: Aligned([[0.0; MOVE_WIDTH]; 9]),
            move_states: Aligned([[0.0; MOVE_WIDTH]; 81]),
            move_logits: [0.0; 81],
            ahead: [0.0; MOVE_WIDTH],
            hidden: [0.0; VALUE_WIDTH],
            value_logits: [0.0; 3],
        }
    }
}

impl Heads {
    /// Gives each move a state and a logit, and `prediction` its policy.
    #[inline(always)]
    pub(super) fn score_moves(
        &mut self,
        simd: impl Rows,
        layout: &Layout,
        weights: &[f32],
        features: &Features,
        moves: &[TaggedMove],
        prediction: &mut Prediction,
    ) {
        let by_kind = layout.move_kind.view(weights);
        let by_tag = layout.move_tag.view(weights);
        let to_logit = &layout.move_logit.view(weights)[0];
        let policy = prediction.policy_mut(moves.len());
        for (place, each) in moves.iter().enumerate() {
            let board = each.mv.board();
            let cell = each.mv.cell();
            let own = simd.add(by_kind[features.kind(board, cell)], &by_tag[tag_number(*each)]);
            let state = simd.relu(simd.add(simd.add(own, &self.sources.0[board]), &self.targets.0[cell]));
            self.move_states.0[place] = state;
            self.move_logits[place] = simd.dot(&state, to_logit);
            policy[place] = self.move_logits[place];
        }
        softmax(policy);
    }

    /// Gives `prediction`, which has its policy, the chances. `overall` is the pooled state's share in the hidden layer.
    #[inline(always)]
    pub(super) fn judge(
        &mut self,
        simd: impl Rows,
        layout: &Layout,
        weights: &[f32],
        overall: [f32; VALUE_WIDTH],
        prediction: &mut Prediction,
    ) {
        let mut ahead = [0.0; MOVE_WIDTH];
        for (state, &share) in self.move_states.0.iter().zip(prediction.policy()) {
            ahead = simd.add_scaled(ahead, state, share);
        }
        let sums = simd.add(overall, &simd.times(&ahead, layout.value_moves.view(weights)));
        let hidden = simd.relu(simd.add(sums, &layout.value_bias.view(weights)[0]));
        let rows = layout.value_logits.view(weights);
        let mut chances =
            [simd.dot(&hidden, &rows[0]), simd.dot(&hidden, &rows[1]), simd.dot(&hidden, &rows[2])];
        self.ahead = ahead;
        self.hidden = hidden;
        self.value_logits = chances;
        softmax(&mut chances);
        prediction.wdl = Wdl { win: chances[0], draw: chances[1], loss: chances[2] };
    }
}
