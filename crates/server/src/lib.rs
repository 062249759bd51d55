//! The server behind `uttt serve`: HTTP around the pages and their games, and the charts of runs. `docs/server.md` is its manual.

mod api;
mod dashboard;
mod disk;
mod games;
mod guard;
mod models;
mod network;
mod pages;
mod searches;
mod server;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

pub use dashboard::{REPORT_START, report};
pub use server::{Options, Server};

/// Why the server could not start.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// An argument is not of a kind that can be served.
    #[error("{0}")]
    Unsuitable(String),
    /// A model cannot be loaded.
    #[error("{0}")]
    Model(#[from] uttt_bot::player::SpecError),
    /// A run cannot be read.
    #[error("{0}")]
    Run(#[from] uttt_run::rating::RatingError),
    /// Nothing has this path.
    #[error("there is no run or model file {0}; a run can be named once `uttt train` has started it")]
    Missing(PathBuf),
    /// The file of games cannot be used, for this reason.
    #[error("cannot keep the games in {0}: {1}; name another file with --db")]
    Store(PathBuf, String),
    /// The address cannot be listened on.
    #[error("cannot listen on {0}: {1}; choose another --port or --host")]
    Listen(SocketAddr, io::Error),
    /// The threads could not be started.
    #[error("cannot start the server's threads: {0}")]
    Threads(String),
}
