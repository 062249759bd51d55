//! The network and its loss, in burn.

use burn::module::{Module, Param, ParamId};
use burn::tensor::activation::{log_softmax, relu};
use burn::tensor::{Device, IndexingUpdateOp, Int, Tensor, TensorData};
use uttt_engine::Model;
use uttt_engine::network::{HEADS, INPUTS, Layer, VALUE_HEADS, VALUE_WIDTH};
use uttt_game::Rules;

use crate::batch::Batch;

/// The parameters. Biases are matrices of one row.
#[derive(Module, Debug)]
pub(crate) struct Net {
    /// A row for each input, and then the bias.
    pub(crate) input: Param<Tensor<2>>,
    head_weights: Param<Tensor<2>>,
    head_bias: Param<Tensor<2>>,
    value_weights: Param<Tensor<2>>,
    value_bias: Param<Tensor<2>>,
}

/// A matrix of `values`, row by row.
pub(crate) fn matrix(values: Vec<f32>, rows: usize, device: &Device) -> Tensor<2> {
    let columns = values.len() / rows;
    Tensor::from_data(TensorData::new(values, [rows, columns]), device)
}

/// A tensor's values, row by row.
pub(crate) fn values<const D: usize>(tensor: Tensor<D>) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("our tensors hold f32")
}

impl Net {
    pub(crate) fn new(model: &Model, device: &Device) -> Net {
        let [input, heads, value] = model.layers().clone();
        // The optimiser's saved state finds its parameters by these ids.
        let param = |id: u64, values: Vec<f32>, rows: usize| {
            let tensor = matrix(values, rows, device);
            Param::initialized(
                ParamId::from(id),
                if device.is_autodiff() { tensor.require_grad() } else { tensor },
            )
        };
        Net {
            input: param(1, [input.weights, input.bias].concat(), INPUTS + 1),
            head_weights: param(2, heads.weights, model.hidden()),
            head_bias: param(3, heads.bias, 1),
            value_weights: param(4, value.weights, VALUE_WIDTH),
            value_bias: param(5, value.bias, 1),
        }
    }

    pub(crate) fn to_model(&self, rules: Rules) -> Result<Model, &'static str> {
        let mut weights = values(self.input.val());
        let bias = weights.split_off(weights.len() / (INPUTS + 1) * INPUTS);
        let layer = |weights: &Param<Tensor<2>>, bias: &Param<Tensor<2>>| Layer {
            weights: values(weights.val()),
            bias: values(bias.val()),
        };
        Model::new(
            rules,
            [
                Layer { weights, bias },
                layer(&self.head_weights, &self.head_bias),
                layer(&self.value_weights, &self.value_bias),
            ],
        )
    }

    /// The heads, from the first layer's sums.
    pub(crate) fn heads(&self, sums: Tensor<2>) -> Tensor<2> {
        relu(sums).matmul(self.head_weights.val()) + self.head_bias.val()
    }

    /// The logits of a win, a draw and a loss.
    pub(crate) fn value_logits(&self, heads: Tensor<2>) -> Tensor<2> {
        relu(heads.narrow(1, VALUE_HEADS, VALUE_WIDTH)).matmul(self.value_weights.val())
            + self.value_bias.val()
    }

    /// The mean cross-entropies of the policy and of the value.
    pub(crate) fn losses(&self, heads: Tensor<2>, batch: &Batch) -> (Tensor<1>, Tensor<1>) {
        let (device, samples, moves) = (heads.device(), batch.len(), batch.owners.len());
        let indices = |values: &[i32]| {
            Tensor::<1, Int>::from_data(TensorData::new(values.to_vec(), [values.len()]), &device)
        };
        let owners = indices(&batch.owners);
        let sum_by_sample = |terms: Tensor<1>| {
            Tensor::zeros([samples], &device).select_assign(0, owners.clone(), terms, IndexingUpdateOp::Add)
        };

        let terms = heads.clone().reshape([samples * HEADS]).select(0, indices(&batch.heads));
        let logits = terms.reshape([moves, 2]).sum_dim(1).reshape([moves]);
        // The cross-entropy is log Σ exp(logit) − Σ target × logit. Taking the second sum inside keeps exp in range.
        let expected = sum_by_sample(
            logits.clone() * Tensor::from_data(TensorData::new(batch.policy.clone(), [moves]), &device),
        );
        let policy = sum_by_sample((logits - expected.select(0, owners.clone())).exp()).log().mean();

        let value = log_softmax(self.value_logits(heads), 1) * matrix(batch.wdl.clone(), samples, &device);
        (policy, value.sum() / -(samples as f32))
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Game, Position, Rng, Symmetry, Verdict};

    use super::*;
    use crate::replay::Sample;
    use crate::sparse;

    fn net() -> Net {
        Net::new(&Model::random(Rules::Standard, 64, &mut Rng::new(1)), &Device::flex().autodiff())
    }

    fn batch_of(positions: &[Position]) -> Batch {
        let mut batch = Batch::default();
        for position in positions {
            let weights: Vec<u8> = (1..=position.legal_moves().len() as u8).collect();
            batch.push(Sample { position, wdl: Verdict::Win.into(), weights: &weights }, Symmetry::ALL[0]);
        }
        batch
    }

    /// The policy loss, and the gradient of both losses, for these heads.
    fn loss_and_gradient(heads: Vec<f32>, batch: &Batch) -> (f32, Vec<f32>) {
        let heads = matrix(heads, batch.len(), &Device::flex().autodiff()).require_grad();
        let (policy, value) = net().losses(heads.clone(), batch);
        (values(policy.clone())[0], values(heads.grad(&(policy + value).backward()).unwrap()))
    }

    #[test]
    fn an_illegal_moves_logit_changes_neither_loss_nor_gradient() {
        let (mut rng, position) = (Rng::new(2), *Game::parse(Rules::Standard, "e5").unwrap().position());
        let (batch, heads): (_, Vec<f32>) = (batch_of(&[position]), (0..HEADS).map(|_| rng.unit()).collect());
        let with_change = |square: usize| {
            let mut heads = heads.clone();
            heads[square] += 50.0;
            loss_and_gradient(heads, &batch)
        };
        for square in 0..81u8 {
            let is_legal = position.legal_moves().contains(square.try_into().unwrap());
            assert_eq!(with_change(square.into()) != loss_and_gradient(heads.clone(), &batch), is_legal);
        }
    }

    #[test]
    fn the_policy_loss_is_the_cross_entropy_and_one_legal_move_costs_nothing() {
        let (mut rng, mut position) = (Rng::new(1), Position::new(Rules::Standard));
        let uniform = loss_and_gradient(vec![0.3; HEADS], &batch_of(&[position])).0;
        assert!((uniform - 81f32.ln()).abs() < 1e-4);
        while position.legal_moves().len() != 1 {
            position =
                position.random_move(&mut rng).map_or(Position::new(Rules::Standard), |mv| position.play(mv));
        }
        let (loss, gradient) = loss_and_gradient(vec![300.0; HEADS], &batch_of(&[position]));
        assert!(loss == 0.0 && gradient.iter().all(|slope| slope.is_finite()));
    }

    #[test]
    fn the_sparse_first_layer_matches_burns_dense_one() {
        let game = Game::parse(Rules::Standard, "e5 d4 b2 e4 e2 e6").unwrap();
        let (net, batch) = (net(), batch_of(&game.steps().map(|(position, _)| position).collect::<Vec<_>>()));
        let device = Device::flex().autodiff();
        let dense = crate::reference::dense_inputs(batch.inputs(), &device).matmul(net.input.val());
        let sums =
            matrix(sparse::forward(&values(net.input.val()), &batch), batch.len(), &device).require_grad();
        let backward = |sums: Tensor<2>| {
            let (policy, value) = net.losses(net.heads(sums), &batch);
            (policy + value).backward()
        };
        let ours = sparse::backward(&values(sums.grad(&backward(sums.clone())).unwrap()), &batch);
        let burns = values(net.input.val().grad(&backward(dense)).unwrap());
        assert!(burns.iter().any(|slope| slope.abs() > 1e-3));
        assert!(
            ours.len() == burns.len()
                && ours.iter().zip(burns).all(|(ours, burns)| (ours - burns).abs() < 1e-6)
        );
    }
}
