//! What stands above the charts: each run's state, the findings and warnings, and the settings.

use maud::{Markup, html};
use uttt_run::rating::{Comparison, Point, Setting};

use super::style::key;

fn rating(point: &Point) -> String {
    let figure = |elo: Option<f64>| elo.map_or("unbounded".into(), |elo| format!("{elo:+.0}"));
    format!("{} ({} to {})", figure(point.elo.elo), figure(point.elo.elo_low), figure(point.elo.elo_high))
}

/// `numbers` has each run's place on the command line.
pub(super) fn runs(comparison: &Comparison, numbers: &[usize]) -> Markup {
    let titles = ["Run", "Status", "Generation", "Minutes", "CPU minutes", "Games", "Best generation"];
    html! {
        div.card.scrolls tabindex="0" role="region" aria-label="Runs" {
            table.runs {
                thead { tr { @for title in titles { th scope="col" { (title) } } @for scale in &comparison.scales { th.scale scope="col" { (scale) " (95%)" } } } }
                tbody { @for (place, run) in comparison.runs.iter().enumerate() { tr {
                    th scope="row" { (key(numbers[place])) bdi { (run.name) } }
                    td class=(run.status) { (run.status) }
                    @if let Some(last) = run.history.last() {
                        td.generation { (last.generation) }
                        td { (format!("{:.1}", last.seconds / 60.0)) }
                        td { (last.cpu_seconds.map_or("not recorded".into(), |seconds| format!("{:.1}", seconds / 60.0))) }
                        td { (run.history.iter().map(|metrics| u64::from(metrics.self_play.games)).sum::<u64>()) }
                        td { (last.best_generation) }
                        @let rated = [last.best_generation, run.selected_generation()];
                        @let best = comparison.curves[place].iter().rfind(|point| rated.contains(&point.generation));
                        // Ratings that cannot be compared never share a column.
                        @for scale in &comparison.scales {
                            td { @if let Some(point) = best.filter(|_| scale.runs.contains(&place)) {
                                (rating(point))
                                @if point.generation != last.best_generation { ", at generation " (point.generation) }
                            } }
                        }
                    } @else {
                        td colspan=(5 + comparison.scales.len()) { "Waiting for its first generation" }
                    }
                } } }
            }
        }
    }
}

pub(super) fn findings(comparison: &Comparison) -> Markup {
    html! {
        ul.findings {
            @for finding in comparison.findings() { li { (finding) } }
            @for run in &comparison.runs {
                @if let Some(parent) = &run.parent {
                    @let name = parent.run().path().file_name().unwrap_or_default().display().to_string();
                    li { bdi { (run.name) } " goes on from generation " (parent.generation) " of " bdi { (name) } "." }
                }
                @for warning in run.warnings() { li.warning { strong { "Warning for " bdi { (run.name) } ": " } (warning) "." } }
            }
        }
    }
}

fn settings_table(comparison: &Comparison, label: &str, settings: &[Setting]) -> Markup {
    html! {
        div.card.scrolls tabindex="0" role="region" aria-label=(label) {
            table.runs.settings {
                thead { tr { th scope="col" { "Setting" } @for run in &comparison.runs { th scope="col" { bdi { (run.name) } } } } }
                tbody { @for setting in settings { tr { th scope="row" { @for part in setting.key.split_inclusive(['.', '_']) { (part) wbr; } } @for value in &setting.values { td { (value) } } } } }
            }
        }
    }
}

/// The settings that differ in plain view, and the rest behind a click.
pub(super) fn settings(comparison: &Comparison) -> Markup {
    let (differing, shared): (Vec<_>, Vec<_>) =
        comparison.settings().into_iter().partition(|setting| setting.differs);
    html! {
        h2.spaced { "Settings" }
        @if !differing.is_empty() {
            (settings_table(comparison, "Settings that differ", &differing))
        } @else if comparison.runs.len() > 1 {
            p { "These runs have the same settings." }
        }
        details {
            summary { @if differing.is_empty() { "All settings" } @else { "The settings that they share" } }
            (settings_table(comparison, "Other settings", &shared))
        }
    }
}
