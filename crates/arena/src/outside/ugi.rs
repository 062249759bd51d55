//! An outside engine that speaks UGI. It lives from game to game, and is replaced after any fault,
//! so that a late move can never land in a later game.

use uttt_engine::protocol::ugi::{format_go, format_position, parse_info};
use uttt_engine::{Analysis, Budget, Fault, Player, PlayerError, Report, Stop};
use uttt_game::text::excerpt;
use uttt_game::{Game, Move, Rules};

use super::Patience;
use super::process::{Process, Wait};

pub(crate) struct UgiEngine {
    command: Vec<String>,
    rules: Rules,
    patience: Patience,
    stop: Stop,
    process: Option<Process>,
    takes_seed: bool,
}

impl UgiEngine {
    pub(crate) fn new(command: &[String], rules: Rules, patience: Patience, stop: &Stop) -> UgiEngine {
        UgiEngine {
            command: command.to_vec(),
            rules,
            patience,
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
        let wait = Wait::start("`ugiok`", self.patience.timeout, &self.stop);
        let mut takes_rules = false;
        process.send("ugi");
        loop {
            match process.receive(wait)?.to_ascii_lowercase().split_whitespace().collect::<Vec<_>>()[..] {
                ["ugiok"] => break,
                ["option", "name", "rules", "type", ..] => takes_rules = true,
                ["option", "name", "seed", "type", ..] => self.takes_seed = true,
                _ => {}
            }
        }
        if takes_rules {
            process.send(&format!("setoption name Rules value {}", self.rules));
        }
        Ok(process)
    }

    /// Waits until the engine is idle, dropping whatever it said before.
    fn synchronise(&mut self, mut process: Process) -> Result<(), PlayerError> {
        let wait = Wait::start("`readyok`", self.patience.timeout, &self.stop);
        process.send("isready");
        while !process.receive(wait)?.eq_ignore_ascii_case("readyok") {}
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
            self.patience.for_move(budget, game.position().side_to_move()),
            &budget.stop,
        );
        process.send(&format_go(budget));
        let mut info = String::new();
        let answer = loop {
            let line = match process.receive(wait) {
                // Only the search was stopped, not the whole command, so its move is still wanted.
                Err(error) if error.fault == Fault::Stopped && !self.stop.is_raised() => {
                    process.send("stop");
                    wait = Wait::start("`bestmove` after `stop`", self.patience.timeout, &self.stop);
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
