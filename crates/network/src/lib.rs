//! The policy and value networks.
//!
//! An [`Architecture`] is one folder, which holds all of its mathematics. Other crates see only what is named here:
//! a [`Model`] of weights, the [`Network`] that plays with them, and in `training` the definition that learns them.
//!
//! ```
//! use uttt_game::{Position, Rng, Rules};
//! use uttt_network::{Model, Network, Shape};
//!
//! let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
//! let prediction = Network::new(&model).evaluator().predict(&Position::new(Rules::Standard));
//! assert_eq!(prediction.policy().len(), 81);
//! ```

mod architecture;
mod boards;
mod cells;
mod checkpoint;
mod evaluator;
mod load;
mod math;
mod matrix;
mod model;
mod patterns;
mod places;
pub mod source;
#[cfg(feature = "train")]
pub mod training;

pub use architecture::{Architecture, Dimension, Shape, ShapeError};
pub use checkpoint::Checkpoint;
pub use evaluator::{Evaluator, Network, Prediction};
pub use load::{BEST_MODEL, ModelFileError, load_model};
pub use math::softmax;
pub use matrix::Matrix;
pub use model::Model;

/// Every architecture, the oldest first. One that was released stays for ever, so that its models keep playing.
pub const ARCHITECTURES: &[&dyn Architecture] = &[&boards::Boards, &cells::Cells];
