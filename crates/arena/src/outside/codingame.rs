//! An outside engine that speaks CodinGame's protocol. A process plays one game.

use std::time::Duration;

use crate::protocol::codingame::{format_move, parse_move};
use uttt_bot::player::{Fault, Player, PlayerError};
use uttt_files::text::excerpt;
use uttt_game::{Game, Move, MoveSet, Position, Rng};
use uttt_search::{Analysis, Budget, Report, Stop};

use super::process::{Process, Wait};
use super::{EngineCommand, Timeouts};

/// The arena allows a second for the first turn.
const FIRST_TURN: Duration = Duration::from_secs(1);

pub(crate) struct CodingameEngine {
    command: EngineCommand,
    timeouts: Timeouts,
    process: Option<Process>,
    /// The moves that the process knows of.
    known: Vec<Move>,
    /// Shuffles the valid moves, as the arena does.
    rng: Rng,
}

impl CodingameEngine {
    pub(crate) fn new(command: &EngineCommand, timeouts: Timeouts) -> CodingameEngine {
        CodingameEngine {
            command: command.clone(),
            timeouts,
            process: None,
            known: Vec::new(),
            rng: Rng::new(0),
        }
    }

    /// The protocol has no greeting, so an engine counts as started if it waits for its first turn.
    pub(crate) fn check(command: &EngineCommand, stop: &Stop) -> Result<(), PlayerError> {
        let mut process = Process::start(command)?;
        let mut wait = Wait::start("first turn", FIRST_TURN / 2, stop);
        loop {
            match process.receive(&mut wait) {
                Ok(_) => {}
                Err(error) if matches!(error.fault, Fault::Crash | Fault::Stopped) => return Err(error),
                Err(_) => return Ok(()),
            }
        }
    }

    fn restart(&mut self) -> Result<(), PlayerError> {
        self.process = None;
        self.known = Vec::new();
        self.process = Some(Process::start(&self.command)?);
        Ok(())
    }

    /// Plays the turn that follows `moves`, and returns the engine's answer, which is legal but may not be `offered`.
    fn turn(
        &mut self,
        moves: &[Move],
        position: &Position,
        offered: MoveSet,
        budget: &Budget,
    ) -> Result<Move, PlayerError> {
        let mut process = self.process.take().map_or_else(|| Process::start(&self.command), Ok)?;
        // The protocol has no greeting, so the first answer also waits for the start-up.
        let least = if self.known.is_empty() { self.timeouts.timeout + FIRST_TURN } else { Duration::ZERO };
        let mut wait = Wait::start(
            "move",
            self.timeouts.for_move(budget, position.side_to_move()).max(least),
            &budget.stop,
        );
        let mut lines =
            vec![moves.last().map_or("-1 -1".into(), |&last| format_move(last)), offered.len().to_string()];
        let mut offered: Vec<Move> = offered.collect();
        self.rng.shuffle(&mut offered);
        lines.extend(offered.into_iter().map(format_move));
        process.send(&lines.join("\n"));

        let answer = process.receive(&mut wait)?;
        let illegal = |reason: String| {
            process.error(Fault::IllegalMove, &format!("it played {}: {reason}", excerpt(&answer)))
        };
        let mv = parse_move(&answer)
            .ok_or_else(|| illegal("that is not a row and a column from 0 to 8".into()))?;
        position.try_play(mv).map_err(|reason| illegal(reason.to_string()))?;
        self.process = Some(process);
        self.known = [moves, &[mv]].concat();
        Ok(mv)
    }
}

impl Player for CodingameEngine {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        self.rng = Rng::new(seed);
        self.restart()
    }

    fn is_starting(&self) -> bool {
        self.known.is_empty()
    }

    /// The protocol cannot set a position, so the engine is led there, offered one move on each turn.
    fn prepare(&mut self, game: &Game, budget: &Budget) -> Result<(), PlayerError> {
        if game.start().ply() > 0 {
            return Err(PlayerError::new(
                Fault::Unusable,
                "CodinGame's protocol cannot set a position; give the moves that lead to it",
            ));
        }
        let moves = game.moves();
        let side = game.position().side_to_move();
        let same_side = self.known.is_empty() || self.known.len() % 2 != moves.len() % 2;
        if self.process.is_none() || !moves.starts_with(&self.known) || !same_side {
            self.restart()?;
        }
        let budget = Budget {
            time: Some(budget.time.unwrap_or(FIRST_TURN)),
            stop: budget.stop.clone(),
            ..Budget::default()
        };
        for (number, (position, forced)) in game.steps().enumerate().skip(self.known.len()) {
            if position.side_to_move() != side {
                continue;
            }
            let played = self.turn(&moves[..number], &position, MoveSet::from_iter([forced]), &budget)?;
            if played != forced {
                let detail = format!(
                    "it played {played} when offered only {forced}, so it ignores forced openings; play it with `--openings none`"
                );
                return Err(PlayerError::new(Fault::Unusable, detail));
            }
        }
        Ok(())
    }

    fn choose(&mut self, game: &Game, budget: &Budget, _report: Report<'_>) -> Result<Analysis, PlayerError> {
        self.turn(game.moves(), game.position(), budget.root_moves(game.position()), budget)
            .map(Analysis::bare)
    }
}
