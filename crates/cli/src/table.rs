//! Tables and the figures in them.

use comfy_table::{CellAlignment, Table, presets};
use uttt_game::Wdl;

/// A table whose first `text_columns` columns are text, and whose others are figures.
pub(crate) fn table(
    header: &[&str],
    text_columns: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING).set_header(header).add_rows(rows);
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2));
        column.set_cell_alignment(if index < text_columns {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}

/// A share as a percentage, or a dash.
pub(crate) fn percent(share: Option<impl Into<f64>>) -> String {
    share.map_or("-".into(), |share| format!("{:.1}%", 100.0 * share.into()))
}

/// Elo points with their sign. Adding zero turns -0 into +0.
pub(crate) fn signed(elo: f64) -> String {
    format!("{:+}", elo.round() + 0.0)
}

/// An estimate with its interval, in words where it is unbounded.
pub(crate) fn elo(estimate: Option<f64>, low: Option<f64>, high: Option<f64>) -> String {
    let interval = match (low.map(signed), high.map(signed)) {
        (Some(low), Some(high)) => format!("{low} to {high}"),
        (Some(low), None) => format!("above {low}"),
        (None, Some(high)) => format!("below {high}"),
        (None, None) => "unknown".into(),
    };
    estimate.map_or(interval.clone(), |estimate| format!("{} ({interval})", signed(estimate)))
}

/// The chances of a win, a draw and a loss, each as [`percent`] shows it.
pub(crate) fn chances(wdl: Option<Wdl>) -> [String; 3] {
    [0, 1, 2].map(|index| percent(wdl.map(|wdl| wdl.to_array()[index])))
}
