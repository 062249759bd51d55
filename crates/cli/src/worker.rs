//! `uttt worker`.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use anyhow::Result;
use uttt_cluster::{News, WorkerOptions};

use crate::args::{ThreadsArg, parse_positive_time, usage};
use crate::nats::NatsArgs;
use crate::{signals, terminal};

/// The least time between two lines of progress.
const REPORT: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
#[command(mut_arg("nats", |url| url.required(true)))]
pub(crate) struct Args {
    /// Exit after this long with no job, such as 10m [default: wait for ever]
    #[arg(long, value_name = "TIME", value_parser = parse_positive_time)]
    max_idle: Option<Duration>,
    #[command(flatten)]
    threads: ThreadsArg,
    #[command(flatten)]
    nats: NatsArgs,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let access = args.nats.access()?.ok_or_else(|| usage("a worker needs --nats URL"))?;
    let stop = signals::stop()?;
    let threads = args.threads.count();
    let progress: Mutex<(usize, Option<Instant>)> = Mutex::default();
    let show = |news: News<'_>| match news {
        News::Ready => {
            terminal::log(format!("Waiting for jobs from {}, threads: {threads}.", access.address))
        }
        News::Note(note) => terminal::warn(note),
        News::Played { games, generation } => {
            let (total, reported) = &mut *progress.lock().expect("no holder panics");
            *total += games;
            if reported.is_none_or(|when| when.elapsed() >= REPORT) {
                *reported = Some(Instant::now());
                terminal::log(format!("playing generation {generation}: {total} games so far"));
            }
        }
    };
    uttt_cluster::work(&access, WorkerOptions { threads, max_idle: args.max_idle }, &stop, &show)?;
    let (total, _) = progress.into_inner().expect("no holder panics");
    terminal::log(format!("Stopped after {total} games."));
    Ok(())
}
