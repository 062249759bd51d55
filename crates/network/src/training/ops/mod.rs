//! The operations that the layers on tensors are made of.
//!
//! Each has a form in burn's own operations, which is its definition and runs on any device, and a kernel for the CPU.
//! A kernel's inner loops have no closures, so that they are compiled for the chosen vector instructions.

/// Calls `$kernel::<_, B>`, compiled for this CPU, where `B` divides `$length`: the blocks that it works on at once.
macro_rules! in_blocks {
    ($length:expr, $kernel:ident($($argument:expr),*)) => {
        fearless_simd::dispatch!(fearless_simd::Level::new(), simd => match $length {
            length if length % 2 == 0 => $kernel::<_, 2>(simd, $($argument),*),
            length if length % 3 == 0 => $kernel::<_, 3>(simd, $($argument),*),
            _ => $kernel::<_, 1>(simd, $($argument),*),
        })
    };
}

mod dense;
mod dots;
mod extension;
mod gated_sum;
mod log_softmax;
mod lookup;
mod matmul;
mod product;
mod rounding;

use burn::Tensor;
pub(crate) use dense::affine;
pub(super) use extension::{Kernel, View, on_cpu, run};
pub(super) use lookup::{Link, Lookup, add_rows};

/// 16 floats, which the kernels work on at once.
pub(super) type Block = [f32; 16];

/// What an operation does to each of its outputs in the end.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Activation {
    Identity,
    Relu,
    /// No number is further than this from zero.
    Clamp(f32),
}

impl Activation {
    pub(crate) fn apply(self, tensor: Tensor<2>) -> Tensor<2> {
        match self {
            Activation::Identity => tensor,
            Activation::Relu => burn::tensor::activation::relu(tensor),
            Activation::Clamp(limit) => tensor.clamp(-limit, limit),
        }
    }

    /// The least output and the greatest, if there are any.
    fn bounds(self) -> Option<(f32, f32)> {
        match self {
            Activation::Identity => None,
            Activation::Relu => Some((0.0, f32::INFINITY)),
            Activation::Clamp(limit) => Some((-limit, limit)),
        }
    }
}
