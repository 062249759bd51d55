//! The trainer's side: posting a generation's jobs and gathering their shards.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Runtime;
use tokio::time::timeout;
use uttt_search::Stop;
use uttt_selfplay::{Job, Materials, Remote, Shard, Watcher};

use crate::bucket::Bucket;
use crate::link::{self, ELECTION_TIME, GRACE, Link, REMINDER, unless_stopped};
use crate::order::{
    Order, QUEUE, RunId, VERSION, jobs_subject, materials_name, shard_name, workers_presence,
};
use crate::streams;
use crate::{Access, ClusterError, Fault};

/// After this long with no shard, the trainer looks at the queue.
const QUIET: Duration = Duration::from_secs(2);
/// The most jobs posted, or shards fetched, at once.
const AT_ONCE: usize = 32;

/// Hands a run's self-play to workers. Dropping it deletes the run's jobs and objects from the server.
pub struct Dispatcher {
    link: Link,
    run: RunId,
    job_games: NonZeroU32,
    runtime: Runtime,
}

/// A generation in progress.
struct PendingGeneration<'a> {
    generation: u32,
    materials: &'a Materials,
    /// The jobs with no sound shard yet, by their shards' names. A shard under any other name is ignored.
    missing: BTreeMap<String, Job>,
    /// By the number of their first game.
    shards: BTreeMap<u32, Shard>,
    /// Whether the queue holds its jobs, as far as is known.
    is_posted: bool,
    last_arrival: Instant,
    watcher: Watcher<'a>,
}

impl Dispatcher {
    /// Connects, and deletes what killed trainers left on the server. Each job will have `job_games` games.
    /// `None` if `stop` came first.
    pub fn connect(
        access: &Access,
        job_games: NonZeroU32,
        stop: &Stop,
    ) -> Result<Option<Dispatcher>, ClusterError> {
        let runtime = link::runtime()?;
        let run =
            RunId(getrandom::u64().map_err(|fault| ClusterError(format!("no random numbers: {fault}")))?);
        let opening = unless_stopped(stop, Duration::ZERO, Link::open(access, "uttt train", run.presence()));
        let Some(link) = runtime.block_on(opening).transpose()? else { return Ok(None) };
        let dispatcher = Dispatcher { link, run, job_games, runtime };
        let prepare = dispatcher.link.persist(async || {
            dispatcher.sweep().await?;
            Bucket::open(&dispatcher.link, run).await
        });
        let prepared = dispatcher.runtime.block_on(unless_stopped(stop, Duration::ZERO, prepare));
        prepared.transpose().map_err(|fault| link::unusable(&access.address, fault))?;
        Ok(Some(dispatcher))
    }

    async fn sweep(&self) -> Result<(), Fault> {
        let streams: Vec<String> = self.link.jetstream.stream_names().try_collect().await?;
        let sweep_one = async |run: RunId| {
            if self.link.is_absent(run.presence()).await {
                // Another trainer's sweep may come first.
                let _ = self.remove(run).await;
            }
        };
        join_all(streams.iter().filter_map(|name| RunId::from_stream_name(name)).map(sweep_one)).await;
        Ok(())
    }

    async fn remove(&self, run: RunId) -> Result<(), Fault> {
        let jetstream = &self.link.jetstream;
        // With a version for the `*`, NATS 2.9 would also move the workers' consumer past every other run's jobs.
        jetstream.get_stream_no_info(QUEUE).await?.purge().filter(jobs_subject("*", run)).await?;
        Ok(jetstream.delete_object_store(run.bucket()).await?)
    }

    /// Gathers shards until none is missing or none has come for a while. It starts from whatever the server holds.
    async fn gather(&self, pending: &mut PendingGeneration<'_>) -> Result<(), Fault> {
        self.link.queue().await?;
        let bucket = Bucket::open(&self.link, self.run).await?;
        // Workers announce their shards. The listing has those whose announcement was missed.
        let announced = self.link.client.subscribe(self.run.arrivals()).await?;
        let announced = announced.map(|news| String::from_utf8_lossy(&news.payload).into_owned());
        let listed = bucket.names().await?;
        let materials = materials_name(pending.generation);
        if !listed.contains(&materials) {
            bucket.put(&materials, &pending.materials.to_bytes()).await?;
        }
        if !pending.is_posted {
            self.post(pending).await?;
        }

        let mut arrivals = std::pin::pin!(stream::iter(listed).chain(announced).ready_chunks(AT_ONCE));
        while let Ok(Some(names)) = timeout(QUIET, arrivals.next()).await {
            self.fetch(pending, &bucket, names).await?;
            if pending.missing.is_empty() {
                // What a failure leaves here goes with the next generation's objects.
                let _ = bucket.clear().await;
                return Ok(());
            }
        }

        pending.is_posted = !self.link.queued(&jobs_subject(&VERSION, self.run)).await?.is_empty();
        self.explain_wait(pending).await;
        Ok(())
    }

    async fn explain_wait(&self, pending: &PendingGeneration<'_>) {
        let generation = pending.generation;
        let address = &self.link.address;
        let version = &*VERSION;
        let note = if self.link.is_absent(workers_presence()).await {
            format!(
                "waiting for a worker to play generation {generation}; start one with `uttt worker --nats {address}` (version {version})"
            )
        } else if pending.last_arrival.elapsed() > REMINDER {
            format!(
                "the workers have sent no games of generation {generation} for over a minute; if its jobs are not that long, see their logs"
            )
        } else {
            return;
        };
        self.link.note(pending.watcher.on_note, &note);
    }

    async fn post(&self, pending: &mut PendingGeneration<'_>) -> Result<(), Fault> {
        let post_one = async |job: &Job| {
            let order = Order { run: self.run, job: job.clone() }.to_bytes();
            self.link.jetstream.publish(jobs_subject(&VERSION, self.run), order.into()).await?.await.map(drop)
        };
        stream::iter(pending.missing.values()).map(Ok).try_for_each_concurrent(AT_ONCE, post_one).await?;
        pending.is_posted = true;
        Ok(())
    }

    /// Downloads and checks those of the named shards that are missing. A bad one stays missing.
    async fn fetch(
        &self,
        pending: &mut PendingGeneration<'_>,
        bucket: &Bucket,
        mut names: Vec<String>,
    ) -> Result<(), Fault> {
        names.retain(|name| pending.missing.contains_key(name));
        for (name, bytes) in names.iter().zip(join_all(names.iter().map(|name| bucket.get(name))).await) {
            let Some(job) = pending.missing.get(name) else { continue };
            let Some(bytes) = bytes? else { continue };
            match job.check(pending.materials, &bytes) {
                Ok(shard) => {
                    shard.games.iter().for_each(|_| (pending.watcher.on_game)());
                    pending.shards.insert(job.games.start, shard);
                    pending.missing.remove(name);
                    pending.last_arrival = Instant::now();
                }
                Err(fault) => {
                    self.link.note(
                        pending.watcher.on_note,
                        &format!("a worker's {name} will be played again: {fault}"),
                    );
                }
            }
        }
        Ok(())
    }
}

impl Remote for Dispatcher {
    fn play(&self, job: &Job, materials: &Materials, stop: &Stop, watcher: Watcher<'_>) -> Option<Shard> {
        let mut pending = PendingGeneration {
            generation: job.generation,
            materials,
            missing: job.parts(self.job_games).map(|part| (shard_name(&part), part)).collect(),
            shards: BTreeMap::new(),
            is_posted: false,
            last_arrival: Instant::now(),
            watcher,
        };
        self.runtime.block_on(unless_stopped(stop, Duration::ZERO, async {
            let mut last_success = Instant::now();
            while !pending.missing.is_empty() {
                let Err(fault) = self.gather(&mut pending).await else {
                    last_success = Instant::now();
                    continue;
                };
                self.link.endure(watcher.on_note, fault).await;
                if last_success.max(pending.last_arrival).elapsed() > ELECTION_TIME {
                    streams::delete_if_lost(&self.link.jetstream, QUEUE).await;
                    streams::delete_if_lost(&self.link.jetstream, &self.run.stream()).await;
                    last_success = Instant::now();
                }
            }
        }))?;
        Some(Shard {
            rules: job.rules,
            games: pending.shards.into_values().flat_map(|shard| shard.games).collect(),
        })
    }
}

impl Drop for Dispatcher {
    fn drop(&mut self) {
        // If the server is away, the next trainer's sweep does this.
        let _ = self.runtime.block_on(async { timeout(GRACE, self.remove(self.run)).await });
    }
}
