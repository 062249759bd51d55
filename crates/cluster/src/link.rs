//! A connection to the server, with what both a trainer and a worker do on it.

use std::collections::HashMap;
use std::fmt::Display;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use async_nats::connection::State;
use async_nats::jetstream::consumer::{PullConsumer, pull};
use async_nats::jetstream::stream::{self, RetentionPolicy};
use async_nats::jetstream::{self, Context};
use async_nats::{Client, ConnectErrorKind, RequestErrorKind};
use futures_util::{StreamExt, TryStreamExt};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use uttt_files::text::printable;
use uttt_search::Stop;

use crate::order::{QUEUE, VERSION, jobs_subject};
use crate::streams::{self, Placement};
use crate::{Access, Address, ClusterError, Fault};

/// How long the server waits for a sign of life before it gives a job to another worker.
const ACK_WAIT: Duration = Duration::from_secs(10);
/// The least `max_payload` that JetStream's own messages fit in.
const MIN_PAYLOAD: usize = 4 << 10;
/// How long a request to JetStream may take. One that went to a node which has just died gets no answer.
const REQUEST_TIME: Duration = Duration::from_secs(3);
/// The pause after a failure.
const PAUSE: Duration = Duration::from_millis(500);
/// Longer than a cluster takes to replace a lost leader.
pub(crate) const ELECTION_TIME: Duration = Duration::from_secs(20);
/// The longest wait for the server when leaving.
pub(crate) const GRACE: Duration = Duration::from_millis(700);
/// How often a note that stays true is given again.
pub(crate) const REMINDER: Duration = Duration::from_secs(60);

pub(crate) struct Link {
    pub(crate) address: Address,
    pub(crate) client: Client,
    pub(crate) jetstream: Context,
    /// The notes that were given lately, and when.
    given: Mutex<HashMap<String, Instant>>,
}

/// A runtime with a thread of its own, which answers the server's pings while the caller does other work.
pub(crate) fn runtime() -> Result<Runtime, ClusterError> {
    let built = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build();
    built.map_err(|fault| ClusterError(format!("cannot start the network's thread: {fault}")))
}

/// Runs `work` until it ends, or until `grace` after `stop` is raised. If that is raised already, it never starts.
pub(crate) async fn unless_stopped<T>(
    stop: &Stop,
    grace: Duration,
    work: impl Future<Output = T>,
) -> Option<T> {
    let stopped = async {
        while !stop.is_raised() {
            sleep(Duration::from_millis(50)).await;
        }
        sleep(grace).await;
    };
    tokio::select! {
        value = work, if !stop.is_raised() => Some(value),
        () = stopped => None,
    }
}

pub(crate) fn unusable(address: &Address, fault: impl Display) -> ClusterError {
    ClusterError(format!(
        "cannot use JetStream at {address}: {fault}; start nats-server with -js, and allow this account to store in memory or in files"
    ))
}

impl Link {
    /// Connects and checks that JetStream can be used. From then on, the client reconnects by itself.
    ///
    /// For as long as it is connected, it answers calls on the subject `presence`.
    pub(crate) async fn open(access: &Access, name: &str, presence: String) -> Result<Link, ClusterError> {
        let address = &access.address;
        let options = access.options()?.name(name).ping_interval(Duration::from_secs(10));
        let client = options.connect(&address.server).await.map_err(|fault| {
            let remedy = match fault.kind() {
                ConnectErrorKind::Authentication | ConnectErrorKind::AuthorizationViolation => {
                    "check the password, the token or --nats-creds"
                }
                ConnectErrorKind::Tls => "check --nats-ca, --nats-cert and --nats-key",
                _ => "check the URL, and that `nats-server -js` runs there with the same TLS settings",
            };
            let fault = printable(&fault.to_string());
            ClusterError(format!("cannot connect to the NATS server at {address}: {fault}; {remedy}"))
        })?;
        if client.max_payload() < MIN_PAYLOAD {
            return Err(ClusterError(format!(
                "the NATS server at {address} has a max_payload of {} bytes; raise it to at least {MIN_PAYLOAD}",
                client.max_payload()
            )));
        }
        let mut calls = client
            .queue_subscribe(presence, "uttt".into())
            .await
            .map_err(|fault| unusable(address, fault))?;
        let answerer = client.clone();
        tokio::spawn(async move {
            while let Some(call) = calls.next().await {
                if let Some(caller) = call.reply {
                    let _ = answerer.publish(caller, "".into()).await;
                }
            }
        });
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(REQUEST_TIME);
        let link = Link { address: address.clone(), client, jetstream, given: Mutex::default() };
        link.persist(async || link.queue().await).await.map_err(|fault| unusable(address, fault))?;
        Ok(link)
    }

    /// Tries `work` a few times. Of two that make the queue at the same moment, NATS may refuse one.
    /// A cluster gets longer, since it may be electing a leader, or have lost the queue with a node.
    pub(crate) async fn persist<T>(&self, work: impl AsyncFn() -> Result<T, Fault>) -> Result<T, Fault> {
        let start = Instant::now();
        let mut result = work().await;
        if self.client.server_info().cluster.is_some() {
            while result.is_err() && start.elapsed() < ELECTION_TIME {
                sleep(PAUSE).await;
                result = work().await;
            }
            if result.is_err() {
                streams::delete_if_lost(&self.jetstream, QUEUE).await;
            }
        }
        if result.is_err() {
            sleep(PAUSE).await;
            result = work().await;
        }
        result
    }

    /// Whether the server knows that nobody answers on the subject `presence`.
    pub(crate) async fn is_absent(&self, presence: String) -> bool {
        let answer = timeout(GRACE, self.client.request(presence, "".into())).await;
        matches!(answer, Ok(Err(fault)) if fault.kind() == RequestErrorKind::NoResponders)
    }

    /// The consumer that the workers of our version share. It and its stream are made if the server lacks them.
    pub(crate) async fn queue(&self) -> Result<PullConsumer, Fault> {
        if self.client.connection_state() == State::Disconnected {
            return Err("not connected".into());
        }
        let create = async |Placement { storage, replicas }| {
            let config = stream::Config {
                name: QUEUE.into(),
                subjects: vec![jobs_subject("*", "*")],
                retention: RetentionPolicy::WorkQueue,
                storage,
                num_replicas: replicas,
                ..stream::Config::default()
            };
            Ok(self.jetstream.get_or_create_stream(config).await?)
        };
        let name = format!("workers-{}", *VERSION);
        let consumer = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: jobs_subject(&VERSION, "*"),
            ack_wait: ACK_WAIT,
            // The defaults would allow 512 idle workers and 1,000 busy threads.
            max_waiting: 1 << 16,
            max_ack_pending: -1,
            ..pull::Config::default()
        };
        Ok(streams::place(&self.client, create).await?.get_or_create_consumer(&name, consumer).await?)
    }

    /// Each subject under `filter` that has jobs which are not done.
    pub(crate) async fn queued(&self, filter: &str) -> Result<Vec<String>, Fault> {
        let stream = self.jetstream.get_stream_no_info(QUEUE).await?;
        Ok(stream.info_with_subjects(filter).await?.map_ok(|(subject, _)| subject).try_collect().await?)
    }

    /// Gives a note, unless the same one was given in the last minute.
    pub(crate) fn note(&self, on_note: &dyn Fn(&str), note: &str) {
        let mut given = self.given.lock().expect("no holder panics");
        given.retain(|_, when| when.elapsed() < REMINDER);
        if !given.contains_key(note) {
            given.insert(note.into(), Instant::now());
            on_note(&printable(note));
        }
    }

    /// Reports a failure that may pass, and pauses.
    pub(crate) async fn endure(&self, on_note: &(dyn Fn(&str) + Sync), fault: Fault) {
        let note = match self.client.connection_state() {
            State::Connected => format!("the NATS server at {} failed ({fault}); trying again", self.address),
            _ => format!("waiting for the NATS server at {}: the connection is lost", self.address),
        };
        self.note(on_note, &note);
        sleep(PAUSE).await;
    }
}
