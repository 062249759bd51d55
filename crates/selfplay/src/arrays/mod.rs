//! Games as numpy's `.npz`, with a row for each position that is learned from. `docs/files.md` lists the arrays.

mod column;
mod read;
mod write;

pub use read::read_arrays;
pub use write::Arrays;
