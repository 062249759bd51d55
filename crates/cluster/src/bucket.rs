//! A run's object store, which holds a generation's materials and its shards.
//!
//! Objects are read message by message from the stream's leader. The client library would make a consumer for each
//! download, which outlives it by half a minute, and would ask replicas that may lag behind.

use std::time::Duration;

use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::object_store::{self, ObjectInfo, ObjectMetadata, ObjectStore};
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use futures_util::TryStreamExt;
use tokio::time::timeout;

use crate::Fault;
use crate::link::Link;
use crate::order::RunId;
use crate::streams::{self, Placement};

/// The longest download of one object.
const DOWNLOAD_TIME: Duration = Duration::from_secs(10);
/// The largest materials or shard. With the most games from data, materials take about 40 MiB.
const MAX_OBJECT_BYTES: usize = 64 << 20;
/// The largest message of an object.
const MAX_CHUNK_BYTES: usize = 512 << 10;

#[derive(Clone)]
pub(crate) struct Bucket {
    name: String,
    store: ObjectStore,
    stream: Stream,
    chunk_size: usize,
}

/// The message that was asked for; `None` if the stream has none such.
fn found(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<StreamMessage>, Fault> {
    match answer {
        Err(fault) if fault.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        answer => Ok(Some(answer?)),
    }
}

impl Bucket {
    /// The run's bucket; `None` if the server knows that there is none.
    pub(crate) async fn find(link: &Link, run: RunId) -> Result<Option<Bucket>, Fault> {
        let Some(stream) = streams::find(&link.jetstream, &run.stream()).await? else { return Ok(None) };
        let store = link.jetstream.get_object_store(run.bucket()).await?;
        // A chunk comes back in base64, with some JSON around it.
        let chunk_size = (link.client.max_payload() / 2).min(MAX_CHUNK_BYTES);
        Ok(Some(Bucket { name: run.bucket(), store, stream, chunk_size }))
    }

    /// The run's bucket, which is made if the server lacks it.
    pub(crate) async fn open(link: &Link, run: RunId) -> Result<Bucket, Fault> {
        if let Some(bucket) = Bucket::find(link, run).await? {
            return Ok(bucket);
        }
        streams::place(&link.client, async |Placement { storage, replicas }| {
            let config = object_store::Config {
                bucket: run.bucket(),
                storage,
                num_replicas: replicas,
                ..Default::default()
            };
            Ok(link.jetstream.create_object_store(config).await?)
        })
        .await?;
        Bucket::find(link, run).await?.ok_or_else(|| "the run's object store is not there yet".into())
    }

    pub(crate) async fn put(&self, name: &str, mut bytes: &[u8]) -> Result<(), Fault> {
        let metadata = ObjectMetadata {
            name: name.into(),
            chunk_size: Some(self.chunk_size),
            ..ObjectMetadata::default()
        };
        self.store.put(metadata, &mut bytes).await?;
        Ok(())
    }

    /// The start of the subjects that describe objects. The rest is an object's name, in base64.
    fn descriptions(&self) -> String {
        format!("$O.{}.M.", self.name)
    }

    /// The names of the objects.
    pub(crate) async fn names(&self) -> Result<Vec<String>, Fault> {
        let prefix = self.descriptions();
        let subjects: Vec<_> =
            self.stream.info_with_subjects(format!("{prefix}>")).await?.try_collect().await?;
        let name =
            |subject: &str| String::from_utf8(URL_SAFE.decode(subject.strip_prefix(&prefix)?).ok()?).ok();
        Ok(subjects.iter().filter_map(|(subject, _)| name(subject)).collect())
    }

    /// The bytes of an object; `None` if there is none of that name.
    pub(crate) async fn get(&self, name: &str) -> Result<Option<Vec<u8>>, Fault> {
        let subject = self.descriptions() + &URL_SAFE.encode(name);
        let Some(description) = found(self.stream.get_last_raw_message_by_subject(&subject).await)? else {
            return Ok(None);
        };
        let object: ObjectInfo = serde_json::from_slice(&description.payload)?;
        timeout(DOWNLOAD_TIME, self.chunks(&object)).await?
    }

    async fn chunks(&self, object: &ObjectInfo) -> Result<Option<Vec<u8>>, Fault> {
        let subject = format!("$O.{}.C.{}", self.name, object.nuid);
        let mut bytes = Vec::new();
        let mut sequence = 1;
        while bytes.len() < object.size.min(MAX_OBJECT_BYTES) {
            let Some(chunk) = found(self.stream.get_first_raw_message_by_subject(&subject, sequence).await)?
            else {
                return Ok(None);
            };
            bytes.extend_from_slice(&chunk.payload);
            sequence = chunk.sequence + 1;
        }
        Ok(Some(bytes))
    }

    /// Deleting the objects one by one would leave a marker for each.
    pub(crate) async fn clear(&self) -> Result<(), Fault> {
        self.stream.purge().await?;
        Ok(())
    }
}
