//! A checkpoint's matches: against fixed opponents for its rating, and against the best so far for promotion.

use std::time::Instant;

use uttt_analysis::{Limit, Stop};
use uttt_arena::{Contestant, Openings, Pairing, Results, Timeouts, Tournament};
use uttt_game::Rng;
use uttt_network::Model;
use uttt_player::Spec;
use uttt_run::{Evaluation, Rating, RunError, Score};
use uttt_settings::{Settings, SettingsError};

use crate::{Event, TrainError};

pub(crate) struct Matches {
    settings: Settings,
    /// The opponents, with no pairing yet.
    base: Tournament,
    /// The games of each opponent against the next, which put them all on one scale. Played when first needed.
    ladder: Option<Results>,
}

fn score(pairing: &Pairing) -> Score {
    let opponent = pairing.opponent.clone();
    let tally = pairing.tally;
    Score {
        opponent,
        wins: tally.wins,
        draws: tally.draws,
        losses: tally.losses,
        score: pairing.score.unwrap_or(0.0),
    }
}

impl Matches {
    /// Loads the opponents, and checks that outside ones start.
    pub(crate) fn new(settings: &Settings, threads: usize, stop: &Stop) -> Result<Matches, TrainError> {
        let mut contestants: Vec<Contestant> = Vec::new();
        for name in &settings.evaluation.opponents {
            let loaded = name.parse::<Spec>().and_then(|spec| Contestant::load(&spec, settings.rules));
            let opponent = loaded.map_err(|fault| {
                RunError::from(SettingsError::new("evaluation.opponents", fault.to_string()))
            })?;
            if contestants.iter().all(|earlier| earlier.name != opponent.name) {
                contestants.push(opponent);
            }
        }
        let base = Tournament {
            contestants,
            pairings: Vec::new(),
            pairs: settings.evaluation.games / 2,
            rules: settings.rules,
            seed: settings.seed,
            openings: Openings::Seeded,
            timeouts: Timeouts::default(),
            sprt: None,
            threads,
        };
        base.check_engines(stop)?;
        Ok(Matches { settings: settings.clone(), base, ladder: None })
    }

    /// Plays the matches of `generation`; `None` if `stop` came first.
    pub(crate) fn evaluate(
        &mut self,
        generation: u32,
        model: &Model,
        best: &Model,
        stop: &Stop,
        on_event: &(dyn Fn(Event<'_>) + Sync),
    ) -> Result<Option<Evaluation>, TrainError> {
        let start = Instant::now();
        let play =
            |tournament: Tournament| tournament.run(None, stop, &|event| on_event(Event::Match(event)));
        let limit = Limit::Nodes(self.settings.evaluation.simulations.into());
        let contestant = |name: &str, model: &Model| Contestant::from_model(name.into(), model, limit);
        let name = format!("generation {generation}");
        let opponents = self.base.contestants.len();
        let seed = Rng::derive(self.settings.seed, &[u64::from_le_bytes(*b"evaluate"), generation.into()])
            .next_u64();

        let ladder = match self.ladder.take() {
            Some(ladder) => ladder,
            None => play(Tournament {
                pairings: (1..opponents).map(|index| (index, index - 1)).collect(),
                ..self.base.clone()
            })?,
        };
        let contestants = [&self.base.contestants[..], &[contestant(&name, model)]].concat();
        let mut rated = play(Tournament {
            contestants,
            pairings: (0..opponents).map(|index| (opponents, index)).collect(),
            seed,
            ..self.base.clone()
        })?;
        let contestants = vec![contestant(&name, model), contestant("best", best)];
        let pairs = self.settings.evaluation.selection_games / 2;
        let selection =
            play(Tournament { contestants, pairings: vec![(0, 1)], pairs, seed, ..self.base.clone() })?;
        if stop.is_raised() {
            return Ok(None);
        }

        rated.rate_with(&ladder, &ladder.anchor);
        self.ladder = Some(ladder);
        let elo = rated
            .ratings
            .iter()
            .find(|standing| standing.player == name && opponents > 0)
            .map(|standing| standing.elo);
        let rating = elo.map(|elo| Rating {
            anchor: rated.anchor.clone(),
            elo: elo.elo,
            elo_low: elo.elo_low,
            elo_high: elo.elo_high,
        });
        let against_best = score(&selection.pairings[0]);
        let promoted = against_best.wins >= against_best.losses;
        let scores = rated.pairings.iter().map(score).collect();
        Ok(Some(Evaluation {
            scores,
            rating,
            against_best,
            promoted,
            seconds: start.elapsed().as_secs_f64(),
        }))
    }
}
