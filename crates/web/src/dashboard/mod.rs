//! The charts of runs: live on the server's page, or in a file of their own.

mod plot;
mod series;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use maud::{Markup, PreEscaped, html};
use uttt_run::{Metrics, Rating, RunDir, RunError};

use crate::{WebError, short_names};
use plot::STYLES;
use series::{Chart, Run};

/// What every report starts with.
pub const REPORT_START: &str = "<!DOCTYPE html><!-- uttt report -->";
/// The most runs on one page.
const MAX_RUNS: usize = 64;

/// The charts of `runs` as one page that needs no other file and no script.
pub fn report(runs: &[PathBuf]) -> Result<String, WebError> {
    let dashboard = Dashboard::new(runs)?;
    let names: Vec<&str> = dashboard.runs.iter().map(|(name, _)| name.as_str()).collect();
    let styles = [include_str!("../../page/css/base.css"), include_str!("../../page/css/charts.css")];
    let page = html! {
        (PreEscaped(REPORT_START))
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                title { "Training report: " (names.join(", ")) }
                style { (PreEscaped(styles.concat())) }
            }
            body { main { h1 { "Training report" } (dashboard.charts(&[])?) } }
        }
    };
    Ok(page.into_string())
}

pub(crate) struct Dashboard {
    runs: Vec<(String, RunDir)>,
    /// Held while charts are drawn, so that many viewers cannot take all the threads that wait for the disk.
    pub(crate) drawing: tokio::sync::Mutex<()>,
}

impl Dashboard {
    pub(crate) fn new(paths: &[PathBuf]) -> Result<Dashboard, WebError> {
        let mut runs: Vec<(String, RunDir)> = Vec::new();
        for (name, dir) in short_names(paths).into_iter().zip(paths.iter().map(RunDir::new)) {
            if !dir.is_run() && !dir.metrics().is_file() {
                return Err(WebError::NoRun(dir.path().into()));
            }
            if runs.iter().all(|(known, _)| *known != name) {
                runs.push((name, dir));
            }
        }
        if runs.len() > MAX_RUNS {
            return Err(WebError::Unsuitable(format!("at most {MAX_RUNS} runs can be charted together")));
        }
        Ok(Dashboard { runs, drawing: Default::default() })
    }

    /// The live page's part that does not change. Its script fills in the charts.
    pub(crate) fn frame(&self) -> Markup {
        html! {
            @if self.runs.is_empty() {
                section.card.narrow {
                    h1 { "Training" }
                    p { "This server has no runs to show. Start one, and name it when you start the server:" }
                    pre { code { "uttt train --run runs/mine\nuttt serve runs/mine" } }
                    p { "Its charts appear here while it trains, and its checkpoints become opponents." }
                }
            } @else {
                div.heading {
                    h1 { "Training" }
                    fieldset #runs hidden[self.runs.len() < 2] {
                        legend.unseen { "Runs to show" }
                        @for (number, (name, _)) in self.runs.iter().enumerate() {
                            label { input type="checkbox" value=(number) checked; (key(number)) bdi { (name) } }
                        }
                    }
                }
                div #charts {}
            }
        }
    }

    /// Text that changes whenever the charts would.
    pub(crate) fn stamp(&self, hidden: &[usize]) -> String {
        let mut hasher = DefaultHasher::new();
        hidden.hash(&mut hasher);
        for (name, dir) in &self.runs {
            (name, dir.metrics().metadata().ok().map(|file| (file.len(), file.modified().ok())))
                .hash(&mut hasher);
        }
        hasher.finish().to_string()
    }

    /// A table and the charts of the runs, but for those whose numbers are `hidden`.
    pub(crate) fn charts(&self, hidden: &[usize]) -> Result<Markup, RunError> {
        let shown = self.runs.iter().enumerate().filter(|(number, _)| !hidden.contains(number));
        let runs = shown.map(|(number, (name, dir))| Ok(Run { number, name, history: dir.history()? }));
        let runs: Vec<Run<'_>> = runs.collect::<Result<_, RunError>>()?;
        Ok(html! {
            (summary(&runs))
            @for (heading, charts) in series::sections(&runs) {
                h2 { (heading) }
                div.charts { @for chart in &charts { (figure(chart)) } }
            }
            h2 { "First moves" }
            div.charts { @for run in &runs { (first_moves(run)) } }
        })
    }
}

/// A sample of a run's line, in its colour and its dashes.
fn key(number: usize) -> Markup {
    let colour = STYLES[number % STYLES.len()];
    html! {
        svg.key viewBox="0 0 28 8" aria-hidden="true" {
            polyline points="0,4 28,4" stroke=(format!("#{colour:06X}")) stroke-width="3" {}
        }
    }
}

fn rating(rating: &Rating) -> String {
    let bound = |elo: Option<f64>, sign: &str| elo.map_or(format!("{sign}∞"), |elo| format!("{elo:+.0}"));
    let low = bound(rating.elo_low, "−");
    let high = bound(rating.elo_high, "+");
    let estimate = rating.elo.map_or("unbounded".into(), |elo| format!("{elo:+.0}"));
    format!("{estimate} ({low} to {high}) over {}", rating.anchor)
}

fn summary(runs: &[Run<'_>]) -> Markup {
    let rated = |metrics: &Metrics| metrics.evaluation.as_ref()?.rating.as_ref().map(rating);
    html! {
        div.card.scrolls tabindex="0" role="region" aria-label="Runs" {
            table.runs {
                thead { tr { @for title in ["Run", "Generation", "Minutes", "Games", "Best generation", "Latest Elo (95%)"] {
                    th scope="col" { (title) }
                } } }
                tbody { @for run in runs { tr {
                    th scope="row" { (key(run.number)) bdi { (run.name) } }
                    @if let Some(last) = run.history.last() {
                        td.generation { (last.generation) }
                        td { (format!("{:.1}", last.seconds / 60.0)) }
                        td { (run.history.iter().map(|metrics| u64::from(metrics.self_play.games)).sum::<u64>()) }
                        td { (last.best_generation) }
                        td { (run.history.iter().rev().find_map(rated).unwrap_or("none".into())) }
                    } @else {
                        td colspan="5" { "Waiting for its first generation" }
                    }
                } } }
            }
        }
    }
}

fn figure(chart: &Chart<'_>) -> Markup {
    let latest =
        chart.lines.iter().filter_map(|line| Some((line.run, chart.unit.format(line.points.last()?.value))));
    let latest: Vec<(&Run<'_>, String)> = latest.collect();
    html! {
        figure.card {
            figcaption {
                h3 { (chart.title) }
                @for (run, value) in &latest {
                    span.latest title=(run.name) { (key(run.number)) span.unseen { (run.name) ", latest: " } (value) }
                }
            }
            @match plot::lines(chart) {
                Some(svg) => div.plot aria-hidden="true" { (PreEscaped(svg)) },
                None => p.muted { "Nothing to draw yet." },
            }
        }
    }
}

fn first_moves(run: &Run<'_>) -> Markup {
    let (counts, generations) = series::first_moves(run);
    let total: u64 = counts.iter().map(|(_, count)| count).sum();
    let favourites =
        counts.iter().take(3).map(|&(mv, count)| format!("{mv} {:.0}%", 100.0 * count as f64 / total as f64));
    html! {
        figure.card {
            figcaption { h3 { (key(run.number)) bdi { (run.name) } } span.latest { (favourites.collect::<Vec<_>>().join(", ")) } }
            @match plot::heat_map(&counts) {
                Some(svg) => {
                    div.plot.heat aria-hidden="true" { (PreEscaped(svg)) }
                    p.muted { "Percent of " (total) " searched first moves in the last " (generations) " generations." }
                },
                None => p.muted { "Nothing to draw yet." },
            }
        }
    }
}
