//! The pass that compiles a module into a program.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::rc::Rc;

use super::headroom::{Headroom, Saturation, probe_positions};
use super::program::{Instruction, IntegerEvaluator, Program, Routine};
use super::tables::Layout;
use crate::Evaluator;
use crate::design::{Design, Forward, Pass};
use crate::features::Subject;
use crate::layers::{BigLines, Encoder, Heads, IntegerHeads, IntegerLines, IntegerRound, Round, Table};
use crate::math::LANES;
use crate::parameter::Parameters;
use crate::phases::{folded, phase_count};

/// The integer evaluator of the architecture `D`.
pub(crate) fn integer_evaluator<D: Design + for<'a> Forward<Quantiser<'a>>>(
    dimensions: &[usize],
    weights: &[f32],
) -> Box<dyn Evaluator> {
    Box::new(calibrated::<D>(dimensions, weights))
}

/// The evaluator with the least headroom that leaves no sum crowded.
fn calibrated<D: Design + for<'a> Forward<Quantiser<'a>>>(
    dimensions: &[usize],
    weights: &[f32],
) -> IntegerEvaluator {
    let mut parameters = Parameters::default();
    let module = D::new(&mut parameters, dimensions);
    let matrices = &parameters.matrices;
    let by_phase = Vec::from_iter((0..phase_count(matrices)).map(|phase| folded(weights, matrices, phase)));
    let mut quantiser = Quantiser::default();
    loop {
        let routines = by_phase.iter().map(|weights| {
            // The phases share their sums' headroom, and therefore their tables.
            (quantiser.weights, quantiser.sums) = (weights, 0);
            module.forward(&mut quantiser)
        });
        let routines = routines.collect();
        let Quantiser { baked, mut doublings, sums, layouts, slots, .. } = quantiser;
        let slots = slots.iter().map(|slot| slot.1).collect();
        let mut evaluator = IntegerEvaluator::new(Program {
            boards: layouts[0].table(),
            cells: layouts[1].table(),
            routines,
            slots,
        });
        evaluator.saturation = Saturation::watching(sums);
        for position in probe_positions() {
            evaluator.predict(&position);
        }
        if !std::mem::take(&mut evaluator.saturation).widen(&mut doublings) {
            return evaluator;
        }
        quantiser = Quantiser { baked, doublings, ..Quantiser::default() };
    }
}

/// A layer's output in the evaluator's memory, by its number. That memory is used again once no handle is left.
pub(crate) type Slot = Rc<usize>;

#[derive(Default)]
pub(crate) struct Quantiser<'a> {
    pub(crate) weights: &'a [f32],
    /// The tables of each encoder, by the place of its first weight.
    baked: HashMap<usize, Vec<Rc<Table>>>,
    /// For each sum, how often its usual range is doubled.
    doublings: Vec<u32>,
    /// The sums that have been given headroom.
    sums: usize,
    /// By [`Subject`].
    layouts: [Layout; 2],
    /// Each with its number of tiles.
    slots: Vec<(Slot, usize)>,
    instructions: Vec<(Instruction, usize)>,
}

impl Quantiser<'_> {
    /// The headroom of one more sum, with this many `spare` doublings.
    pub(crate) fn headroom(&mut self, spare: u32) -> Headroom {
        let needed = self.doublings.get(self.sums).copied().unwrap_or(0);
        self.sums += 1;
        Headroom { sum: self.sums - 1, doublings: needed + spare, spare }
    }

    /// The rounds in the program so far.
    pub(crate) fn rounds(&self) -> usize {
        self.instructions
            .iter()
            .filter(|(instruction, _)| matches!(instruction, Instruction::Round(..)))
            .count()
    }

    /// Puts one table into the rows of its boards or cells, or two in bytes, with these `steps` in 1. Returns where it starts there.
    pub(crate) fn place(&mut self, subject: Subject, tables: &[Rc<Table>], steps: Vec<f32>) -> usize {
        for table in tables {
            assert!(table.subject == subject, "a layer was given a table of the wrong encoder");
            assert!(steps.len() == table.largest.len(), "a table must be as wide as the layer that reads it");
        }
        self.layouts[subject as usize].place(tables, steps)
    }

    /// Adds `instruction` to the program, with a free slot for its output of this `width`.
    fn add(&mut self, instruction: Instruction, width: usize) -> Slot {
        let tiles = width.div_ceil(LANES);
        let free = self.slots.iter().position(|(slot, own)| Rc::strong_count(slot) == 1 && *own == tiles);
        let number = free.unwrap_or(self.slots.len());
        self.slots.extend(free.is_none().then(|| (Rc::new(number), tiles)));
        self.instructions.push((instruction, number));
        self.slots[number].0.clone()
    }
}

impl Pass for Quantiser<'_> {
    type Table = Rc<Table>;
    type States = Slot;
    type Output = Routine;

    fn encode(&mut self, encoder: &Encoder) -> Vec<Rc<Table>> {
        let weights = self.weights;
        let tables = self.baked.entry(encoder.hidden[0].matrix.range().start);
        tables.or_insert_with(|| encoder.bake(weights).into_iter().map(Rc::new).collect()).clone()
    }

    fn big_lines(&mut self, layer: &BigLines, boards: &[Rc<Table>]) -> Slot {
        let instruction = Instruction::Lines(IntegerLines::new(self, layer, boards));
        self.add(instruction, layer.role.matrix.columns)
    }

    fn round(&mut self, layer: &Round, states: &Slot, gates: &[Rc<Table>]) -> Slot {
        let instruction = Instruction::Round(IntegerRound::new(self, layer, gates), **states);
        self.add(instruction, layer.own[0].matrix.columns)
    }

    fn heads(&mut self, layer: &Heads, states: &Slot, cells: &Rc<Table>) -> Routine {
        Routine {
            heads: (IntegerHeads::new(self, layer, cells), **states),
            instructions: std::mem::take(&mut self.instructions),
        }
    }
}

#[cfg(test)]
mod tests {
    use uttt_game::{Rng, Rules};

    use super::*;
    use crate::architectures::cells::Cells;
    use crate::architectures::phased::Phased;
    use crate::math::levels;
    use crate::{Model, Shape};

    fn assert_the_same_on_every_instruction_set<D: Design + for<'a> Forward<Quantiser<'a>>>(
        usual: &[usize],
        largest: &[usize],
    ) {
        let [usual, largest] = [usual, largest].map(|sizes| Shape::new(D::NAME, sizes.into()).unwrap());
        let random = Model::varied(usual.clone(), &mut Rng::new(1)).weights().to_vec();
        let large = (&usual, crate::math::scaled(&random, 8.0));
        let extremes =
            [1e3, -1e3, 1.0, 0.0, 1e-30].map(|each| (&largest, vec![each; largest.weight_count()]));
        for (shape, weights) in extremes.into_iter().chain([large, (&usual, random)]) {
            let mut evaluator = calibrated::<D>(shape.dimensions(), &weights);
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

    /// One CPU's sums stop at their limit where another's wrap around, so this would also show an overflow.
    #[test]
    fn every_instruction_set_gives_the_same_prediction_even_for_extreme_weights() {
        assert_the_same_on_every_instruction_set::<Cells>(&[48, 2], &[128, 8]);
        assert_the_same_on_every_instruction_set::<Phased>(&[32, 2, 32, 2], &[112, 8, 32, 1]);
    }
}
