//! A model's weights in the form that play needs: the encoders as tables, and everything in integers.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;

use super::features::CATALOGUE;
use super::headroom::{Headroom, Sum};
use super::layout::{
    EncoderLayout, FACTOR_LIMIT, HEAD_WIDTH, LINE_WEIGHT, Layout, ROUNDS, STATE_LIMIT, WIDTHS,
};
use crate::Matrix;
use crate::math::{DotRow, FRACTION_STEPS, STEPS_IN_ONE, Strip, StripMatrix};

/// The strips in the longest row that a cell can have.
pub(super) const CELL_STRIPS: usize =
    (HEAD_WIDTH + 2 * ROUNDS[ROUNDS.len() - 1] * WIDTHS[WIDTHS.len() - 1]) / 16;

/// The integer steps in a state of 1. States span all of 16 bits, so sums stop them at their limit.
/// The pooled state has `STEPS_IN_ONE`, which leaves it room for nine of them.
pub(super) const STATE_STEPS: f32 = FRACTION_STEPS / STATE_LIMIT;
/// The integer steps in a factor of 1. Factors span all of 16 bits, so sums stop them at their limit.
const FACTOR_STEPS: f32 = FRACTION_STEPS / FACTOR_LIMIT;

/// One round's matrices.
pub(super) struct BakedRound {
    pub(super) own: StripMatrix,
    pub(super) heard: StripMatrix,
}

/// What all evaluators of one model share. [`Layout`] says what each part is for.
pub(super) struct Baked {
    pub(super) layout: Layout,
    pub(super) headroom: Headroom,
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

/// The outputs of both encoders, in floats.
pub(super) struct Encoded {
    boards: Vec<f32>,
    cells: Vec<f32>,
    /// The size of the largest number in each column of `cells`.
    largest: Vec<f32>,
}

impl Encoded {
    pub(super) fn new(layout: &Layout, weights: &[f32]) -> Encoded {
        let cells = encode(&layout.cells, &CATALOGUE.cell_inputs, weights);
        let mut largest = vec![1e-6f32; HEAD_WIDTH + 2 * layout.rounds.len() * layout.width];
        for row in cells.chunks(largest.len()) {
            zip(&mut largest, row).for_each(|(most, number)| *most = most.max(number.abs()));
        }
        Encoded { boards: encode(&layout.boards, &CATALOGUE.board_inputs, weights), cells, largest }
    }
}

/// `table` in integers, with these steps in 1 for each column.
fn quantised_table(table: &[f32], steps: &[f32]) -> Vec<Strip> {
    let mut strips = Vec::with_capacity(table.len() / 16 + CELL_STRIPS);
    let mut in_steps = Vec::new();
    for row in table.chunks(steps.len()) {
        in_steps.clear();
        in_steps.extend(zip(row, steps).map(|(number, steps)| number * steps));
        strips.extend(Strip::quantised(&in_steps, 1.0));
    }
    strips
}

fn scaled(floats: &[f32], factor: f32) -> Vec<f32> {
    floats.iter().map(|number| number * factor).collect()
}

/// The layer that makes a factor. A step of each of its inputs stands for so many `units` of a state's step.
fn factor_matrix([matrix, bias]: [Matrix; 2], units: &[f32], weights: &[f32]) -> StripMatrix {
    let rows = zip(weights[matrix.range()].chunks(matrix.columns), units);
    let matrix = rows.flat_map(|(row, unit)| scaled(row, unit * FACTOR_STEPS / STATE_STEPS));
    StripMatrix::new(&Vec::from_iter(matrix), &scaled(&weights[bias.range()], FACTOR_STEPS))
}

impl Baked {
    pub(super) fn new(layout: Layout, weights: &[f32], encoded: &Encoded, headroom: Headroom) -> Baked {
        let width = layout.width;
        let first_steps = STATE_STEPS / headroom.factor(Sum::FirstState);
        let move_steps = STEPS_IN_ONE / headroom.factor(Sum::MoveState);
        let value_steps = STEPS_IN_ONE / headroom.factor(Sum::ValueHidden);
        let floats = |matrix: Matrix| &weights[matrix.range()];
        let strips = |matrix: Matrix, steps: f32| Strip::quantised(floats(matrix), steps).collect();
        let head_matrix = |matrix: Matrix, factor: f32| {
            StripMatrix::new(&scaled(floats(matrix), factor), &[0.0; HEAD_WIDTH])
        };

        // A lane's gates are fractions of the most that two can add up to, and the next matrix makes up for that.
        let mut cell_steps = vec![move_steps; HEAD_WIDTH];
        let mut rounds = Vec::new();
        for (round, gates) in zip(&layout.rounds, encoded.largest[HEAD_WIDTH..].chunks(2 * width)) {
            let room = headroom.factor(Sum::Heard(rounds.len()));
            let units = Vec::from_iter((0..width).map(|lane| room * (gates[lane] + gates[width + lane])));
            cell_steps.extend(units.repeat(2).iter().map(|unit| FRACTION_STEPS / unit));
            rounds.push(BakedRound {
                own: factor_matrix(round.own, &vec![1.0; width], weights),
                heard: factor_matrix(round.heard, &units, weights),
            });
        }
        let mut cells = quantised_table(&encoded.cells, &cell_steps);
        cells.resize(cells.len() + CELL_STRIPS, Strip::default());
        let board_steps = [vec![LINE_WEIGHT * first_steps; 2 * width], vec![first_steps; width]].concat();
        let value_rows = floats(layout.value_logits).chunks(HEAD_WIDTH);
        Baked {
            boards: quantised_table(&encoded.boards, &board_steps),
            cells,
            cell_strips: cell_steps.len() / 16,
            line_bias: strips(layout.line_bias, LINE_WEIGHT * first_steps),
            role: strips(layout.role, first_steps),
            rounds,
            move_source: head_matrix(layout.move_source, move_steps / STATE_STEPS),
            move_target: head_matrix(layout.move_target, move_steps / STATE_STEPS),
            move_global: head_matrix(layout.move_global, move_steps / STEPS_IN_ONE),
            move_tag: strips(layout.move_tag, move_steps),
            move_logit: DotRow::new(&floats(layout.move_logits)[..HEAD_WIDTH], move_steps),
            value_global: StripMatrix::new(
                &scaled(floats(layout.value_global), value_steps / STEPS_IN_ONE),
                &scaled(floats(layout.value_bias), value_steps),
            ),
            value_moves: head_matrix(layout.value_moves, value_steps / move_steps),
            value_logits: value_rows.map(|row| DotRow::new(row, value_steps)).collect(),
            layout,
            headroom,
        }
    }
}
