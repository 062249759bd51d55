//! Making streams that suit the server, and making them again when their node is lost.

use std::error::Error;

use async_nats::Client;
use async_nats::jetstream::context::{CreateStreamError, CreateStreamErrorKind, GetStreamErrorKind};
use async_nats::jetstream::stream::{StorageType, Stream};
use async_nats::jetstream::{self, Context};

use crate::Fault;

/// Where a server keeps a stream.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pub(crate) storage: StorageType,
    pub(crate) replicas: usize,
}

/// The server's reason, if it answered a request for a stream with a refusal.
fn refusal<'a>(fault: &'a (dyn Error + 'static)) -> Option<jetstream::Error> {
    let own = fault.downcast_ref::<CreateStreamError>().map(CreateStreamError::kind);
    match own {
        Some(CreateStreamErrorKind::JetStream(reason)) => Some(reason),
        _ => refusal(fault.source()?),
    }
}

/// The stream of this name; `None` if the server knows that there is none.
pub(crate) async fn find(jetstream: &Context, name: &str) -> Result<Option<Stream>, Fault> {
    match jetstream.get_stream(name).await {
        Ok(stream) => Ok(Some(stream)),
        Err(fault) if matches!(fault.kind(), GetStreamErrorKind::JetStream(reason) if reason.code() == 404) => {
            Ok(None)
        }
        Err(fault) => Err(fault.into()),
    }
}

/// Has `create` make a stream in the best placement that the server allows.
///
/// Three replicas outlive any one node of a cluster. Memory is fastest, and what a stream holds can be made again.
pub(crate) async fn place<T>(
    client: &Client,
    create: impl AsyncFn(Placement) -> Result<T, Fault>,
) -> Result<T, Fault> {
    let is_cluster = client.server_info().cluster.is_some();
    let mut last_fault = None;
    for replicas in [3, 1].into_iter().filter(|&replicas| is_cluster || replicas == 1) {
        for storage in [StorageType::Memory, StorageType::File] {
            match create(Placement { storage, replicas }).await {
                // A cluster that is electing a leader refuses everything, for a moment.
                Err(fault) if refusal(&*fault).is_some_and(|reason| reason.code() != 503) => {
                    last_fault = Some(fault)
                }
                made => return made,
            }
        }
    }
    Err(last_fault.expect("something was tried"))
}

/// Deletes a stream that has no leader, so that it can be made again on the nodes that are left.
pub(crate) async fn delete_if_lost(jetstream: &Context, name: &str) {
    let has_leader = |stream: &Stream| {
        stream.cached_info().cluster.as_ref().is_none_or(|cluster| cluster.leader.is_some())
    };
    if !find(jetstream, name).await.is_ok_and(|stream| stream.as_ref().is_none_or(has_leader)) {
        // If the whole of JetStream is away, this fails too, and the caller goes on waiting.
        let _ = jetstream.delete_stream(name).await;
    }
}
