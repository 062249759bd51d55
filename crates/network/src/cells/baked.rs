//! A model's weights in the form that play needs: the encoders as tables, and everything in integers.

use std::iter::zip;

use super::features::CATALOGUE;
use super::layout::{EncoderLayout, FACTOR_LIMIT, HEAD_WIDTH, LINE_WEIGHT, Layout, ROUNDS, WIDTHS};
use crate::Matrix;
use crate::math::{DotRow, FRACTION_STEPS, STEPS_IN_ONE, Strip, StripMatrix};

/// The strips in the longest row that a cell can have.
pub(super) const CELL_STRIPS: usize =
    (HEAD_WIDTH + 2 * ROUNDS[ROUNDS.len() - 1] * WIDTHS[WIDTHS.len() - 1]) / 16;

/// One round's matrices. Their outputs span all of 16 bits, so that narrowing stops them at [`FACTOR_LIMIT`].
pub(super) struct BakedRound {
    pub(super) own: StripMatrix,
    pub(super) heard: StripMatrix,
}

/// What all evaluators of one model share. [`Layout`] says what each part is for.
pub(super) struct Baked {
    pub(super) layout: Layout,
    /// A row for each profile.
    pub(super) boards: Vec<Strip>,
    /// A row for each class, and then zeros, so that [`CELL_STRIPS`] can be read from the start of any.
    pub(super) cells: Vec<Strip>,
    /// The strips in each of those rows.
    pub(super) cell_strips: usize,
    pub(super) line_bias: Vec<Strip>,
    pub(super) role: Vec<Strip>,
    pub(super) rounds: Vec<BakedRound>,
    pub(super) move_source: StripMatrix,
    pub(super) move_target: StripMatrix,
    pub(super) move_global: StripMatrix,
    pub(super) move_tag: Vec<Strip>,
    pub(super) move_logit: DotRow,
    pub(super) value_global: StripMatrix,
    pub(super) value_moves: StripMatrix,
    pub(super) value_logits: Vec<DotRow>,
}

/// Appends the product of `inputs` and `matrix` to `outputs`.
fn append_product(inputs: &[f32], matrix: Matrix, weights: &[f32], outputs: &mut Vec<f32>) {
    let start = outputs.len();
    outputs.resize(start + matrix.columns, 0.0);
    for (input, row) in zip(inputs, weights[matrix.range()].chunks(matrix.columns)) {
        // No input is negative, and this is the ReLU of the hidden ones.
        if *input > 0.0 {
            zip(&mut outputs[start..], row).for_each(|(output, weight)| *output += input * weight);
        }
    }
}

/// The outputs of an encoder for all of its `inputs`, row by row.
fn encode(encoder: &EncoderLayout, inputs: &[f32], weights: &[f32]) -> Vec<f32> {
    let mut table = Vec::new();
    let mut hidden = Vec::new();
    for inputs in inputs.chunks(encoder.hidden.rows) {
        hidden.clear();
        append_product(inputs, encoder.hidden, weights, &mut hidden);
        encoder.outputs.iter().for_each(|&output| append_product(&hidden, output, weights, &mut table));
    }
    table
}

/// `table` in integers, with these steps in 1 for each column.
fn quantised_table(mut table: Vec<f32>, steps: &[f32]) -> Vec<Strip> {
    for row in table.chunks_mut(steps.len()) {
        zip(row, steps).for_each(|(number, steps)| *number *= steps);
    }
    Strip::quantised(&table, 1.0).collect()
}

impl Baked {
    pub(super) fn new(layout: Layout, weights: &[f32]) -> Baked {
        let width = layout.width;
        let floats = |matrix: Matrix| &weights[matrix.range()];
        let strips =
            |matrix: Matrix, factor: f32| Strip::quantised(floats(matrix), factor * STEPS_IN_ONE).collect();
        let unbiased = |matrix: Matrix| StripMatrix::new(floats(matrix), &[0.0; HEAD_WIDTH]);

        let board_steps = [vec![LINE_WEIGHT * STEPS_IN_ONE; 2 * width], vec![STEPS_IN_ONE; width]].concat();
        let cells = encode(&layout.cells, &CATALOGUE.cell_inputs, weights);
        let mut largest = vec![1e-6f32; HEAD_WIDTH + 2 * layout.rounds.len() * width];
        for row in cells.chunks(largest.len()) {
            zip(&mut largest, row).for_each(|(most, number)| *most = most.max(number.abs()));
        }

        // A lane's gates are fractions of the most that they can add up to, and the next matrix makes up for that.
        let stretch = FRACTION_STEPS / STEPS_IN_ONE / FACTOR_LIMIT;
        let stretched = |[matrix, bias]: [Matrix; 2], units: &[f32]| {
            let rows = zip(floats(matrix).chunks(width), units);
            let matrix = rows.flat_map(|(row, unit)| row.iter().map(move |weight| weight * unit * stretch));
            StripMatrix::new(
                &Vec::from_iter(matrix),
                &Vec::from_iter(floats(bias).iter().map(|bias| bias * stretch)),
            )
        };
        let mut cell_steps = vec![STEPS_IN_ONE; HEAD_WIDTH];
        let mut rounds = Vec::new();
        for (round, gates) in zip(&layout.rounds, largest[HEAD_WIDTH..].chunks(2 * width)) {
            let units = Vec::from_iter((0..width).map(|lane| gates[lane] + gates[width + lane]));
            cell_steps.extend(units.repeat(2).iter().map(|unit| FRACTION_STEPS / unit));
            rounds.push(BakedRound {
                own: stretched(round.own, &vec![1.0; width]),
                heard: stretched(round.heard, &units),
            });
        }

        Baked {
            boards: quantised_table(encode(&layout.boards, &CATALOGUE.board_inputs, weights), &board_steps),
            cells: [quantised_table(cells, &cell_steps), vec![Strip::default(); CELL_STRIPS]].concat(),
            cell_strips: cell_steps.len() / 16,
            line_bias: strips(layout.line_bias, LINE_WEIGHT),
            role: strips(layout.role, 1.0),
            rounds,
            move_source: unbiased(layout.move_source),
            move_target: unbiased(layout.move_target),
            move_global: unbiased(layout.move_global),
            move_tag: strips(layout.move_tag, 1.0),
            move_logit: DotRow::new(&floats(layout.move_logits)[..HEAD_WIDTH]),
            value_global: StripMatrix::new(floats(layout.value_global), floats(layout.value_bias)),
            value_moves: unbiased(layout.value_moves),
            value_logits: floats(layout.value_logits).chunks(HEAD_WIDTH).map(DotRow::new).collect(),
            layout,
        }
    }
}
