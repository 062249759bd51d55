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

    /// Its numbers in one `row`, in steps.
    fn row(&self, row: usize) -> Vec<f32> {
        let in_steps = |table: &Table| {
            Vec::from_iter(
                zip(&table.values[row * self.steps.len()..], &self.steps)
                    .map(|(number, steps)| number * steps),
            )
        };
        let mut numbers = in_steps(&self.tables[0]);
        for (number, second) in
            zip(&mut numbers, self.tables.get(1).map_or(Vec::new(), |table| in_steps(table)))
        {
            let low = rounded(second / 256.0);
            *number = low + 256.0 * rounded((*number - low) / 256.0);
        }
        numbers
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
        for row in 0..rows {
            for part in &self.0 {
                vectors.extend(Vector::quantised(&part.row(row), part.steps.len(), 1.0));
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
