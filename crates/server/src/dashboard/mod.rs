//! The charts of runs: live on the server's page, or in a file of their own.

mod axis;
mod plot;
mod readout;
mod series;
mod tables;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use maud::{Markup, PreEscaped, html};
use uttt_run::RunDir;
use uttt_run::rating::{Comparison, RatingError, Run};

pub(crate) use self::axis::Axis;
use self::plot::STYLES;
use self::series::{Chart, View};

/// What every report starts with.
pub const REPORT_START: &str = "<!DOCTYPE html><!-- uttt report -->";

/// The charts of some runs as one page that needs no other file and no script.
pub fn report(comparison: &Comparison) -> String {
    let names: Vec<&str> = comparison.runs.iter().map(|run| run.name.as_str()).collect();
    let numbers = Vec::from_iter(0..names.len());
    let styles = [uttt_app::pages::BASE_STYLE, uttt_app::pages::CHART_STYLE];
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
            body { main {
                div.heading { h1 { "Training report" } (Axis::choice()) }
                (content(comparison, &numbers, &Axis::ALL))
            } }
        }
    };
    page.into_string()
}

pub(crate) struct Dashboard {
    runs: Vec<(String, RunDir)>,
    /// Held while charts are drawn, so that many viewers cannot take all the threads that wait for the disk.
    pub(crate) drawing: tokio::sync::Mutex<()>,
}

impl Dashboard {
    pub(crate) fn new(paths: &[PathBuf]) -> Result<Dashboard, RatingError> {
        Ok(Dashboard { runs: Run::find(paths)?, drawing: Default::default() })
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
                    (Axis::choice())
                }
                div #charts {}
            }
        }
    }

    /// Text that changes whenever the charts would.
    pub(crate) fn stamp(&self, hidden: &[usize], axis: Axis) -> String {
        let mut hasher = DefaultHasher::new();
        (hidden, axis).hash(&mut hasher);
        for (name, dir) in &self.runs {
            let files = [dir.metrics(), dir.config(), dir.links()]
                .map(|path| path.metadata().ok().map(|file| (file.len(), file.modified().ok())));
            (name, files, dir.is_in_use()).hash(&mut hasher);
        }
        hasher.finish().to_string()
    }

    /// The tables and the charts of the runs, but for those whose numbers are `hidden`.
    pub(crate) fn charts(&self, hidden: &[usize], axis: Axis) -> Result<Markup, RatingError> {
        let numbers: Vec<usize> = (0..self.runs.len()).filter(|number| !hidden.contains(number)).collect();
        let runs = numbers.iter().map(|&number| Run::read(&self.runs[number].0, &self.runs[number].1));
        Ok(content(&Comparison::new(runs.collect::<Result<_, _>>()?), &numbers, &[axis]))
    }
}

/// Everything about some runs, with the charts of lines once for each of `axes`.
fn content(comparison: &Comparison, numbers: &[usize], axes: &[Axis]) -> Markup {
    html! {
        (tables::runs(comparison, numbers))
        (tables::findings(comparison))
        (tables::settings(comparison))
        @for &axis in axes {
            div data-axis=[(axes.len() > 1).then(|| axis.key())] {
                @for (heading, charts) in (View { comparison, numbers, axis }).sections() {
                    h2.spaced { (heading) }
                    div.charts { @for chart in &charts { (figure(chart)) } }
                }
            }
        }
        h2.spaced { "First moves" }
        div.charts { @for (run, &number) in comparison.runs.iter().zip(numbers) { (first_moves(run, number)) } }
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

fn figure(chart: &Chart<'_>) -> Markup {
    html! {
        figure.card {
            figcaption {
                h3 { (chart.title) }
                @for line in &chart.lines {
                    @if let Some(last) = line.points.last() {
                        span.latest { (key(line.number)) bdi { (line.name) } span.unseen { ", latest" } ": " (chart.unit.format(last.value)) }
                    }
                }
            }
            @match plot::lines(chart) {
                Some(svg) => div.plot aria-hidden="true" { (PreEscaped(svg)) },
                None => p.muted { "Nothing to draw yet." },
            }
        }
    }
}

fn first_moves(run: &Run, number: usize) -> Markup {
    let (counts, generations) = series::first_moves(run);
    let total: u64 = counts.iter().map(|(_, count)| count).sum();
    let favourites =
        counts.iter().take(3).map(|&(mv, count)| format!("{mv} {:.0}%", 100.0 * count as f64 / total as f64));
    html! {
        figure.card {
            figcaption { h3 { (key(number)) bdi { (run.name) } } span.latest { (favourites.collect::<Vec<_>>().join(", ")) } }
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
