//! The colour and the dashes of each run's lines. `page/css/charts.css` knows these colours, and fits them to the theme.

use maud::{Markup, html};
use plotters::style::RGBColor;

/// People with any common colour blindness can tell these apart (Okabe and Ito).
const COLOURS: [u32; 6] = [0x0072b2, 0xd55e00, 0x009e73, 0xcc79a7, 0xe69f00, 0x56b4e9];
/// Their count shares no factor with that of the colours, so 66 runs all differ.
const DASHES: [&str; 11] =
    ["none", "8 3", "2 3", "10 3 2 3", "4 5", "16 4", "1 6", "12 8", "8 3 2 3 2 3", "2 2 2 8", "7 2 7 8"];

pub(super) fn colour(number: usize) -> RGBColor {
    let [_, red, green, blue] = COLOURS[number % COLOURS.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

fn colour_text(number: usize) -> String {
    format!("#{:06X}", COLOURS[number % COLOURS.len()])
}

/// plotters draws no dashes in a line of one piece. So a run's line is drawn in this, which [`restyle`] replaces.
pub(super) fn stand_in(number: usize) -> RGBColor {
    RGBColor(1, 0, number as u8)
}

/// Gives the run of this number its style in `svg`.
pub(super) fn restyle(svg: String, number: usize) -> String {
    let style = format!("{}\" stroke-dasharray=\"{}\"", colour_text(number), DASHES[number % DASHES.len()]);
    svg.replace(&format!("#0100{number:02X}\""), &style)
}

/// A sample of a run's line.
pub(super) fn key(number: usize) -> Markup {
    html! {
        svg.key viewBox="0 0 28 8" aria-hidden="true" {
            polyline points="0,4 28,4" stroke=(colour_text(number)) stroke-dasharray=(DASHES[number % DASHES.len()]) stroke-width="3" {}
        }
    }
}
