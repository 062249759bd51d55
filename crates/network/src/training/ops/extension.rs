//! The bridge from our kernels to burn: one operation of a backend extension, which burn's autodiff chains like its own.

use std::fmt;
use std::iter::zip;

use burn::Tensor;
use burn::backend::autodiff::checkpoint::base::Checkpointer;
use burn::backend::autodiff::checkpoint::strategy::CheckpointStrategy;
use burn::backend::autodiff::grads::Gradients;
use burn::backend::autodiff::ops::{Backward, Ops, OpsKind};
use burn::backend::tensor::FloatTensor;
use burn::backend::{Autodiff, Backend, Dispatch, Flex, backend_extension};
use burn::tensor::TensorData;
use fearless_simd::{Level, dispatch};

use super::Activation;

/// The most inputs of a kernel.
const MAX_INPUTS: usize = 6;

/// A matrix in memory, row by row.
#[derive(Clone, Copy)]
pub(crate) struct View<'a> {
    pub(crate) values: &'a [f32],
    pub(crate) width: usize,
}

impl<'a> View<'a> {
    /// `tensor` must be contiguous.
    pub(crate) fn of(tensor: &'a FloatTensor<Flex>) -> View<'a> {
        View { values: tensor.as_slice().expect("it is contiguous"), width: tensor.layout().shape()[1] }
    }

    #[inline(always)]
    pub(crate) fn count(self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub(crate) fn row(self, row: usize) -> &'a [f32] {
        &self.values[row * self.width..][..self.width]
    }

    /// All numbers in blocks of 16, and the blocks in a row.
    #[inline(always)]
    pub(crate) fn blocks(self) -> (&'a [[f32; 16]], usize) {
        assert!(self.width.is_multiple_of(16), "the width of a layer must be a multiple of 16");
        (self.values.as_chunks().0, self.width / 16)
    }
}

/// An operation on matrices, for the CPU.
pub(crate) trait Kernel: Send + 'static {
    /// The output, and its width.
    fn forward(&mut self, inputs: &[View<'_>]) -> (Vec<f32>, usize);

    /// The gradient for each input, from that of the output. One that is not `wanted` may be left empty.
    fn backward(self: Box<Self>, inputs: &[View<'_>], gradient: View<'_>, wanted: &[bool]) -> Vec<Vec<f32>>;
}

/// One use of a kernel.
struct Call {
    kernel: Box<dyn Kernel>,
    /// The number of its inputs. burn needs a fixed number, so they are repeated up to [`MAX_INPUTS`].
    inputs: usize,
    activation: Activation,
}

impl fmt::Debug for Call {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a kernel")
    }
}

fn matrix(values: Vec<f32>, width: usize) -> FloatTensor<Flex> {
    let shape = [values.len() / width, width];
    FloatTensor::<Flex>::from_data(TensorData::new(values, shape))
}

#[inline(always)]
fn clamp(values: &mut [f32], least: f32, most: f32) {
    for value in values {
        *value = value.clamp(least, most);
    }
}

/// Turns the gradient after a clamp into the one before it.
#[inline(always)]
fn through_clamp(gradient: &mut [f32], output: &[f32], least: f32, most: f32) {
    for (gradient, &value) in zip(gradient, output) {
        // An `if` would become a masked store, which is slow on AMD's CPUs.
        *gradient *= f32::from((value > least) & (value < most));
    }
}

impl Call {
    /// The inputs as the kernel has read them, and then its output.
    fn forward(
        &mut self,
        inputs: [&FloatTensor<Flex>; MAX_INPUTS],
    ) -> (Vec<FloatTensor<Flex>>, FloatTensor<Flex>) {
        let inputs = Vec::from_iter(inputs[..self.inputs].iter().map(|input| input.to_contiguous()));
        let (mut output, width) = self.kernel.forward(&Vec::from_iter(inputs.iter().map(View::of)));
        if let Some((least, most)) = self.activation.bounds() {
            dispatch!(Level::new(), _simd => clamp(&mut output, least, most));
        }
        (inputs, matrix(output, width))
    }
}

impl Backward<Flex, MAX_INPUTS> for Call {
    type State = (Vec<FloatTensor<Flex>>, FloatTensor<Flex>);

    fn backward(self, ops: Ops<Self::State, MAX_INPUTS>, gradients: &mut Gradients, _: &mut Checkpointer) {
        let (inputs, output) = ops.state;
        let mut gradient = gradients.consume::<Flex>(&ops.node);
        // With no other handle left, it can be changed in place.
        gradient = gradient.to_contiguous();
        if let Some((least, most)) = self.activation.bounds() {
            let (gradient, output) = (gradient.storage_mut(), View::of(&output).values);
            dispatch!(Level::new(), _simd => through_clamp(gradient, output, least, most));
        }
        let wanted = ops.parents.each_ref().map(Option::is_some);
        let rows = Vec::from_iter(inputs.iter().map(View::of));
        let results = self.kernel.backward(&rows, View::of(&gradient), &wanted);
        for (parent, (result, input)) in zip(ops.parents, zip(results, rows)) {
            if let Some(parent) = parent {
                gradients.register::<Flex>(parent.id, matrix(result, input.width));
            }
        }
    }
}

#[backend_extension(Flex, Autodiff)]
trait Kernels: Backend {
    fn call(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        call: Call,
    ) -> FloatTensor<Self>;
}

impl Kernels for Flex {
    fn call(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        mut call: Call,
    ) -> FloatTensor<Self> {
        call.forward([&a, &b, &c, &d, &e, &f]).1
    }
}

impl<C: CheckpointStrategy> Kernels for Autodiff<Flex, C> {
    fn call(
        a: FloatTensor<Self>,
        b: FloatTensor<Self>,
        c: FloatTensor<Self>,
        d: FloatTensor<Self>,
        e: FloatTensor<Self>,
        f: FloatTensor<Self>,
        mut call: Call,
    ) -> FloatTensor<Self> {
        let all = [&a, &b, &c, &d, &e, &f];
        let (inputs, output) = call.forward(all.map(|input| input.primitive()));
        match call.prepare::<C>(all.map(|input| input.node())).compute_bound().stateful() {
            OpsKind::Tracked(step) => step.finish((inputs, output.clone()), output),
            OpsKind::UnTracked(step) => step.finish(output),
        }
    }
}

/// Runs `kernel` on `inputs`, which are on the CPU.
pub(crate) fn run(kernel: impl Kernel, inputs: &[&Tensor<2>], activation: Activation) -> Tensor<2> {
    assert!(inputs.len() <= MAX_INPUTS, "a kernel takes at most {MAX_INPUTS} inputs");
    let [a, b, c, d, e, f] =
        std::array::from_fn(|place| inputs[place % inputs.len()].clone().into_dispatch());
    let call = Call { kernel: Box::new(kernel), inputs: inputs.len(), activation };
    Tensor::from_dispatch(Dispatch::call(a, b, c, d, e, f, call))
}

/// The numbers of `tensor`, which is on the CPU.
pub(crate) fn on_cpu(tensor: &Tensor<2>) -> FloatTensor<Flex> {
    tensor.clone().inner().try_into_primitive::<Flex>().expect("it is on the CPU").to_contiguous()
}
