//! `uttt train`.

mod progress;
pub(crate) mod settings;
mod summary;
mod time_use;

use std::num::NonZeroU32;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use uttt_files::shell;
use uttt_run::{Request, RunError};
use uttt_search::Stop;
use uttt_selfplay::Remote;
use uttt_train::{Device, Hardware, Opened, TrainError, Trainer};

use self::progress::Progress;
use self::settings::{SettingsArgs, time_word};
use crate::args::{ThreadsArg, parse_positive_time, usage};
use crate::nats::NatsArgs;
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: SettingsArgs,
    /// The run directory. If it holds a run, that run is resumed [default: runs/ and the preset's name, or the time]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// Go on from this checkpoint, or a run's newest, with its optimiser and games, in the new directory of --run
    #[arg(long, value_name = "CHECKPOINT", requires = "run", conflicts_with = "init")]
    from: Option<PathBuf>,
    /// Choose the network and the schedule for this much time on this machine, such as 10m or 8h, and end on time
    #[arg(long, value_name = "TIME", value_parser = parse_run_time, conflicts_with = "from")]
    time: Option<Duration>,
    /// Stop after this long, such as 90m or 3h50m, and exit with 0. The same command resumes
    #[arg(long, value_name = "TIME", value_parser = parse_positive_time)]
    max_time: Option<Duration>,
    /// Where the learner runs: cpu, gpu, gpu:N or software. All but cpu need the wgpu feature
    #[arg(long, default_value = "cpu")]
    device: Device,
    #[command(flatten)]
    threads: ThreadsArg,
    #[command(flatten)]
    nats: NatsArgs,
    /// The games in each job for a worker, up to 1000. It does not change the result
    #[arg(long, value_name = "N", default_value = "25", requires = "nats", value_parser = parse_job_games)]
    job_games: NonZeroU32,
    /// Print the results as JSON
    #[arg(long)]
    json: bool,
}

fn parse_run_time(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(5)..=Duration::from_hours(30 * 24);
    Some(parse_positive_time(text)?)
        .filter(|time| allowed.contains(time))
        .ok_or("it must be from 5s to 30 days, with a unit, as in 10m")
}

fn parse_job_games(text: &str) -> Result<NonZeroU32, &'static str> {
    text.parse().ok().filter(|games: &NonZeroU32| games.get() <= 1000).ok_or("it must be from 1 to 1000")
}

impl Args {
    /// The workers that `--nats` reaches, if it was given and `stop` did not come first.
    #[cfg(feature = "nats")]
    fn workers(&self, stop: &Stop) -> Result<Option<Box<dyn Remote>>> {
        let Some(access) = self.nats.access()? else { return Ok(None) };
        let dispatcher = uttt_cluster::Dispatcher::connect(&access, self.job_games, stop)?;
        Ok(dispatcher.map(|dispatcher| Box::new(dispatcher) as Box<dyn Remote>))
    }

    #[cfg(not(feature = "nats"))]
    fn workers(&self, _stop: &Stop) -> Result<Option<Box<dyn Remote>>> {
        self.nats.nats.as_ref().map_or(Ok(None), |_| Err(crate::left_out("nats")))
    }

    fn request(&self) -> Result<Request> {
        let dir = self.run.clone().unwrap_or_else(|| self.settings.usual_dir(self.time));
        let request = Request { from: self.from.clone(), time: self.time, ..self.settings.request(dir)? };
        Ok(if self.run.is_some() { request } else { request.placed() })
    }
}

/// A fault in the arguments is wrong usage.
pub(crate) fn explain(error: TrainError) -> anyhow::Error {
    match error {
        TrainError::Run(RunError::Settings(fault)) if fault.is_usage() => usage(fault),
        error => anyhow!("{error}"),
    }
}

/// A flag that is raised with `stop`, or after `time`.
fn stop_after(stop: &Stop, time: Option<Duration>) -> Stop {
    let either = stop.child();
    if let Some(time) = time {
        let timer = either.clone();
        std::thread::spawn(move || {
            std::thread::sleep(time);
            timer.raise();
        });
    }
    either
}

/// With huge pages, each thread holds about 10 MiB that it hardly uses. Many threads do without them.
#[cfg(target_os = "linux")]
fn limit_memory(threads: usize) {
    const MAX_THREADS_WITH_HUGE_PAGES: usize = 16;
    if threads > MAX_THREADS_WITH_HUGE_PAGES {
        // A refusal costs only memory.
        let _ = rustix::thread::disable_transparent_huge_pages(true);
    }
}

/// What a new run has chosen for itself, and how much of its data it will see.
fn describe_choices(trainer: &Trainer, request: &Request) -> [Option<String>; 2] {
    let settings = trainer.settings();
    let recipe = (request.time.is_some() || !request.init.is_empty()).then(|| {
        let shape = settings.shape();
        let dimensions = Vec::from_iter(shape.dimensions().iter().map(ToString::to_string)).join("×");
        format!(
            "It has a {} network of {dimensions}, {} simulations a move and a learning rate of {}.",
            shape.architecture().name,
            settings.selfplay.simulations,
            settings.learner.learning_rate
        )
    });
    let data = trainer.data_games().map(|games| {
        let taken = u64::from(trainer.games() - settings.selfplay.games) * u64::from(settings.generations);
        let passes = taken as f64 / games as f64;
        format!("The data has {games} games to learn from, and the run makes {passes:.2} passes over them.")
    });
    [recipe, data]
}

pub(crate) fn run(args: Args) -> Result<()> {
    let signalled = signals::stop()?;
    let stop = stop_after(&signalled, args.max_time);
    let request = args.request()?;
    let hardware = Hardware { threads: args.threads.count(), device: args.device };
    #[cfg(target_os = "linux")]
    limit_memory(hardware.threads);
    let workers = args.workers(&stop)?;
    let dir = request.dir.path().display().to_string();
    let resume = format!("{} train --run {}", terminal::program(), shell::quote(&dir));
    let print_results = if args.json { summary::print_json } else { summary::print };
    let mut trainer = match Trainer::open(&request, hardware, &stop, &|note| terminal::warn(note)) {
        Ok(Opened::Unfinished(trainer)) => trainer,
        Ok(Opened::Finished(start)) => {
            terminal::log(format!(
                "{dir} is finished. To extend it: {resume} --set generations={}",
                2 * start.checkpoint.generation
            ));
            return print_results(&request.dir, &start.checkpoint);
        }
        Err(TrainError::Stopped) if !signalled.is_raised() => {
            let news = "--max-time is up before any training, so nothing has changed; raise it";
            if !args.json {
                return terminal::print(news);
            }
            terminal::log(news);
            return print_results(&request.dir, &request.start()?.checkpoint);
        }
        Err(fault) => return Err(explain(fault)),
    };
    let settings = trainer.settings();
    let done = trainer.generation();
    trainer.warnings().iter().for_each(terminal::warn);
    let means = format!(
        "threads: {}{}{}",
        hardware.threads,
        trainer.gpu().map_or(String::new(), |name| format!(", learner: {name}")),
        if workers.is_some() { ", self-play: workers" } else { "" }
    );
    terminal::log(match (done, settings.generations) {
        (0, all) => format!(
            "Training in {dir}: {all} generations of {} games, {} rules, {means}.",
            trainer.games(),
            settings.rules
        ),
        (done, all) => format!("Resuming {dir} after generation {done} of {all}, {means}."),
    });
    if done == 0 {
        describe_choices(&trainer, &request).into_iter().flatten().for_each(terminal::log);
    }

    let progress = Progress::new(&trainer);
    let result = trainer.run(workers.as_deref(), &|event| progress.show(event));
    progress.clear();
    result.map_err(explain)?;
    let settings = trainer.settings();
    if trainer.generation() < settings.generations {
        let is_unsaved = workers.is_some() || args.device != Device::Cpu;
        let time = args.time.map_or(String::new(), |time| format!(" --time {}", time_word(time)));
        let place = format!(
            "after generation {} of {}, which is saved. To resume: {resume}{time}{}",
            trainer.generation(),
            settings.generations,
            if is_unsaved { " (with --nats or --device again, which a run does not save)" } else { "" }
        );
        if signalled.is_raised() {
            bail!("stopped {place}");
        }
        if trainer.generation() == done {
            terminal::warn("no generation ended within --max-time; raise it, or lower selfplay.games");
        }
        let news = format!("--max-time is up {place}");
        if !args.json {
            return terminal::print(news);
        }
        terminal::log(news);
    }
    print_results(&request.dir, trainer.checkpoint())
}
