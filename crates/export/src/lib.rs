//! Files for other programs: a model as a bot for the CodinGame arena, and self-play games as arrays for numpy.

mod arrays;
mod codingame;
mod minify;
mod packing;
mod prune;
mod sensitivity;
mod tokens;

pub use arrays::Arrays;
pub use codingame::{ArenaBot, ExportError, codingame};
