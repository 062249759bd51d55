//! The policy and value network: its inputs, its file, and fast inference.
//!
//! ```text
//! sparse inputs → hidden (ReLU) → heads ┬ a term for each square ┐
//!                                       ├ a term for each tag    ┴ a move's logit is the sum of its two
//!                                       └ 32 (ReLU) → win, draw and loss logits
//! ```

mod features;
mod kernel;
mod model;
mod quantised;

pub use features::{Features, INPUTS};
pub use model::{Layer, Model};
pub use quantised::{Evaluation, Network};

use crate::tactics::Tag;

/// The first head that belongs to a tag. Those before it belong to squares.
pub const TAG_HEADS: usize = 81;
/// The first head that feeds the value.
pub const VALUE_HEADS: usize = TAG_HEADS + Tag::COUNT;
/// The number of heads that feed the value.
pub const VALUE_WIDTH: usize = 32;
/// The number of heads.
pub const HEADS: usize = VALUE_HEADS + VALUE_WIDTH;

/// The hidden layer's width is a multiple of this.
pub const HIDDEN_STEP: usize = 64;
/// The widest hidden layer.
pub const MAX_HIDDEN: usize = 1024;

/// Turns logits into probabilities.
#[inline]
pub fn softmax(logits: &mut [f32]) {
    let most = logits.iter().copied().fold(f32::MIN, f32::max);
    let mut total = 0.0;
    for logit in logits.iter_mut() {
        *logit = (*logit - most).exp();
        total += *logit;
    }
    logits.iter_mut().for_each(|share| *share /= total);
}
