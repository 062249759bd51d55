//! Self-play on other machines, through NATS JetStream.
//!
//! A trainer's [`Dispatcher`] puts a model in its run's object store and jobs on a work queue. A worker, which
//! is [`work`], plays each job and puts its shard beside the model. JetStream hands a dead worker's job to another.
//!
//! A job is a pure function, so all that the server holds can be made again. If a server comes back empty,
//! or a cluster loses a stream with its node, each trainer posts the jobs that it still lacks.

mod access;
mod bucket;
mod dispatcher;
mod link;
mod order;
mod streams;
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
