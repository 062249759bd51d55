//! Training each combination of some settings with several seeds, and rating the results against one another.

mod plan;
mod table;

use std::sync::Mutex;
use std::thread;

pub use plan::{Plan, Variation};
pub use table::{SweepResults, SweepRow};
use uttt_arena::stats::{Elo, Pairs, fit_ratings_around_mean};
use uttt_arena::{ArenaError, Contestant, Journal, Tournament};
use uttt_network::Model;
use uttt_run::{Request, RunError};
use uttt_search::{Limit, Stop};

use self::plan::Trial;
use crate::{Device, Hardware, Opened, TrainError, Trainer};

/// With more runs than one more than this, each plays only so many others.
const MAX_OPPONENTS: usize = 10;

/// How a sweep's results are rated.
#[derive(Clone, Copy, Debug)]
pub struct Contest {
    /// The limit of every model.
    pub limit: Limit,
    /// The pairs of games in each match.
    pub pairs: u32,
}

/// News from a sweep.
#[derive(Clone, Debug)]
pub enum SweepEvent<'a> {
    /// This many more generations are done.
    Generations(u32),
    /// The run of this name is finished.
    Trained(&'a str),
    /// Something that the user should know of the run of this name.
    Note(&'a str, &'a str),
    /// News from the matches.
    Match(uttt_arena::MatchEvent<'a>),
}

type OnEvent<'a> = &'a (dyn Fn(SweepEvent<'_>) + Sync);

impl Plan {
    /// Trains and rates whatever the sweep's directory still lacks. `None` if `stop` came first.
    pub fn run(
        &self,
        contest: Contest,
        threads: usize,
        stop: &Stop,
        on_event: OnEvent<'_>,
    ) -> Result<Option<SweepResults>, TrainError> {
        let failures = self.train(threads, stop, on_event)?;
        if stop.is_raised() {
            return Ok(None);
        }
        let models =
            self.trials.iter().map(|trial| best_model(&trial.request)).collect::<Result<Vec<_>, _>>()?;
        let Some(ratings) = self.rate(&models, contest, threads, stop, on_event)? else { return Ok(None) };
        SweepResults::new(self, &ratings, &failures).map(Some)
    }

    /// Trains several runs at once, and says of each why it diverged, if it did.
    fn train(
        &self,
        threads: usize,
        stop: &Stop,
        on_event: OnEvent<'_>,
    ) -> Result<Vec<Option<String>>, TrainError> {
        let lanes = threads.min(self.trials.len());
        let hardware = Hardware { threads: threads.div_ceil(lanes), device: Device::Cpu };
        let mut failures = vec![None; self.trials.len()];
        let queue = Mutex::new(self.trials.iter().zip(&mut failures));
        let next = || queue.lock().expect("no holder panics").next();
        let stop = &stop.child();
        let work = || {
            while let Some((trial, failure)) = next().filter(|_| !stop.is_raised()) {
                match train(trial, hardware, stop, on_event) {
                    // Settings that diverge are a result, and the run's last good model stands for them.
                    Err(diverged @ TrainError::Diverged(..)) => *failure = Some(diverged.to_string()),
                    result => result.inspect_err(|_| stop.raise())?,
                }
            }
            Ok::<_, TrainError>(())
        };
        thread::scope(|scope| {
            let lanes: Vec<_> = (0..lanes).map(|_| scope.spawn(work)).collect();
            lanes
                .into_iter()
                .try_for_each(|lane| lane.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })?;
        Ok(failures)
    }

    /// Each run's lead over the mean of all.
    fn rate(
        &self,
        models: &[Model],
        contest: Contest,
        threads: usize,
        stop: &Stop,
        on_event: OnEvent<'_>,
    ) -> Result<Option<Vec<Elo>>, TrainError> {
        let contestant = |(trial, model): (&Trial, &Model)| {
            // Recorded games are found by name, so it holds all that they depend on.
            let name = format!("{}#{:08x}@{}", trial.name, model.fingerprint(), contest.limit);
            Contestant::from_model(name, model, contest.limit)
        };
        let contestants = self.trials.iter().zip(models).map(contestant).collect();
        let tournament =
            Tournament::new(contestants, pairings(models.len()), contest.pairs, self.rules, 1, threads);
        let mut journal =
            Journal::open(&self.dir.join("matches"), &tournament, stop).map_err(ArenaError::from)?;
        let results =
            tournament.run(Some(&mut journal), stop, &|event| on_event(SweepEvent::Match(event)))?;
        let rows = tournament.pairings.iter().zip(&results.pairings);
        let matches: Vec<_> = rows.map(|(&(a, b), row)| (a, b, Pairs(row.pairs.map(f64::from)))).collect();
        Ok(results.complete.then(|| fit_ratings_around_mean(models.len(), &matches)))
    }
}

fn train(trial: &Trial, hardware: Hardware, stop: &Stop, on_event: OnEvent<'_>) -> Result<(), TrainError> {
    let on_note = |note: &str| on_event(SweepEvent::Note(&trial.name, note));
    let opened = Trainer::open(&trial.request, hardware, stop, &on_note);
    if let Err(TrainError::Stopped) = opened {
        return Ok(());
    }
    match opened? {
        Opened::Finished(start) => on_event(SweepEvent::Generations(start.checkpoint.generation)),
        Opened::Unfinished(mut trainer) => {
            on_event(SweepEvent::Generations(trainer.generation()));
            trainer.run(None, &|event| {
                if let crate::TrainEvent::Generation(_) = event {
                    on_event(SweepEvent::Generations(1));
                }
            })?;
        }
    }
    if !stop.is_raised() {
        on_event(SweepEvent::Trained(&trial.name));
    }
    Ok(())
}

/// The model that stands for a run. That of `--init` is the same for all runs, so it says nothing of their settings.
fn best_model(request: &Request) -> Result<Model, RunError> {
    let last = request.start()?.checkpoint;
    Ok(if last.has_start_as_best() { last.model } else { last.best })
}

/// Every pairing of a few runs. Of many, each meets others at even steps round a circle, and its two neighbours link them all.
fn pairings(runs: usize) -> Vec<(usize, usize)> {
    if runs <= MAX_OPPONENTS + 1 {
        return (0..runs).flat_map(|a| (0..a).map(move |b| (a, b))).collect();
    }
    let step = |number: usize| 1 + number * ((runs - 1) / 2 - 1) / (MAX_OPPONENTS / 2 - 1);
    (0..MAX_OPPONENTS / 2).flat_map(|number| (0..runs).map(move |a| (a, (a + step(number)) % runs))).collect()
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn each_run_meets_every_other_or_ten_and_none_twice() {
        for runs in 2..40 {
            let met: HashSet<_> = pairings(runs).into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).collect();
            assert_eq!(
                (met.len(), pairings(runs).len() * 2),
                (runs * MAX_OPPONENTS.min(runs - 1), met.len())
            );
        }
    }
}
