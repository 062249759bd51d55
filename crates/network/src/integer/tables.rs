//! The encoders' tables in integers. All that a board or a cell has stands side by side, in one row.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::iter::zip;
use std::rc::Rc;

use crate::layers::Table;
use crate::math::{LANES, Vector, rounded};

/// The most vectors in a table's row. With a fixed length, one bounds check serves all rows.
pub(super) const MAX_ROW: usize = 128;

/// Some columns of every row.
struct Part {
    /// One table; or two, which share each number. The second has its low byte, and the whole is as near to the first as that allows.
    tables: Vec<Rc<Table>>,
    /// The steps in 1 of each column.
    steps: Vec<f32>,
}

impl Part {
    fn vectors(&self) -> usize {
        self.steps.len().div_ceil(LANES)
    }

    /// Its vectors, row after row.
    fn quantised(&self) -> Vec<Vector> {
        let width = self.steps.len();
        let mut tables = self.tables.iter().map(|table| {
            let mut numbers = table.values.clone();
            for row in numbers.chunks_mut(width) {
                zip(row, &self.steps).for_each(|(number, steps)| *number *= steps);
            }
            numbers
        });
        let mut numbers = tables.next().unwrap_or_default();
        for (number, second) in zip(&mut numbers, tables.next().unwrap_or_default()) {
            let low = rounded(second / 256.0);
            *number = low + 256.0 * rounded((*number - low) / 256.0);
        }
        Vector::quantised(&numbers, width, 1.0)
    }
}

/// What the layers have put into the rows of boards, or of cells.
#[derive(Default)]
pub(super) struct Layout(Vec<Part>);

impl Layout {
    /// Adds a [`Part`] unless it is there already, and returns where it starts in a row.
    pub(super) fn place(&mut self, tables: &[Rc<Table>], steps: Vec<f32>) -> usize {
        let is_same = |part: &Part| {
            part.steps == steps && part.tables.iter().map(Rc::as_ptr).eq(tables.iter().map(Rc::as_ptr))
        };
        let known = self.0.iter().position(is_same);
        let start = self.0[..known.unwrap_or(self.0.len())].iter().map(Part::vectors).sum();
        self.0.extend(known.is_none().then(|| Part { tables: tables.to_vec(), steps }));
        start
    }

    pub(super) fn table(&self) -> IntegerTable {
        let stride = self.0.iter().map(Part::vectors).sum();
        assert!(stride <= MAX_ROW, "the tables of a board or a cell are too wide");
        let rows = self.0[0].tables[0].values.len() / self.0[0].steps.len();
        let mut vectors = Vec::with_capacity(rows * stride + MAX_ROW);
        let parts = Vec::from_iter(self.0.iter().map(|part| (part.quantised(), part.vectors())));
        for row in 0..rows {
            for (all, length) in &parts {
                vectors.extend_from_slice(&all[row * length..][..*length]);
            }
        }
        vectors.resize(vectors.len() + MAX_ROW, Vector::default());
        IntegerTable { vectors, stride }
    }
}

/// Every encoded output for boards, or for cells. It ends in zeros, so that [`MAX_ROW`] can be read from any row.
pub(super) struct IntegerTable {
    vectors: Vec<Vector>,
    stride: usize,
}

impl IntegerTable {
    #[inline(always)]
    pub(super) fn row(&self, entry: u16) -> &[Vector; MAX_ROW] {
        // No row starts later, but saying so spares the checks.
        let last = self.vectors.len().checked_sub(MAX_ROW).unwrap();
        self.vectors[(usize::from(entry) * self.stride).min(last)..].first_chunk().unwrap()
    }
}
