//! The policy and value network: its inputs, its file, and fast inference. `docs/design.md` draws it.
//!
//! Every board is treated alike, and only what survives a rotation or reflection is told apart,
//! so the network gives the same answer under all eight symmetries.

mod features;
mod forward;
mod layout;
mod model;
mod patterns;
mod quantised;
mod rows;

pub use features::{Features, LINE_CLASS, LINES, MoveFeatures, PLACE_CLASS};
pub use forward::{Evaluation, Floats, POOL, Products, Tape, forward};
pub use layout::{GATES, Layout, MOVE_WIDTH, Matrix, Round, Size, VALUE_WIDTH};
pub use model::Model;
pub use patterns::{KINDS, shapes};
pub use quantised::Network;
pub use rows::Rows;

/// Turns logits into probabilities.
#[inline]
pub fn softmax(logits: &mut [f32]) {
    let most = logits.iter().copied().fold(f32::MIN, |most, logit| if logit > most { logit } else { most });
    let mut total = 0.0;
    for logit in logits.iter_mut() {
        *logit = (*logit - most).exp();
        total += *logit;
    }
    logits.iter_mut().for_each(|share| *share /= total);
}
