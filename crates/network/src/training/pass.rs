//! The pass on burn's tensors.

use std::sync::Arc;

use burn::Tensor;
use burn::module::{Module, ModuleMapper, Param, ParamId};

use super::Inputs;
use crate::design::{Forward, Pass};
use crate::layers::{BigLines, Encoder, Heads, Round};

/// What a network makes of some positions. The moves are those of [`Inputs`].
pub(crate) struct Outputs {
    /// A row for each move: the logarithm of its prior.
    pub(crate) log_policy: Tensor<2>,
    /// A row for each position: the logits of a win, a draw and a loss.
    pub(crate) value_logits: Tensor<2>,
    /// A row for each move: the logit of its score, if the architecture learns scores.
    pub(crate) score_logits: Option<Tensor<2>>,
    pub(crate) hints: Option<Hints>,
}

/// The outputs that are made for the search.
pub(crate) struct Hints {
    /// A row for each position: the logit of the size of its value's error.
    pub(crate) doubt_logits: Tensor<2>,
    /// A row for each move: the logarithm of its share in the optimistic policy.
    pub(crate) log_optimistic: Tensor<2>,
}

/// Runs the layers on some positions. States have nine rows for each position.
pub(crate) struct FloatPass {
    pub(crate) inputs: Arc<Inputs>,
    /// The tables of the encoders that have run already, by the id of their first parameter.
    pub(super) encoded: Vec<(ParamId, Vec<Tensor<2>>)>,
}

impl Pass for FloatPass {
    type Table = Tensor<2>;
    type States = Tensor<2>;
    type Output = Outputs;

    fn encode(&mut self, encoder: &Encoder) -> Vec<Tensor<2>> {
        if let Some((_, tables)) = self.encoded.iter().find(|(id, _)| *id == encoder.hidden[0].tensor.id) {
            return tables.clone();
        }
        let hidden =
            encoder.last_hidden(self.inputs.has_kernels, self.inputs.encoder_inputs(encoder.subject));
        encoder.outputs.iter().map(|output| self.inputs.linear(&hidden, &output.val())).collect()
    }

    fn big_lines(&mut self, layer: &BigLines, boards: &[Tensor<2>]) -> Tensor<2> {
        layer.forward(&self.inputs, boards)
    }

    fn round(&mut self, layer: &Round, states: &Tensor<2>, gates: &[Tensor<2>]) -> Tensor<2> {
        let messages = self.inputs.gated_sum(states, &gates[0], &gates[1]);
        self.inputs.dense_product(states, &messages, layer)
    }

    fn heads(&mut self, layer: &Heads, states: &Tensor<2>, cells: &Tensor<2>) -> Outputs {
        layer.forward(&self.inputs, states, cells)
    }
}

/// A copy of `module` whose parameters are `weights`, by their ids.
pub(super) fn bind<M: Module>(module: &M, weights: &[Tensor<2>]) -> M {
    struct Binder<'a>(&'a [Tensor<2>]);

    impl ModuleMapper for Binder<'_> {
        fn map_float<const D: usize>(&mut self, param: Param<Tensor<D>>) -> Param<Tensor<D>> {
            let matrix = self.0[param.id.val() as usize].clone();
            Param::initialized(param.id, Tensor::from_dispatch(matrix.into_dispatch()))
        }
    }
    module.clone().map(&mut Binder(weights))
}

/// The module of any architecture.
pub(crate) trait FloatModule: Send + Sync {
    fn run(&self, weights: &[Tensor<2>], pass: FloatPass) -> Outputs;
}

impl<M: Module + Sync + Forward<FloatPass>> FloatModule for M {
    fn run(&self, weights: &[Tensor<2>], mut pass: FloatPass) -> Outputs {
        bind(self, weights).forward(&mut pass)
    }
}
