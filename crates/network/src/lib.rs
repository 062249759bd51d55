//! The policy and value networks.
//!
//! An architecture is a short burn module in `architectures/`, composed of the `layers/`. Its one forward pass is
//! run in two ways: `training/` runs it on burn's tensors, and `integer/` turns it into the integer steps of play.
//! Other crates see a [`Model`] of weights, and the [`Network`] that plays with them.
//!
//! ```
//! use uttt_game::{Position, Rng, Rules};
//! use uttt_network::{Model, Network, Shape};
//!
//! let model = Model::random(Rules::Standard, Shape::smallest(), &mut Rng::new(1));
//! let prediction = Network::new(&model).evaluator().predict(&Position::new(Rules::Standard));
//! assert_eq!(prediction.policy().len(), 81);
//! ```

mod architectures;
mod cache;
mod checkpoint;
mod design;
mod evaluator;
mod features;
mod growth;
mod integer;
mod layers;
mod load;
mod math;
mod model;
mod parameter;
mod patterns;
mod phases;
mod places;
mod shape;
pub mod source;
#[cfg(feature = "train")]
pub mod training;
mod varied;

pub use architectures::{ARCHITECTURES, Architecture};
pub use cache::prefetch;
pub use checkpoint::Checkpoint;
pub use design::Dimension;
pub use evaluator::{Evaluator, Network, Prediction};
pub use load::{BEST_MODEL, ModelFileError, load_model};
pub use math::softmax;
pub use model::Model;
pub use parameter::Matrix;
pub use shape::{Shape, ShapeError};
pub use varied::varied_move;
