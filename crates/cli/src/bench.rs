//! `uttt bench`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::Result;
use rayon::ThreadPool;
use serde::Serialize;
use uttt_bot::classic::Classic;
use uttt_bot::player::{BotKind, BuiltInBot, champion};
use uttt_game::tactics::{Outlook, TaggedMoves};
use uttt_game::{Position, Rng};
use uttt_network::{Model, Network, Prediction};
use uttt_run::settings::Settings;
use uttt_search::{Limit, Stop};
use uttt_selfplay::{Job, Materials};

use crate::args::{RulesArg, ThreadsArg};
use crate::presets::PRESETS;
use crate::table::table;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    threads: ThreadsArg,
}

/// Rates are for each second, on one thread unless named otherwise. The network is the champion's,
/// and self-play has the default preset's settings.
#[derive(Serialize)]
struct Figures {
    /// The nodes of fixed searches by each searching bot. It changes only when their play does.
    nodes: u64,
    perft_leaves: f64,
    rollout_playouts: f64,
    jardinero_nodes: f64,
    search_simulations: f64,
    inference_positions: f64,
    /// Absent from a build without burn.
    burn_positions: Option<f64>,
    selfplay_games_one_thread: f64,
    selfplay_games_two_threads: f64,
    /// The learner has the default preset's network. These too are absent from a build without burn.
    learner_samples_one_thread: Option<f64>,
    learner_samples_two_threads: Option<f64>,
    learner_samples_all_threads: Option<f64>,
    /// How many all threads are.
    threads: usize,
}

/// The best of five measurements of the work that `work` reports, so that a busy moment does not count.
fn rate(mut work: impl FnMut() -> u64) -> f64 {
    let measure = |_| {
        let start = Instant::now();
        let mut done = 0;
        while start.elapsed() < Duration::from_millis(100) {
            done += work();
        }
        done as f64 / start.elapsed().as_secs_f64()
    };
    (0..5).map(measure).fold(0.0, f64::max).round()
}

/// burn's best rate over several batch sizes. Its inputs are encoded beforehand, where ours are timed too.
#[cfg(feature = "train")]
fn burn_rate(model: &Model, positions: &[Position]) -> Option<f64> {
    let at_size = |size: usize| {
        let infer = uttt_train::burn_inference(model, &positions[..size]);
        rate(|| black_box(infer()).len() as u64)
    };
    [16, 64, 256, 1024].map(at_size).into_iter().reduce(f64::max)
}

#[cfg(not(feature = "train"))]
fn burn_rate(_model: &Model, _positions: &[Position]) -> Option<f64> {
    None
}

/// Samples a second with each of these numbers of threads, which take turns.
#[cfg(feature = "train")]
fn learner_rates(settings: &Settings, threads: [usize; 3]) -> Result<[Option<f64>; 3]> {
    const TURNS: u32 = 8;
    let model = Model::random(settings.rules, settings.shape(), &mut Rng::new(1));
    let mut learner = uttt_train::LearnerBench::new(&model, settings)?;
    let pools = threads.into_iter().map(pool).collect::<Result<Vec<_>>>()?;
    let mut rates = [0.0; 3];
    for _ in 0..TURNS {
        for (pool, rate) in pools.iter().zip(&mut rates) {
            *rate += pool.install(|| learner.rate(Duration::from_millis(100)))? / f64::from(TURNS);
        }
    }
    Ok(rates.map(|rate| Some(rate.round())))
}

#[cfg(not(feature = "train"))]
fn learner_rates(_settings: &Settings, _threads: [usize; 3]) -> Result<[Option<f64>; 3]> {
    Ok([None; 3])
}

fn pool(threads: usize) -> Result<ThreadPool> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?)
}

/// Games a second on one thread and on two. The two take turns, so that a machine's changing speed affects both alike.
fn self_play_rates(model: &Model, settings: &Settings) -> Result<[f64; 2]> {
    const GAMES: u32 = 150;
    const TURNS: u32 = 8;
    let job = Job { games: 0..GAMES, ..settings.job(1) };
    let materials = Materials::new(model);
    let pools = [pool(1)?, pool(2)?];
    let mut spent = [Duration::ZERO; 2];
    for _ in 0..TURNS {
        for (pool, spent) in pools.iter().zip(&mut spent) {
            let start = Instant::now();
            black_box(pool.install(|| job.run(&materials, &Stop::default(), &|| {})));
            *spent += start.elapsed();
        }
    }
    Ok(spent.map(|spent| (f64::from(GAMES * TURNS) / spent.as_secs_f64()).round()))
}

fn measure(settings: &Settings, threads: usize) -> Result<Figures> {
    let rules = settings.rules;
    let model = &champion(rules);
    let network = Network::new(model);
    let positions: Vec<Position> = Rng::new(1).positions(rules).take(1024).collect();
    let searched: Vec<Position> =
        positions.iter().filter(|position| position.ply() % 12 == 4).take(12).copied().collect();
    let search = |kind: BotKind, limit: Limit| {
        let mut bot = BuiltInBot::new(kind, 1);
        searched
            .iter()
            .filter_map(|position| bot.analyze(position, limit))
            .map(|analysis| analysis.nodes)
            .sum::<u64>()
    };
    let rollout = BotKind::Classic(Classic::Rollout);
    let jardinero = BotKind::Classic(Classic::Jardinero);
    let champion = BotKind::from_model(model);

    let [selfplay_games_one_thread, selfplay_games_two_threads] = self_play_rates(model, settings)?;
    let [learner_samples_one_thread, learner_samples_two_threads, learner_samples_all_threads] =
        learner_rates(settings, [1, 2, threads])?;
    let mut evaluator = network.evaluator();
    let mut moves = TaggedMoves::default();
    let mut prediction = Prediction::default();
    Ok(Figures {
        nodes: [&rollout, &jardinero, &champion]
            .map(|kind| search(kind.clone(), Limit::Depth(7)))
            .iter()
            .sum(),
        perft_leaves: rate(|| black_box(Position::new(rules)).perft(6)),
        rollout_playouts: rate(|| search(rollout.clone(), Limit::Nodes(5000))),
        jardinero_nodes: rate(|| search(jardinero.clone(), Limit::Depth(10))),
        search_simulations: rate(|| search(champion.clone(), Limit::Nodes(5000))),
        inference_positions: rate(|| {
            for position in &positions {
                moves.fill(&Outlook::new(position));
                evaluator.evaluate(position, moves.as_slice(), black_box(&mut prediction));
            }
            positions.len() as u64
        }),
        burn_positions: burn_rate(model, &positions),
        selfplay_games_one_thread,
        selfplay_games_two_threads,
        learner_samples_one_thread,
        learner_samples_two_threads,
        learner_samples_all_threads,
        threads,
    })
}

pub(crate) fn run(args: Args) -> Result<()> {
    terminal::log("Measuring for about fifteen seconds.");
    let mut settings = PRESETS.defaults();
    settings.rules = args.rules.choice([]).decide(None);
    let figures = measure(&settings, args.threads.count())?;
    if args.json {
        return terminal::print_json(&figures);
    }
    let row = |name: &str, rate: f64, base: Option<f64>| {
        vec![
            name.to_owned(),
            rate.to_string(),
            base.map_or(String::new(), |base| format!("{:.2}×", rate / base)),
        ]
    };
    let learner = figures.learner_samples_one_thread;
    let on_all_threads = format!("learner on all {} threads, samples", figures.threads);
    let rows = [
        Some(row("perft, leaves", figures.perft_leaves, None)),
        Some(row("rollout, playouts", figures.rollout_playouts, None)),
        Some(row("jardinero, nodes", figures.jardinero_nodes, None)),
        Some(row("champion, simulations", figures.search_simulations, None)),
        figures.burn_positions.map(|rate| row("burn at its best batch, positions", rate, None)),
        Some(row("our inference, positions", figures.inference_positions, figures.burn_positions)),
        Some(row("self-play on one thread, games", figures.selfplay_games_one_thread, None)),
        Some(row(
            "self-play on two threads, games",
            figures.selfplay_games_two_threads,
            Some(figures.selfplay_games_one_thread),
        )),
        learner.map(|rate| row("learner on one thread, samples", rate, None)),
        figures.learner_samples_two_threads.map(|rate| row("learner on two threads, samples", rate, learner)),
        figures.learner_samples_all_threads.map(|rate| row(&on_all_threads, rate, learner)),
    ];
    terminal::print(format!(
        "{}\n\nNodes: {}",
        table(&["", "A second", ""], 1, rows.into_iter().flatten()),
        figures.nodes
    ))
}
