//! The settings that make the most of `--time` on this machine.
//!
//! Each preset is a good recipe for its own cost. So the plan takes the one whose measured cost is nearest to the time,
//! and stretches it to fit.

use std::time::{Duration, Instant};

use uttt_network::Model;
use uttt_run::settings::{Settings, SettingsError};
use uttt_run::{Request, RunError, Start, Stated};
use uttt_search::Stop;
use uttt_selfplay::{Job, Materials};

use crate::supply::Supply;
use crate::{LearnerBench, TrainError};

/// The presets to choose from, the cheapest first.
const PRESETS: [&str; 5] = ["blitz", "quick", "standard", "champion", "large"];
/// How long each speed is measured for.
const SAMPLE_TIME: Duration = Duration::from_millis(100);
/// The games of a sample, for each thread.
const SAMPLE_GAMES: u32 = 4;
/// Checking and saving a generation take about this many times as long as preparing its model for play.
const RECORDING_FACTOR: f64 = 3.0;
/// The share of the time that evaluations may take.
const EVALUATION_SHARE: f64 = 0.05;
/// A preset's games in a generation grow by at most this factor, which bounds the replay window's memory.
const MAX_GAMES_FACTOR: f64 = 2.0;
const MIN_GENERATIONS: u32 = 4;

/// What a start's parts cost on the current rayon pool, in seconds.
struct Costs {
    /// Playing and learning a generation's games.
    games: f64,
    /// The rest of a generation.
    overhead: f64,
    /// One game of an evaluation.
    evaluation_game: f64,
}

/// `count` times `factor`, but no fewer than `least` unless it was fewer.
fn scaled(count: u32, factor: f64, least: u32) -> u32 {
    ((f64::from(count) * factor).round() as u32).max(least.min(count))
}

/// The seconds and the positions of one game, in the mix of games that `settings` ask for.
fn time_games(
    settings: &Settings,
    supply: &Supply,
    model: &Model,
    stop: &Stop,
) -> Result<[f64; 2], TrainError> {
    let mut sample = settings.clone();
    let share =
        f64::from(SAMPLE_GAMES) * rayon::current_num_threads() as f64 / f64::from(supply.games(settings));
    sample.selfplay.games = scaled(settings.selfplay.games, share.min(1.0), 1);
    sample.data.games = scaled(supply.games(settings) - settings.selfplay.games, share.min(1.0), 1);
    let materials = Materials::new(model);
    let start = Instant::now();
    let mut games = Vec::new();
    for generation in (1..).take_while(|&generation| generation == 1 || start.elapsed() < SAMPLE_TIME) {
        let queue = supply.queue(&sample, generation, materials.clone())?;
        let played = queue.job.run(&queue.materials, stop, &|| {}).ok_or(TrainError::Stopped)?;
        games.extend(queue.complete(played).games);
    }
    let positions: usize = games.iter().map(|game| game.steps.len()).sum();
    Ok([start.elapsed().as_secs_f64(), positions as f64].map(|total| total / games.len() as f64))
}

impl Costs {
    fn measure(
        Start { settings, checkpoint, .. }: &Start,
        supply: &Supply,
        stop: &Stop,
    ) -> Result<Costs, TrainError> {
        let model = &checkpoint.model;
        let start = Instant::now();
        std::hint::black_box(Materials::new(model));
        let overhead = (1.0 + RECORDING_FACTOR) * start.elapsed().as_secs_f64()
            / rayon::current_num_threads().min(2) as f64;
        let [playing, positions] = time_games(settings, supply, model, stop)?;
        let learning =
            positions * settings.learner.reuse / LearnerBench::new(model, settings)?.rate(SAMPLE_TIME)?;

        let mut plain = Settings::baseline();
        plain.rules = settings.rules;
        let [plain_game, _] = time_games(&plain, &Supply::default(), model, stop)?;
        Ok(Costs {
            games: (playing + learning) * f64::from(supply.games(settings)),
            overhead,
            evaluation_game: plain_game * f64::from(settings.evaluation.simulations)
                / f64::from(plain.selfplay.simulations),
        })
    }

    /// The time of the generations of `settings`, without evaluations.
    fn training(&self, settings: &Settings) -> f64 {
        f64::from(settings.generations) * (self.games + self.overhead)
    }

    fn evaluations(&self, settings: &Settings) -> f64 {
        let count = (1..=settings.generations).filter(|&each| settings.evaluates(each)).count();
        let evaluation = &settings.evaluation;
        // The two peers add half as many games again as the selection has.
        let games = 1.5 * f64::from(evaluation.selection_games)
            + f64::from(evaluation.games) * evaluation.opponents.len() as f64;
        count as f64 * games * self.evaluation_game
    }
}

/// Whether the time has to be met by the number of games, since the user has fixed the number of generations.
pub(crate) fn keeps_length(stated: &Stated) -> bool {
    stated.assignments.sets("generations") || stated.sets("generations") && !stated.sets("selfplay.games")
}

/// Fits to `seconds` whatever of the length, the games and the evaluations is not `stated`.
fn stretch(
    settings: &mut Settings,
    stated: &Stated,
    costs: &Costs,
    supply: &Supply,
    seconds: f64,
) -> Result<(), SettingsError> {
    let games_key = if settings.selfplay.games > 0 { "selfplay.games" } else { "data.games" };
    let training = (1.0 - EVALUATION_SHARE) * seconds;
    let factor = match (keeps_length(stated), stated.sets(games_key)) {
        (true, true) => {
            return Err(SettingsError::usage(format!(
                "--time needs to choose generations or {games_key}, and both are stated; leave one out"
            )));
        }
        (true, false) => (training / f64::from(settings.generations) - costs.overhead) / costs.games,
        (false, true) => 1.0,
        (false, false) => (training / costs.training(settings)).sqrt().min(MAX_GAMES_FACTOR),
    };
    let games_before = supply.games(settings);
    settings.selfplay.games = scaled(settings.selfplay.games, factor, 8).min(*Job::GAMES.end());
    if supply.data_games().is_some() && !stated.sets("data.games") {
        settings.data.games = scaled(settings.data.games, factor, 8).min(*Job::DATA_GAMES.end());
    }
    if !keeps_length(stated) {
        let generation =
            costs.games * f64::from(supply.games(settings)) / f64::from(games_before) + costs.overhead;
        settings.generations =
            ((training / generation) as u32).clamp(MIN_GENERATIONS, Settings::MAX_GENERATIONS);
    }

    if !stated.sets("evaluation.every") {
        // That leaves the powers of two, and the last, even if the run is made somewhat longer.
        settings.evaluation.every =
            (2 * settings.generations).next_power_of_two().min(Settings::MAX_GENERATIONS);
    }
    let factor = (EVALUATION_SHARE * seconds / costs.evaluations(settings)).min(1.0);
    for (key, games, least_pairs) in [
        ("evaluation.games", &mut settings.evaluation.games, 3),
        ("evaluation.selection_games", &mut settings.evaluation.selection_games, 10),
    ] {
        if !stated.sets(key) {
            *games = 2 * scaled(*games / 2, factor, least_pairs);
        }
    }
    Ok(())
}

/// The start of a run of this `time` on the current rayon pool, in place of the `usual` one that `request` has.
pub(crate) fn plan(
    request: &Request,
    usual: Start,
    stated: &Stated,
    supply: &Supply,
    time: Duration,
    stop: &Stop,
) -> Result<Start, TrainError> {
    let seconds = time.as_secs_f64();
    let mut measured: Vec<(Start, Costs)> = Vec::new();
    // A model to go on from has its own recipe, and so has a file that states a whole one.
    let has_choice = request.init.is_empty() && !stated.is_recipe();
    for preset in PRESETS.into_iter().filter(|_| has_choice).filter_map(|name| request.presets.settings(name))
    {
        let Ok(start) = request.begin(preset, stated.clone()) else { continue };
        let costs = Costs::measure(&start, supply, stop)?;
        let is_enough = costs.training(&start.settings) > seconds;
        measured.push((start, costs));
        if is_enough {
            break;
        }
    }
    let distance = |(start, costs): &(Start, Costs)| (costs.training(&start.settings) / seconds).ln().abs();
    let (mut start, costs) = match measured.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b))) {
        Some(nearest) => nearest,
        None => Costs::measure(&usual, supply, stop).map(|costs| (usual, costs))?,
    };
    stretch(&mut start.settings, stated, &costs, supply, seconds).map_err(RunError::from)?;
    start.settings = start.settings.with(&[]).map_err(RunError::from)?;
    Ok(start)
}
