//! The trainer's side: posting a generation's jobs and gathering their shards.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use async_nats::RequestErrorKind;
use async_nats::jetstream::object_store::{self, ObjectStore};
use async_nats::jetstream::stream::StorageType;
use futures_util::future::join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::runtime::Runtime;
use tokio::time::timeout;
use uttt_engine::{Model, Stop};
use uttt_selfplay::{Job, Remote, Shard, Watcher};

use crate::link::{self, GRACE, Link, download, unless_stopped};
use crate::order::{Order, QUEUE, RunId, VERSION, jobs_subject, model_name, shard_name};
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
struct Round<'a> {
    generation: u32,
    model: Vec<u8>,
    /// The jobs with no sound shard yet, by their shards' names. A shard under any other name is ignored.
    missing: BTreeMap<String, Job>,
    /// By the number of their first game.
    shards: BTreeMap<u32, Shard>,
    is_posted: bool,
    watcher: Watcher<'a>,
}

impl Dispatcher {
    /// Connects, and deletes what killed trainers left on the server. Each job will have `job_games` games.
    pub fn connect(access: &Access, job_games: NonZeroU32, stop: &Stop) -> Result<Dispatcher, ClusterError> {
        let runtime = link::runtime()?;
        let run = getrandom::u64().map_err(|fault| ClusterError(format!("no random numbers: {fault}")))?;
        let link = runtime.block_on(Link::open(access, "uttt train", stop))?;
        let dispatcher = Dispatcher { link, run: RunId(run), job_games, runtime };
        let joining = async { dispatcher.stay_present().await.and(dispatcher.sweep().await) };
        match dispatcher.runtime.block_on(unless_stopped(stop, Duration::ZERO, joining)) {
            Some(Err(fault)) => Err(ClusterError(format!("cannot use {}: {fault}", access.address))),
            _ => Ok(dispatcher),
        }
    }

    /// Answers other trainers' sweeps from now on.
    async fn stay_present(&self) -> Result<(), Fault> {
        let client = self.link.client.clone();
        let mut calls = client.subscribe(self.run.presence()).await?;
        tokio::spawn(async move {
            while let Some(call) = calls.next().await {
                if let Some(caller) = call.reply {
                    let _ = client.publish(caller, "".into()).await;
                }
            }
        });
        Ok(())
    }

    async fn sweep(&self) -> Result<(), Fault> {
        let streams: Vec<String> = self.link.jetstream.stream_names().try_collect().await?;
        let sweep_one = async |run: RunId| {
            let answer = timeout(GRACE, self.link.client.request(run.presence(), "".into())).await;
            if matches!(answer, Ok(Err(fault)) if fault.kind() == RequestErrorKind::NoResponders) {
                // Another trainer's sweep may come first.
                let _ = self.remove(run).await;
            }
        };
        join_all(streams.iter().filter_map(|name| RunId::of_stream(name)).map(sweep_one)).await;
        Ok(())
    }

    async fn remove(&self, run: RunId) -> Result<(), Fault> {
        let jetstream = &self.link.jetstream;
        jetstream.get_stream_no_info(QUEUE).await?.purge().filter(jobs_subject("*", run)).await?;
        Ok(jetstream.delete_object_store(run.bucket()).await?)
    }

    /// Gathers shards until none is missing or none has come for a while. It starts from whatever the server holds.
    async fn gather(&self, round: &mut Round<'_>) -> Result<(), Fault> {
        let mut queue = self.link.queue().await?;
        let bucket = object_store::Config {
            bucket: self.run.bucket(),
            storage: StorageType::Memory,
            ..object_store::Config::default()
        };
        let (store, model) =
            (self.link.jetstream.create_object_store(bucket).await?, model_name(round.generation));
        if store.info(&model).await.is_err() {
            store.put(model.as_str(), &mut &round.model[..]).await?;
        }
        if !round.is_posted {
            self.post(round).await?;
        }

        let mut arrivals = store.watch_with_history().await?.ready_chunks(AT_ONCE);
        while let Ok(Some(objects)) = timeout(QUIET, arrivals.next()).await {
            let names =
                objects.into_iter().flatten().filter(|object| !object.deleted).map(|object| object.name);
            self.fetch(round, &store, names.collect()).await?;
            if round.missing.is_empty() {
                return Ok(());
            }
        }

        if self.link.queued(&jobs_subject(&VERSION, self.run)).await?.is_empty() {
            round.is_posted = false;
        } else if queue.info().await.is_ok_and(|queue| queue.num_ack_pending + queue.num_waiting == 0) {
            let note = format!(
                "waiting for a worker to play generation {}; start one with `uttt worker --nats {}` (version {})",
                round.generation, self.link.address, *VERSION
            );
            self.link.note(round.watcher.on_note, &note);
        }
        Ok(())
    }

    async fn post(&self, round: &mut Round<'_>) -> Result<(), Fault> {
        let post_one = async |job: &Job| {
            let order = Order { run: self.run, job: job.clone() }.to_bytes();
            self.link.jetstream.publish(jobs_subject(&VERSION, self.run), order.into()).await?.await.map(drop)
        };
        stream::iter(round.missing.values()).map(Ok).try_for_each_concurrent(AT_ONCE, post_one).await?;
        round.is_posted = true;
        Ok(())
    }

    /// Downloads and checks those of the named shards that are missing.
    async fn fetch(
        &self,
        round: &mut Round<'_>,
        store: &ObjectStore,
        mut names: Vec<String>,
    ) -> Result<(), Fault> {
        names.retain(|name| round.missing.contains_key(name));
        for (name, bytes) in names.iter().zip(join_all(names.iter().map(|name| download(store, name))).await)
        {
            let Some(job) = round.missing.get(name) else { continue };
            match bytes.and_then(|bytes| Ok(job.check(&bytes)?)) {
                Ok(shard) => {
                    shard.games.iter().for_each(|_| (round.watcher.on_game)());
                    round.shards.insert(job.games.start, shard);
                    round.missing.remove(name);
                }
                Err(fault) => {
                    store.delete(name).await?;
                    self.link.note(
                        round.watcher.on_note,
                        &format!("a worker's {name} will be played again: {fault}"),
                    );
                }
            }
        }
        Ok(())
    }

    /// Deleting the objects one by one would leave a marker for each.
    async fn clear(&self) -> Result<(), Fault> {
        self.link.jetstream.get_stream_no_info(self.run.stream()).await?.purge().await?;
        Ok(())
    }
}

impl Remote for Dispatcher {
    fn play(&self, job: &Job, model: &Model, stop: &Stop, watcher: Watcher<'_>) -> Option<Shard> {
        let mut round = Round {
            generation: job.generation,
            model: model.to_bytes(),
            missing: job.parts(self.job_games).map(|part| (shard_name(&part), part)).collect(),
            shards: BTreeMap::new(),
            is_posted: false,
            watcher,
        };
        self.runtime.block_on(unless_stopped(stop, Duration::ZERO, async {
            while !round.missing.is_empty() {
                if let Err(fault) = self.gather(&mut round).await {
                    self.link.endure(watcher.on_note, fault).await;
                }
            }
            // What a failure leaves here goes with the next generation's objects.
            let _ = self.clear().await;
        }))?;
        Some(Shard {
            rules: job.rules,
            games: round.shards.into_values().flat_map(|shard| shard.games).collect(),
        })
    }
}

impl Drop for Dispatcher {
    fn drop(&mut self) {
        // If the server is away, the next trainer's sweep does this.
        let _ = self.runtime.block_on(async { timeout(GRACE, self.remove(self.run)).await });
    }
}
