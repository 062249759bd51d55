//! The network in burn. This is the definition that the faster passes are held to.

use burn::tensor::activation::relu;
use burn::tensor::{Device, Int, Tensor};
use uttt_game::Position;
use uttt_game::tactics::TaggedMoves;

use super::features::{Features, LINE_CLASS, LINES, PLACE_CLASS, tag_number};
use super::forward::{POOL, Parameters};
use super::fused::{FlatLogits, FusedPass};
use super::layout::{GATES, Layout, MOVE_WIDTH};
use super::patterns::profiles;
use crate::Matrix;
use crate::training::{Definition, Logits, Loss, Weights, indices, sum_by_owner, tensor, values};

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
        let layers = Layers { layout: self.layout.clone(), weights };
        let table = layers.table();
        Box::new(move || layers.logits(table.clone(), inputs.clone()))
    }

    /// burn runs the encoder before the fused pass, and the loss after it.
    fn cpu_gradient(&mut self, weights: &[f32], positions: &[Position], loss: Loss<'_>) -> Vec<f32> {
        let device = Device::flex().autodiff();
        let layers = Layers { layout: self.layout.clone(), weights: Weights::new(weights, &device) };
        let table = layers.table();
        let parameters = Parameters { layout: &self.layout, weights, table: &values(table.clone()) };
        let logits = self.fused.forward(parameters, positions);

        let move_count = logits.moves.len();
        let moves = tensor(logits.moves, [move_count], &device).require_grad();
        let value = tensor(logits.value, [positions.len(), 3], &device).require_grad();
        let mut gradients = loss(Logits { moves: moves.clone(), value: value.clone() }).backward();
        let grad_logits = FlatLogits {
            moves: values(moves.grad_remove(&mut gradients).expect("the loss depends on the policy")),
            value: values(value.grad_remove(&mut gradients).expect("the loss depends on the value")),
        };

        let gradient = self.fused.backward(parameters, &grad_logits);
        let grad_table = tensor(gradient.table, table.dims(), &device);
        let grad_encoder = layers.weights.gradient((table * grad_table).sum());
        grad_encoder.into_iter().zip(gradient.weights).map(|(encoder, rest)| encoder + rest).collect()
    }
}

/// The network's inputs as tensors. Most say which row of a matrix belongs to each board, cell or move.
#[derive(Clone)]
struct Inputs {
    profiles: Tensor<1, Int>,
    roles: Tensor<1, Int>,
    kinds: Tensor<1, Int>,
    open: Tensor<3>,
    /// For each legal move: its position, its own board, the board it sends to, its cell's kind, and its tag.
    moves: [Tensor<1, Int>; 5],
}

impl Inputs {
    fn new(positions: &[Position], device: &Device) -> Inputs {
        let all: Vec<Features> = positions.iter().map(Features::new).collect();
        let boards = || all.iter().flat_map(|features| (0..9).map(move |board| (features, board)));
        let mut moves: Vec<[usize; 5]> = Vec::new();
        for (owner, (position, features)) in positions.iter().zip(&all).enumerate() {
            for &each in TaggedMoves::new(position).as_slice() {
                let board = each.mv.board();
                let cell = each.mv.cell();
                moves.push([
                    owner,
                    9 * owner + board,
                    9 * owner + cell,
                    features.kind(board, cell),
                    tag_number(each),
                ]);
            }
        }
        let open = boards().map(|(features, board)| f32::from(features.open >> board & 1)).collect();
        Inputs {
            profiles: indices(boards().map(|(features, board)| features.profiles[board].into()), device),
            roles: indices(boards().map(|(features, board)| features.role(board)), device),
            kinds: indices(
                boards().flat_map(|(features, board)| (0..9).map(move |cell| features.kind(board, cell))),
                device,
            ),
            open: tensor(open, [all.len(), 9, 1], device),
            moves: std::array::from_fn(|column| indices(moves.iter().map(|row| row[column]), device)),
        }
    }
}

/// The layers, with their weights.
struct Layers {
    layout: Layout,
    weights: Weights,
}

impl Layers {
    fn matrix(&self, matrix: Matrix) -> Tensor<2> {
        self.weights.matrix(matrix)
    }

    /// The encoder's output for every profile.
    fn table(&self) -> Tensor<2> {
        let dense = |input: Tensor<2>, [weights, bias]: [Matrix; 2]| {
            input.matmul(self.matrix(weights)) + self.matrix(bias)
        };
        let size = [profiles().len(), profiles()[0].len()];
        let traits = tensor(profiles().as_flattened().to_vec(), size, &self.weights.device());
        dense(relu(dense(traits, self.layout.encoder_hidden)), self.layout.encoder_output)
    }

    /// The network after its encoder.
    fn logits(&self, table: Tensor<2>, inputs: Inputs) -> Logits {
        let layout = &self.layout;
        let count = inputs.open.dims()[0];
        let width = layout.width;
        let pool = |states: Tensor<3>| states.sum_dim(1).reshape([count, width]) * POOL;
        let mut states = self.first_states(table, &inputs);
        for round in &layout.rounds {
            // By position, gate, hearing board and speaking board.
            let gates = |by_kind: Matrix| {
                self.matrix(by_kind)
                    .select(0, inputs.kinds.clone())
                    .reshape([count, 9, 9, GATES])
                    .permute([0, 3, 1, 2])
            };
            let by_gate = states.clone().reshape([count, 9, width / GATES, GATES]).permute([0, 3, 1, 2]);
            let messages = (gates(round.onward) + gates(round.backward).swap_dims(2, 3)).matmul(by_gate);
            let heard = states.clone() + messages.permute([0, 2, 3, 1]).reshape([count, 9, width]);
            let local = heard.reshape([9 * count, width]).matmul(self.matrix(round.local));
            let shared = pool(states.clone()).matmul(self.matrix(round.global)) + self.matrix(round.bias);
            let change = relu(local.reshape([count, 9, width]) + shared.unsqueeze_dim(1));
            states = states + change * inputs.open.clone();
        }

        let [owners, sources, targets, kinds, tags] = inputs.moves;
        let pooled = pool(states.clone());
        let states = states.reshape([9 * count, width]);
        let move_states = relu(
            states.clone().matmul(self.matrix(layout.move_source)).select(0, sources)
                + states.matmul(self.matrix(layout.move_target)).select(0, targets)
                + pooled.clone().matmul(self.matrix(layout.move_global)).select(0, owners.clone())
                + self.matrix(layout.move_kind).select(0, kinds)
                + self.matrix(layout.move_tag).select(0, tags),
        );
        let moves = move_states.clone().matmul(self.matrix(layout.move_logit).transpose());
        // The value looks ahead through the policy, but does not train it.
        let policy = softmax_by_owner(moves.clone().detach().squeeze_dim(1), &owners, count).unsqueeze_dim(1);
        let ahead = sum_by_owner(move_states * policy, &owners, [count, MOVE_WIDTH]);
        let hidden = pooled.matmul(self.matrix(layout.value_global))
            + ahead.matmul(self.matrix(layout.value_moves))
            + self.matrix(layout.value_bias);
        Logits {
            moves: moves.squeeze_dim(1),
            value: relu(hidden).matmul(self.matrix(layout.value_logits).transpose()),
        }
    }

    fn first_states(&self, table: Tensor<2>, inputs: &Inputs) -> Tensor<3> {
        let layout = &self.layout;
        let count = inputs.open.dims()[0];
        let width = layout.width;
        let device = table.device();
        let encoded = table.select(0, inputs.profiles.clone()).reshape([count, 9, 2 * width]);
        let on_line = LINES.iter().flat_map(|line| (0..9).map(|board| f32::from(line.contains(&board))));
        let on_line = tensor(on_line.collect(), [1, 8, 9], &device);
        let by_class = |matrix: Matrix, classes: &[usize]| {
            self.matrix(matrix).select(0, indices(classes.iter().copied(), &device)).unsqueeze::<3>()
        };
        let shares = encoded.clone().narrow(2, 0, width);
        let lines = relu(on_line.clone().matmul(shares) + by_class(layout.line_bias, &LINE_CLASS));
        let context = on_line.swap_dims(1, 2).matmul(lines) * by_class(layout.line_gain, &PLACE_CLASS);
        let roles = self.matrix(layout.role).select(0, inputs.roles.clone()).reshape([count, 9, width]);
        relu(encoded.narrow(2, width, width) + roles + context)
    }
}

/// Each move's probability among those of its position.
fn softmax_by_owner(logits: Tensor<1>, owners: &Tensor<1, Int>, count: usize) -> Tensor<1> {
    let total = |terms: Tensor<1>| sum_by_owner(terms, owners, [count]).select(0, owners.clone());
    // This soft maximum is within 16 × ln 81 of the true one, which keeps exp in range.
    let top = total((logits.clone() / 16.0).exp()).log() * 16.0;
    let weights = (logits - top).exp();
    weights.clone() / total(weights)
}
