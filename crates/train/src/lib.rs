//! Training: the settings, the burn network, the replay window, the learner, and the loop that joins them to self-play.

mod batch;
mod device;
mod error;
mod evaluation;
mod fused;
mod learner;
mod network;
mod optimizer;
mod reference;
mod replay;
mod resume;
mod settings;
mod trainer;

pub use device::Device;
pub use error::TrainError;
pub use reference::Reference;
pub use resume::Request;
pub use settings::{Config, Settings, SettingsError};
pub use trainer::{Event, Trainer};
