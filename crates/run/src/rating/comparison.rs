//! Several runs side by side: which of their ratings share a scale, and who leads there.

use std::collections::BTreeSet;
use std::fmt;

use crate::{Losses, Metrics};
use serde::Serialize;
use uttt_arena::stats::Elo;
use uttt_files::text::printable;
use uttt_game::Rules;

use crate::rating::curve::ANCHOR;
use crate::rating::pool::{Participant, Pool};
use crate::rating::{MAX_FITTED, Run, anchor};

/// The most evaluations of all runs in one fit.
const MAX_POOLED: usize = 640;

/// The conditions under which ratings can be compared.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Scale {
    /// The player that stands at 0.
    pub anchor: String,
    /// The rules, if they are known.
    pub rules: Option<Rules>,
    /// The models' simulations for each move, if they are known.
    pub simulations: Option<u32>,
    /// The fixed opponents that its runs share; `None` if games between the runs link them instead.
    opponents: Option<BTreeSet<String>>,
    /// The places of its runs among those that are compared.
    #[serde(skip)]
    pub runs: Vec<usize>,
}

impl fmt::Display for Scale {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Elo over {}", self.anchor)?;
        self.simulations.map_or(Ok(()), |simulations| write!(f, " at {simulations} simulations"))?;
        self.rules
            .filter(|&rules| rules != Rules::Standard)
            .map_or(Ok(()), |rules| write!(f, ", {rules} rules"))
    }
}

impl Scale {
    /// The scale of a run's own evaluations; `None` before the first.
    fn own(place: usize, run: &Run) -> Option<Scale> {
        let names =
            || run.last_evaluation().map(|last| last.scores.iter().map(|score| score.opponent.as_str()));
        Some(Scale {
            anchor: anchor(names()?).map_or_else(|| format!("the start of {}", run.name), String::from),
            rules: run.rules(),
            simulations: run.simulations(),
            opponents: Some(names()?.map(String::from).collect()),
            runs: vec![place],
        })
    }

    /// The scale that linking games give to most of the `free` runs, if that is two or more.
    fn linked(runs: &[Run], free: &[usize]) -> Option<Scale> {
        let budgets = |run: &Run| -> BTreeSet<u32> {
            let own: BTreeSet<u32> = run.fingerprints.values().copied().collect();
            let players = run.links.iter().flat_map(|link| [&link.player, &link.opponent]);
            players
                .filter_map(|player| match *player {
                    Participant::Model { fingerprint, simulations } if own.contains(&fingerprint) => {
                        Some(simulations)
                    }
                    _ => None,
                })
                .collect()
        };
        let free: Vec<(usize, BTreeSet<u32>)> =
            free.iter().map(|&place| (place, budgets(&runs[place]))).collect();
        let scale = |rules: Option<Rules>, simulations: u32| {
            let members = free
                .iter()
                .filter(|(place, own)| runs[*place].rules() == rules && own.contains(&simulations));
            let runs = members.map(|(place, _)| *place).collect();
            Scale {
                anchor: ANCHOR.name().into(),
                rules,
                simulations: Some(simulations),
                opponents: None,
                runs,
            }
        };
        let choices = free
            .iter()
            .flat_map(|(place, own)| own.iter().map(|&simulations| scale(runs[*place].rules(), simulations)));
        choices.max_by_key(|scale| (scale.runs.len(), scale.simulations)).filter(|scale| scale.runs.len() > 1)
    }

    /// Why ratings on `other` cannot be compared with these; `None` if they can.
    fn obstacle(&self, other: &Scale) -> Option<String> {
        let (Some(ours), Some(theirs)) =
            (self.rules.zip(self.simulations), other.rules.zip(other.simulations))
        else {
            return Some("the settings of one are not known".into());
        };
        if ours.0 != theirs.0 {
            Some("they play different rules".into())
        } else if ours.1 != theirs.1 {
            Some(format!("they were rated at {} and at {} simulations a move", ours.1, theirs.1))
        } else if self.opponents != other.opponents || self.anchor != other.anchor {
            Some("they were rated against different opponents".into())
        } else {
            None
        }
    }

    fn anchor(&self, runs: &[Run]) -> Participant {
        match &self.opponents {
            Some(opponents) if opponents.is_empty() => self.model(runs, self.runs[0], 0),
            _ => Participant::Opponent(self.anchor.clone()),
        }
    }

    fn model(&self, runs: &[Run], place: usize, generation: u32) -> Participant {
        runs[place].participant(place, generation, self.simulations.unwrap_or(0))
    }
}

/// Every game of the runs at these places.
pub(crate) fn pool(runs: &[Run], places: &[usize]) -> Pool {
    let mut pool = Pool::default();
    for &place in places {
        let run = &runs[place];
        let most = (MAX_POOLED / places.len()).min(MAX_FITTED);
        let model = |generation, simulations| run.participant(place, generation, simulations);
        pool.add_history(&run.history, most, run.simulations().unwrap_or(0), model);
        run.links.iter().cloned().for_each(|link| pool.add(link));
    }
    pool
}

/// A generation's rating.
#[derive(Clone, Debug, Serialize)]
pub struct Point {
    /// Its number.
    pub generation: u32,
    /// Its lead over the anchor of its run's scale.
    #[serde(flatten)]
    pub elo: Elo,
    /// The run's self-play games until then.
    pub games: u64,
    /// Its wall time until then.
    pub seconds: f64,
    /// Its CPU time until then, if that was recorded.
    pub cpu_seconds: Option<f64>,
    /// The share of the bundled solved positions that its bare policy keeps, if that was recorded.
    pub suite: Option<f64>,
    /// Its losses on held-out data, if the run has any.
    pub held_out: Option<Losses>,
}

/// How far one run's best model is ahead of the next strongest run's.
#[derive(Clone, Debug)]
pub struct Lead {
    /// The place of the run that is ahead.
    pub ahead: usize,
    /// The place of the run that is behind.
    pub behind: usize,
    /// The lead.
    pub elo: Elo,
}

/// The ratings of some runs.
pub struct Comparison {
    /// The runs.
    pub runs: Vec<Run>,
    /// Each run that has been evaluated is on one of these.
    pub scales: Vec<Scale>,
    /// Each run's points, on its scale.
    pub curves: Vec<Vec<Point>>,
    /// For each scale with several runs, the lead of its strongest.
    pub leads: Vec<Lead>,
}

fn scales(runs: &[Run]) -> Vec<Scale> {
    let mut free = Vec::from_iter(0..runs.len());
    let mut scales = Vec::new();
    while let Some(scale) = Scale::linked(runs, &free) {
        free.retain(|place| !scale.runs.contains(place));
        scales.push(scale);
    }
    for own in free.into_iter().filter_map(|place| Scale::own(place, &runs[place])) {
        match scales.iter_mut().find(|scale| scale.obstacle(&own).is_none()) {
            Some(scale) => scale.runs.extend(own.runs),
            None => scales.push(own),
        }
    }
    scales
}

impl Comparison {
    /// Fits the ratings of each scale to all the games of its runs.
    pub fn new(runs: Vec<Run>) -> Comparison {
        let scales = scales(&runs);
        let mut curves = vec![Vec::new(); runs.len()];
        let mut leads = Vec::new();
        for scale in &scales {
            let pool = pool(&runs, &scale.runs);
            let ratings = pool.ratings(&scale.anchor(&runs));
            for &place in &scale.runs {
                let fitted = |generation: u32| ratings.get(&scale.model(&runs, place, generation)).copied();
                curves[place] = points(&runs[place], scale, fitted);
            }
            let best = |place: usize| {
                let [best, selected] = [Run::best_generation, Run::selected_generation]
                    .map(|generation| scale.model(&runs, place, generation(&runs[place])));
                if ratings.contains_key(&best) { best } else { selected }
            };
            let mut order: Vec<(usize, f64)> = scale
                .runs
                .iter()
                .filter_map(|&place| Some((place, ratings.get(&best(place))?.elo?)))
                .collect();
            order.sort_by(|a, b| b.1.total_cmp(&a.1));
            if let [(ahead, _), (behind, _), ..] = order[..] {
                leads.extend(pool.ratings(&best(behind)).remove(&best(ahead)).map(|elo| Lead {
                    ahead,
                    behind,
                    elo,
                }));
            }
        }
        Comparison { runs, scales, curves, leads }
    }

    /// The scale of the run at `place`.
    pub fn scale(&self, place: usize) -> Option<&Scale> {
        self.scales.iter().find(|scale| scale.runs.contains(&place))
    }

    /// Which run is stronger, and why some cannot be compared.
    pub fn findings(&self) -> Vec<String> {
        let paths = self.runs.iter().map(|run| printable(&run.dir.path().to_string_lossy()));
        let words: Vec<String> = paths.map(|path| uttt_files::shell::quote(&path)).collect();
        let play = format!("uttt report {} --play", words.join(" "));
        let name = |place: usize| &self.runs[place].name;
        let mut findings = Vec::new();
        for &Lead { ahead, behind, elo } in &self.leads {
            let [lead, low, high] = [elo.elo, elo.elo_low, elo.elo_high].map(|figure| figure.unwrap_or(0.0));
            let figures = format!("{lead:.0} Elo ({low:+.0} to {high:+.0})");
            let is_linked = self.scale(ahead).is_some_and(|scale| scale.opponents.is_none());
            let advice =
                if is_linked { String::new() } else { format!(" To play them against each other: {play}") };
            findings.push(if low == high {
                format!("{} and {} have the same best model.", name(ahead), name(behind))
            } else if low > 0.0 {
                format!(
                    "{} is stronger than {}: its best model leads by {figures}.",
                    name(ahead),
                    name(behind)
                )
            } else {
                format!(
                    "{} is ahead of {} by {figures}, which is too close to call.{advice}",
                    name(ahead),
                    name(behind)
                )
            });
        }
        let members =
            |scale: &Scale| Vec::from_iter(scale.runs.iter().map(|&place| name(place).as_str())).join(", ");
        for (index, first) in self.scales.iter().enumerate() {
            for second in &self.scales[index + 1..] {
                let reason = first.obstacle(second).unwrap_or_default();
                let can_link = first.rules.is_some() && first.rules == second.rules;
                let advice =
                    if can_link { format!(" To put them on one scale: {play}") } else { String::new() };
                let those = if first.runs.len() + second.runs.len() > 2 { "those of " } else { "" };
                findings.push(format!(
                    "The ratings of {} and {those}{} cannot be compared, because {reason}.{advice}",
                    members(first),
                    members(second)
                ));
            }
        }
        findings
    }
}

/// The generations of `run` that have a rating on `scale`.
fn points(run: &Run, scale: &Scale, fitted: impl Fn(u32) -> Option<Elo>) -> Vec<Point> {
    // An evaluation that is too old for the fit keeps the rating that it had.
    let recorded = |metrics: &Metrics| {
        let evaluation = metrics
            .evaluation
            .as_ref()
            .filter(|own| own.simulations.or(run.simulations()) == scale.simulations)?;
        let rating = evaluation.rating.as_ref().filter(|rating| rating.anchor == scale.anchor)?;
        Some(Elo { elo: Some(rating.elo?), elo_low: rating.elo_low, elo_high: rating.elo_high })
    };
    let mut games = 0;
    let point = |metrics: &Metrics| {
        games += u64::from(metrics.self_play.games);
        let Metrics { generation, seconds, cpu_seconds, .. } = *metrics;
        let evaluation = metrics.evaluation.as_ref();
        Some(Point {
            generation,
            elo: fitted(generation).or_else(|| recorded(metrics))?,
            games,
            seconds,
            cpu_seconds,
            suite: evaluation.and_then(|evaluation| evaluation.suite),
            held_out: evaluation.and_then(|evaluation| evaluation.held_out),
        })
    };
    run.history.iter().filter_map(point).collect()
}
