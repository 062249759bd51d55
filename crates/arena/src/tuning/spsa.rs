//! Tuning a search's constants by its games against itself: SPSA (Spall 1992).
//!
//! For each pair of games, every constant is moved a step up for one player and a step down for the other, at random.
//! All then move a little toward the winner. So one game informs every constant at once.

use crate::{ArenaError, Contestant, Tournament};
use uttt_bot::player::BotKind;
use uttt_game::{Rng, Rules};
use uttt_search::Constant;
use uttt_search::{Limit, Stop};

/// The pairs that are played between updates. It is fixed, so that the number of threads changes nothing.
const BATCH: u32 = 16;
/// The steps that a won game moves a constant at first, times the root of the number of pairs.
/// Noise alone then moves it by about one step over a whole tuning, of any length.
const FIRST_RATE: f32 = 1.5;

/// A constant that is being tuned.
#[derive(Clone, Copy)]
pub struct Parameter {
    /// Which it is.
    pub constant: &'static Constant,
    /// Its value now.
    pub value: f32,
    /// How far it is moved each way in a trial.
    pub step: f32,
}

impl Parameter {
    pub(crate) fn moved(self, steps: f32) -> Parameter {
        let range = &self.constant.range;
        Parameter { value: (self.value + steps * self.step).clamp(*range.start(), *range.end()), ..self }
    }
}

/// What to tune, and how.
pub struct Tuning {
    /// The player, with the options that stay as they are.
    pub kind: BotKind,
    /// Its limit. Under one of nodes, a tuning is repeatable.
    pub limit: Limit,
    /// The constants, which [`Tuning::run`] moves.
    pub parameters: Vec<Parameter>,
    /// The pairs of games to play.
    pub pairs: u32,
    /// The rules.
    pub rules: Rules,
    /// Decides the openings and the trials.
    pub seed: u64,
    /// The games played at once.
    pub threads: usize,
}

impl Tuning {
    /// Plays until all pairs are done or `stop` is raised, and counts those that were used. It reports after each update.
    pub fn run(&mut self, stop: &Stop, mut report: impl FnMut(u32, &[Parameter])) -> Result<u32, ArenaError> {
        let mut rng = Rng::new(self.seed);
        let mut done = 0;
        while done < self.pairs {
            let count = BATCH.min(self.pairs - done) as usize;
            let mut draw_signs = || Vec::from_iter(self.parameters.iter().map(|_| [-1.0, 1.0][rng.below(2)]));
            let trials: Vec<Vec<f32>> = (0..count).map(|_| draw_signs()).collect();
            let results = self.tournament(&trials, rng.next_u64()).run(None, stop, &|_| {})?;
            if !results.complete {
                break;
            }
            let rate = FIRST_RATE / (self.pairs as f32).sqrt() * (1.0 - done as f32 / self.pairs as f32);
            for (signs, pairing) in trials.iter().zip(&results.pairings) {
                let lead = pairing.tally.wins as f32 - pairing.tally.losses as f32;
                self.parameters = self.moved(signs, rate * lead);
            }
            done += count as u32;
            report(done, &self.parameters);
        }
        Ok(done)
    }

    fn moved(&self, signs: &[f32], steps: f32) -> Vec<Parameter> {
        self.parameters.iter().zip(signs).map(|(parameter, sign)| parameter.moved(sign * steps)).collect()
    }

    /// The player with these values.
    pub(crate) fn kind_with(&self, parameters: &[Parameter]) -> BotKind {
        let mut kind = self.kind.clone();
        for Parameter { constant, value, .. } in parameters {
            kind.set_option(constant.name, &value.to_string()).expect("it is within its range");
        }
        kind
    }

    /// A pair of games for each trial, between the players on either side of it.
    fn tournament(&self, trials: &[Vec<f32>], seed: u64) -> Tournament {
        let sides = trials.iter().flat_map(|signs| [1.0, -1.0].map(|steps| self.moved(signs, steps)));
        let contestants = sides.enumerate().map(|(number, parameters)| {
            Contestant::from_kind(number.to_string(), self.kind_with(&parameters), self.limit)
        });
        let pairings = (0..trials.len()).map(|trial| (2 * trial, 2 * trial + 1)).collect();
        Tournament::new(contestants.collect(), pairings, 1, self.rules, seed, self.threads)
    }
}
