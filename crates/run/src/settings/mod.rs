//! A run's settings, and the layers that they are made of.
//!
//! A new run has the default preset, then a preset or file, then `--set`.
//! A saved run has [`Settings::baseline`], then the settings that it saved.

mod error;
mod keys;
mod layer;
mod overlay;
mod paths;
mod presets;
mod schedule;

pub use error::SettingsError;
pub use keys::{LearnerSettings, OptimizerKind, Settings};
pub use layer::{Config, Layer, is_network, normalise};
pub use overlay::{Difference, split_values};
pub use presets::Presets;
