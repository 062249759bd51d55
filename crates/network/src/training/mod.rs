//! A network as the trainer sees it: a burn module, and the gradient of the loss by burn's autodiff.

mod batch;
mod fork_join;
mod inputs;
mod loss;
mod network;
mod ops;
mod pass;
mod slices;
mod tensors;

pub use batch::{Batch, Slices};
pub use fork_join::{ForkJoin, thread_time};
pub use inputs::Inputs;
#[cfg_attr(not(test), allow(unused_imports, reason = "every listed architecture plays in integers"))]
pub(crate) use network::float_evaluator;
pub use network::{FloatNetwork, Gradient};
pub(crate) use ops::{Activation, affine};
pub(crate) use pass::{FloatModule, FloatPass, Hints, Outputs};
pub use tensors::{tensor, values};
