//! Gated messages in integers. The layer has no parameters of its own, and its form on tensors is one operation.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;
use std::rc::Rc;

use fearless_simd::Simd;

use super::Table;
use crate::features::Subject;
use crate::integer::{Encoded, Headroom, Quantiser, Saturation};
use crate::math::{FRACTION_STEPS, I16x16, Lanes, Tile};

pub(crate) struct IntegerMessages {
    /// Where the outgoing and the incoming gates start in a cell's row.
    starts: [usize; 2],
    headroom: Headroom,
}

impl IntegerMessages {
    /// The layer, and for each lane how many steps of a state one step of its message stands for.
    pub(crate) fn new(quantiser: &mut Quantiser, gates: &[Rc<Table>]) -> (IntegerMessages, Vec<f32>) {
        // Products of products leap in rare positions, which the measured games miss.
        let headroom = quantiser.headroom(u32::from(quantiser.products() >= 3));
        // A lane's gates are fractions of the most that two can add up to, and the next layer makes up for that.
        let most = zip(&gates[0].largest, &gates[1].largest);
        let units =
            Vec::from_iter(most.map(|(outgoing, incoming)| headroom.factor() * (outgoing + incoming)));
        let steps = Vec::from_iter(units.iter().map(|unit| FRACTION_STEPS / unit));
        let starts = [0, 1].map(|way| quantiser.place(Subject::Cells, &gates[way], steps.clone()));
        (IntegerMessages { starts, headroom }, units)
    }

    #[inline(always)]
    pub(crate) fn run<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        states: &[Tile],
        output: &mut [Tile],
        saturation: &mut Saturation,
    ) {
        for (tile, (states, messages)) in zip(states, output).enumerate() {
            let (outgoing, incoming) = (self.starts[0] + tile, self.starts[1] + tile);
            for row in 0..position.open.min(9) {
                let mut sum = I16x16::default();
                for other in 0..9 {
                    let gates =
                        lanes.sum(position.cells[row][other][outgoing], position.cells[other][row][incoming]);
                    sum = lanes.sum(sum, lanes.product(gates, states[other]));
                }
                messages[row] = sum;
            }
            saturation.note(self.headroom, &messages[..position.open]);
        }
    }
}
