//! Ending a run on time. The plan rests on a short measurement, so the run's length is revised as its true pace shows.

use std::time::Duration;

use uttt_run::settings::Settings;

/// A pace is taken from at least this many generations.
const MIN_GENERATIONS: usize = 2;
/// The length is revised if the run would miss its end by this share of the time that is left,
const SHARE_OF_THE_REST: f64 = 0.08;
/// and by this share of the whole time.
const SHARE_OF_THE_WHOLE: f64 = 0.01;

/// Its times are in seconds.
pub(crate) struct Pacer {
    whole: f64,
    /// When each generation so far began, on a clock that stands still during evaluations.
    starts: Vec<f64>,
    in_evaluations: f64,
}

impl Pacer {
    /// For a run that should take `whole`.
    pub(crate) fn new(whole: Duration) -> Pacer {
        Pacer { whole: whole.as_secs_f64(), starts: Vec::new(), in_evaluations: 0.0 }
    }

    /// Called before each generation, when `made` have taken the time `spent`, and an `evaluation` takes about that long.
    /// Returns a better length for the run, if its own is too far off.
    pub(crate) fn revise(
        &mut self,
        settings: &Settings,
        made: u32,
        spent: f64,
        evaluation: f64,
    ) -> Option<u32> {
        // A generation is evaluated while the next is made.
        if made > 1 && settings.evaluates(made - 1) {
            self.in_evaluations += evaluation;
        }
        self.starts.push(spent - self.in_evaluations);
        let recent = &self.starts[self.starts.len() / 2..];
        let count = Some(recent.len() - 1).filter(|&count| count >= MIN_GENERATIONS)?;
        let pace = Some((recent[count] - recent[0]) / count as f64).filter(|&pace| pace > 0.0)?;

        let evaluations = (made..=settings.generations).filter(|&each| settings.evaluates(each)).count();
        let left = self.whole - spent - evaluations as f64 * evaluation;
        let miss = left - f64::from(settings.generations - made) * pace;
        let length =
            (f64::from(made) + (left / pace).round().max(1.0)).min(Settings::MAX_GENERATIONS.into()) as u32;
        let is_far = miss.abs() > (SHARE_OF_THE_REST * left).max(SHARE_OF_THE_WHOLE * self.whole);
        let is_over = made == settings.generations && left < pace;
        (is_far && !is_over && length != settings.generations).then_some(length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_run_ends_on_time_however_wrong_its_plan_and_when_the_machine_changes_speed() {
        let paces: [fn(f64) -> f64; 5] = [
            |_| 6.0,
            |_| 0.5,
            |_| 20.0,
            |spent| if spent < 300.0 { 3.0 } else { 9.0 },
            |spent| if spent < 200.0 { 9.0 } else { 3.0 },
        ];
        for pace in paces {
            let mut settings = Settings::baseline();
            let mut pacer = Pacer::new(Duration::from_secs(600));
            let mut spent = 0.0;
            for made in 0.. {
                if let Some(length) = pacer.revise(&settings, made, spent, 2.0) {
                    settings.revise_length(made, length);
                }
                spent += if made > 0 && settings.evaluates(made) { 2.0 } else { 0.0 };
                if made == settings.generations {
                    break;
                }
                spent += pace(spent);
            }
            assert!((575.0..625.0).contains(&spent) && settings.earlier_lengths.len() < 30, "{spent}");
        }
    }
}
