//! Exact values, by alpha-beta over win, draw and loss with a transposition table.

mod claims;
mod endgame;
mod order;
mod prover;
mod solution;
mod table;

pub use order::MoveOrder;
pub use prover::Prover;
pub use solution::{Solution, Solver};
pub use table::ProofTable;
