//! Training: the replay window, the loss, the learner, and the loop that joins them to self-play.

mod batch;
mod device;
mod error;
mod evaluation;
mod learner;
mod loss;
mod optimizer;
mod reference;
mod replay;
mod trainer;

pub use device::Device;
pub use error::TrainError;
pub use reference::Reference;
pub use trainer::{Event, Hardware, Opened, Trainer};
