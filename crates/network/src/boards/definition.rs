//! The network in burn. This is the definition that the faster passes are held to.
//!
//! It computes all 81 squares of every position, so that its shapes depend on the size of the batch alone.

use burn_tensor::activation::{relu, softmax};
use burn_tensor::{Device, Tensor};
use uttt_game::Position;

use super::features::Features;
use super::fused::FusedPass;
use super::layout::{GATES, Layout, MOVE_WIDTH, POOL, Round};
use crate::patterns::{KINDS, TRAITS, profiles};
use crate::places::{LINE_CLASS, PLACE_CLASS};
use crate::training::{
    Definition, ForkJoin, Gradient, Indices, Logits, MoveInputs, Slices, Weights, big_lines, tensor, times,
};
use crate::{Matrix, Prediction};

pub(super) struct BoardsDefinition {
    layout: Layout,
    fused: FusedPass,
}

impl BoardsDefinition {
    pub(super) fn new(layout: Layout) -> BoardsDefinition {
        BoardsDefinition { layout, fused: FusedPass::default() }
    }
}

impl Definition for BoardsDefinition {
    fn bind(&self, weights: Weights, positions: &[Position]) -> Box<dyn Fn() -> Logits> {
        let inputs = Inputs::new(positions, &weights.device());
        let layers = Layers { layout: self.layout.clone(), weights, inputs, count: positions.len() };
        Box::new(move || layers.logits())
    }

    fn cpu_predict(&mut self, weights: &[f32], positions: &[Position]) -> Vec<Prediction> {
        self.fused.predict(&self.layout, weights, positions)
    }

    fn cpu_gradient(&mut self, weights: &[f32], slices: &Slices<'_>, fork_join: &mut ForkJoin) -> Gradient {
        self.fused.gradient(&self.layout, weights, slices, fork_join)
    }
}

/// The network's inputs as tensors.
struct Inputs {
    /// By position and board.
    traits: Tensor<3>,
    roles: Indices,
    open: Tensor<3>,
    /// By position and square.
    kinds: Indices,
    moves: MoveInputs,
}

impl Inputs {
    fn new(positions: &[Position], device: &Device) -> Inputs {
        let count = positions.len();
        let all: Vec<Features> = positions.iter().map(Features::new).collect();
        let boards = || all.iter().flat_map(|features| (0..9).map(move |board| (features, board)));
        let traits = tensor(profiles().as_flattened().to_vec(), [profiles().len(), TRAITS], device);
        let profiles = boards().map(|(features, board)| features.profiles[board].into());
        let open = boards().map(|(features, board)| f32::from(features.open >> board & 1));
        let kinds = boards().flat_map(|(features, board)| (0..9).map(move |cell| features.kind(board, cell)));
        Inputs {
            traits: Indices::for_constants(profiles, device).look_up(traits).reshape([count, 9, TRAITS]),
            roles: Indices::new(boards().map(|(features, board)| features.role(board)), 9, device),
            open: tensor(open.collect(), [count, 9, 1], device),
            kinds: Indices::new(kinds, KINDS, device),
            moves: MoveInputs::new(positions, device),
        }
    }
}

/// The layers, with their weights and the inputs of `count` positions. States are by position, board and lane.
struct Layers {
    layout: Layout,
    weights: Weights,
    inputs: Inputs,
    count: usize,
}

fn pool(states: &Tensor<3>) -> Tensor<3> {
    states.clone().sum_dim(1) * POOL
}

impl Layers {
    fn times(&self, rows: Tensor<3>, matrix: Matrix) -> Tensor<3> {
        times(rows, self.weights.matrix(matrix))
    }

    fn bias(&self, matrix: Matrix) -> Tensor<3> {
        self.weights.matrix(matrix).unsqueeze()
    }

    /// The row of `matrix` for each square, by position, board and cell.
    fn by_square(&self, indices: &Indices, matrix: Matrix) -> Tensor<4> {
        indices.look_up(self.weights.matrix(matrix)).reshape([self.count, 9, 9, matrix.columns])
    }

    fn logits(&self) -> Logits {
        let layout = &self.layout;
        let states =
            layout.rounds.iter().fold(self.first_states(), |states, round| self.exchange(states, round));
        let pooled = pool(&states);
        let sources =
            self.times(states.clone(), layout.move_source) + self.times(pooled.clone(), layout.move_global);
        let move_states = relu(
            self.by_square(&self.inputs.kinds, layout.move_kind)
                + self.by_square(&self.inputs.moves.tags, layout.move_tag)
                + sources.unsqueeze_dim(2)
                + self.times(states, layout.move_target).unsqueeze_dim(1),
        );
        let move_states = move_states.reshape([self.count, 81, MOVE_WIDTH]);
        let moves = times(move_states.clone(), self.weights.matrix(layout.move_logit).transpose());
        let moves = moves.squeeze_dim(2) + self.inputs.moves.penalties.clone();
        // The value looks ahead through the policy, but does not train it.
        let ahead = softmax(moves.clone().detach(), 1).unsqueeze_dim(1).matmul(move_states);
        let hidden = self.times(pooled, layout.value_global)
            + self.times(ahead, layout.value_moves)
            + self.bias(layout.value_bias);
        let value = times(relu(hidden), self.weights.matrix(layout.value_logits).transpose());
        Logits { moves, value: value.squeeze_dim(1), move_scores: None }
    }

    fn first_states(&self) -> Tensor<3> {
        let layout = &self.layout;
        let width = layout.width;
        let device = self.weights.device();
        let dense =
            |input: Tensor<3>, [weights, bias]: [Matrix; 2]| self.times(input, weights) + self.bias(bias);
        let encoded =
            dense(relu(dense(self.inputs.traits.clone(), layout.encoder_hidden)), layout.encoder_output);

        let on_line = big_lines(&device);
        let by_class = |matrix: Matrix, classes: &[usize]| {
            Indices::new(classes.iter().copied(), 3, &device)
                .look_up(self.weights.matrix(matrix))
                .unsqueeze::<3>()
        };
        let shares = encoded.clone().narrow(2, 0, width);
        let lines = relu(on_line.clone().matmul(shares) + by_class(layout.line_bias, &LINE_CLASS));
        let context = on_line.swap_dims(1, 2).matmul(lines) * by_class(layout.line_gain, &PLACE_CLASS);
        let roles =
            self.inputs.roles.look_up(self.weights.matrix(layout.role)).reshape([self.count, 9, width]);
        relu(encoded.narrow(2, width, width) + roles + context)
    }

    fn exchange(&self, states: Tensor<3>, round: &Round) -> Tensor<3> {
        let shape = states.dims();
        // By position, gate, hearing board and speaking board.
        let gates = |by_kind: Matrix| self.by_square(&self.inputs.kinds, by_kind).permute([0, 3, 1, 2]);
        let by_gate =
            states.clone().reshape([self.count, 9, self.layout.width / GATES, GATES]).permute([0, 3, 1, 2]);
        let messages = (gates(round.onward) + gates(round.backward).swap_dims(2, 3)).matmul(by_gate);
        let heard = states.clone() + messages.permute([0, 2, 3, 1]).reshape(shape);
        let shared = self.times(pool(&states), round.global) + self.bias(round.bias);
        states + relu(self.times(heard, round.local) + shared) * self.inputs.open.clone()
    }
}
