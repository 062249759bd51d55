//! Drawing charts as SVG.

use std::error::Error;
use std::ops::Range;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};
use uttt_game::Move;

use super::readout;
use super::series::{Chart, Point, Unit};
use super::style::{colour, restyle, stand_in};

const SIZE: (u32, u32) = (480, 300);
const GRID: RGBColor = RGBColor(0xdd, 0xdd, 0xdd);
const FONT: (&str, u32) = ("sans-serif", 15);
/// A line with at most this many points marks each of them.
const MARKED_POINTS: usize = 30;

type Drawn = Result<(), Box<dyn Error>>;

fn svg(size: (u32, u32), draw: impl FnOnce(&DrawingArea<SVGBackend<'_>, Shift>) -> Drawn) -> Option<String> {
    let mut text = String::new();
    let area = SVGBackend::with_string(&mut text, size).into_drawing_area();
    // Drawing into a string fails only for a layout that does not fit.
    draw(&area).ok()?;
    area.present().ok()?;
    drop(area);
    Some(text)
}

/// The range of `values` with a margin, and never empty.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let (low, high) =
        values.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
    let margin = (0.06 * (high - low)).max(0.01 * high.abs()).max(1e-3);
    low - margin..high + margin
}

/// The lines of `chart`, with a readout of their values at each place; `None` if it has no point.
pub(super) fn lines(chart: &Chart<'_>) -> Option<String> {
    let points = || chart.lines.iter().flat_map(|line| &line.points);
    let end = points().map(|point| point.place).reduce(f64::max)?;
    let (step, word) = chart.axis.unit(end);
    let label = |steps: f64| format!("{}{word}", (100.0 * steps).round() / 100.0);
    let last_step = (1.01 * end / step).max(1.0);
    let mut readouts = String::new();
    let values =
        points().flat_map(|point| [point.value, point.low, point.high]).filter(|value| value.abs() < 1e12);
    let range = if chart.unit == Unit::Share { 0.0..1.0 } else { span(values) };
    let drawn = svg(SIZE, |area| {
        let mut plot = ChartBuilder::on(area)
            .margin_top(10)
            .margin_right(22)
            .x_label_area_size(46)
            .y_label_area_size(50)
            .build_cartesian_2d(0.0..last_step, range.clone())?;
        plot.configure_mesh()
            .x_labels(6)
            .y_labels(6)
            .max_light_lines(0)
            .bold_line_style(GRID)
            .axis_style(GRID)
            .label_style(FONT)
            .x_label_formatter(&|&steps| label(steps))
            .x_desc(chart.axis.title())
            .y_label_formatter(&|&value| chart.unit.format(value))
            .draw()?;
        for line in &chart.lines {
            let colour = stand_in(line.number);
            let along = |part: fn(&Point) -> f64| {
                let range = &range;
                line.points
                    .iter()
                    .map(move |point| (point.place / step, part(point).clamp(range.start, range.end)))
            };
            if chart.unit == Unit::Elo {
                let outline: Vec<_> =
                    along(|point| point.low).chain(along(|point| point.high).rev()).collect();
                plot.draw_series([Polygon::new(outline, colour.mix(0.18))])?;
            }
            let marks = if line.points.len() <= MARKED_POINTS { 2 } else { 0 };
            let style = colour.filled().stroke_width(2);
            plot.draw_series(LineSeries::new(along(|point| point.value), style).point_size(marks))?;
        }
        let (across, down) = plot.plotting_area().get_pixel_range();
        let mut ends = chart.lines.iter().filter_map(|line| line.points.last());
        let ends_high = ends.all(|end| end.value > range.start.midpoint(range.end));
        let pixel = |place: f64| plot.backend_coord(&(place / step, range.start)).0;
        readouts =
            readout::all(chart, across, down, ends_high, pixel, |place| label(place / step)).into_string();
        Ok(())
    })?;
    let drawn = chart.lines.iter().map(|line| line.number).fold(drawn, restyle);
    Some(drawn.replacen("</svg>", &(readouts + "</svg>"), 1))
}

/// The 81 squares, each shaded by its count and labelled with its share. `counts` starts with the largest.
pub(super) fn heat_map(counts: &[(Move, u64)]) -> Option<String> {
    const SQUARE: i32 = 28;
    const EDGE: i32 = 18;
    let most = counts.first()?.1 as f64;
    let total = counts.iter().map(|(_, count)| count).sum::<u64>() as f64;
    let corner = |place: usize| EDGE + SQUARE * place as i32 + 4 * (place as i32 / 3);
    let side = (corner(8) + SQUARE) as u32;
    svg((side, side), |area| {
        let style = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Center));
        for (place, letter) in ('a'..='i').enumerate() {
            area.draw_text(&letter.to_string(), &style, (corner(place) + SQUARE / 2, EDGE / 2))?;
            area.draw_text(&(place + 1).to_string(), &style, (EDGE / 2, corner(place) + SQUARE / 2))?;
        }
        for square in Move::row_by_row() {
            let count = counts.iter().find(|(mv, _)| *mv == square).map_or(0.0, |(_, count)| *count as f64);
            let left = corner(square.column());
            let top = corner(square.row());
            let shade = colour(0).mix(0.06 + 0.54 * (count / most).sqrt());
            area.draw(&Rectangle::new([(left, top), (left + SQUARE - 1, top + SQUARE - 1)], shade.filled()))?;
            if count / total >= 0.005 {
                let middle = (left + SQUARE / 2, top + SQUARE / 2);
                area.draw_text(&format!("{:.0}", 100.0 * count / total), &style, middle)?;
            }
        }
        Ok(())
    })
}
