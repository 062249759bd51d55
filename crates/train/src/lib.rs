//! Training: the replay window, the learner, and the loop that joins them to self-play.

mod cpu;
mod dataset;
mod device;
mod drift;
mod error;
mod evaluation;
mod event;
mod form;
mod games;
mod generation;
mod learner;
mod opening;
mod optimizer;
mod pacer;
mod recorder;
mod replay;
mod speed;
mod starting_rate;
mod supply;
pub mod sweep;
mod time_plan;
mod timesheet;
mod trainer;
mod unseen;

pub use device::Device;
pub use drift::check_drift;
pub use error::TrainError;
pub use event::TrainEvent;
pub use opening::{Hardware, Opened};
pub use speed::{LearnerBench, burn_inference};
pub use trainer::Trainer;
