//! `uttt sweep`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use indicatif::{FormattedDuration, ProgressBar};
use uttt_search::Limit;
use uttt_train::sweep::{Contest, Plan, SweepEvent, SweepResults, SweepRow, Variation};

use crate::args::ThreadsArg;
use crate::table::{self, signed, table};
use crate::train::explain;
use crate::train::settings::SettingsArgs;
use crate::{signals, terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    settings: SettingsArgs,
    /// A setting and the values to try, such as learner.reuse=2,4,8; repeat it to try every combination
    #[arg(long, value_name = "KEY=A,B", required = true)]
    vary: Vec<Variation>,
    /// The runs of each combination, with seeds that count up from --seed
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u32).range(1..=128))]
    seeds: u32,
    /// The directory for the runs and their games; the same command then resumes
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// The limit at which the best models play one another, such as 800 or 5ms [default: evaluation.simulations]
    #[arg(long)]
    limit: Option<Limit>,
    /// The games of each match: an even number
    #[arg(long, value_name = "N", default_value = "100", value_parser = uttt_arena::parse_games)]
    games: u32,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: ThreadsArg,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let stop = signals::stop()?;
    let base = args.settings.request(args.out.clone())?;
    let plan = Plan::new(&base, &args.vary, args.seeds).map_err(|fault| explain(fault.into()))?;
    let contest =
        Contest { limit: args.limit.unwrap_or(Limit::Nodes(plan.simulations.into())), pairs: args.games / 2 };
    let threads = args.threads.count();
    terminal::log(format!("Sweeping in {}: {} runs, threads: {threads}.", args.out.display(), plan.runs()));
    let bar = terminal::bar("training", plan.generations, "{pos}/{len}  {eta} left");
    let result = plan.run(contest, threads, &stop, &|event| show(&bar, event));
    bar.finish_and_clear();
    let Some(results) = result.map_err(explain)? else { bail!("interrupted; the same command resumes") };
    if args.json {
        return terminal::print_json(&results);
    }
    results.rows.iter().flat_map(|row| &row.warnings).for_each(terminal::warn);
    terminal::print(text(&results, contest.limit))
}

fn show(bar: &ProgressBar, event: SweepEvent<'_>) {
    match event {
        SweepEvent::Generations(count) => bar.inc(count.into()),
        SweepEvent::Trained(name) => bar.suspend(|| terminal::log(format!("{name} is trained."))),
        SweepEvent::Note(name, note) => bar.suspend(|| terminal::warn(format!("{name}: {note}"))),
        SweepEvent::Match(uttt_arena::MatchEvent::Progress(done, total)) => {
            terminal::set_phase(bar, "games", done as u64, total as u64)
        }
        SweepEvent::Match(uttt_arena::MatchEvent::Forfeit(name, error)) => {
            bar.suspend(|| terminal::warn(format!("{name} forfeits a game ({error})")))
        }
    }
}

fn text(results: &SweepResults, limit: Limit) -> String {
    let keys: Vec<&str> = results.rows[0].settings.keys().map(String::as_str).collect();
    let has_data = results.rows.iter().any(|row| row.held_out.is_some());
    let cells = |row: &SweepRow| {
        let seeds: Vec<String> = row.seeds.iter().copied().map(signed).collect();
        let figures = [
            format!(
                "{}{}",
                if row.within_noise { "≈ " } else { "" },
                table::elo(row.elo.elo, row.elo.elo_low, row.elo.elo_high)
            ),
            seeds.join(" "),
            FormattedDuration(Duration::try_from_secs_f64(row.cpu_seconds).unwrap_or_default()).to_string(),
        ];
        let held_out = has_data.then(|| row.held_out.map_or("-".into(), |losses| losses.to_string()));
        row.settings.values().map(ToString::to_string).chain(figures).chain(held_out).collect()
    };
    let mut header = [&keys[..], &["Elo (95%)", "Each seed", "CPU time a run"]].concat();
    header.extend(has_data.then_some("Held-out loss"));
    let verdict = match (results.seed_noise, results.rows.iter().any(|row| row.within_noise)) {
        (None, _) => "With one seed, the intervals cover only the luck of the games, and not that of training; raise --seeds.".into(),
        (Some(noise), true) => format!("≈ marks a gap to the first row that is within the seeds' noise of {noise:.0} Elo; more --seeds may settle it."),
        (Some(noise), false) => format!("The first row leads every other by more than the seeds' noise of {noise:.0} Elo can explain."),
    };
    format!(
        "{}\n\nElo is the lead of the best models, at @{limit}, over the mean of all runs.\n{verdict}",
        table(&header, keys.len(), results.rows.iter().map(cells))
    )
}
