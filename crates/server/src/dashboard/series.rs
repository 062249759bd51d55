//! Which figures of a run are charted.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use uttt_game::{Move, Rules};
use uttt_run::Metrics;
use uttt_run::rating::{Comparison, Run, Scale};

use super::axis::{Axis, Progress};

/// A longer line is drawn through the means of neighbouring points.
const MAX_POINTS: usize = 200;
/// The newest generations whose first moves are counted.
const FIRST_MOVE_GENERATIONS: usize = 10;

/// Some runs, as they are drawn.
#[derive(Clone, Copy)]
pub(super) struct View<'a> {
    pub(super) comparison: &'a Comparison,
    /// Each run's place on the command line, which decides its colour.
    pub(super) numbers: &'a [usize],
    pub(super) axis: Axis,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unit {
    Elo,
    /// From 0 to 1, shown in percent.
    Share,
    /// Shown with this many decimals.
    Plain(usize),
}

impl Unit {
    pub(super) fn format(self, value: f64) -> String {
        match self {
            Unit::Elo if value.abs() < 0.5 => "0".into(),
            Unit::Elo => format!("{value:+.0}"),
            Unit::Share => format!("{:.0}%", 100.0 * value),
            Unit::Plain(decimals) => format!("{value:.decimals$}"),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Point {
    /// Its place on the axis.
    pub(super) place: f64,
    pub(super) value: f64,
    /// The interval around the value. An end with no bound is infinite.
    pub(super) low: f64,
    pub(super) high: f64,
}

pub(super) struct Line<'a> {
    pub(super) name: &'a str,
    pub(super) number: usize,
    pub(super) points: Vec<Point>,
}

pub(super) struct Chart<'a> {
    pub(super) title: String,
    pub(super) unit: Unit,
    pub(super) axis: Axis,
    pub(super) lines: Vec<Line<'a>>,
}

fn thinned(points: &[Point]) -> Vec<Point> {
    let merge = |group: &[Point]| {
        let mean = |part: fn(&Point) -> f64| group.iter().map(part).sum::<f64>() / group.len() as f64;
        Point {
            place: mean(|p| p.place),
            value: mean(|p| p.value),
            low: mean(|p| p.low),
            high: mean(|p| p.high),
        }
    };
    // The newest point stands alone, since it is quoted.
    let (older, newest) = points.split_at(points.len().saturating_sub(1));
    older.chunks(older.len().div_ceil(MAX_POINTS).max(1)).map(merge).chain(newest.iter().copied()).collect()
}

impl<'a> View<'a> {
    /// The line of the run at `place`, through values that each come with the ends of an interval.
    fn line(self, place: usize, figures: impl Iterator<Item = (Progress, [f64; 3])>) -> Line<'a> {
        let points = figures.filter_map(|(progress, [value, low, high])| {
            Some(Point { place: self.axis.place(progress)?, value, low, high })
        });
        // Only an edited file holds such figures, and no axis can be drawn for them.
        let points: Vec<Point> =
            points.filter(|point| point.place.abs() < 1e12 && point.value.abs() < 1e12).collect();
        Line {
            name: &self.comparison.runs[place].name,
            number: self.numbers[place],
            points: thinned(&points),
        }
    }

    /// A chart of one figure of each generation, for the runs at `places`.
    fn chart(
        self,
        places: &[usize],
        title: String,
        unit: Unit,
        figure: impl Fn(&Metrics) -> Option<f64>,
    ) -> Chart<'a> {
        let line = |&place: &usize| {
            let mut games = 0;
            let figures = self.comparison.runs[place].history.iter().filter_map(|metrics| {
                games += u64::from(metrics.self_play.games);
                let Metrics { generation, seconds, cpu_seconds, .. } = *metrics;
                Some((Progress { generation, games, seconds, cpu_seconds }, [figure(metrics)?; 3]))
            });
            self.line(place, figures)
        };
        Chart { title, unit, axis: self.axis, lines: places.iter().map(line).collect() }
    }

    fn ratings(self, scale: &Scale) -> Chart<'a> {
        let line = |&place: &usize| {
            let figures = self.comparison.curves[place].iter().filter_map(|point| {
                let uttt_run::rating::Point { generation, elo, games, seconds, cpu_seconds, .. } = *point;
                let band = [
                    elo.elo?,
                    elo.elo_low.unwrap_or(f64::NEG_INFINITY),
                    elo.elo_high.unwrap_or(f64::INFINITY),
                ];
                Some((Progress { generation, games, seconds, cpu_seconds }, band))
            });
            self.line(place, figures)
        };
        Chart {
            title: format!("{scale} (95% band)"),
            unit: Unit::Elo,
            axis: self.axis,
            lines: scale.runs.iter().map(line).collect(),
        }
    }

    /// A chart for each opponent, and for each budget and rule set that it was met at.
    fn scores(self) -> Vec<Chart<'a>> {
        let mut groups: BTreeMap<_, BTreeSet<usize>> = BTreeMap::new();
        for (place, run) in self.comparison.runs.iter().enumerate() {
            let simulations = run.simulations();
            for score in run.last_evaluation().iter().flat_map(|last| &last.scores) {
                groups
                    .entry((score.opponent.as_str(), simulations, run.rules() == Some(Rules::Codingame)))
                    .or_default()
                    .insert(place);
            }
        }
        let chart = |((opponent, simulations, is_codingame), places): (
            (&str, Option<u32>, bool),
            BTreeSet<usize>,
        )| {
            let budget =
                simulations.map_or(String::new(), |simulations| format!(" at {simulations} simulations"));
            let title = format!(
                "Score against {opponent}{budget}{}",
                if is_codingame { ", codingame rules" } else { "" }
            );
            self.chart(&Vec::from_iter(places), title, Unit::Share, |metrics| {
                let evaluation = metrics
                    .evaluation
                    .as_ref()
                    .filter(|own| own.simulations.or(simulations) == simulations)?;
                evaluation.scores.iter().find(|score| score.opponent == opponent).map(|score| score.score)
            })
        };
        groups.into_iter().map(chart).collect()
    }

    /// Every chart of lines, under headings.
    pub(super) fn sections(self) -> Vec<(&'static str, Vec<Chart<'a>>)> {
        let all = Vec::from_iter(0..self.numbers.len());
        let each = |title: &str, unit, figure: fn(&Metrics) -> Option<f64>| {
            self.chart(&all, title.into(), unit, figure)
        };
        let mut strength = Vec::from_iter(
            self.comparison.scales.iter().map(|scale| self.ratings(scale)).chain(self.scores()),
        );
        let mut learning = vec![
            each("Policy loss", Unit::Plain(3), |m| Some(m.learning.policy_loss.into())),
            each("Value loss", Unit::Plain(3), |m| Some(m.learning.value_loss.into())),
            each("Policy on unseen games", Unit::Plain(3), |m| Some(m.unseen?.policy.into())),
            each("Value on unseen games", Unit::Plain(3), |m| Some(m.unseen?.value.into())),
        ];
        let has_figures = |chart: &Chart<'_>| chart.lines.iter().any(|line| !line.points.is_empty());
        let solved = each("Solved positions that the bare policy keeps", Unit::Share, |m| {
            m.evaluation.as_ref()?.suite
        });
        strength.extend(Some(solved).filter(has_figures));
        let held_out = [
            each("Policy on held-out data", Unit::Plain(3), |m| {
                Some(m.evaluation.as_ref()?.held_out?.policy.into())
            }),
            each("Value on held-out data", Unit::Plain(3), |m| {
                Some(m.evaluation.as_ref()?.held_out?.value.into())
            }),
        ];
        learning.extend(held_out.into_iter().filter(has_figures));
        let self_play = vec![
            each("Games a second", Unit::Plain(0), |m| Some(m.games_per_second)),
            each("Moves in a game", Unit::Plain(1), |m| Some(m.self_play.game_length.into())),
            each("Positions that differ", Unit::Share, |m| {
                Some(f64::from(m.self_play.distinct_positions) / f64::from(m.self_play.positions))
            }),
            each("X wins", Unit::Share, |m| Some(m.self_play.share(m.self_play.x_wins))),
            each("O wins", Unit::Share, |m| Some(m.self_play.share(m.self_play.o_wins))),
            each("Draws", Unit::Share, |m| Some(m.self_play.share(m.self_play.draws))),
        ];
        let sections = [("Strength", strength), ("Learning", learning), ("Self-play", self_play)];
        sections.into_iter().filter(|(_, charts)| !charts.is_empty()).collect()
    }
}

/// How often each move opened a game lately, the most frequent first; and the generations that were counted.
pub(super) fn first_moves(run: &Run) -> (Vec<(Move, u64)>, usize) {
    let recent = &run.history[run.history.len().saturating_sub(FIRST_MOVE_GENERATIONS)..];
    let mut counts: BTreeMap<Move, u64> = BTreeMap::new();
    for (word, &count) in recent.iter().flat_map(|metrics| &metrics.self_play.first_moves) {
        if let Some(mv) = word.parse().ok().filter(|_| count > 0) {
            *counts.entry(mv).or_default() += u64::from(count);
        }
    }
    let mut counts = Vec::from_iter(counts);
    counts.sort_by_key(|&(_, count)| Reverse(count));
    (counts, recent.len())
}
