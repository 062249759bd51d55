//! `uttt tune`.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::json;
use uttt_arena::tuning::{Parameter, Tuning};
use uttt_bot::player::{OptionError, SearchOptions, Spec};
use uttt_files::shell;
use uttt_files::text::excerpt;
use uttt_search::SearchConstants;

use crate::args::{self, RulesArg, ThreadsArg, usage};
use crate::{signals, terminal};

/// Off a terminal, the time between lines of progress.
const LOG_EVERY: Duration = Duration::from_secs(30);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// A model, with the limit to tune it for and the values to start from, such as mine.uttt@20ms,exploration=1
    player: Spec,
    /// The constants to tune, each with the size of its trial changes if the usual one does not suit
    #[arg(long, required = true, value_name = "KEY[=STEP]", value_delimiter = ',')]
    vary: Vec<String>,
    /// The games to play: an even number
    #[arg(long, value_name = "N", default_value_t = 4000, value_parser = uttt_arena::parse_games)]
    games: u32,
    /// Decides the openings and the trials
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    threads: ThreadsArg,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let rules = args::rules_for(&args.rules, [&args.player]);
    let player = args::load(&args.player, rules)?;
    let Some(kind) = player.kind() else {
        return Err(usage(format!("{} has no model to tune", player.name)));
    };
    let Some(options) = kind.options() else {
        return Err(usage("the classic bots are frozen; name a model"));
    };
    let mut parameters: Vec<Parameter> = Vec::new();
    for text in &args.vary {
        let parameter = parse_parameter(text, options)?;
        if parameters.iter().any(|known| known.constant.name == parameter.constant.name) {
            return Err(usage(format!("--vary names {} twice", parameter.constant.name)));
        }
        parameters.push(parameter);
    }
    let mut tuning = Tuning {
        limit: player.limit,
        threads: args.threads.tasks(kind.threads()),
        kind: kind.clone(),
        parameters,
        pairs: args.games / 2,
        rules,
        seed: args.seed,
    };
    for parameter in &tuning.parameters {
        if let Some(obstacle) = tuning.obstacle(parameter) {
            let name = parameter.constant.name;
            return Err(usage(format!("{name} cannot change the games of {}: {obstacle}", player.name)));
        }
    }
    let bar = terminal::bar("games", args.games.into(), "{pos}/{len}  {eta} left");
    let mut last_line = Instant::now();
    let games = 2 * tuning.run(&signals::stop()?, |pairs, parameters| {
        bar.set_position(2 * u64::from(pairs));
        if last_line.elapsed() > LOG_EVERY {
            last_line = Instant::now();
            bar.suspend(|| {
                terminal::log(format!("{} games: {}", 2 * pairs, tuned(&args.player, parameters)))
            });
        }
    })?;
    bar.finish_and_clear();

    let player = tuned(&args.player, &tuning.parameters);
    if args.json {
        let values =
            tuning.parameters.iter().map(|each| (each.constant.name.to_owned(), json!(rounded(each))));
        let options = serde_json::Map::from_iter(values);
        terminal::print_json(&json!({ "player": player, "options": options, "games": games }))?;
    } else {
        terminal::print(&player)?;
    }
    if games < args.games {
        bail!(
            "interrupted after {games} games; to go on, tune the player that is printed, with another --seed"
        );
    }
    terminal::log(format!(
        "Noise moves the values too, so check them: uttt gauntlet {} --against {} --rules {rules} --sprt 0,10",
        shell::quote(&player),
        shell::quote(&args.player.to_string())
    ));
    Ok(())
}

fn parse_parameter(text: &str, options: &SearchOptions) -> Result<Parameter> {
    let (key, step) = text.split_once('=').map_or((text, None), |(key, step)| (key, Some(step)));
    let key = key.trim().to_lowercase().replace('-', "_");
    let constants = SearchConstants::ALL.iter();
    let Some(constant) = constants.clone().find(|constant| constant.name == key) else {
        return Err(usage(format!(
            "--vary takes search constants: {}",
            OptionError::unknown(&key, constants.map(|each| each.name))
        )));
    };
    let least = constant.finest_step;
    let most = constant.range.end() - constant.range.start();
    let step = step.map_or(Some(constant.step), |step| step.trim().parse().ok());
    let step = step.filter(|&step| step >= least && step <= most).ok_or_else(|| {
        usage(format!(
            "the step in {} must be from {least} to {most}; a smaller one would be lost to rounding",
            excerpt(text)
        ))
    })?;
    Ok(Parameter { constant, value: constant.get(options.constants), step })
}

fn rounded(parameter: &Parameter) -> f64 {
    (f64::from(parameter.value) * 1e4).round() / 1e4
}

/// `player` with the values of `parameters`.
fn tuned(player: &Spec, parameters: &[Parameter]) -> String {
    let mut parts = player.parts().clone();
    for parameter in parameters {
        let name = parameter.constant.name;
        parts.options.retain(|(key, _)| !key.replace('-', "_").eq_ignore_ascii_case(name));
        parts.options.push((name.into(), rounded(parameter).to_string()));
    }
    format!("{}{parts}", player.path().map_or("champion".into(), |path| path.to_string_lossy()))
}
