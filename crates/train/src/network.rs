//! The network and its loss, in burn. This is the definition that the faster passes are held to.

use burn::tensor::activation::{log_softmax, relu};
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};
use uttt_engine::network::{
    Features, GATES, LINE_CLASS, LINES, Layout, MOVE_WIDTH, Matrix, PLACE_CLASS, POOL, shapes,
};

use crate::batch::Batch;

/// The parameters, in the order of their layout.
pub(crate) struct Net {
    pub(crate) weights: Tensor<1>,
}

/// What a network makes of some positions.
pub(crate) struct Logits {
    /// One for each legal move of each position.
    pub(crate) moves: Tensor<1>,
    /// For each position, those of a win, a draw and a loss.
    pub(crate) value: Tensor<2>,
}

/// A tensor of `values`, row by row.
pub(crate) fn tensor<const D: usize>(values: Vec<f32>, shape: [usize; D], device: &Device) -> Tensor<D> {
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// A tensor's values, row by row.
pub(crate) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("our tensors hold f32")
}

fn indices(values: impl IntoIterator<Item = usize>, device: &Device) -> Tensor<1, Int> {
    let values: Vec<i32> = values.into_iter().map(|value| value as i32).collect();
    let shape = [values.len()];
    Tensor::from_data(TensorData::new(values, shape), device)
}

/// The network's inputs as tensors. Most say which row of a matrix belongs to each board, cell or move.
#[derive(Clone)]
pub(crate) struct Inputs {
    shapes: Tensor<1, Int>,
    roles: Tensor<1, Int>,
    kinds: Tensor<1, Int>,
    open: Tensor<3>,
    /// For each legal move: its position, its own board, the board it sends to, its cell's kind, and its tag.
    moves: [Tensor<1, Int>; 5],
}

impl Inputs {
    pub(crate) fn new(all: &[Features], device: &Device) -> Inputs {
        let boards = || all.iter().flat_map(|features| (0..9).map(move |board| (features, board)));
        let moves = all.iter().enumerate().flat_map(|(owner, features)| {
            features.moves().iter().map(move |each| {
                let board = each.mv.board();
                let cell = each.mv.cell();
                [owner, 9 * owner + board, 9 * owner + cell, features.kind(board, cell), each.tag_number()]
            })
        });
        let moves: Vec<[usize; 5]> = moves.collect();
        let open = boards().map(|(features, board)| f32::from(features.open >> board & 1)).collect();
        Inputs {
            shapes: indices(boards().map(|(features, board)| features.shapes[board].into()), device),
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

impl Net {
    pub(crate) fn new(weights: &[f32], device: &Device) -> Net {
        let weights = tensor(weights.to_vec(), [weights.len()], device);
        Net { weights: if device.is_autodiff() { weights.require_grad() } else { weights } }
    }

    fn matrix(&self, matrix: Matrix) -> Tensor<2> {
        self.weights.clone().slice(matrix.range()).reshape([matrix.rows, matrix.columns])
    }

    /// The encoder's output for every shape.
    pub(crate) fn table(&self, layout: &Layout) -> Tensor<2> {
        let dense = |input: Tensor<2>, [weights, bias]: [Matrix; 2]| {
            input.matmul(self.matrix(weights)) + self.matrix(bias)
        };
        let shape = [shapes().len(), shapes()[0].len()];
        let traits = tensor(shapes().as_flattened().to_vec(), shape, &self.weights.device());
        dense(relu(dense(traits, layout.encoder_hidden)), layout.encoder_output)
    }

    /// The network after its encoder.
    pub(crate) fn logits(&self, layout: &Layout, table: Tensor<2>, inputs: Inputs) -> Logits {
        let count = inputs.open.dims()[0];
        let width = layout.width;
        let pool = |states: Tensor<3>| states.sum_dim(1).reshape([count, width]) * POOL;
        let mut states = self.first_states(layout, table, &inputs);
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

    fn first_states(&self, layout: &Layout, table: Tensor<2>, inputs: &Inputs) -> Tensor<3> {
        let count = inputs.open.dims()[0];
        let width = layout.width;
        let device = table.device();
        let encoded = table.select(0, inputs.shapes.clone()).reshape([count, 9, 2 * width]);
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

fn sum_by_owner<const D: usize>(terms: Tensor<D>, owners: &Tensor<1, Int>, shape: [usize; D]) -> Tensor<D> {
    Tensor::zeros(shape, &terms.device()).select_assign(0, owners.clone(), terms, IndexingUpdateOp::Add)
}

/// Each move's probability among those of its position.
fn softmax_by_owner(logits: Tensor<1>, owners: &Tensor<1, Int>, count: usize) -> Tensor<1> {
    let total = |terms: Tensor<1>| sum_by_owner(terms, owners, [count]).select(0, owners.clone());
    // This soft maximum is within 16 × ln 81 of the true one, which keeps exp in range.
    let top = total((logits.clone() / 16.0).exp()).log() * 16.0;
    let weights = (logits - top).exp();
    weights.clone() / total(weights)
}

impl Logits {
    /// The mean cross-entropies of the policy and of the value.
    pub(crate) fn losses(self, batch: &Batch) -> (Tensor<1>, Tensor<1>) {
        let device = self.moves.device();
        let count = batch.features.len();
        let moves = batch.owners.len();
        let owners = Tensor::<1, Int>::from_data(TensorData::new(batch.owners.clone(), [moves]), &device);
        // The cross-entropy is log Σ exp(logit) − Σ target × logit. Taking the second sum inside keeps exp in range.
        let expected = sum_by_owner(
            self.moves.clone() * tensor(batch.policy.clone(), [moves], &device),
            &owners,
            [count],
        );
        let policy = sum_by_owner((self.moves - expected.select(0, owners.clone())).exp(), &owners, [count]);
        let value = log_softmax(self.value, 1) * tensor(batch.wdl.clone(), [count, 3], &device);
        (policy.log().mean(), value.sum() / -(count as f32))
    }
}

#[cfg(test)]
mod tests {
    use uttt_engine::{Model, Size};
    use uttt_game::{Position, Rng, Rules, Verdict};

    use super::*;
    use crate::replay::Sample;

    fn batch_of(position: &Position) -> Batch {
        let weights: Vec<u8> = (1..=position.legal_moves().len() as u8).collect();
        Batch::new(&[Sample { position, wdl: Verdict::Win.into(), weights: &weights }])
    }

    #[test]
    fn only_legal_moves_have_logits() {
        let model = Model::random(Rules::Standard, Size::SMALLEST, &mut Rng::new(1));
        let device = Device::flex();
        let net = Net::new(model.weights(), &device);
        let layout = Layout::new(model.size());
        for position in Position::random_walk(Rules::Standard, Rng::new(1)).take(60) {
            let batch = batch_of(&position);
            assert!(batch.features[0].moves().iter().map(|each| each.mv).eq(position.legal_moves()));
            let logits = net.logits(&layout, net.table(&layout), Inputs::new(&batch.features, &device));
            assert_eq!(logits.moves.dims(), [position.legal_moves().len()]);
        }
    }

    #[test]
    fn the_policy_loss_is_the_cross_entropy_and_one_legal_move_costs_nothing() {
        for count in [81, 9, 1] {
            let mut walk = Position::random_walk(Rules::Standard, Rng::new(1));
            let batch = batch_of(&walk.find(|position| position.legal_moves().len() == count).unwrap());
            let device = Device::flex().autodiff();
            let moves = tensor(vec![300.0; count], [count], &device).require_grad();
            let (loss, _) =
                Logits { moves: moves.clone(), value: Tensor::zeros([1, 3], &device) }.losses(&batch);
            assert!((values(loss.clone())[0] - (count as f32).ln()).abs() < 1e-3);
            let slopes = values(moves.grad(&loss.backward()).unwrap());
            assert!(
                slopes
                    .iter()
                    .zip(&batch.policy)
                    .all(|(slope, target)| (slope + target - 1.0 / count as f32).abs() < 1e-4)
            );
        }
    }
}
