//! The Universal Game Interface, as kz04px/cutegames speaks it.

use std::io::{self, BufRead, Write};
use std::sync::mpsc::{self, Sender};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use uttt_game::text::{excerpt, join, printable};
use uttt_game::{Game, Move, Outcome, Rules, Side, parse_game};

use super::{ProtocolError, read_line};
use crate::{Analysis, Budget, Candidate, Clock, Fault, Limit, Player, Stop, Wdl};

/// What an engine starts with.
#[derive(Clone, Debug)]
pub struct Options {
    /// The name that it announces.
    pub name: String,
    /// The rules, until the option `Rules` changes them.
    pub rules: Rules,
    /// The limit for a `go` that states none.
    pub limit: Limit,
    /// The first game's seed, until the option `Seed` changes it. Each `uginewgame` adds 1.
    pub seed: u64,
    /// The threads of each search, until the option `Threads` changes them.
    pub threads: usize,
    /// Ends every search.
    pub stop: Stop,
}

/// The words of a `go` command for `budget`, in the order that cutegames uses.
pub fn format_go(budget: &Budget) -> String {
    let clocks = budget.clocks.map(|[x, o]| {
        let [x_time, o_time, x_inc, o_inc] =
            [x.left, o.left, x.increment, o.increment].map(|time| time.as_millis());
        format!("p1time {x_time} p2time {o_time} p1inc {x_inc} p2inc {o_inc}")
    });
    let parts = [
        Some("go".to_owned()),
        clocks,
        budget.time.map(|time| format!("movetime {}", time.as_millis().max(1))),
        budget.depth.map(|depth| format!("depth {depth}")),
        budget.nodes.map(|nodes| format!("nodes {nodes}")),
        budget.is_open_ended().then(|| "infinite".to_owned()),
    ];
    join(parts.into_iter().flatten())
}

/// The `position` command for `game`.
pub fn format_position(game: &Game) -> String {
    let start = if game.start().ply() == 0 { "startpos".to_owned() } else { format!("fen {}", game.start()) };
    if game.moves().is_empty() {
        format!("position {start}")
    } else {
        format!("position {start} moves {}", game.notation())
    }
}

fn parse_position(rules: Rules, words: &[&str]) -> Result<Game, String> {
    let split = words.iter().position(|&word| word == "moves").unwrap_or(words.len());
    let start = match &words[..split] {
        ["startpos"] | ["fen", "startpos"] => None,
        ["fen", text @ ..] => Some(text.join(" ")),
        _ => {
            return Err(
                "expected `position startpos` or `position fen POSITION`, then perhaps `moves`".into()
            );
        }
    };
    parse_game(rules, start.as_deref(), &join(words[split..].iter().skip(1)))
}

fn parse_go(words: &[&str], default: Limit, side: Side) -> Result<Budget, String> {
    let mut budget = Budget::default();
    let mut clocks = [Clock::default(); 2];
    let mut has_clock = false;
    let mut words = words.iter().copied();
    while let Some(word) = words.next() {
        if word == "infinite" {
            return Ok(Budget::default());
        }
        // A referee may report a clock that has gone below zero.
        let number = words.next().and_then(|number| number.parse::<i64>().ok());
        let number =
            number.ok_or_else(|| format!("{} needs a whole number after it", excerpt(word)))?.max(0) as u64;
        let time = Duration::from_millis(number.min(u32::MAX.into()));
        match word {
            "nodes" => budget.nodes = Some(number.max(1)),
            "depth" => budget.depth = Some(number.clamp(1, 81) as u32),
            "movetime" => budget.time = Some(time),
            "p1time" => clocks[0].left = time,
            "p2time" => clocks[1].left = time,
            "p1inc" => clocks[0].increment = time,
            "p2inc" => clocks[1].increment = time,
            "movestogo" => {}
            _ => return Err(format!("unknown limit {}", excerpt(word))),
        }
        has_clock |= word == ["p1time", "p2time"][side.index()];
    }
    budget.clocks = has_clock.then_some(clocks);
    Ok(if budget.is_open_ended() { Budget::new(default, &budget.stop) } else { budget })
}

fn format_info(analysis: &Analysis, elapsed: Duration) -> String {
    let nps = (analysis.nodes as f64 / elapsed.as_secs_f64().max(1e-6)) as u64;
    let chances = analysis.wdl.map_or(String::new(), |wdl| {
        let [win, draw, loss] = wdl.to_array().map(|chance| (1000.0 * chance).round() as i32);
        format!(" score cp {} wdl {win} {draw} {loss}", win - loss)
    });
    let depth = analysis.depth;
    let nodes = analysis.nodes;
    let time = elapsed.as_millis();
    let line = join(analysis.main_line());
    format!("info depth {depth} nodes {nodes} time {time} nps {nps}{chances} pv {line}")
}

/// `best_move`, with whatever an engine's last `info` line says of it.
pub fn parse_info(best_move: Move, line: &str) -> Analysis {
    let after = |key: &'static str| line.split_whitespace().skip_while(move |&word| word != key).skip(1);
    let number = |key: &'static str, place: usize| after(key).nth(place)?.parse::<u32>().ok();
    let wdl = match [0, 1, 2].map(|place| number("wdl", place).map(|share| share as f32)) {
        [Some(win), Some(draw), Some(loss)] if win + draw + loss > 0.0 => {
            Some(Wdl { win, draw, loss } * (1.0 / (win + draw + loss)))
        }
        _ => None,
    };
    let line: Vec<Move> = after("pv").map_while(|word| word.parse().ok()).collect();
    let line = if line.first() == Some(&best_move) { line } else { vec![best_move] };
    let candidates = vec![Candidate { line, wdl, proof: None, visits: None, prior: None }];
    let nodes = number("nodes", 0).unwrap_or(0).into();
    let depth = number("depth", 0).unwrap_or(0);
    Analysis { best_move, wdl, proof: None, nodes, depth, candidates }
}

/// Work for the thread that owns the player, done in order.
enum Job {
    NewGame(u64),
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
    options: Options,
    mut input: impl BufRead,
    output: impl Write + Send,
) -> Result<(), ProtocolError> {
    let output = &Output(Mutex::new(output));
    let (jobs, queue) = mpsc::channel();
    let quit = options.stop.child();
    let game = Ok(Game::new(options.rules));
    let mut session = Session { options, game, jobs, searches: Vec::new(), quit: quit.clone() };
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
            let analysis = match (result, game.position().legal_moves().next()) {
                (Err(error), Some(any)) if error.fault == Fault::Stopped => Analysis::bare(any),
                (result, _) => result?,
            };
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
    options: Options,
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
                self.game = Ok(Game::new(self.options.rules));
                self.send(Job::NewGame(self.options.seed));
                self.options.seed = self.options.seed.wrapping_add(1);
            }
            ["setoption", "name", "rules", "value", rules] => {
                self.options.rules = rules.parse()?;
                self.game = Ok(Game::new(self.options.rules));
            }
            ["setoption", "name", "seed", "value", seed] => {
                self.options.seed = seed.parse().map_err(|_| format!("{} is not a seed", excerpt(seed)))?;
            }
            ["setoption", "name", "threads", "value", threads] => {
                let count = threads.parse().ok().filter(|count| (1..=Budget::MAX_THREADS).contains(count));
                self.options.threads =
                    count.ok_or(format!("Threads must be from 1 to {}", Budget::MAX_THREADS))?;
            }
            ["setoption", ..] => {
                return Err(format!(
                    "cannot follow {}; the options are Rules, Seed and Threads",
                    excerpt(line)
                ));
            }
            ["position", ref words @ ..] => {
                self.game = parse_position(self.options.rules, words);
                self.game.as_ref()?;
            }
            ["go", ref words @ ..] => {
                // Whoever sent `go` is waiting for a `bestmove`, whatever was wrong.
                let refusal =
                    |fault: String| format!("info string error: {}\nbestmove 0000", printable(&fault));
                return Ok(self.go(words).err().map(refusal));
            }
            ["stop"] => self.searches.iter().for_each(|budget| budget.stop.raise()),
            ["query", question] => {
                return self.query(question).map(|answer| Some(format!("response {answer}")));
            }
            _ => return Err(format!("unknown command {}", excerpt(line))),
        }
        Ok(None)
    }

    fn introduction(&self) -> String {
        let Options { name, rules, seed, threads, .. } = &self.options;
        format!(
            "id name {}\nid author the uttt project\n\
             option name Rules type combo default {rules} var standard var codingame\n\
             option name Seed type spin default {seed} min 0 max {}\n\
             option name Threads type spin default {threads} min 1 max {}\nugiok",
            printable(name),
            u64::MAX,
            Budget::MAX_THREADS
        )
    }

    fn go(&mut self, words: &[&str]) -> Result<(), String> {
        let game = self.game.clone()?;
        let budget = Budget {
            stop: self.quit.child(),
            threads: self.options.threads,
            ..parse_go(words, self.options.limit, game.position().side_to_move())?
        };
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
