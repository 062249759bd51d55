//! Play in integers. A module's forward pass is run once for each phase, to compile its layers into a program.

mod headroom;
mod program;
mod quantiser;
mod tables;

pub(crate) use headroom::{Headroom, Saturation};
pub(crate) use program::Encoded;
pub(crate) use quantiser::{Quantiser, integer_evaluator};
