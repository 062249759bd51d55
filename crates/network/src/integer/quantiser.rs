//! The pass that compiles a module into a program.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::iter::zip;
use std::rc::Rc;

use super::headroom::{Headroom, Saturation, probe_positions};
use super::program::{Instruction, IntegerEvaluator, IntegerTable, MAX_ROW, Program};
use crate::Evaluator;
use crate::design::{Design, Forward, Pass};
use crate::features::Subject;
use crate::layers::{
    BigLines, DenseProduct, Encoder, Heads, IntegerHeads, IntegerLines, IntegerMessages, IntegerProduct,
    Table,
};
use crate::math::I16x16;

/// The integer evaluator of the architecture `D`.
pub(crate) fn integer_evaluator<D: Design + for<'a> Forward<Quantiser<'a>>>(
    dimensions: &[usize],
    weights: &[f32],
) -> Box<dyn Evaluator> {
    Box::new(calibrated(&D::new(&mut Default::default(), dimensions), weights))
}

/// The evaluator with the least headroom that leaves no sum crowded.
fn calibrated(module: &impl for<'a> Forward<Quantiser<'a>>, weights: &[f32]) -> IntegerEvaluator {
    let mut quantiser = Quantiser { weights, ..Quantiser::default() };
    loop {
        let mut evaluator = IntegerEvaluator::new(module.forward(&mut quantiser));
        evaluator.saturation = Saturation::watching(quantiser.sums);
        for position in probe_positions() {
            evaluator.predict(&position);
        }
        let Quantiser { baked, mut doublings, .. } = quantiser;
        if !std::mem::take(&mut evaluator.saturation).widen(&mut doublings) {
            return evaluator;
        }
        quantiser = Quantiser { weights, baked, doublings, ..Quantiser::default() };
    }
}

/// A layer's output in the evaluator's memory. That memory is used again once no handle is left.
#[derive(Clone)]
pub(crate) struct Slot {
    number: Rc<usize>,
    /// For each lane, how many steps of a state one of its steps stands for.
    units: Vec<f32>,
}

/// A slot whose units are all 1.
#[derive(Clone)]
pub(crate) struct States(Slot);

impl From<States> for Slot {
    fn from(states: States) -> Slot {
        states.0
    }
}

#[derive(Default)]
pub(crate) struct Quantiser<'a> {
    pub(crate) weights: &'a [f32],
    /// The tables of each encoder, by the place of its first weight.
    baked: HashMap<usize, Vec<Rc<Table>>>,
    /// For each sum, how often its usual range is doubled.
    doublings: Vec<u32>,
    /// The sums that have been given headroom.
    sums: usize,
    /// For boards and for cells, the tables that stand side by side in a row, with the steps in 1 of each column.
    placed: [Vec<(Rc<Table>, Vec<f32>)>; 2],
    slots: Vec<Slot>,
    instructions: Vec<(Instruction, usize)>,
}

impl Quantiser<'_> {
    /// The headroom of one more sum, with this many `spare` doublings.
    pub(crate) fn headroom(&mut self, spare: u32) -> Headroom {
        let needed = self.doublings.get(self.sums).copied().unwrap_or(0);
        self.sums += 1;
        Headroom { sum: self.sums - 1, doublings: needed + spare, spare }
    }

    /// The dense products in the program so far.
    pub(crate) fn products(&self) -> usize {
        self.instructions
            .iter()
            .filter(|(instruction, _)| matches!(instruction, Instruction::Product(..)))
            .count()
    }

    /// Puts `table` into the rows of its boards or cells, with these `steps` in 1, and returns where it starts there.
    pub(crate) fn place(&mut self, subject: Subject, table: &Rc<Table>, steps: Vec<f32>) -> usize {
        assert!(table.subject == subject, "a layer was given a table of the wrong encoder");
        assert!(steps.len() == table.largest.len(), "a table must be as wide as the layer that reads it");
        let placed = &mut self.placed[table.subject as usize];
        let known = placed.iter().position(|(own, own_steps)| Rc::ptr_eq(own, table) && *own_steps == steps);
        let start = placed[..known.unwrap_or(placed.len())].iter().map(|(_, steps)| steps.len() / 16).sum();
        placed.extend(known.is_none().then(|| (table.clone(), steps)));
        start
    }

    /// Adds `instruction` to the program, with a free slot for its output.
    fn add(&mut self, instruction: Instruction, units: Vec<f32>) -> Slot {
        let is_free = |slot: &Slot| Rc::strong_count(&slot.number) == 1 && slot.units.len() == units.len();
        let number = self.slots.iter().position(is_free).unwrap_or(self.slots.len());
        if number == self.slots.len() {
            self.slots.push(Slot { number: Rc::new(number), units: units.clone() });
        }
        self.instructions.push((instruction, number));
        Slot { number: self.slots[number].number.clone(), units }
    }
}

/// The `placed` tables in integers, row by row.
fn interleave(placed: &[(Rc<Table>, Vec<f32>)]) -> IntegerTable {
    let stride = placed.iter().map(|(_, steps)| steps.len() / 16).sum();
    assert!(stride <= MAX_ROW, "the tables of a board or a cell are too wide");
    let rows = placed[0].0.values.len() / placed[0].1.len();
    let mut vectors = Vec::with_capacity(rows * stride + MAX_ROW);
    let mut in_steps = Vec::new();
    for row in 0..rows {
        in_steps.clear();
        for (table, steps) in placed {
            in_steps
                .extend(zip(&table.values[row * steps.len()..], steps).map(|(number, steps)| number * steps));
        }
        vectors.extend(I16x16::quantised(&in_steps, 1.0));
    }
    vectors.resize(vectors.len() + MAX_ROW, I16x16::default());
    IntegerTable { vectors, stride }
}

impl Pass for Quantiser<'_> {
    type Table = Rc<Table>;
    type States = States;
    type Messages = Slot;
    type Output = Program;

    fn encode(&mut self, encoder: &Encoder) -> Vec<Rc<Table>> {
        let weights = self.weights;
        let tables = self.baked.entry(encoder.hidden[0].matrix.range().start);
        tables.or_insert_with(|| encoder.bake(weights).into_iter().map(Rc::new).collect()).clone()
    }

    fn big_lines(&mut self, layer: &BigLines, boards: &[Rc<Table>]) -> States {
        let instruction = Instruction::Lines(IntegerLines::new(self, layer, boards));
        States(self.add(instruction, vec![1.0; layer.role.matrix.columns]))
    }

    fn gated_messages(&mut self, states: &States, gates: &[Rc<Table>]) -> Slot {
        let (layer, units) = IntegerMessages::new(self, gates);
        self.add(Instruction::Messages(layer, *states.0.number), units)
    }

    fn dense_product(&mut self, layer: &DenseProduct, states: &States, messages: Slot) -> States {
        let layer = IntegerProduct::new(self.weights, layer, &messages.units);
        States(
            self.add(Instruction::Product(layer, *states.0.number, *messages.number), states.0.units.clone()),
        )
    }

    fn heads(&mut self, layer: &Heads, states: &States, cells: &Rc<Table>) -> Program {
        Program {
            heads: (IntegerHeads::new(self, layer, cells), *states.0.number),
            boards: interleave(&self.placed[0]),
            cells: interleave(&self.placed[1]),
            instructions: std::mem::take(&mut self.instructions),
            slots: self.slots.iter().map(|slot| slot.units.len() / 16).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::architectures::cells::Cells;
    use crate::math::levels;
    use crate::{Model, Shape};

    /// One CPU's sums stop at their limit where another's wrap around, so this would also show an overflow.
    #[test]
    fn every_instruction_set_gives_the_same_prediction_even_for_extreme_weights() {
        let [usual, largest] = [[48, 2], [128, 8]].map(|sizes| Shape::new("cells-1", sizes.into()).unwrap());
        let random = Model::random(Rules::Standard, usual.clone(), &mut Rng::new(1)).weights().to_vec();
        let extremes =
            [1e3, -1e3, 1.0, 0.0, 1e-30].map(|each| (&largest, vec![each; largest.weight_count()]));
        for (shape, weights) in extremes.into_iter().chain([(&usual, random)]) {
            let mut evaluator =
                calibrated(&Cells::new(&mut Default::default(), shape.dimensions()), &weights);
            for position in Rng::new(3).positions(Rules::Standard).take(200) {
                let expected = evaluator.predict(&position);
                assert!((expected.policy().iter().sum::<f32>() - 1.0).abs() < 1e-4);
                for level in levels() {
                    evaluator.level = level;
                    let prediction = evaluator.predict(&position);
                    assert_eq!((prediction.policy(), prediction.wdl), (expected.policy(), expected.wdl));
                }
            }
        }
    }
}
