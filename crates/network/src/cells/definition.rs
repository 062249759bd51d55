//! The network in burn. This is the definition that the faster passes are held to.
//!
//! It computes all 81 squares of every position, so that its shapes depend on the size of the batch alone.

use burn_tensor::activation::{relu, softmax};
use burn_tensor::{Device, Tensor};
use uttt_game::Position;

use super::features::{BOARD_INPUTS, CATALOGUE, CELL_INPUTS, Features};
use super::fused::FusedPass;
use super::layout::{EncoderLayout, FACTOR_LIMIT, HEAD_WIDTH, LINE_WEIGHT, Layout, POOL, Round, STATE_LIMIT};
use crate::places::{LINE_CLASS, role};
use crate::training::{
    Definition, ForkJoin, Gradient, Indices, Logits, MoveInputs, Slices, Weights, big_lines, tensor, times,
};
use crate::{Matrix, Prediction};

pub(super) struct CellsDefinition {
    layout: Layout,
    fused: FusedPass,
}

impl CellsDefinition {
    pub(super) fn new(layout: Layout) -> CellsDefinition {
        CellsDefinition { layout, fused: FusedPass::default() }
    }
}

impl Definition for CellsDefinition {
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
    boards: Tensor<3>,
    roles: Indices,
    open: Tensor<3>,
    /// By position and square.
    cells: Tensor<3>,
    moves: MoveInputs,
}

impl Inputs {
    fn new(positions: &[Position], device: &Device) -> Inputs {
        let count = positions.len();
        let all: Vec<Features> = positions.iter().map(Features::new).collect();
        let places = || all.iter().flat_map(|features| (0..9).map(move |board| (features, board)));
        let boards = || all.iter().flat_map(|features| features.boards);
        let look_up = |entries: Vec<u16>, inputs: &[f32], length: usize| {
            let table = tensor(inputs.to_vec(), [inputs.len() / length, length], device);
            let shape = [count, entries.len() / count, length];
            Indices::for_constants(entries.into_iter().map(usize::from), device).look_up(table).reshape(shape)
        };
        let open = places().map(|(features, board)| f32::from(features.open >> board & 1));
        Inputs {
            boards: look_up(
                boards().map(|board| board.profile).collect(),
                &CATALOGUE.board_inputs,
                BOARD_INPUTS,
            ),
            roles: Indices::new(places().map(|(features, board)| role(features.playable, board)), 9, device),
            open: tensor(open.collect(), [count, 9, 1], device),
            cells: look_up(
                boards().flat_map(|board| board.classes).collect(),
                &CATALOGUE.cell_inputs,
                CELL_INPUTS,
            ),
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

impl Layers {
    fn times(&self, rows: Tensor<3>, matrix: Matrix) -> Tensor<3> {
        times(rows, self.weights.matrix(matrix))
    }

    fn dense(&self, rows: Tensor<3>, [matrix, bias]: [Matrix; 2]) -> Tensor<3> {
        self.times(rows, matrix) + self.weights.matrix(bias).unsqueeze()
    }

    /// Each of an encoder's outputs.
    fn encode(&self, encoder: &EncoderLayout, inputs: &Tensor<3>) -> Vec<Tensor<3>> {
        let hidden = relu(self.times(inputs.clone(), encoder.hidden));
        encoder.outputs.iter().map(|&output| self.times(hidden.clone(), output)).collect()
    }

    fn logits(&self) -> Logits {
        let layout = &self.layout;
        let cells = self.encode(&layout.cells, &self.inputs.cells);
        let rounds = layout.rounds.iter().zip(cells[1..].as_chunks().0);
        let states =
            rounds.fold(self.first_states(), |states, (round, gates)| self.exchange(states, round, gates));

        let pooled = states.clone().sum_dim(1) * POOL;
        let sources =
            self.times(states.clone(), layout.move_source) + self.times(pooled.clone(), layout.move_global);
        let boards = sources.unsqueeze_dim::<4>(2) + self.times(states, layout.move_target).unsqueeze_dim(1);
        let tags = self.inputs.moves.tags.look_up(self.weights.matrix(layout.move_tag));
        let shape = [self.count, 81, HEAD_WIDTH];
        let move_states = relu(cells[0].clone() + tags.reshape(shape) + boards.reshape(shape));
        let move_logits = times(move_states.clone(), self.weights.matrix(layout.move_logits).transpose());
        let [moves, move_scores] =
            [0, 1].map(|output| move_logits.clone().narrow(2, output, 1).squeeze_dim(2));
        let moves = moves + self.inputs.moves.penalties.clone();

        // The value looks ahead through the policy, but does not train it.
        let ahead = softmax(moves.clone().detach(), 1).unsqueeze_dim(1).matmul(move_states);
        let hidden = self.dense(pooled, [layout.value_global, layout.value_bias])
            + self.times(ahead, layout.value_moves);
        let value = times(relu(hidden), self.weights.matrix(layout.value_logits).transpose());
        Logits { moves, value: value.squeeze_dim(1), move_scores: Some(move_scores) }
    }

    fn first_states(&self) -> Tensor<3> {
        let layout = &self.layout;
        let width = layout.width;
        let device = self.weights.device();
        let encoded = self.encode(&layout.boards, &self.inputs.boards);
        let on_line = big_lines(&device);
        let biases = Indices::new(LINE_CLASS, 3, &device).look_up(self.weights.matrix(layout.line_bias));
        let [in_favour, against] = [0, 1].map(|side| {
            let bias = biases.clone().narrow(1, side * width, width).unsqueeze();
            relu(on_line.clone().matmul(encoded[side].clone()) + bias)
        });
        let context = on_line.swap_dims(1, 2).matmul(in_favour - against) * LINE_WEIGHT;
        let roles =
            self.inputs.roles.look_up(self.weights.matrix(layout.role)).reshape([self.count, 9, width]);
        (encoded[2].clone() + roles + context).clamp(-STATE_LIMIT, STATE_LIMIT)
    }

    fn exchange(&self, states: Tensor<3>, round: &Round, gates: &[Tensor<3>; 2]) -> Tensor<3> {
        // By position, board, cell and lane.
        let [onward, backward] =
            gates.clone().map(|gates| gates.reshape([self.count, 9, 9, self.layout.width]));
        let messages = (onward + backward.swap_dims(1, 2)) * states.clone().unsqueeze_dim(1);
        let factor = |inputs, layer| self.dense(inputs, layer).clamp(-FACTOR_LIMIT, FACTOR_LIMIT);
        let change =
            factor(states.clone(), round.own) * factor(messages.sum_dim(2).squeeze_dim(2), round.heard);
        (states + change * self.inputs.open.clone()).clamp(-STATE_LIMIT, STATE_LIMIT)
    }
}
