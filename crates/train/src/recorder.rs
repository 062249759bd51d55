//! The end of each generation: checking its model, evaluating it, and saving it all.

use std::sync::Arc;
use std::time::{Instant, SystemTime};

use uttt_arena::Suite;
use uttt_network::{Checkpoint, Network};
use uttt_run::rating::{MAX_FITTED, Symptom, warnings};
use uttt_run::settings::Settings;
use uttt_run::{Metrics, RunError, RunWriter, Work};
use uttt_search::Stop;
use uttt_selfplay::{Shard, TrainingGame};

use crate::cpu::{CpuAccount, Stage};
use crate::evaluation::{Field, Matches};
use crate::event::OnEvent;
use crate::learner::Learned;
use crate::timesheet::Timesheet;
use crate::{TrainError, TrainEvent, check_drift, form, replay, unseen};

/// The most rated models that a run keeps.
const MAX_RATED_MODELS: usize = 24;
/// The games of a generation on which the loss is taken. More would cost time, and the warnings take a mean over generations.
const UNSEEN_GAMES: u32 = 40;

/// What a generation's self-play and learning made.
pub(crate) struct Trained {
    pub(crate) shard: Shard,
    pub(crate) learned: Learned,
    /// The learned model, ready for play.
    pub(crate) network: Arc<Network>,
    /// Whether the learner drew on `shard`, as it does when there are no earlier games.
    pub(crate) has_seen_shard: bool,
    pub(crate) games_per_second: f64,
    /// Without the recording, which is still to come.
    pub(crate) work: Work,
}

/// The keeper of a run's directory.
pub(crate) struct Recorder {
    settings: Settings,
    pub(crate) writer: RunWriter,
    /// The last whole generation.
    pub(crate) state: Checkpoint,
    /// The model that an evaluation last selected, ready for play.
    selected: Arc<Network>,
    pub(crate) matches: Matches,
    suite: Suite,
    /// The games of the data that are never learned from.
    pub(crate) held_out: Vec<TrainingGame>,
    /// The form that the last generation left.
    form: f64,
    /// The generations that were evaluated, as far back as a fit looks, and then the last generation if it was not.
    recent: Vec<Metrics>,
    /// When the wall time of the last generation was taken.
    clock: Instant,
    warned_of: Vec<Symptom>,
}

impl Recorder {
    pub(crate) fn new(
        settings: &Settings,
        writer: RunWriter,
        state: Checkpoint,
        matches: Matches,
    ) -> Result<Recorder, RunError> {
        let history = writer.dir().history()?;
        let form = history.last().and_then(|last| last.form).unwrap_or(form::EVEN);
        let changes = Settings::of(&state)?.differences(settings);
        // A length that `--time` has revised is no change by the user.
        let is_revised = changes.iter().any(|change| change.key == "earlier_lengths");
        let is_unchanged = changes.len() <= 2 * usize::from(is_revised);
        let mut recorder = Recorder {
            suite: Suite::bundled(settings.rules),
            held_out: Vec::new(),
            form: if is_unchanged { form } else { form.min(form::AFTER_A_CHANGE) },
            settings: settings.clone(),
            writer,
            selected: Arc::new(Network::new(&state.best)),
            state,
            matches,
            recent: Vec::new(),
            clock: Instant::now(),
            warned_of: Vec::new(),
        };
        history.into_iter().for_each(|metrics| recorder.remember(metrics));
        Ok(recorder)
    }

    fn remember(&mut self, metrics: Metrics) {
        self.recent.pop_if(|last| last.evaluation.is_none());
        self.recent.drain(..self.recent.len().saturating_sub(MAX_FITTED));
        self.recent.push(metrics);
    }

    /// Time until now does not count towards the run's. Returns the seconds that it has taken so far.
    pub(crate) fn start_clock(&mut self) -> f64 {
        self.clock = Instant::now();
        self.recent.last().map_or(0.0, |last| last.seconds)
    }

    /// About how much the newest evaluation delayed the run, which went on beside it on the other cores.
    pub(crate) fn evaluation_seconds(&self) -> f64 {
        let delay =
            |metrics: &Metrics| Some(metrics.evaluation.as_ref()?.cpu_seconds? / metrics.work?.cores as f64);
        self.recent.iter().rev().find_map(delay).unwrap_or(0.0)
    }

    /// Saves settings whose length was revised, and follows them.
    pub(crate) fn adopt(&mut self, settings: &Settings) -> Result<(), RunError> {
        self.settings = settings.clone();
        self.writer.save_config(&settings.to_toml())
    }

    /// Finishes the next generation on the current rayon pool, unless `stop` comes first.
    pub(crate) fn record(
        &mut self,
        trained: Trained,
        cpu: &CpuAccount,
        stop: &Stop,
        on_event: OnEvent<'_>,
    ) -> Result<(), TrainError> {
        let Trained { shard, learned, network, has_seen_shard, games_per_second, work } = trained;
        let Learned { model, optimizer, figures: learning, .. } = learned;
        cpu.settle();
        let mut timesheet = Timesheet::open(cpu);
        let generation = self.state.generation + 1;
        let value_blend = self.settings.learner.value_blend as f32;
        let (drift, unseen, self_play) = timesheet.in_turn(Stage::Other, || {
            let drift = check_drift(&model, &network);
            // The games from data, which follow those of self-play, may have come round before.
            let new = if has_seen_shard { 0 } else { self.settings.selfplay.games.min(UNSEEN_GAMES) };
            let unseen = unseen::losses(&network, &shard.games[..new as usize], value_blend);
            (drift, unseen, replay::describe(&shard))
        });
        let drift = drift.map_err(|reason| TrainError::Diverged(generation, reason))?;

        let mut evaluation = None;
        if self.settings.evaluates(generation) {
            let field = Field { dir: self.writer.dir(), evaluated: &self.recent, last: &self.state };
            evaluation = timesheet.evaluation(|after_game| {
                self.matches.evaluate(generation, &model, &field, cpu, stop, &|event| {
                    after_game();
                    on_event(TrainEvent::Match(event));
                })
            })?;
            let Some(evaluation) = &mut evaluation else { return Ok(()) };
            timesheet.in_turn(Stage::Other, || {
                evaluation.suite = Some(self.suite.share_kept(&network));
                evaluation.held_out = unseen::losses(&network, &self.held_out, value_blend);
            });
        }
        let is_promoted = evaluation.as_ref().is_some_and(|evaluation| evaluation.promoted);
        let form = match &evaluation {
            // Only an evaluation's evidence replaces a model that the user gave.
            _ if self.state.has_start_as_best() && !is_promoted => None,
            Some(evaluation) => Some(evaluation.against_best.score),
            None => {
                let networks = [&network, &self.selected];
                let update =
                    || form::update(self.form, networks, &self.settings, (generation, self_play.games), stop);
                let Some(form) = timesheet.in_turn(Stage::Other, update)? else { return Ok(()) };
                Some(form)
            }
        };
        self.form = form.unwrap_or(form::EVEN);
        let mut next = Checkpoint {
            generation,
            settings: self.settings.to_toml(),
            model,
            optimizer,
            ..self.state.clone()
        };
        if is_promoted {
            next.best = next.model.clone();
            next.best_generation = generation;
            self.selected = network;
        }

        let last = self.recent.last();
        let work = timesheet.close_recording(work, generation >= self.settings.generations);
        let metrics = Metrics {
            generation,
            seconds: last.map_or(0.0, |last| last.seconds)
                + std::mem::replace(&mut self.clock, Instant::now()).elapsed().as_secs_f64(),
            time: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64(),
            self_play,
            games_per_second,
            learning,
            drift,
            evaluation,
            form,
            best_generation: if form >= Some(form::EVEN) { generation } else { next.best_generation },
            // A run whose first generations have no CPU time on record has no total.
            cpu_seconds: last
                .map_or(Some(0.0), |last| last.cpu_seconds)
                .map(|before| before + work.cpu_seconds.total()),
            fingerprint: Some(next.model.fingerprint()),
            unseen,
            work: Some(work),
        };
        let metrics = self.rated(metrics);
        self.commit(&shard, &metrics, next)?;
        on_event(TrainEvent::Generation(&metrics));
        if metrics.evaluation.is_some() && generation < self.settings.generations {
            self.warn(on_event)?;
        }
        cpu.charge(Stage::Other);
        Ok(())
    }

    /// `metrics` with the rating that all games so far give. It joins the recent ones.
    fn rated(&mut self, mut metrics: Metrics) -> Metrics {
        self.remember(metrics.clone());
        if let Some(evaluation) = &mut metrics.evaluation {
            evaluation.rating = self.matches.rate(&self.recent);
        }
        metrics
    }

    /// Tells of each kind of trouble once.
    fn warn(&mut self, on_event: OnEvent<'_>) -> Result<(), RunError> {
        for warning in warnings(&self.writer.dir().history()?, &self.settings) {
            if !self.warned_of.contains(&warning.symptom) {
                self.warned_of.push(warning.symptom);
                on_event(TrainEvent::Note(&warning.to_string()));
            }
        }
        Ok(())
    }

    /// Saves a generation. Its checkpoint is the moment it counts: a resume redoes or repairs everything else.
    fn commit(&mut self, shard: &Shard, metrics: &Metrics, next: Checkpoint) -> Result<(), RunError> {
        let newest = next.generation;
        self.writer.save_games(newest, &shard.to_bytes())?;
        if metrics.evaluation.is_some() {
            self.writer.save_rated_model(newest, &next.model)?;
        }
        self.writer.append_metrics(metrics)?;
        self.writer.save_checkpoint(&next)?;
        self.state = next;
        self.writer.save_best(&self.state, Some(metrics))?;
        self.writer.prune_checkpoints(|generation| self.settings.keeps_checkpoint(generation, newest))?;
        self.writer.prune_games(|generation| self.settings.keeps_games(generation, newest))?;
        let surplus = most_crowded(&self.writer.dir().rated_models());
        self.writer.prune_rated_models(|generation| Some(generation) != surplus)
    }
}

/// If there are too many of these rising generations, the one that is closest to its neighbours. The newest stay.
fn most_crowded(generations: &[u32]) -> Option<u32> {
    if generations.len() <= MAX_RATED_MODELS {
        return None;
    }
    let older = &generations[..generations.len() - 3];
    older.array_windows().min_by_key(|[before, _, after]| after - before).map(|[_, middle, _]| *middle)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rated_models_of_a_long_run_stay_few_and_spread_over_it() {
        let mut kept = Vec::new();
        for generation in 1..=1000 {
            kept.push(generation);
            let surplus = most_crowded(&kept);
            kept.retain(|&each| Some(each) != surplus);
        }
        assert!(kept.len() == MAX_RATED_MODELS && kept.ends_with(&[997, 998, 999, 1000]));
        assert!(kept[0] == 1 && kept.array_windows().all(|[a, b]| b - a < 100), "{kept:?}");
    }
}
