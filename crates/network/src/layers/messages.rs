//! Gated messages in integers. They have no parameters of their own, and their form on tensors is one operation.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;
use std::rc::Rc;

use fearless_simd::Simd;

use super::{STATE_STEPS, Table};
use crate::features::Subject;
use crate::integer::{Encoded, Headroom, Quantiser};
use crate::math::{BYTE_STEPS, FRACTION_STEPS, Lanes, Tile, Vector};

/// Messages whose gates have 16 bits.
pub(crate) struct ShortMessages {
    /// Where the outgoing and the incoming gates start in a cell's row.
    starts: [usize; 2],
    pub(super) headroom: Headroom,
}

/// For each lane, the most that two gates can add up to. Gates are stored as fractions of that.
fn largest_sums(gates: &[Rc<Table>]) -> impl Iterator<Item = f32> + '_ {
    zip(&gates[0].largest, &gates[1].largest).map(|(outgoing, incoming)| outgoing + incoming)
}

impl ShortMessages {
    /// The layer, and for each lane how many steps of a state one step of its message stands for.
    pub(super) fn new(quantiser: &mut Quantiser, gates: &[Rc<Table>]) -> (ShortMessages, Vec<f32>) {
        // Products of products leap in rare positions, which the measured games miss.
        let headroom = quantiser.headroom(u32::from(quantiser.rounds() >= 3));
        let units = Vec::from_iter(largest_sums(gates).map(|most| headroom.factor() * most));
        // Two rounded gates stay above the lowest number, whose product with itself would not fit.
        let steps = Vec::from_iter(units.iter().map(|unit| (FRACTION_STEPS - 2.0) / unit));
        let starts = [0, 1].map(|way| quantiser.place(Subject::Cells, &gates[way..=way], steps.clone()));
        (ShortMessages { starts, headroom }, units)
    }

    /// What `board` receives of `states`, which are the tile with this number.
    #[inline(always)]
    pub(super) fn to<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        board: usize,
        (tile, states): (usize, &Tile),
    ) -> Vector {
        let (outgoing, incoming) = (self.starts[0] + tile, self.starts[1] + tile);
        let mut sum = Vector::default();
        for other in 0..9 {
            let gates =
                lanes.sum(position.cells[board][other][outgoing], position.cells[other][board][incoming]);
            sum = lanes.sum(sum, lanes.product(gates, states[other]));
        }
        sum
    }
}

/// Messages whose gates are bytes, which halves what the caches must hold.
pub(crate) struct ByteMessages {
    /// Where their gates start in a cell's row. Each number has the incoming one in its low byte.
    start: usize,
    /// For each tile, the fractions that turn a message into the steps of a byte.
    fractions: Vec<Vector>,
}

impl ByteMessages {
    pub(super) fn new(quantiser: &mut Quantiser, gates: &[Rc<Table>]) -> ByteMessages {
        // Two rounded gates must fit too, and a message gets at least the range of a state.
        let units = Vec::from_iter(largest_sums(gates).map(|most| (1.02 * most).max(1.0)));
        let steps = units.iter().map(|unit| FRACTION_STEPS / unit).collect();
        ByteMessages {
            start: quantiser.place(Subject::Cells, &gates[..2], steps),
            fractions: Vector::quantised(&units, units.len(), FRACTION_STEPS * BYTE_STEPS / STATE_STEPS),
        }
    }

    /// What `board` receives of `states`, which are the tile with this number, in the steps of a byte.
    #[inline(always)]
    pub(super) fn to<S: Simd>(
        &self,
        lanes: Lanes<S>,
        position: &Encoded,
        board: usize,
        (tile, states): (usize, &Tile),
    ) -> Vector {
        let place = self.start + tile;
        let mut sum = Vector::default();
        for other in 0..9 {
            let incoming = lanes.low_bytes(position.cells[other][board][place]);
            let gates = lanes.wrapping_sum(position.cells[board][other][place], incoming);
            sum = lanes.sum(sum, lanes.product(gates, states[other]));
        }
        lanes.product(sum, self.fractions[tile])
    }
}
