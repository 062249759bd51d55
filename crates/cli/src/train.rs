//! `uttt train`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use indicatif::{FormattedDuration, MultiProgress, ProgressBar};
use uttt_arena::Spec;
use uttt_game::{Rules, text};
use uttt_run::{Evaluation, Metrics, RunDir};
use uttt_train::{Config, Event, Request, Settings, TrainError, Trainer};

use crate::args::{ThreadsArg, spec_error, usage};
use crate::table::{self, table};
use crate::{Assets, play, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// smoke (seconds), quick (minutes), standard (about 20 minutes on two cores), champion (over an hour), or a TOML file [default: quick]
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
    #[command(flatten)]
    threads: ThreadsArg,
}

impl Args {
    fn request(&self, assets: &Assets) -> Result<Request> {
        let preset =
            |&(name, text): &(&str, &str)| Config { origin: format!("the preset {name}"), text: text.into() };
        let find = |path: &Path| match assets
            .presets
            .iter()
            .find(|(name, _)| path.as_os_str().eq_ignore_ascii_case(name))
        {
            Some(found) => Ok(preset(found)),
            None if path.exists() || path.extension().is_some() => Ok(Config::read(path)?),
            None => {
                let names: Vec<&str> = assets.presets.iter().map(|(name, _)| *name).collect();
                Err(usage(format!(
                    "there is no preset or file {}; the presets are {}",
                    text::excerpt(&path.to_string_lossy()),
                    names.join(", ")
                )))
            }
        };
        let flags =
            [self.seed.map(|seed| format!("seed={seed}")), self.rules.map(|rules| format!("rules={rules}"))];
        let init = self
            .init
            .as_ref()
            .map(|spec| spec.model(self.rules.unwrap_or_default(), &assets.champions).map_err(spec_error));
        Ok(Request {
            dir: self.run.clone().unwrap_or_else(|| self.default_dir(assets.presets[0].0)),
            defaults: preset(&assets.presets[0]),
            config: self.config.as_deref().map(find).transpose()?,
            assignments: self.set.iter().cloned().chain(flags.into_iter().flatten()).collect(),
            init: init.transpose()?,
        })
    }

    /// A directory that differs for each preset, seed and rule set, so that the same command resumes and another does not.
    fn default_dir(&self, default_preset: &str) -> PathBuf {
        let stem = self
            .config
            .as_deref()
            .and_then(Path::file_stem)
            .map_or(default_preset.into(), |stem| stem.to_string_lossy().to_lowercase());
        let rules = self
            .rules
            .filter(|&rules| rules != Rules::Standard)
            .map_or(String::new(), |rules| format!("-{rules}"));
        let seed = self.seed.filter(|&seed| seed != 1).map_or(String::new(), |seed| format!("-seed{seed}"));
        Path::new("runs").join(format!("{stem}{rules}{seed}"))
    }
}

pub(crate) fn run(args: Args, assets: &Assets) -> Result<()> {
    let (stop, request, threads) = (terminal::stop_on_signal()?, args.request(assets)?, args.threads.count());
    let explain = |error: TrainError| match error {
        TrainError::Settings(fault) if fault.is_usage() => usage(fault),
        error => anyhow!("{error}"),
    };
    let mut trainer =
        Trainer::open(&request, &assets.champions, threads, &stop, &|note| terminal::warn(note))
            .map_err(explain)?;
    let (dir, settings, done) =
        (request.dir.display().to_string(), trainer.settings().clone(), trainer.generation());
    let resume = format!("{} train --run {}", terminal::program(), terminal::quote(&dir));
    terminal::log(match (done, settings.generations) {
        (0, all) => format!(
            "Training in {dir}: {all} generations of {} games, {} rules, threads: {threads}.",
            settings.games(),
            settings.rules
        ),
        (done, all) if done < all => {
            format!("Resuming {dir} after generation {done} of {all}, threads: {threads}.")
        }
        (_, all) => format!("{dir} is finished. To extend it: {resume} --set generations={}", 2 * all),
    });

    let progress = Progress::new(&settings, done);
    let result = trainer.run(&|event| progress.show(event));
    progress.clear();
    result.map_err(explain)?;
    if trainer.generation() < settings.generations {
        bail!(
            "stopped after generation {} of {}, which is saved. To resume: {resume}",
            trainer.generation(),
            settings.generations
        );
    }
    let best = RunDir::new(&request.dir).best();
    terminal::print(summary(trainer.history()))?;
    terminal::print(format!(
        "\nThe best model is generation {}. Play it:\n  {}",
        trainer.best_generation(),
        play::command(&best, settings.rules)
    ))
}

/// Bars on a terminal, and a line for each generation elsewhere.
struct Progress {
    bars: MultiProgress,
    whole: ProgressBar,
    phase: ProgressBar,
    games: u64,
    generations: u32,
    first: u32,
}

impl Progress {
    fn new(settings: &Settings, done: u32) -> Progress {
        let (bars, games, generations) =
            (MultiProgress::new(), u64::from(settings.games()), settings.generations);
        let whole = bars.add(
            terminal::bar("training", generations.into(), "{pos}/{len} generations  {wide_msg}")
                .with_position(done.into()),
        );
        let phase = bars.add(terminal::bar("self-play", games, "{pos}/{len}  {wide_msg}"));
        Progress { bars, whole, phase, games, generations, first: done }
    }

    fn show(&self, event: Event<'_>) {
        match event {
            Event::Game => self.phase.inc(1),
            Event::Match(uttt_arena::Event::Progress(done, total)) => {
                self.set_phase("evaluation", done as u64, total as u64)
            }
            Event::Match(uttt_arena::Event::Forfeit(name, error)) => {
                self.bars.suspend(|| terminal::warn(format!("{name} forfeits a game ({error})")))
            }
            Event::Note(note) => self.bars.suspend(|| terminal::warn(note)),
            Event::Generation(metrics) => self.generation(metrics),
        }
    }

    fn set_phase(&self, name: &'static str, done: u64, total: u64) {
        self.phase.update(|state| {
            state.set_len(total);
            state.set_pos(done);
        });
        self.phase.set_prefix(name);
    }

    fn generation(&self, metrics: &Metrics) {
        let Metrics { generation, games_per_second, learning, .. } = metrics;
        let left = self
            .whole
            .elapsed()
            .mul_f64(f64::from(self.generations - generation) / f64::from(generation - self.first));
        let left = format!("{} left", FormattedDuration(left));
        let figures = format!(
            "{games_per_second:.0} games/s, policy {:.3}, value {:.3}",
            learning.policy_loss, learning.value_loss
        );
        if !terminal::draws_bars() {
            terminal::log(format!("generation {generation}/{}: {figures}, {left}", self.generations));
        }
        self.whole.set_position((*generation).into());
        self.whole.set_message(left);
        self.phase.set_message(figures);
        self.set_phase("self-play", 0, self.games);
        if let Some(Evaluation { scores, promoted, .. }) = &metrics.evaluation {
            let scores = scores.iter().map(|score| format!("{} {:.0}%", score.opponent, 100.0 * score.score));
            let parts: Vec<String> =
                scores.chain([if *promoted { "new best" } else { "best unchanged" }.into()]).collect();
            self.bars
                .suspend(|| terminal::log(format!("generation {generation} scores: {}", parts.join(", "))));
        }
    }

    fn clear(&self) {
        self.whole.finish_and_clear();
        self.phase.finish_and_clear();
    }
}

/// A row for each of the last evaluations, with a column for each opponent of the very last.
fn summary(history: &[Metrics]) -> String {
    const MOST_ROWS: usize = 24;
    let evaluated: Vec<(&Metrics, &Evaluation)> =
        history.iter().filter_map(|metrics| Some((metrics, metrics.evaluation.as_ref()?))).collect();
    let last = evaluated.last().map(|(_, evaluation)| evaluation);
    let opponents: Vec<&str> =
        last.iter().flat_map(|last| &last.scores).map(|score| score.opponent.as_str()).collect();
    let anchor = last.and_then(|last| last.rating.as_ref()).map(|rating| &rating.anchor);
    let row = |&(metrics, evaluation): &(&Metrics, &Evaluation)| {
        let score = |name: &&str| {
            evaluation
                .scores
                .iter()
                .find(|score| score.opponent == *name)
                .map_or("-".into(), |score| format!("{:.0}%", 100.0 * score.score))
        };
        let rating = evaluation.rating.as_ref().filter(|rating| Some(&rating.anchor) == anchor);
        let time = FormattedDuration(Duration::try_from_secs_f64(metrics.seconds).unwrap_or_default());
        let mut cells = vec![
            format!("{}{}", metrics.generation, if evaluation.promoted { "*" } else { "" }),
            time.to_string(),
        ];
        cells.extend(opponents.iter().map(score));
        cells.push(
            rating.map_or("-".into(), |rating| table::elo(rating.elo, rating.elo_low, rating.elo_high)),
        );
        cells
    };
    let header = [&["Gen", "Time"][..], &opponents, &["Elo (95%)"]].concat();
    let scale = anchor.map_or(String::new(), |anchor| format!(" Elo is the lead over {anchor}."));
    format!(
        "{}\n* became the best model.{scale}",
        table(&header, 1, evaluated[evaluated.len().saturating_sub(MOST_ROWS)..].iter().map(row))
    )
}
