//! What a run shows while it trains.

use indicatif::{FormattedDuration, MultiProgress, ProgressBar};
use uttt_run::{Evaluation, Metrics};
use uttt_train::{TrainEvent, Trainer};

use crate::terminal;

/// Bars on a terminal, and a line for each generation elsewhere.
pub(super) struct Progress {
    bars: MultiProgress,
    whole: ProgressBar,
    phase: ProgressBar,
    /// The games that a generation plays or labels.
    games: u64,
    first: u32,
}

impl Progress {
    pub(super) fn new(trainer: &Trainer) -> Progress {
        let bars = MultiProgress::new();
        let settings = trainer.settings();
        let has_teacher = !settings.data.teacher.is_empty();
        let games = u64::from(if has_teacher { trainer.games() } else { settings.selfplay.games });
        let generations = settings.generations;
        let done = trainer.generation();
        let whole = bars.add(
            terminal::bar("training", generations.into(), "{pos}/{len} generations  {wide_msg}")
                .with_position(done.into()),
        );
        let phase = bars.add(terminal::bar(
            if has_teacher { "labelling" } else { "self-play" },
            games,
            "{pos}/{len}  {wide_msg}",
        ));
        Progress { bars, whole, phase, games, first: done }
    }

    pub(super) fn show(&self, event: TrainEvent<'_>) {
        match event {
            TrainEvent::Game => self.phase.update(|state| state.set_pos(state.pos() % self.games + 1)),
            TrainEvent::Match(uttt_arena::MatchEvent::Progress(done, total)) => {
                self.whole.set_message(format!("evaluation {done}/{total}"))
            }
            TrainEvent::Match(uttt_arena::MatchEvent::Forfeit(name, error)) => {
                self.bars.suspend(|| terminal::warn(format!("{name} forfeits a game ({error})")))
            }
            TrainEvent::Length(generations) => self.whole.set_length(generations.into()),
            TrainEvent::Note(note) => self.bars.suspend(|| terminal::warn(note)),
            TrainEvent::Generation(metrics) => self.generation(metrics),
        }
    }

    fn generation(&self, metrics: &Metrics) {
        let Metrics { generation, games_per_second, learning, .. } = metrics;
        let generations = self.whole.length().unwrap_or_default() as u32;
        let left = self
            .whole
            .elapsed()
            .mul_f64(f64::from(generations - generation) / f64::from(generation - self.first));
        let left = format!("{} left", FormattedDuration(left));
        let figures = format!(
            "{games_per_second:.0} games/s, policy {:.3}, value {:.3}",
            learning.policy_loss, learning.value_loss
        );
        if !terminal::draws_bars() {
            terminal::log(format!("generation {generation}/{generations}: {figures}, {left}"));
        }
        self.whole.set_position((*generation).into());
        self.whole.set_message(left);
        self.phase.set_message(figures);
        if let Some(Evaluation { scores, promoted, .. }) = &metrics.evaluation {
            let scores = scores.iter().map(|score| format!("{} {:.0}%", score.opponent, 100.0 * score.score));
            let parts: Vec<String> =
                scores.chain([if *promoted { "new best" } else { "best unchanged" }.into()]).collect();
            self.bars
                .suspend(|| terminal::log(format!("generation {generation} scores: {}", parts.join(", "))));
        }
    }

    pub(super) fn clear(&self) {
        self.whole.finish_and_clear();
        self.phase.finish_and_clear();
    }
}
