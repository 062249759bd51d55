//! The worker's side: taking jobs from the queue and playing them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_nats::jetstream::consumer::PullConsumer;
use async_nats::jetstream::{AckKind, Message};
use futures_util::{StreamExt, TryStreamExt, stream};
use rayon::ThreadPool;
use tokio::time::{sleep, timeout};
use uttt_search::Stop;
use uttt_selfplay::{Job, Materials};

use crate::bucket::Bucket;
use crate::link::{self, GRACE, Link, unless_stopped};
use crate::order::{
    Order, RunId, VERSION, jobs_subject, materials_name, shard_name, version_of, workers_presence,
};
use crate::streams;
use crate::{Access, ClusterError, Fault};

/// How long the server holds a request for a job.
const POLL: Duration = Duration::from_secs(1);
/// How often the server is told that a job is still being played.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// The server holds a job that was handed back for this long, so that a leaving worker's last request cannot get it.
const HANDOVER: Duration = Duration::from_millis(300);
/// The generations kept, so that runs which share the workers do not evict each other's.
const GENERATIONS: usize = 8;

/// How a worker works.
#[derive(Clone, Copy, Debug)]
pub struct WorkerOptions {
    /// The threads that play.
    pub threads: usize,
    /// It leaves after this long with no job.
    pub max_idle: Option<Duration>,
}

/// News from a worker.
#[derive(Clone, Copy, Debug)]
pub enum News<'a> {
    /// It is connected, and ready for jobs.
    Ready,
    /// It delivered this many games of this generation.
    Played {
        /// The games.
        games: usize,
        /// Their generation.
        generation: u32,
    },
    /// Something that the user should know.
    Note(&'a str),
}

/// What the jobs of one generation of one run share.
#[derive(Clone)]
struct Generation {
    key: (RunId, u32),
    bucket: Bucket,
    materials: Arc<Materials>,
}

/// A job in hand.
struct Task {
    message: Message,
    job: Job,
    generation: Generation,
}

struct Worker<'a> {
    link: Link,
    pool: Arc<ThreadPool>,
    /// The newest first.
    generations: RefCell<VecDeque<Generation>>,
    last_busy: Cell<Instant>,
    stop: &'a Stop,
    on_news: &'a (dyn Fn(News<'_>) + Sync),
}

/// Plays jobs until `stop` is raised or it has been idle for too long. Jobs in progress go back to the queue.
pub fn work(
    access: &Access,
    options: WorkerOptions,
    stop: &Stop,
    on_news: &(dyn Fn(News<'_>) + Sync),
) -> Result<(), ClusterError> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(options.threads).build();
    let pool = Arc::new(pool.map_err(|fault| ClusterError(format!("cannot start the threads: {fault}")))?);
    let stop = &stop.child();
    link::runtime()?.block_on(async {
        let opening =
            unless_stopped(stop, Duration::ZERO, Link::open(access, "uttt worker", workers_presence()));
        let Some(link) = opening.await.transpose()? else { return Ok(()) };
        let generations = RefCell::default();
        let last_busy = Cell::new(Instant::now());
        let worker = &Worker { link, pool, generations, last_busy, stop, on_news };
        on_news(News::Ready);
        let jobs = stream::unfold(None, async |mut queue| {
            let next = unless_stopped(stop, Duration::ZERO, worker.next_job(&mut queue, options.max_idle));
            Some((next.await??, queue))
        });
        let working = async {
            // One job more than there are threads, so that none of them waits for the network.
            let result =
                jobs.map(Ok).try_for_each_concurrent(options.threads + 1, |job| worker.deliver(job)).await;
            stop.raise();
            let _ = worker.link.client.flush().await;
            result
        };
        unless_stopped(stop, GRACE, working).await.unwrap_or(Ok(()))
    })
}

impl Worker<'_> {
    fn note(&self, note: &str) {
        self.link.note(&|note| (self.on_news)(News::Note(note)), note);
    }

    async fn endure(&self, fault: Fault) {
        let on_news = self.on_news;
        self.link.endure(&|note| on_news(News::Note(note)), fault).await;
    }

    /// The next job that can be played; `None` after `max_idle` with none.
    async fn next_job(&self, queue: &mut Option<PullConsumer>, max_idle: Option<Duration>) -> Option<Task> {
        loop {
            match self.take(queue).await {
                Ok(Some(job)) => return Some(job),
                Ok(None) => {}
                Err(fault) => self.endure(fault).await,
            }
            if max_idle.is_some_and(|most| self.last_busy.get().elapsed() > most + HEARTBEAT) {
                return None;
            }
        }
    }

    /// Asks once for a job. Unless one comes, `queue` is looked up afresh next time, in case the server has restarted.
    async fn take(&self, queue: &mut Option<PullConsumer>) -> Result<Option<Task>, Fault> {
        let consumer = match queue.take() {
            Some(consumer) => consumer,
            None => self.link.queue().await?,
        };
        let mut batch = consumer.batch().max_messages(1).expires(POLL).messages().await?;
        let Ok(Some(message)) = timeout(3 * POLL, batch.next()).await else {
            return self.mention_other_versions().await.map(|()| None);
        };
        let message = message?;
        *queue = Some(consumer);
        let (verdict, result) = match Order::from_bytes(&message.payload) {
            Err(fault) => {
                self.note(&format!("a job was dropped: {fault}"));
                (AckKind::Term, Ok(None))
            }
            Ok(order) => match self.generation(&order).await {
                Ok(Some(generation)) => return Ok(Some(Task { message, job: order.job, generation })),
                Ok(None) => (AckKind::Term, Ok(None)),
                Err(fault) => (AckKind::Nak(None), Err(fault)),
            },
        };
        message.ack_with(verdict).await.and(result)
    }

    async fn mention_other_versions(&self) -> Result<(), Fault> {
        let queued = self.link.queued(&jobs_subject("*", "*")).await?;
        for version in queued.iter().filter_map(|subject| version_of(subject)) {
            if version != *VERSION {
                self.note(&format!(
                    "jobs wait for version {version}, and this worker has the incompatible version {}; install the trainer's uttt here",
                    *VERSION
                ));
            }
        }
        Ok(())
    }

    /// Whether the server knows that a run's object store is gone.
    async fn has_left(&self, run: RunId) -> bool {
        matches!(timeout(HEARTBEAT, streams::find(&self.link.jetstream, &run.stream())).await, Ok(Ok(None)))
    }

    /// `None` if the order's generation is over, or its trainer has left.
    async fn generation(&self, order: &Order) -> Result<Option<Generation>, Fault> {
        let key = (order.run, order.job.generation);
        let name = materials_name(order.job.generation);
        if let Some(known) = self.generations.borrow().iter().find(|known| known.key == key) {
            return Ok(Some(known.clone()));
        }
        let Some(bucket) = Bucket::find(&self.link, order.run).await? else { return Ok(None) };
        let Some(bytes) = bucket.get(&name).await? else { return Ok(None) };
        let generation = Generation { key, bucket, materials: Arc::new(Materials::from_bytes(&bytes)?) };
        let mut kept = self.generations.borrow_mut();
        kept.retain(|old| old.key.0 != order.run);
        kept.truncate(GENERATIONS - 1);
        kept.push_front(generation.clone());
        Ok(Some(generation))
    }

    /// Plays a job and stores its shard. Only a panic in the games is an error.
    async fn deliver(&self, task: Task) -> Result<(), ClusterError> {
        let name = shard_name(&task.job);
        let generation = task.job.generation;
        let given_up = self.stop.child();
        let job = task.job.clone();
        let materials = Arc::clone(&task.generation.materials);
        let pool = Arc::clone(&self.pool);
        let stop = given_up.clone();
        let playing =
            tokio::task::spawn_blocking(move || pool.install(|| job.run(&materials, &stop, &|| {})));
        // A stop hands the job back without waiting for a long move.
        let played =
            unless_stopped(self.stop, Duration::ZERO, self.keep_alive(&task, &given_up, playing)).await;
        let played = played.unwrap_or(Ok(None));
        let mut verdict = AckKind::Nak(Some(HANDOVER));
        if let Some(shard) = played.map_err(|fault| ClusterError(format!("a game failed: {fault}")))? {
            let bytes = shard.to_bytes();
            match self.keep_alive(&task, &given_up, task.generation.bucket.put(&name, &bytes)).await {
                Ok(()) => {
                    let _ = self.link.client.publish(task.generation.key.0.arrivals(), name.into()).await;
                    (self.on_news)(News::Played { games: shard.games.len(), generation });
                    verdict = AckKind::Ack;
                }
                Err(_) if self.has_left(task.generation.key.0).await => verdict = AckKind::Term,
                Err(fault) => self.endure(fault).await,
            }
        }
        if !matches!(verdict, AckKind::Ack) {
            // The next job of its run then finds out whether the run is still there.
            self.generations.borrow_mut().retain(|other| other.key != task.generation.key);
        }
        // If this is lost, the server hands the job out again, and the trainer counts it once.
        let _ = task.message.ack_with(verdict).await;
        Ok(())
    }

    /// Tells the server that the job is in hand for as long as `work` takes. Raises `given_up` if its trainer leaves.
    async fn keep_alive<T>(&self, task: &Task, given_up: &Stop, work: impl Future<Output = T>) -> T {
        let beating = async {
            loop {
                sleep(HEARTBEAT).await;
                self.last_busy.set(Instant::now());
                let _ = task.message.ack_with(AckKind::Progress).await;
                if self.has_left(task.generation.key.0).await {
                    given_up.raise();
                }
            }
        };
        let value = tokio::select! {
            value = work => value,
            never = beating => never,
        };
        self.last_busy.set(Instant::now());
        value
    }
}
