//! The architecture `boards-1`: a state for each local board, and rounds of messages that each cell gates by its kind.
//!
//! Only its heads are a shared layer, so it has an integer pass of its own, in `boards/`.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

mod baked;
mod play;

use serde::Serialize;
use uttt_game::tactics::Tag;

use self::baked::Baked;
use self::play::BoardsEvaluator;
use crate::Evaluator;
use crate::design::{Design, Dimension, ROUNDS};
use crate::layers::Heads;
use crate::parameter::{Parameter, Parameters};
use crate::patterns::{KINDS, TRAITS};
#[cfg(feature = "train")]
use crate::{
    design::{Forward, Pass},
    features::Subject,
    layers::POOL,
    training::{Activation, FloatPass, Outputs},
};

/// The width of the encoder's hidden layer.
pub(super) const ENCODER_WIDTH: usize = 64;
/// The numbers that gate a message. Lane `i` of a board's state has gate `i % GATES`.
pub(super) const GATES: usize = 8;
/// The width of a move's state.
pub(super) const MOVE_WIDTH: usize = 16;
/// The width of the value's hidden layer.
pub(super) const VALUE_WIDTH: usize = 32;

/// One exchange of messages.
#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(super) struct Round {
    /// By the kind of a cell, the gates on what its board receives from the board that the cell sends to.
    pub(super) outgoing: Parameter,
    /// By the kind of a cell, the gates on the way back.
    pub(super) incoming: Parameter,
    /// From a board's state and its messages, to its change.
    pub(super) local: Parameter,
    /// From the sum of all states, to each one's change.
    pub(super) global: Parameter,
    pub(super) bias: Parameter,
}

#[derive(Serialize)]
#[cfg_attr(feature = "train", derive(burn::module::Module, Debug))]
pub(crate) struct Boards {
    /// The encoder's hidden layer, and its bias.
    pub(super) encoder_hidden: [Parameter; 2],
    /// The encoder's output layer, and its bias. A profile gets two rows: its share in a line, and its own first state.
    pub(super) encoder_output: [Parameter; 2],
    /// By a line's class, its bias.
    pub(super) line_bias: Parameter,
    /// By a board's class, the weight of its lines in its first state.
    pub(super) line_gain: Parameter,
    /// By a board's role, the bias of its first state.
    pub(super) role: Parameter,
    pub(super) rounds: Vec<Round>,
    pub(super) heads: Heads,
    /// By the kind of a move's cell, its share in the move's state.
    pub(super) move_kind: Parameter,
}

impl Design for Boards {
    const NAME: &'static str = "boards-1";
    const DIMENSIONS: &'static [Dimension] = &[Dimension { name: "width", allowed: &[32, 64] }, ROUNDS];

    fn new(all: &mut Parameters, dimensions: &[usize]) -> Boards {
        let width = dimensions[0];
        let move_kind;
        Boards {
            encoder_hidden: [all.add(TRAITS, ENCODER_WIDTH, 0.3), all.add(1, ENCODER_WIDTH, 0.2)],
            encoder_output: [all.dense(ENCODER_WIDTH, 2 * width), all.add(1, 2 * width, 0.1)],
            line_bias: all.add(3, width, 0.0),
            line_gain: all.add(3, width, 0.6),
            role: all.add(9, width, 0.2),
            rounds: Vec::from_iter((0..dimensions[1]).map(|_| Round {
                outgoing: all.add(KINDS, GATES, 0.3),
                incoming: all.add(KINDS, GATES, 0.3),
                local: all.dense(width, width),
                global: all.add(width, width, 0.07),
                bias: all.add(1, width, 0.1),
            })),
            heads: Heads {
                move_source: all.dense(width, MOVE_WIDTH),
                move_target: all.dense(width, MOVE_WIDTH),
                move_global: all.add(width, MOVE_WIDTH, 0.1),
                move_tag: {
                    // Its weights lie among those of the heads.
                    move_kind = all.add(KINDS, MOVE_WIDTH, 0.3);
                    all.add(2 * Tag::COUNT, MOVE_WIDTH, 0.3)
                },
                move_logits: all.add(1, MOVE_WIDTH, 0.25),
                value_global: all.dense(width, VALUE_WIDTH),
                value_moves: all.add(MOVE_WIDTH, VALUE_WIDTH, 0.15),
                value_bias: all.add(1, VALUE_WIDTH, 0.15),
                value_logits: all.add(3, VALUE_WIDTH, 0.1),
            },
            move_kind,
        }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        let module = Boards::new(&mut Parameters::default(), dimensions);
        Box::new(BoardsEvaluator::new(Baked::new(module, weights)))
    }
}

#[cfg(feature = "train")]
impl Forward<FloatPass> for Boards {
    fn forward(&self, pass: &mut FloatPass) -> Outputs {
        use Activation::{Identity, Relu};

        let (inputs, width) = (pass.inputs.clone(), self.role.matrix.columns);
        let traits = inputs.encoder_inputs(Subject::Boards).narrow(1, 1, TRAITS);
        let hidden = inputs.dense(&traits, &self.encoder_hidden, Relu);
        let encoded = inputs.dense(&hidden, &self.encoder_output, Identity);
        let [shares, own] = [0, width].map(|start| encoded.clone().narrow(1, start, width));
        let lines = [inputs.line_profiles.of(&shares), inputs.line_classes.of(&self.line_bias.val())];
        let lines = inputs.sum(lines, Relu);
        let gains = inputs.sum([inputs.place_classes().of(&self.line_gain.val())], Identity);
        let context = inputs.sum([inputs.board_lines.of(&lines)], Identity) * gains;
        let own = inputs.sum([inputs.profiles.of(&own), inputs.roles.of(&self.role.val())], Identity);
        let mut states = burn::tensor::activation::relu(own + context);

        let kinds = inputs.cell_kinds();
        let open = inputs.open_boards().repeat_dim(1, width);
        for round in &self.rounds {
            let gates = [&round.outgoing, &round.incoming]
                .map(|gates| inputs.linear(&kinds, &gates.val().repeat_dim(1, width / GATES)));
            let received = pass.inputs.gated_sum(&states, &gates[0], &gates[1]) + states.clone();
            let pooled = inputs.sum([inputs.pool.of(&states).times(POOL)], Identity);
            let shared = inputs.dense(&pooled, [&round.global, &round.bias], Identity);
            let local = inputs.linear(&received, &round.local.val()).reshape([-1, 9, width as isize]);
            let change = burn::tensor::activation::relu(local + shared.unsqueeze_dim(1));
            states = states + change.reshape(open.dims()) * open.clone();
        }
        pass.heads(&self.heads, &states, &inputs.linear(&kinds, &self.move_kind.val()))
    }
}
