//! What the settings ask of each generation.

use std::ops::RangeInclusive;

use uttt_search::GumbelSettings;
use uttt_selfplay::Job;

use crate::settings::Settings;
use crate::settings::keys::SelfPlaySettings;

/// The newest checkpoints that are always kept, so that a damaged one has a fallback.
const RECENT_CHECKPOINTS: u32 = 3;

impl Settings {
    /// The self-play of `generation`.
    pub fn job(&self, generation: u32) -> Job {
        let SelfPlaySettings { games, simulations, candidates, value_weight, random_moves, .. } =
            self.selfplay;
        let gumbel = GumbelSettings { simulations, candidates, value_weight: value_weight as f32 };
        Job { rules: self.rules, seed: self.seed, generation, games: 0..games, random_moves, gumbel }
    }

    /// The length that the run was to have when it made `generation`.
    fn length_at(&self, generation: u32) -> u32 {
        let earlier = self.earlier_lengths.iter().find(|[until, _]| generation <= *until);
        earlier.map_or(self.generations, |[_, length]| *length)
    }

    /// Changes the run's length once `done` generations are made. These settings then still repeat those.
    pub fn revise_length(&mut self, done: u32, generations: u32) {
        let so_far = [done, self.length_at(done)];
        self.earlier_lengths.retain(|[until, _]| *until < done);
        self.earlier_lengths.push(so_far);
        self.generations = generations;
    }

    /// The generations in the replay window once `newest` is played.
    pub fn window(&self, newest: u32) -> RangeInclusive<u32> {
        let length =
            ((f64::from(newest) * self.replay.share).ceil() as u32).clamp(1, self.replay.generations);
        (newest + 1).saturating_sub(length).max(1)..=newest
    }

    /// The learning rate after `progress` generations. It rises from zero through the first.
    pub fn learning_rate(&self, progress: f64) -> f64 {
        let length = self.length_at(progress.ceil() as u32);
        let fallen = (1.0 - self.learner.final_share) * progress / f64::from(length + 1);
        self.learner.learning_rate * (1.0 - fallen) * progress.min(1.0)
    }

    /// Whether `generation` is rated, and may become the best.
    pub fn evaluates(&self, generation: u32) -> bool {
        let every = self.evaluation.every;
        generation == self.generations
            || generation.is_multiple_of(every)
            || generation < every && generation.is_power_of_two()
    }

    /// Whether the checkpoint of `generation` is still kept when `newest` is done.
    pub fn keeps_checkpoint(&self, generation: u32, newest: u32) -> bool {
        let spacing =
            (newest.checked_div(self.checkpoints.milestones)).map(|most| (most + 1).next_power_of_two());
        generation + RECENT_CHECKPOINTS > newest
            || spacing.is_some_and(|spacing| generation.is_multiple_of(spacing))
    }

    /// Whether the games of `generation` are still kept when `newest` is done: each recent checkpoint needs its window.
    pub fn keeps_games(&self, generation: u32, newest: u32) -> bool {
        self.replay.keep_all
            || generation >= *self.window((newest + 1).saturating_sub(RECENT_CHECKPOINTS)).start()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_grows_to_its_cap_and_ends_at_the_newest_generation() {
        let settings = Settings::baseline();
        assert_eq!(
            [1, 4, 5, 100, 1000].map(|newest| settings.window(newest)),
            [1..=1, 4..=4, 4..=5, 76..=100, 969..=1000]
        );
        assert!(settings.window(0).is_empty());
        assert!(settings.keeps_games(74, 100) && !settings.keeps_games(73, 100));
    }

    #[test]
    fn the_learning_rate_rises_through_the_first_generation_and_then_falls_to_its_final_share() {
        let mut settings = Settings::baseline();
        settings.generations = 9;
        settings.learner.learning_rate = 2.0;
        settings.learner.final_share = 0.2;
        for (progress, rate) in [(0.0, 0.0), (0.5, 0.96), (5.0, 1.2), (10.0, 0.4)] {
            assert!((settings.learning_rate(progress) - rate).abs() < 1e-12, "{progress}");
        }
    }

    #[test]
    fn a_revised_length_changes_no_rate_that_was_already_used() {
        let rates = |settings: &Settings| {
            [0.5, 9.5, 10.0, 10.5, 20.0].map(|progress| settings.learning_rate(progress))
        };
        let mut settings = Settings::baseline();
        let first = rates(&settings);
        settings.revise_length(10, 50);
        let second = rates(&settings);
        assert!(second[..3] == first[..3] && second[3] < first[3]);
        settings.revise_length(20, 200);
        assert_eq!(rates(&settings), second);
        // A run that was killed goes back to before its last revision.
        settings.revise_length(15, 30);
        assert_eq!(settings.earlier_lengths, [[10, 100], [15, 50]]);
    }

    #[test]
    fn early_and_spaced_generations_are_evaluated_and_spaced_checkpoints_kept() {
        let mut settings = Settings::baseline();
        settings.generations = 60;
        settings.checkpoints.milestones = 4;
        let those =
            |holds: &dyn Fn(u32) -> bool| Vec::from_iter((1..=60).filter(|&generation| holds(generation)));
        assert_eq!(those(&|generation| settings.evaluates(generation)), [1, 2, 4, 8, 16, 25, 50, 60]);
        assert_eq!(those(&|generation| settings.keeps_checkpoint(generation, 60)), [16, 32, 48, 58, 59, 60]);
    }
}
