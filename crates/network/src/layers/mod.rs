//! The layers. Each file has one layer's parameters, its integer forms for play, and its form on tensors,
//! which is made of the operations in `training/ops/`.
//!
//! A layer tells apart only what survives a rotation or reflection, so every network of them is symmetric.
//!
//! What runs for each position in play is inlined and has no closures, so that it is compiled for the caller's vector instructions.
#![expect(clippy::needless_range_loop, reason = "plain loops of known length are unrolled into registers")]

mod big_lines;
mod encoder;
mod heads;
mod messages;
mod round;

pub(crate) use big_lines::{BigLines, IntegerLines};
pub(crate) use encoder::{Encoder, Table};
pub(crate) use heads::{HEAD_WIDTH, Heads, HeadsMemory, IntegerHeads, POOL, POOLED};
#[cfg(feature = "train")]
pub(crate) use round::{FACTOR_LIMIT, STATE_LIMIT};
pub(crate) use round::{IntegerRound, Round, STATE_STEPS};
