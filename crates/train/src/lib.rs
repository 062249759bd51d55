//! Training: the replay window, the learner, and the loop that joins them to self-play.

mod cpu;
mod device;
mod drift;
mod error;
mod evaluation;
mod event;
mod form;
mod games;
mod generation;
mod learner;
mod optimizer;
mod recorder;
mod replay;
mod speed;
pub mod sweep;
mod timesheet;
mod trainer;
mod unseen;

pub use device::Device;
pub use drift::check_drift;
pub use error::TrainError;
pub use event::TrainEvent;
pub use speed::{LearnerBench, burn_inference};
pub use trainer::{Hardware, Opened, Trainer};
