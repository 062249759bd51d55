//! `uttt train`.

mod progress;
mod summary;

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use uttt_analysis::Stop;
use uttt_game::{Rules, text};
use uttt_player::{Name, Spec};
use uttt_run::{Request, RunDir, RunError, name_suffix};
use uttt_selfplay::Remote;
use uttt_settings::{Config, Presets};
use uttt_train::{Device, Hardware, Opened, TrainError, Trainer};

use self::progress::Progress;
use self::summary::summary;
use crate::args::{ThreadsArg, parse_positive_time, spec_error, usage, warn_of_tie_break};
use crate::nats::NatsArgs;
use crate::{Assets, play, signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// smoke (seconds), quick (minutes), standard (about 15 minutes on two cores), champion (over an hour), or a TOML file [default: quick]
    #[arg(long, value_name = "PRESET|FILE")]
    config: Option<PathBuf>,
    /// The run directory. If it holds a run, that run is resumed [default: runs/ and the preset's name]
    #[arg(long, value_name = "DIR")]
    run: Option<PathBuf>,
    /// Decides the first weights and every random choice [default: 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=i64::MAX as u64))]
    seed: Option<u64>,
    /// standard or codingame [default: standard]
    #[arg(long)]
    rules: Option<Rules>,
    /// Change a setting, such as generations=100 or selfplay.games=500
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Start from this model, checkpoint or run, or from champion
    #[arg(long, value_name = "MODEL")]
    init: Option<Spec>,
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

    fn request(&self, presets: Presets) -> Result<Request> {
        let find = |path: &Path| match presets.find(&path.to_string_lossy()) {
            Some(preset) => Ok(preset),
            None if path.exists() || path.extension().is_some() => Ok(Config::read(path)?),
            None => Err(usage(format!(
                "there is no preset or file {}; the presets are {}",
                text::excerpt(&path.to_string_lossy()),
                presets.names().join(", ")
            ))),
        };
        let flags =
            [self.seed.map(|seed| format!("seed={seed}")), self.rules.map(|rules| format!("rules={rules}"))];
        let rule_sets = match self.init.as_ref().map(Spec::name) {
            Some(Name::Champion) => &[Rules::Standard, Rules::Codingame][..],
            _ => &[Rules::Standard],
        };
        let init = self
            .init
            .iter()
            .flat_map(|spec| rule_sets.iter().map(|&rules| spec.model(rules).map_err(spec_error)));
        let request = Request {
            dir: RunDir::new(self.run.clone().unwrap_or_else(|| self.usual_dir(presets.names()[0]))),
            presets,
            config: self.config.as_deref().map(find).transpose()?,
            assignments: self.set.iter().cloned().chain(flags.into_iter().flatten()).collect(),
            init: init.collect::<Result<_>>()?,
        };
        Ok(if self.run.is_some() { request } else { request.placed() })
    }

    /// The directory for this preset, seed and rule set.
    fn usual_dir(&self, default_preset: &str) -> PathBuf {
        let stem = self.config.as_deref().and_then(Path::file_stem);
        let stem = stem.map_or(default_preset.into(), |stem| stem.to_string_lossy().to_lowercase());
        Path::new("runs").join(stem + &name_suffix(self.rules, self.seed))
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

pub(crate) fn run(args: Args, assets: &Assets) -> Result<()> {
    let signalled = signals::stop()?;
    let stop = stop_after(&signalled, args.max_time);
    let request = args.request(assets.presets)?;
    let hardware = Hardware { threads: args.threads.count(), device: args.device };
    let explain = |error: TrainError| match error {
        TrainError::Run(RunError::Settings(fault)) if fault.is_usage() => usage(fault),
        error => anyhow!("{error}"),
    };
    let workers = args.workers(&stop)?;
    let dir = request.dir.path().display().to_string();
    let resume = format!("{} train --run {}", terminal::program(), terminal::quote(&dir));
    let mut trainer =
        match Trainer::open(&request, hardware, &stop, &|note| terminal::warn(note)).map_err(explain)? {
            Opened::Unfinished(trainer) => trainer,
            Opened::Finished(last, settings) => {
                terminal::log(format!(
                    "{dir} is finished. To extend it: {resume} --set generations={}",
                    2 * last.generation
                ));
                return print_results(&request.dir, last.best_generation, settings.rules);
            }
        };
    let settings = trainer.settings().clone();
    let done = trainer.generation();
    if settings.rules == Rules::Standard && args.rules.is_none() {
        let opponents: Vec<Spec> =
            settings.evaluation.opponents.iter().filter_map(|name| name.parse().ok()).collect();
        warn_of_tie_break(&opponents);
    }
    let means = format!(
        "threads: {}{}{}",
        hardware.threads,
        trainer.gpu().map_or(String::new(), |name| format!(", learner: {name}")),
        if workers.is_some() { ", self-play: workers" } else { "" }
    );
    terminal::log(match (done, settings.generations) {
        (0, all) => format!(
            "Training in {dir}: {all} generations of {} games, {} rules, {means}.",
            settings.selfplay.games, settings.rules
        ),
        (done, all) => format!("Resuming {dir} after generation {done} of {all}, {means}."),
    });

    let progress = Progress::new(&settings, done);
    let result = trainer.run(workers.as_deref(), &|event| progress.show(event));
    progress.clear();
    result.map_err(explain)?;
    if trainer.generation() < settings.generations {
        let is_unsaved = workers.is_some() || args.device != Device::Cpu;
        let place = format!(
            "after generation {} of {}, which is saved. To resume: {resume}{}",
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
        return terminal::print(format!("--max-time is up {place}"));
    }
    print_results(&request.dir, trainer.best_generation(), settings.rules)
}

fn print_results(run: &RunDir, best_generation: u32, rules: Rules) -> Result<()> {
    terminal::print(summary(&run.history().map_err(|fault| anyhow!("{fault}"))?))?;
    terminal::print(format!(
        "\nThe best model is generation {best_generation}. Play it:\n  {}",
        play::command(&run.best(), rules)
    ))
}
