//! What charts are drawn against.

use maud::{Markup, html};
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Axis {
    #[default]
    Generation,
    Games,
    Time,
    Cpu,
}

/// How far a run had come, by each measure.
#[derive(Clone, Copy)]
pub(super) struct Progress {
    pub(super) generation: u32,
    pub(super) games: u64,
    pub(super) seconds: f64,
    pub(super) cpu_seconds: Option<f64>,
}

impl Axis {
    pub(super) const ALL: [Axis; 4] = [Axis::Generation, Axis::Games, Axis::Time, Axis::Cpu];

    /// Its name in a query and in the page's styles.
    pub(super) fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub(super) fn title(self) -> &'static str {
        match self {
            Axis::Generation => "Generation",
            Axis::Games => "Games",
            Axis::Time => "Wall time",
            Axis::Cpu => "CPU time",
        }
    }

    /// `None` if the run did not record it.
    pub(super) fn place(self, progress: Progress) -> Option<f64> {
        match self {
            Axis::Generation => Some(progress.generation.into()),
            Axis::Games => Some(progress.games as f64),
            Axis::Time => Some(progress.seconds),
            Axis::Cpu => progress.cpu_seconds,
        }
    }

    /// The unit for an axis that ends at `end`: its size, and what follows a number.
    pub(super) fn unit(self, end: f64) -> (f64, &'static str) {
        match self {
            Axis::Games if end >= 3e6 => (1e6, "M"),
            Axis::Games if end >= 3e3 => (1e3, "k"),
            Axis::Generation | Axis::Games => (1.0, ""),
            _ if end >= 3.0 * 3600.0 => (3600.0, " h"),
            _ if end >= 180.0 => (60.0, " min"),
            _ => (1.0, " s"),
        }
    }

    /// The buttons that choose one.
    pub(super) fn choice() -> Markup {
        html! {
            fieldset #axis {
                legend.unseen { "Draw against" }
                @for axis in Axis::ALL {
                    label { input type="radio" name="axis" value=(axis.key()) checked[axis == Axis::default()]; (axis.title()) }
                }
            }
        }
    }
}
