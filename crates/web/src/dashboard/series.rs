//! Which figures of a run are charted.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use uttt_game::Move;
use uttt_run::Metrics;

/// A longer line is drawn through the means of neighbouring points.
const MAX_POINTS: usize = 200;
/// The newest generations whose first moves are counted.
const FIRST_MOVE_GENERATIONS: usize = 10;

pub(super) struct Run<'a> {
    /// Its place on the command line, which decides its colour.
    pub(super) number: usize,
    pub(super) name: &'a str,
    pub(super) history: Vec<Metrics>,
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
    pub(super) seconds: f64,
    pub(super) value: f64,
    /// The interval around the value. An end with no bound is infinite.
    pub(super) low: f64,
    pub(super) high: f64,
}

pub(super) struct Line<'a> {
    pub(super) run: &'a Run<'a>,
    pub(super) points: Vec<Point>,
}

pub(super) struct Chart<'a> {
    pub(super) title: String,
    pub(super) unit: Unit,
    pub(super) lines: Vec<Line<'a>>,
}

fn thinned(points: &[Point]) -> Vec<Point> {
    let mean = |group: &[Point]| {
        let of = |part: fn(&Point) -> f64| group.iter().map(part).sum::<f64>() / group.len() as f64;
        Point { seconds: of(|p| p.seconds), value: of(|p| p.value), low: of(|p| p.low), high: of(|p| p.high) }
    };
    // The newest point stands alone, since it is quoted.
    let (older, newest) = points.split_at(points.len().saturating_sub(1));
    older.chunks(older.len().div_ceil(MAX_POINTS).max(1)).map(mean).chain(newest.iter().copied()).collect()
}

/// A chart of `figure`, which gives a generation's value and the ends of its interval.
fn banded<'a>(
    runs: &'a [Run<'a>],
    title: String,
    unit: Unit,
    figure: impl Fn(&Metrics) -> Option<[f64; 3]>,
) -> Chart<'a> {
    let point = |metrics: &Metrics| {
        let [value, low, high] = figure(metrics)?;
        // Only an edited file holds such figures, and no axis can be drawn for them.
        let is_sane = [metrics.seconds, value].iter().all(|number| number.abs() < 1e12);
        is_sane.then_some(Point { seconds: metrics.seconds, value, low, high })
    };
    let line = |run: &'a Run<'a>| Line {
        run,
        points: thinned(&run.history.iter().filter_map(point).collect::<Vec<_>>()),
    };
    Chart { title, unit, lines: runs.iter().map(line).collect() }
}

fn plain<'a>(
    runs: &'a [Run<'a>],
    title: &str,
    unit: Unit,
    figure: impl Fn(&Metrics) -> Option<f64>,
) -> Chart<'a> {
    banded(runs, title.into(), unit, |metrics| figure(metrics).map(|value| [value; 3]))
}

/// The names, each once, in the order in which they first come.
fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a String> {
    names.fold(Vec::new(), |mut seen, name| {
        if !seen.contains(&name) {
            seen.push(name);
        }
        seen
    })
}

/// Ratings over different anchors are on different scales, so each anchor has its own chart.
fn strength<'a>(runs: &'a [Run<'a>]) -> Vec<Chart<'a>> {
    let evaluations =
        || runs.iter().flat_map(|run| &run.history).filter_map(|metrics| metrics.evaluation.as_ref());
    let anchors = distinct(evaluations().filter_map(|evaluation| Some(&evaluation.rating.as_ref()?.anchor)));
    let ratings = anchors.into_iter().map(|anchor| {
        banded(runs, format!("Elo over {anchor} (95% band)"), Unit::Elo, |metrics| {
            let rating =
                metrics.evaluation.as_ref()?.rating.as_ref().filter(|rating| rating.anchor == *anchor)?;
            Some([
                rating.elo?,
                rating.elo_low.unwrap_or(f64::NEG_INFINITY),
                rating.elo_high.unwrap_or(f64::INFINITY),
            ])
        })
    });
    let opponents =
        distinct(evaluations().flat_map(|evaluation| &evaluation.scores).map(|score| &score.opponent));
    let scores = opponents.into_iter().rev().map(|opponent| {
        plain(runs, &format!("Score against {opponent}"), Unit::Share, |metrics| {
            metrics
                .evaluation
                .as_ref()?
                .scores
                .iter()
                .find(|score| score.opponent == *opponent)
                .map(|score| score.score)
        })
    });
    ratings.chain(scores).collect()
}

/// Every chart of lines, under headings.
pub(super) fn sections<'a>(runs: &'a [Run<'a>]) -> Vec<(&'static str, Vec<Chart<'a>>)> {
    let each =
        |title, unit, figure: fn(&Metrics) -> f64| plain(runs, title, unit, |metrics| Some(figure(metrics)));
    let learning = vec![
        each("Policy loss", Unit::Plain(3), |m| m.learning.policy_loss.into()),
        each("Value loss", Unit::Plain(3), |m| m.learning.value_loss.into()),
        each("Games a second", Unit::Plain(0), |m| m.games_per_second),
        each("Moves in a game", Unit::Plain(1), |m| m.self_play.game_length.into()),
    ];
    let results = vec![
        each("X wins", Unit::Share, |m| m.self_play.share(m.self_play.x_wins)),
        each("O wins", Unit::Share, |m| m.self_play.share(m.self_play.o_wins)),
        each("Draws", Unit::Share, |m| m.self_play.share(m.self_play.draws)),
    ];
    let sections = [("Strength", strength(runs)), ("Learning", learning), ("Self-play results", results)];
    sections.into_iter().filter(|(_, charts)| !charts.is_empty()).collect()
}

/// How often each move opened a game lately, the most frequent first; and the generations that were counted.
pub(super) fn first_moves(run: &Run<'_>) -> (Vec<(Move, u64)>, usize) {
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
