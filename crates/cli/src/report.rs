//! `uttt report`.

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};
use serde_json::{Value, json};
use uttt_arena::MatchEvent;
use uttt_files::check_writable;
use uttt_run::rating::{Comparison, LinkOptions, RatingError, Run, link};

use crate::args::{ThreadsArg, usage};
use crate::out_file::OutFile;
use crate::table::{self, table};
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The directories of runs, or of sweeps
    #[arg(value_name = "RUN", required = true)]
    runs: Vec<PathBuf>,
    /// Write the charts to this file. An earlier report is replaced
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Replace the file if it holds something else
    #[arg(long, requires = "out")]
    force: bool,
    /// First play the games that put the runs on one scale. They are kept in the runs
    #[arg(long)]
    play: bool,
    /// The games of each of those matches between two models: an even number
    #[arg(long, value_name = "N", default_value = "200", requires = "play", value_parser = uttt_arena::parse_games)]
    games: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadsArg,
}

/// Too many runs are wrong usage; a directory that is missing or bad is not.
pub(crate) fn explain(error: RatingError) -> anyhow::Error {
    if let RatingError::TooMany = error { usage(error) } else { anyhow!("{error}") }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let found = Run::find(&args.runs).map_err(explain)?;
    let mut runs = found
        .iter()
        .map(|(name, dir)| Run::read(name, dir))
        .collect::<Result<Vec<_>, _>>()
        .map_err(explain)?;
    let is_report = |old: &[u8]| old.starts_with(uttt_server::REPORT_START.as_bytes());
    let out = args.out.as_ref().map(|out| OutFile::claim(out, args.force, is_report)).transpose()?;
    if args.play {
        for (_, dir) in &found {
            let links = dir.links();
            check_writable(&links).with_context(|| format!("cannot write {}", links.display()))?;
        }
        play(&mut runs, LinkOptions { pairs: args.games / 2, threads: args.threads.count() })?;
    }
    let comparison = Comparison::new(runs);
    let findings = comparison.findings();
    if let Some(out) = out {
        let page = uttt_server::report(&comparison);
        out.write(page.as_bytes())?;
        terminal::log(format!("Wrote {} ({} KiB).", out.path().display(), page.len() >> 10));
    }
    if args.json {
        return terminal::print_json(&as_json(&comparison, &findings));
    }
    if args.out.is_none() {
        terminal::print(text(&comparison, &findings))?;
    }
    for run in &comparison.runs {
        run.warnings().iter().for_each(|warning| terminal::warn(format!("{}: {warning}", run.name)));
    }
    Ok(())
}

fn play(runs: &mut [Run], options: LinkOptions) -> Result<()> {
    let stop = signals::stop()?;
    terminal::log("Playing the games that link the runs.");
    let bar = terminal::bar("matches", 0, "{pos}/{len}");
    let linked = link(runs, options, &stop, &|event| {
        if let MatchEvent::Progress(done, total) = event {
            terminal::set_phase(&bar, "matches", done as u64, total as u64);
        }
    });
    bar.finish_and_clear();
    linked.map_err(explain)?;
    if stop.is_raised() {
        bail!("interrupted; the finished matches are saved, and the same command resumes");
    }
    Ok(())
}

fn as_json(comparison: &Comparison, findings: &[String]) -> Value {
    let run = |(place, run): (usize, &Run)| {
        json!({
            "name": run.name,
            "status": run.status,
            "best_generation": run.best_generation(),
            "parent": run.parent,
            "settings": run.settings,
            "scale": comparison.scales.iter().position(|scale| scale.runs.contains(&place)),
            "ratings": comparison.curves[place],
            "warnings": Vec::from_iter(run.warnings().iter().map(ToString::to_string)),
        })
    };
    json!({ "runs": Vec::from_iter(comparison.runs.iter().enumerate().map(run)), "scales": comparison.scales, "findings": findings })
}

/// A table for each scale, the settings that differ, and the findings.
fn text(comparison: &Comparison, findings: &[String]) -> String {
    let mut sections = Vec::new();
    for scale in &comparison.scales {
        let mut points = scale.runs.iter().flat_map(|&place| &comparison.curves[place]);
        let has_data = points.any(|point| point.held_out.is_some());
        let mut header = vec!["Run", "Generation", "CPU minutes", "Elo (95%)", "Solved kept"];
        header.extend(has_data.then_some("Held-out loss"));
        let mut rows = Vec::new();
        for &place in &scale.runs {
            let run = &comparison.runs[place];
            rows.extend(comparison.curves[place].iter().map(|point| {
                let mut cells = vec![
                    run.name.clone(),
                    format!(
                        "{}{}",
                        point.generation,
                        if point.generation == run.best_generation() { "*" } else { " " }
                    ),
                    point.cpu_seconds.map_or("-".into(), |seconds| format!("{:.1}", seconds / 60.0)),
                    table::elo(point.elo.elo, point.elo.elo_low, point.elo.elo_high),
                    point.suite.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share)),
                ];
                cells
                    .extend(has_data.then(|| point.held_out.map_or("-".into(), |losses| losses.to_string())));
                cells
            }));
        }
        sections.push(format!("{scale}; * is a run's best model\n{}", table(&header, 1, rows)));
    }
    let status = ["status".to_owned()]
        .into_iter()
        .chain(comparison.runs.iter().map(|run| run.status.to_string()))
        .collect();
    let differing = comparison.settings().into_iter().filter(|setting| setting.differs);
    let rows = differing.map(|setting| [vec![setting.key], setting.values].concat());
    let header: Vec<&str> =
        [""].into_iter().chain(comparison.runs.iter().map(|run| run.name.as_str())).collect();
    sections.push(table(&header, 1, [status].into_iter().chain(rows)));
    sections.extend((!findings.is_empty()).then(|| findings.join("\n")));
    sections.join("\n\n")
}
