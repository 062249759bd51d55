//! Training: the replay window, the loss, the learner, and the loop that joins them to self-play.

mod batch;
mod cpu;
mod device;
mod error;
mod evaluation;
mod learner;
mod loss;
mod optimizer;
mod recorder;
mod reference;
mod replay;
pub mod sweep;
mod trainer;
mod unseen;

pub use device::Device;
pub use error::TrainError;
pub use reference::Reference;
pub use trainer::{Event, Hardware, Opened, Trainer};
