//! A player as a UGI engine: one thread follows the commands, and another searches.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use uttt_bot::player::{
    BOOK, Fault, LEVEL, Level, MEMORY, OptionError, Player, PlayerOption, SearchOptions, THREADS,
};
use uttt_files::text::{excerpt, printable};
use uttt_game::{Game, Outcome, Rules, Side};
use uttt_search::{Analysis, Budget, Limit, Stop};

use super::messages::{format_info, parse_go, parse_position};
use crate::protocol::{ProtocolError, read_line};

/// What an engine starts with.
#[derive(Clone, Debug)]
pub struct Setup {
    /// The name that it announces.
    pub name: String,
    /// The rules, until the option `Rules` changes them.
    pub rules: Rules,
    /// The limit for a `go` that states none.
    pub limit: Limit,
    /// The first game's seed, until the option `Seed` changes it. Each `uginewgame` adds 1.
    pub seed: u64,
    /// Ends every search.
    pub stop: Stop,
}

/// Work for the thread that owns the player, done in order.
enum Job {
    NewGame(u64),
    SetOption(String, String),
    Go(Box<Game>, Budget),
    Ready,
}

/// The output, shared by both threads.
struct Output<W>(Mutex<W>);

impl<W: Write> Output<W> {
    fn say(&self, line: &str) -> io::Result<()> {
        let mut output = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        output.write_all(format!("{line}\n").as_bytes())?;
        output.flush()
    }

    fn complain(&self, fault: &str) -> io::Result<()> {
        self.say(&format!("info string error: {}", printable(fault)))
    }
}

/// Answers commands as `player` until `quit` or the end of the input.
///
/// A command that cannot be followed gets an `info string error:` line, and the engine carries on.
pub fn serve(
    player: &mut dyn Player,
    setup: Setup,
    mut input: impl BufRead,
    output: impl Write + Send,
) -> Result<(), ProtocolError> {
    let output = &Output(Mutex::new(output));
    let (jobs, queue) = mpsc::channel();
    let quit = setup.stop.child();
    let game = Ok(Game::new(setup.rules));
    let mut session =
        Session { setup, options: player.options(), game, jobs, searches: Vec::new(), quit: quit.clone() };
    thread::scope(|scope| {
        let worker = scope.spawn(move || queue.into_iter().try_for_each(|job| work(player, job, output)));
        let mut listen = || {
            while let Some(line) = read_line(&mut input)?.filter(|_| !worker.is_finished()) {
                if line.eq_ignore_ascii_case("quit") {
                    return Ok(true);
                }
                match session.obey(&line.to_ascii_lowercase()) {
                    Ok(answer) => answer.map_or(Ok(()), |answer| output.say(&answer))?,
                    Err(fault) => output.complain(&fault)?,
                }
            }
            Ok::<bool, io::Error>(false)
        };
        let heard_quit = listen();
        // When a script's input just ends, its searches may finish, unless nothing would end them.
        if !matches!(heard_quit, Ok(false)) {
            quit.raise();
        }
        session
            .searches
            .iter()
            .filter(|budget| budget.is_open_ended())
            .for_each(|budget| budget.stop.raise());
        drop(session);
        worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        Ok(heard_quit.map(|_| ())?)
    })
}

fn work<W: Write>(player: &mut dyn Player, job: Job, output: &Output<W>) -> Result<(), ProtocolError> {
    match job {
        Job::NewGame(seed) => player.new_game(seed)?,
        Job::SetOption(key, value) => {
            if let Err(fault) = player.set_option(&key, &value) {
                output.complain(&fault.to_string())?;
            }
        }
        Job::Ready => output.say("readyok")?,
        Job::Go(game, budget) if game.position().is_over() => {
            budget.stop.raise();
            output.say("bestmove 0000")?;
        }
        Job::Go(game, budget) => {
            player.prepare(&game, &budget)?;
            let start = Instant::now();
            // A failed write will fail again below, where it can be returned.
            let result = player
                .choose(&game, &budget, &mut |found| drop(output.say(&format_info(found, start.elapsed()))));
            let analysis = match (result, budget.root_moves(game.position()).next()) {
                (Err(error), Some(any)) if error.fault == Fault::Stopped => Analysis::bare(any),
                (result, _) => result?,
            };
            if let Some(clash) = analysis.rules_clash {
                output.say(&format!("info string warning: {clash}"))?;
            }
            output.say(&format_info(&analysis, start.elapsed()))?;
            // `go infinite` is answered only after `stop`, even when the result is proven.
            while budget.is_open_ended() && !budget.stop.is_raised() {
                thread::sleep(Duration::from_millis(1));
            }
            budget.stop.raise();
            output.say(&format!("bestmove {}", analysis.best_move))?;
        }
    }
    Ok(())
}

struct Session {
    setup: Setup,
    /// The player's options, as they will be once it has taken every change.
    options: Vec<PlayerOption>,
    /// After a bad `position`, its fault: searching the position before it would answer another question.
    game: Result<Game, String>,
    jobs: Sender<Job>,
    /// The budgets of the searches that were sent. A search raises its own flag when it ends.
    searches: Vec<Budget>,
    quit: Stop,
}

impl Session {
    /// The most searches that may wait their turn.
    const MAX_QUEUED: usize = 10_000;

    fn obey(&mut self, line: &str) -> Result<Option<String>, String> {
        self.searches.retain(|budget| !budget.stop.is_raised());
        match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["ugi"] => return Ok(Some(self.introduction())),
            ["isready"] if !self.searches.is_empty() => return Ok(Some("readyok".into())),
            ["isready"] => self.send(Job::Ready),
            ["uginewgame"] => {
                self.game = Ok(Game::new(self.setup.rules));
                self.send(Job::NewGame(self.setup.seed));
                self.setup.seed = self.setup.seed.wrapping_add(1);
            }
            ["setoption", "name", "rules", "value", rules] => {
                self.setup.rules = rules.parse()?;
                self.game = Ok(Game::new(self.setup.rules));
            }
            ["setoption", "name", "seed", "value", seed] => {
                self.setup.seed = seed.parse().map_err(|_| format!("{} is not a seed", excerpt(seed)))?;
            }
            ["setoption", "name", key, "value", value] => self.set_option(key, value)?,
            ["setoption", ..] => {
                return Err(format!(
                    "cannot follow {}; write `setoption name KEY value VALUE`",
                    excerpt(line)
                ));
            }
            ["position", ref words @ ..] => {
                self.game = parse_position(self.setup.rules, words);
                self.game.as_ref()?;
            }
            ["go", ref words @ ..] => {
                // Whoever sent `go` is waiting for a `bestmove`, whatever was wrong.
                let refusal =
                    |fault: String| format!("info string error: {}\nbestmove 0000", printable(&fault));
                return Ok(self.go(words).err().map(refusal));
            }
            ["stop"] => self.searches.iter().for_each(|budget| budget.stop.raise()),
            ["query", ref words @ ..] => {
                // Whoever asked is waiting for a `response` of one word, whatever was wrong.
                let fallback = if matches!(words, ["p1turn" | "gameover"]) { "false" } else { "none" };
                return Ok(Some(match self.query(&words.join(" ")) {
                    Ok(answer) => format!("response {answer}"),
                    Err(fault) => format!("info string error: {}\nresponse {fallback}", printable(&fault)),
                }));
            }
            _ => return Err(format!("unknown command {}", excerpt(line))),
        }
        Ok(None)
    }

    /// Checks an option here, so that its error comes at once, and has the player take it between searches.
    fn set_option(&mut self, key: &str, value: &str) -> Result<(), String> {
        let key = if key == "hash" { MEMORY.into() } else { key.replace('-', "_") };
        let own = self.options.iter_mut().find(|option| option.key == key);
        if own.is_none() && ![THREADS, MEMORY].contains(&key.as_str()) {
            let known =
                self.options.iter().map(|option| option.key).chain(["Rules", "Seed", "Threads", "Hash"]);
            return Err(OptionError::unknown(&key, known).to_string());
        }
        SearchOptions::default().set(&key, value).map_err(|fault| fault.to_string())?;
        // Referees set `Threads` and `Hash` for every engine, so a player that has neither lets them pass.
        if let Some(own) = own {
            own.value = value.into();
            self.send(Job::SetOption(key, value.into()));
        }
        Ok(())
    }

    fn introduction(&self) -> String {
        let Setup { name, rules, seed, .. } = &self.setup;
        let (threads, others): (Vec<_>, Vec<_>) =
            self.options.iter().partition(|option| option.key == THREADS);
        let threads = threads.first().map_or("1", |option| &option.value);
        let mut lines = vec![
            format!("id name {}", printable(name)),
            "id author the uttt project".into(),
            format!("option name Rules type combo default {rules} var standard var codingame"),
            format!("option name Seed type spin default {seed} min 0 max {}", u64::MAX),
            format!(
                "option name Threads type spin default {threads} min 1 max {}",
                SearchOptions::MAX_THREADS
            ),
        ];
        lines.extend(others.iter().map(|PlayerOption { key, value }| match *key {
            MEMORY => {
                format!("option name Hash type spin default {value} min 1 max {}", SearchOptions::MAX_MEMORY)
            }
            LEVEL => {
                format!("option name {key} type spin default {value} min 1 max {}", Level::FULL.number())
            }
            BOOK => format!("option name {key} type combo default {value} var auto var on var off"),
            // UGI has no type for a fraction.
            _ => format!("option name {key} type string default {value}"),
        }));
        lines.push("ugiok".into());
        lines.join("\n")
    }

    fn go(&mut self, words: &[&str]) -> Result<(), String> {
        let game = self.game.clone()?;
        let budget =
            Budget { stop: self.quit.child(), ..parse_go(words, self.setup.limit, game.position())? };
        if self.searches.len() >= Session::MAX_QUEUED {
            return Err(format!("more than {} searches are waiting", Session::MAX_QUEUED));
        }
        self.searches.push(budget.clone());
        self.send(Job::Go(Box::new(game), budget));
        Ok(())
    }

    fn query(&self, question: &str) -> Result<String, String> {
        let position = self.game.as_ref()?.position();
        Ok(match (question, position.outcome()) {
            ("p1turn", _) => (position.side_to_move() == Side::X).to_string(),
            ("gameover", outcome) => outcome.is_some().to_string(),
            ("result", Some(Outcome::Win(side))) => ["p1win", "p2win"][side.index()].into(),
            ("result", Some(Outcome::Draw)) => "draw".into(),
            ("result", None) => "none".into(),
            _ => return Err(format!("unknown query {}; ask p1turn, gameover or result", excerpt(question))),
        })
    }

    fn send(&self, job: Job) {
        // The worker only hangs up after an error, which `serve` returns.
        let _ = self.jobs.send(job);
    }
}
