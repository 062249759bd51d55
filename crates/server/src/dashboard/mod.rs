//! The charts of runs: live on the server's page, or in a file of their own.

mod axis;
mod live;
mod plot;
mod readout;
mod series;
mod style;
mod tables;

use maud::{Markup, PreEscaped, html};
use uttt_run::rating::{Comparison, Run};

pub(crate) use self::axis::Axis;
pub(crate) use self::live::Dashboard;
use self::series::{Chart, View};
use self::style::key;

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

/// Everything about some runs, with the charts of lines once for each of `axes`.
fn content(comparison: &Comparison, numbers: &[usize], axes: &[Axis]) -> Markup {
    html! {
        (tables::runs(comparison, numbers))
        (tables::findings(comparison))
        (tables::settings(comparison))
        @for &axis in axes {
            div data-axis=[(axes.len() > 1).then(|| axis.key())] {
                @for (heading, charts) in (View { comparison, numbers, axis }).sections() {
                    h2.spaced data-key=(heading) { (heading) }
                    div.charts data-key=(heading) { @for chart in &charts { (figure(chart)) } }
                }
            }
        }
        h2.spaced { "First moves" }
        div.charts { @for (run, &number) in comparison.runs.iter().zip(numbers) { (first_moves(run, number)) } }
    }
}

fn figure(chart: &Chart<'_>) -> Markup {
    html! {
        figure.card data-key=(chart.title) {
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
