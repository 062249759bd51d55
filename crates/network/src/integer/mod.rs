//! Play in 16-bit integers. A module's forward pass is run once, to compile its layers into a program.

mod headroom;
mod program;
mod quantiser;

pub(crate) use headroom::{Headroom, Saturation};
pub(crate) use program::Encoded;
pub(crate) use quantiser::{Quantiser, integer_evaluator};
