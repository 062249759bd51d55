//! The Universal Game Interface, as kz04px/cutegames speaks it.

mod messages;
mod session;

pub use messages::{format_go, format_position, parse_info, parse_option_name};
pub use session::{Setup, serve};
