//! An architecture for tests, with a layer that has no kernel: the boards attend to each other, in burn's operations alone.

use burn::module::Module;
use burn::tensor::activation::softmax;
use serde::Serialize;

use crate::Evaluator;
use crate::design::{Design, Dimension, Forward, Pass, WIDTH};
use crate::layers::{BigLines, Encoder, HEAD_WIDTH, Heads};
use crate::parameter::{Parameter, Parameters};
use crate::training::{FloatPass, Outputs, float_evaluator};

#[derive(Module, Debug, Serialize)]
pub(crate) struct Attention {
    boards: Encoder,
    cells: Encoder,
    lines: BigLines,
    query_key_value: [Parameter; 3],
    heads: Heads,
}

impl Design for Attention {
    const NAME: &'static str = "attention-1";
    const DIMENSIONS: &'static [Dimension] = &[WIDTH];

    fn new(parameters: &mut Parameters, dimensions: &[usize]) -> Attention {
        let width = dimensions[0];
        Attention {
            boards: Encoder::of_boards(parameters, &[64], &[width; 3]),
            cells: Encoder::of_cells(parameters, &[32], &[HEAD_WIDTH]),
            lines: BigLines::new(parameters, width),
            query_key_value: [(); 3].map(|()| parameters.dense(width, width)),
            heads: Heads::new(parameters, width),
        }
    }

    fn evaluator(dimensions: &[usize], weights: &[f32]) -> Box<dyn Evaluator> {
        float_evaluator::<Attention>(dimensions, weights)
    }
}

impl Forward<FloatPass> for Attention {
    fn forward(&self, pass: &mut FloatPass) -> Outputs {
        let [boards, cells] = [&self.boards, &self.cells].map(|encoder| pass.encode(encoder));
        let states = pass.big_lines(&self.lines, &boards);
        let [rows, width] = states.dims();
        let project =
            |weights: &Parameter| states.clone().matmul(weights.val()).reshape([rows / 9, 9, width]);
        let [query, key, value] = self.query_key_value.each_ref().map(project);
        let shares = softmax(query.matmul(key.transpose()) / (width as f32).sqrt(), 2);
        pass.heads(&self.heads, &(states + shares.matmul(value).reshape([rows, width])), &cells[0])
    }
}
