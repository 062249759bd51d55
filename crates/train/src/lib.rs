//! Training: the replay window, the learner, and the loop that joins them to self-play.

mod cpu;
mod device;
mod error;
mod evaluation;
mod event;
mod form;
mod games;
mod generation;
mod learner;
mod optimizer;
mod recorder;
mod reference;
mod replay;
mod speed;
pub mod sweep;
mod timesheet;
mod trainer;
mod unseen;

pub use device::Device;
pub use error::TrainError;
pub use event::TrainEvent;
pub use reference::Reference;
pub use speed::LearnerBench;
pub use trainer::{Hardware, Opened, Trainer};
