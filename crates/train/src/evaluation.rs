//! A checkpoint's matches: against the best so far for promotion, and against fixed opponents and its equals for its rating.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use uttt_arena::stats::Pairs;
use uttt_arena::{Contestant, MatchEvent, Pairing, Tournament};
use uttt_bot::player::Spec;
use uttt_game::Rng;
use uttt_network::{Checkpoint, Model};
use uttt_run::rating::{Curve, anchor};
use uttt_run::settings::{Settings, SettingsError};
use uttt_run::{Entrant, Evaluation, Match, Metrics, Rating, RunDir, RunError, Score};
use uttt_search::{Limit, Stop};

use crate::TrainError;
use crate::cpu::{CpuAccount, Stage};

/// The earlier models that a checkpoint plays beside the best. Each gets a quarter of the selection's games.
const PEERS: usize = 2;
/// A model that leads the one that the user gave, but not yet beyond doubt, plays it up to this many times as long.
const MAX_SELECTION_MATCHES: u64 = 5;

type OnMatch<'a> = &'a (dyn Fn(MatchEvent<'_>) + Sync);

pub(crate) struct Matches {
    settings: Settings,
    pub(crate) opponents: Vec<Contestant>,
    threads: usize,
}

/// What a checkpoint is evaluated among.
pub(crate) struct Field<'a> {
    pub(crate) dir: &'a RunDir,
    /// The generations that were evaluated before it.
    pub(crate) evaluated: &'a [Metrics],
    /// The generation before it, with the best model so far.
    pub(crate) last: &'a Checkpoint,
}

/// Some matches of one length.
struct Series {
    players: Vec<(Entrant, Contestant)>,
    pairings: Vec<(usize, usize)>,
    pairs: u32,
}

impl Series {
    /// The record of each match, from a row for each pairing.
    fn matches<'a>(&'a self, rows: &'a [Pairing]) -> impl Iterator<Item = Match> + 'a {
        self.pairings.iter().zip(rows).map(|(&(a, b), row)| Match {
            player: self.players[a].0.clone(),
            opponent: self.players[b].0.clone(),
            pairs: row.pairs,
        })
    }
}

fn score(pairing: &Pairing) -> Score {
    let tally = pairing.tally;
    Score {
        opponent: pairing.opponent.clone(),
        wins: tally.wins,
        draws: tally.draws,
        losses: tally.losses,
        score: pairing.score.unwrap_or(0.0),
    }
}

/// Whether the 95% interval of the player's lead is above zero.
fn is_proven(pairing: &Pairing) -> bool {
    Pairs(pairing.pairs.map(f64::from)).elo().elo_low.is_some_and(|least| least > 0.0)
}

/// Adds the games of `more` to the tally, the score and the pairs of `pairing`.
fn extend(pairing: &mut Pairing, more: &Pairing) {
    pairing.tally.wins += more.tally.wins;
    pairing.tally.draws += more.tally.draws;
    pairing.tally.losses += more.tally.losses;
    pairing.score = pairing.tally.score();
    pairing.pairs.iter_mut().zip(more.pairs).for_each(|(count, more)| *count += more);
}

impl Matches {
    /// Loads the opponents, and checks that outside ones start.
    pub(crate) fn new(settings: &Settings, threads: usize, stop: &Stop) -> Result<Matches, TrainError> {
        let mut opponents: Vec<Contestant> = Vec::new();
        for name in &settings.evaluation.opponents {
            let loaded = name.parse::<Spec>().and_then(|spec| Contestant::load(&spec, settings.rules));
            let opponent = loaded.map_err(|fault| {
                RunError::from(SettingsError::new("evaluation.opponents", fault.to_string()))
            })?;
            if opponents.iter().all(|earlier| earlier.name != opponent.name) {
                opponents.push(opponent);
            }
        }
        Tournament::new(opponents.clone(), Vec::new(), 0, settings.rules, 0, threads).check_engines(stop)?;
        Ok(Matches { settings: settings.clone(), opponents, threads })
    }

    fn contestant(&self, name: String, model: &Model) -> Contestant {
        Contestant::from_model(name, model, Limit::Nodes(self.settings.evaluation.simulations.into()))
    }

    fn curve(&self, evaluated: &[Metrics]) -> Curve {
        Curve::new(evaluated, self.settings.evaluation.simulations)
    }

    /// The earlier models, apart from the best, whose ratings are nearest to that of the best. A new model is seldom far from it.
    fn peers(&self, field: &Field<'_>) -> Vec<(u32, Contestant)> {
        let curve = self.curve(field.evaluated);
        let best = field.last.best_generation;
        let lead = curve.leads_over(best);
        let distance =
            |generation: u32| lead(generation).and_then(|lead| lead.elo).map_or(f64::MAX, f64::abs);
        let mut generations = field.dir.rated_models();
        generations.retain(|&generation| generation != best && generation <= field.last.generation);
        generations.sort_by(|&a, &b| distance(a).total_cmp(&distance(b)).then(b.cmp(&a)));
        // A model that is damaged is left out. Only ratings depend on it.
        let load = |generation: u32| {
            let model = Model::load(&field.dir.rated_model(generation)).ok()?;
            Some((generation, self.contestant(format!("generation {generation}"), &model)))
        };
        generations.into_iter().filter_map(load).take(PEERS).collect()
    }

    /// The matches of `generation`: the fixed opponents against one another, and then its own against
    /// those, against the best model and against its peers.
    fn plan(&self, generation: u32, model: &Model, field: &Field<'_>) -> [Series; 4] {
        let settings = &self.settings.evaluation;
        let own =
            (Entrant::Generation(generation), self.contestant(format!("generation {generation}"), model));
        let against = |others: Vec<(Entrant, Contestant)>, pairs: u32| Series {
            pairings: (1..=others.len()).map(|index| (0, index)).collect(),
            players: [vec![own.clone()], others].concat(),
            pairs,
        };
        let opponents: Vec<_> =
            self.opponents.iter().map(|each| (Entrant::Opponent(each.name.clone()), each.clone())).collect();
        // The games of each opponent against the next put them all on one scale. A run plays them once.
        let curve = self.curve(field.evaluated);
        let unmet = (1..opponents.len())
            .filter(|&index| !curve.have_met(&self.opponents[index].name, &self.opponents[index - 1].name));
        let ladder = Series {
            players: opponents.clone(),
            pairings: unmet.map(|index| (index, index - 1)).collect(),
            pairs: settings.games / 2,
        };
        let best = (
            Entrant::Generation(field.last.best_generation),
            self.contestant("best".into(), &field.last.best),
        );
        let peers =
            self.peers(field).into_iter().map(|(generation, peer)| (Entrant::Generation(generation), peer));
        [
            ladder,
            against(opponents, settings.games / 2),
            against(vec![best], settings.selection_games / 2),
            against(peers.collect(), settings.selection_games.div_ceil(8)),
        ]
    }

    /// Plays the matches of `generation` on the current rayon pool, and leaves its rating to [`Matches::rate`].
    /// `None` if `stop` came first.
    pub(crate) fn evaluate(
        &self,
        generation: u32,
        model: &Model,
        field: &Field<'_>,
        cpu: &CpuAccount,
        stop: &Stop,
        on_match: OnMatch<'_>,
    ) -> Result<Option<Evaluation>, TrainError> {
        let start = Instant::now();
        let seed = Rng::derive(self.settings.seed, &[u64::from_le_bytes(*b"evaluate"), generation.into()])
            .next_u64();
        let plan = self.plan(generation, model, field);
        let total = plan.iter().map(|series| 2 * series.pairs as usize * series.pairings.len()).sum();
        let done = AtomicUsize::new(0);
        let on_event = |event: MatchEvent<'_>| match event {
            MatchEvent::Progress(0, _) => {}
            MatchEvent::Progress(..) => {
                let done = done.fetch_add(1, Ordering::Relaxed) + 1;
                on_match(MatchEvent::Progress(done, done.max(total)))
            }
            forfeit => on_match(forfeit),
        };
        let on_pool = |lanes: usize, lane: &(dyn Fn() + Sync)| {
            (0..lanes).into_par_iter().with_max_len(1).for_each(|_| {
                cpu.settle();
                lane();
            });
        };
        let play = |Series { players, pairings, pairs }: &Series, seed: u64| {
            let contestants = players.iter().map(|(_, contestant)| contestant.clone()).collect();
            let tournament = Tournament::new(
                contestants,
                pairings.clone(),
                *pairs,
                self.settings.rules,
                seed,
                self.threads,
            );
            tournament.run_on(&on_pool, None, stop, &on_event).map(|results| results.pairings)
        };
        cpu.charge(Stage::Evaluation);
        let rows = plan.par_iter().with_max_len(1).map(|series| play(series, seed));
        let mut rows = rows.collect::<Result<Vec<_>, _>>()?;
        let needs_proof = field.last.has_start_as_best();
        let selection = &mut rows[2][0];
        for number in (1..MAX_SELECTION_MATCHES).filter(|_| needs_proof) {
            if selection.tally.wins <= selection.tally.losses || is_proven(selection) {
                break;
            }
            extend(selection, &play(&plan[2], seed.wrapping_add(number))?[0]);
        }
        let promoted =
            if needs_proof { is_proven(selection) } else { selection.tally.wins >= selection.tally.losses };
        cpu.settle();

        let against_best = score(&rows[2][0]);
        Ok((!stop.is_raised()).then(|| Evaluation {
            scores: rows[1].iter().map(score).collect(),
            rating: None,
            suite: None,
            held_out: None,
            promoted,
            against_best,
            seconds: start.elapsed().as_secs_f64(),
            cpu_seconds: None,
            simulations: Some(self.settings.evaluation.simulations),
            matches: plan.iter().zip(&rows).flat_map(|(series, rows)| series.matches(rows)).collect(),
        }))
    }

    /// The rating of the last of the `evaluated` generations, from the games of them all.
    pub(crate) fn rate(&self, evaluated: &[Metrics]) -> Option<Rating> {
        let anchor = anchor(self.opponents.iter().map(|opponent| opponent.name.as_str()))?;
        let elo = self.curve(evaluated).rating(evaluated.last()?.generation, anchor)?;
        Some(Rating { anchor: anchor.into(), elo: elo.elo, elo_low: elo.elo_low, elo_high: elo.elo_high })
    }
}
