//! The server behind `uttt serve`: games, analysis, the pages and the charts of runs. `docs/server.md` is its manual.

mod api;
mod dashboard;
mod frame;
mod games;
mod guard;
mod opponents;
mod pages;
mod refusal;
mod searches;
mod server;

use std::io;
use std::net::SocketAddr;
use std::path::PathBuf;

pub use dashboard::{REPORT_START, report};
pub use server::{Options, Server};

/// Why the server could not start, or a report could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum WebError {
    /// An argument is not of a kind that can be served.
    #[error("{0}")]
    Unsuitable(String),
    /// A model cannot be loaded.
    #[error("{0}")]
    Model(#[from] uttt_player::SpecError),
    /// A run cannot be read.
    #[error("{0}")]
    Run(#[from] uttt_run::RunError),
    /// Nothing has this path.
    #[error("there is no run or model file {0}; a run can be named once `uttt train` has started it")]
    Missing(PathBuf),
    /// The directory is not a run.
    #[error("{0} is not a run; name a directory that `uttt train` has worked in")]
    NoRun(PathBuf),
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

/// A name for each of `paths`: its last part, with the parts before it where two would be the same.
fn short_names(paths: &[PathBuf]) -> Vec<String> {
    let full: Vec<PathBuf> =
        paths.iter().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone())).collect();
    let tail = |path: &PathBuf, parts: usize| {
        let mut words: Vec<_> = path.iter().rev().take(parts).map(|part| part.to_string_lossy()).collect();
        words.reverse();
        uttt_game::text::printable(&words.join("/"))
    };
    let name = |path: &PathBuf| {
        let is_clear = |&parts: &usize| {
            full.iter().all(|other| other == path || tail(other, parts) != tail(path, parts))
        };
        tail(path, (1..path.iter().count()).find(is_clear).unwrap_or(usize::MAX))
    };
    full.iter().map(name).collect()
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_as_short_as_keeps_them_apart() {
        let paths = ["runs/quick", "a/best.uttt", "b/best.uttt"].map(Into::into);
        assert_eq!(super::short_names(&paths), ["quick", "a/best.uttt", "b/best.uttt"]);
    }
}
