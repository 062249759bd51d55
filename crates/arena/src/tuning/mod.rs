//! More strength for a model with no training: tuned constants for its search, and an opening book.

mod book;
mod effect;
mod spsa;

pub use book::build_book;
pub use spsa::{Parameter, Tuning};
