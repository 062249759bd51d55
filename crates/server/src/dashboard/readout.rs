//! The values under the pointer. Each is a band of the chart that the page's styles show on hover or touch, with no script.

use std::ops::Range;

use maud::{Markup, html};

use super::series::{Chart, Line, Point, Unit};

/// The least width of a band, in the chart's own pixels.
const MIN_WIDTH: i32 = 12;
const LINE_HEIGHT: i32 = 19;
/// The most runs, and the most letters of a name, in one readout.
const MAX_LINES: usize = 10;
const MAX_NAME: usize = 28;

/// A name that fits, with its words cut evenly from their ends. Those with a digit stay, since they tell a sweep's runs apart.
fn shortened(name: &str) -> String {
    let cut_to = |letters: usize| -> String {
        let cut = |word: &str| match word.contains(char::is_numeric) || word.chars().count() <= letters + 2 {
            true => word.to_owned(),
            false => word.chars().take(letters).chain(['…']).collect(),
        };
        name.split_inclusive('-').map(cut).collect()
    };
    (1..=MAX_NAME)
        .rev()
        .map(cut_to)
        .find(|name| name.chars().count() <= MAX_NAME)
        .unwrap_or_else(|| cut_to(1))
}

/// A run's value at its point that is nearest to `place`; `None` beyond the end of its line.
fn reading(line: &Line<'_>, unit: Unit, place: f64) -> Option<String> {
    line.points.last().filter(|last| last.place >= place)?;
    let distance = |point: &&Point| (point.place - place).abs();
    let point = line.points.iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    let name = shortened(line.name);
    let near = if point.place == place { "" } else { "≈ " };
    let band = if point.low < point.high {
        format!(" ({} to {})", unit.format(point.low), unit.format(point.high))
    } else {
        String::new()
    };
    Some(format!("{name}: {near}{}{band}", unit.format(point.value)))
}

fn readings(chart: &Chart<'_>, place: f64) -> Vec<String> {
    let mut readings = Vec::from_iter(chart.lines.iter().filter_map(|line| reading(line, chart.unit, place)));
    if readings.len() > MAX_LINES {
        let left_out = readings.split_off(MAX_LINES - 1).len();
        readings.push(format!("and {left_out} more runs"));
    }
    readings
}

/// The bands of a plot that spans the pixels `across` and `down`. `pixel` and `label` each take a place on the axis.
///
/// The text goes to the foot of a plot whose lines end high, so that it does not hide them.
pub(super) fn all(
    chart: &Chart<'_>,
    across: Range<i32>,
    down: Range<i32>,
    ends_high: bool,
    pixel: impl Fn(f64) -> i32,
    label: impl Fn(f64) -> String,
) -> Markup {
    let mut places: Vec<f64> =
        chart.lines.iter().flat_map(|line| &line.points).map(|point| point.place).collect();
    // From the right, so that the newest point has a band.
    places.sort_by(|a, b| b.total_cmp(a));
    places.dedup_by(|next, kept| pixel(*kept) - pixel(*next) < MIN_WIDTH);
    html! {
        @for (index, &place) in places.iter().enumerate() {
            @let x = pixel(place);
            @let left = places.get(index + 1).map_or(across.start, |&before| (pixel(before) + x) / 2);
            @let right = places[..index].last().map_or(across.end, |&after| (pixel(after) + x) / 2);
            @let readings = readings(chart, place);
            @let top = if ends_high { down.end - 8 - LINE_HEIGHT * (1 + readings.len() as i32) } else { down.start };
            @let is_on_left = 2 * x < across.start + across.end;
            g.readout tabindex="-1" data-key=(place) {
                rect x=(left) y=(down.start) width=(right - left) height=(down.end - down.start) {}
                line x1=(x) x2=(x) y1=(down.start) y2=(down.end) {}
                text y=(top) text-anchor=(if is_on_left { "end" } else { "start" }) {
                    @for text in [format!("{} {}", chart.axis.title(), label(place))].into_iter().chain(readings) {
                        tspan x=(if is_on_left { across.end - 4 } else { across.start + 6 }) dy=(LINE_HEIGHT) { (text) }
                    }
                }
            }
        }
    }
}
