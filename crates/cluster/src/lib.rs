//! Self-play on other machines, through NATS JetStream.
//!
//! A trainer's [`Dispatcher`] puts a model in its run's object store and jobs on a work queue. A worker, which
//! is [`work`], plays each job and puts its shard beside the model. JetStream hands a dead worker's job to another.
//!
//! A job is a pure function, so all that the server holds can be made again. It is kept in the server's memory:
//! a server that restarts comes back empty, and each trainer posts the jobs that it still lacks.

mod access;
mod dispatcher;
mod link;
mod order;
mod worker;

pub use access::{Access, Address};
pub use dispatcher::Dispatcher;
pub use worker::{News, WorkerOptions, work};

/// Why the server cannot be used. The message never holds a secret.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ClusterError(String);

/// A failure of one exchange with the server.
type Fault = async_nats::Error;
