//! An outside engine that speaks UGI. It lives from game to game, and is replaced after any fault,
//! so that a late move can never land in a later game.

use crate::protocol::ugi::{format_go, format_position, parse_info, parse_option_name};
use uttt_bot::player::{Fault, OptionError, Player, PlayerError};
use uttt_files::text::{excerpt, printable};
use uttt_game::{Game, Move, Rules};
use uttt_search::{Analysis, Budget, Report, Stop};

use super::process::{Process, Wait};
use super::{EngineCommand, Timeouts};

/// The most options of an engine that are remembered.
const MAX_OPTIONS: usize = 1000;

/// An option's name without what people vary: its case, and the marks between its words.
fn plain(name: &str) -> String {
    name.to_lowercase().replace([' ', '_', '-'], "")
}

pub(crate) struct UgiEngine {
    command: EngineCommand,
    /// The options that the user gave it.
    options: Vec<(String, String)>,
    rules: Rules,
    timeouts: Timeouts,
    stop: Stop,
    process: Option<Process>,
    takes_seed: bool,
}

impl UgiEngine {
    pub(crate) fn new(
        command: &EngineCommand,
        options: &[(String, String)],
        rules: Rules,
        timeouts: Timeouts,
        stop: &Stop,
    ) -> UgiEngine {
        UgiEngine {
            command: command.clone(),
            options: options.to_vec(),
            rules,
            timeouts,
            stop: stop.clone(),
            process: None,
            takes_seed: false,
        }
    }

    /// Takes the process out, starting one if need be. It goes back only after a success.
    fn take_process(&mut self) -> Result<Process, PlayerError> {
        if let Some(process) = self.process.take() {
            return Ok(process);
        }
        let mut process = Process::start(&self.command)?;
        let mut wait = Wait::start("`ugiok`", self.timeouts.timeout, &self.stop);
        process.send("ugi");
        let mut declared: Vec<String> = Vec::new();
        loop {
            let line = process.receive(&mut wait)?;
            if line.eq_ignore_ascii_case("ugiok") {
                break;
            }
            declared.extend(parse_option_name(&line).filter(|_| declared.len() < MAX_OPTIONS));
        }
        let find = |key: &str| declared.iter().find(|name| plain(name) == plain(key));
        self.takes_seed = find("seed").is_some() && self.options.iter().all(|(key, _)| plain(key) != "seed");
        if find("rules").is_some() {
            process.send(&format!("setoption name Rules value {}", self.rules));
        }
        for (key, value) in &self.options {
            let unknown = || OptionError::unknown(key, declared.iter().map(String::as_str)).to_string();
            let name = find(key).ok_or_else(|| PlayerError::new(Fault::Unusable, unknown()))?;
            process.send(&format!("setoption name {name} value {}", printable(value)));
        }
        // UGI lets an engine put off its start-up until the first `isready`, so that comes before any game.
        self.await_ready(&mut process)?;
        Ok(process)
    }

    /// Waits until the engine is idle, dropping whatever it said before.
    fn await_ready(&self, process: &mut Process) -> Result<(), PlayerError> {
        let mut wait = Wait::start("`readyok`", self.timeouts.timeout, &self.stop);
        process.send("isready");
        while !process.receive(&mut wait)?.eq_ignore_ascii_case("readyok") {}
        Ok(())
    }

    fn synchronise(&mut self, mut process: Process) -> Result<(), PlayerError> {
        self.await_ready(&mut process)?;
        self.process = Some(process);
        Ok(())
    }
}

impl Player for UgiEngine {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        let process = self.take_process()?;
        if self.takes_seed {
            // 31 bits fit the integers of any language.
            process.send(&format!("setoption name Seed value {}", seed >> 33));
        }
        process.send("uginewgame");
        self.synchronise(process)
    }

    fn prepare(&mut self, game: &Game, _budget: &Budget) -> Result<(), PlayerError> {
        let process = self.take_process()?;
        process.send(&format_position(game));
        self.synchronise(process)
    }

    fn choose(&mut self, game: &Game, budget: &Budget, _report: Report<'_>) -> Result<Analysis, PlayerError> {
        let mut process = self.take_process()?;
        let mut wait = Wait::start(
            "`bestmove`",
            self.timeouts.for_move(budget, game.position().side_to_move()),
            &budget.stop,
        );
        process.send(&format_go(budget));
        let mut info = String::new();
        let answer = loop {
            let line = match process.receive(&mut wait) {
                // Only the search was stopped, not the whole command, so its move is still wanted.
                Err(error) if error.fault == Fault::Stopped && !self.stop.is_raised() => {
                    process.send("stop");
                    wait = Wait::start("`bestmove` after `stop`", self.timeouts.timeout, &self.stop);
                    continue;
                }
                line => line?.to_ascii_lowercase(),
            };
            match line.split_whitespace().take(2).collect::<Vec<_>>()[..] {
                ["bestmove", ref rest @ ..] => break rest.concat(),
                ["info", kind] if kind != "string" => info = line,
                _ => {}
            }
        };
        let illegal = |reason: String| {
            process.error(Fault::IllegalMove, &format!("it played {}: {reason}", excerpt(&answer)))
        };
        let mv: Move = answer.parse().map_err(|_| illegal("that is not a square from a1 to i9".into()))?;
        game.position().try_play(mv).map_err(|reason| illegal(reason.to_string()))?;
        self.process = Some(process);
        Ok(parse_info(mv, &info))
    }
}

impl Drop for UgiEngine {
    fn drop(&mut self) {
        if let Some(process) = self.process.take() {
            process.send("quit");
            process.finish();
        }
    }
}
