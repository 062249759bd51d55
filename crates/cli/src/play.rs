//! `uttt play`.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use anyhow::{Result, anyhow, bail};
use uttt_arena::Contestant;
use uttt_arena::protocol::read_line;
use uttt_bot::player::{Fault, Player, PlayerError, Spec};
use uttt_files::shell;
use uttt_files::text;
use uttt_game::{Game, Move, Outcome, Record, Side, movetext};
use uttt_search::{Analysis, Budget, Limit, Stop};

use crate::args::{self, PositionArgs, SearchThreadsArg, TimeoutArgs};
use crate::record_file::{RecordFiles, earlier_records};
use crate::terminal::print;
use crate::{board, signals, table, terminal};

const HELP: &str = "Type a square marked +, such as e5, or: hint, undo, save FILE, resign, quit.";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Your opponent
    #[arg(default_value = "champion")]
    player: Spec,
    /// Your side: x moves first
    #[arg(long, default_value = "x", value_parser = ["x", "o"], ignore_case = true)]
    side: String,
    /// Add the game's record to this file, and keep it up to date
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Decides the opponent's random choices [default: the time]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    position: PositionArgs,
    #[command(flatten)]
    threads: SearchThreadsArg,
    #[command(flatten)]
    timeouts: TimeoutArgs,
}

/// The command that plays the model at `path`.
pub(crate) fn command(path: &Path) -> String {
    let path = path.display().to_string();
    // A bare name might be a bot's, and a leading dash a flag's.
    let prefix = if path.starts_with('-') || !path.contains(['/', '.']) { "./" } else { "" };
    format!("{} play {}", terminal::program(), shell::quote(&format!("{prefix}{path}")))
}

struct TerminalGame {
    record: Record,
    files: RecordFiles,
    human: Side,
    opponent: Contestant,
    player: Box<dyn Player>,
    threads: SearchThreadsArg,
    stop: Stop,
}

pub(crate) fn run(args: Args) -> Result<()> {
    let game = args.position.game(Some(&args.player))?;
    let rules = game.position().rules();
    let stop = signals::stop()?;
    let mut opponent = args.threads.load(&args.player, rules)?;
    opponent.face_person();
    if let Some(path) = &args.record {
        earlier_records(path)?;
    }
    let seed =
        args.seed.unwrap_or_else(|| SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos() as u64);
    let player = args::start(&opponent, rules, &args.timeouts, seed, &stop)?;
    let human = if args.side.eq_ignore_ascii_case("x") { Side::X } else { Side::O };
    let imposed = game.moves().len();
    let mut record = Record::new(game);
    if imposed > 0 {
        record.tag(Record::IMPOSED_MOVES, imposed);
    }
    record.tag(&human.to_string().to_lowercase(), "human");
    record.tag(&human.other().to_string().to_lowercase(), &opponent.name);

    print(format!("You are {human}, against {}, under {rules} rules. {HELP}", opponent.name))?;
    let mut session = TerminalGame {
        record,
        files: RecordFiles::default(),
        human,
        opponent,
        player,
        threads: args.threads,
        stop: stop.clone(),
    };
    let played = session.play(&mut terminal::input(&stop), args.record.as_deref());
    // Whatever ended the game, its moves are not lost.
    let saved = args.record.map_or(Ok(()), |path| session.save(&path));
    if !session.record.game.moves().is_empty() {
        print(format!("Moves: {}", session.record.game.notation()))?;
    }
    played.and(saved)
}

impl TerminalGame {
    /// The game is saved in `file` after each move, so that not even a kill loses it.
    fn play(&mut self, input: &mut impl BufRead, file: Option<&Path>) -> Result<()> {
        while !self.record.game.position().is_over() {
            let is_ours = self.record.game.position().side_to_move() == self.human;
            let Some(mv) = (if is_ours { self.ask_human(input) } else { self.ask_opponent() })? else {
                return Ok(());
            };
            self.record.game.play(mv)?;
            self.record.result = self.record.game.position().outcome();
            if let Some(path) = file {
                // The game goes on without its file, and the last save reports what is wrong.
                let _ = self.files.save(&self.record, path);
            }
        }
        self.record.result = self.record.game.position().outcome();
        print(format!("\n{}", board::draw(&self.record.game)))
    }

    fn ask_opponent(&mut self) -> Result<Option<Move>> {
        let start = Instant::now();
        match think(&mut *self.player, &self.record.game, &Budget::new(self.opponent.limit, &self.stop)) {
            _ if self.stop.is_raised() => Ok(None),
            Ok(analysis) => {
                if let Limit::Clock(clock) = &mut self.opponent.limit {
                    clock.left = clock.left.saturating_sub(start.elapsed()) + clock.increment;
                }
                print(format!("{} plays {}.", self.opponent.name, analysis.best_move))?;
                Ok(Some(analysis.best_move))
            }
            Err(error) if error.fault == Fault::Unusable => {
                bail!("{} cannot play: {}", self.opponent.name, error.detail)
            }
            Err(error) => {
                self.record.result = Some(Outcome::Win(self.human));
                self.record.tag("forfeit", &error);
                Err(anyhow!("{} forfeits the game ({error})", self.opponent.name))
            }
        }
    }

    /// A legal move, or `None` if the human leaves.
    fn ask_human(&mut self, input: &mut impl BufRead) -> Result<Option<Move>> {
        print(format!("\n{}", board::draw(&self.record.game)))?;
        loop {
            write!(io::stdout(), "{}> ", self.human).and_then(|()| io::stdout().flush())?;
            let Some(line) = read_line(input)? else { return print("").map(|()| None) };
            let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
            let answer = match (word.to_lowercase().as_str(), rest.trim()) {
                ("quit" | "q" | "exit", "") => return Ok(None),
                ("resign", "") => {
                    self.record.result = Some(Outcome::Win(self.human.other()));
                    return print(format!("You resign. {} wins.", self.human.other())).map(|()| None);
                }
                ("help" | "?", "") => HELP.to_owned(),
                ("hint", "") => self.hint()?,
                ("undo" | "u", "") => self.undo(),
                ("save", "") => "Name a file, as in: save game.txt".to_owned(),
                ("save", path) => match self.save(Path::new(path)) {
                    Ok(()) => continue,
                    Err(error) => format!("{error:#}"),
                },
                _ => match movetext::parse(&line)[..] {
                    [Ok(mv)] => match self.record.game.position().try_play(mv) {
                        Ok(_) => return Ok(Some(mv)),
                        Err(reason) => format!("{mv} is illegal: {reason}."),
                    },
                    _ => format!("{} is not a move. {HELP}", text::excerpt(&line)),
                },
            };
            print(answer)?;
        }
    }

    /// Takes back the human's last move, with the reply to it.
    fn undo(&mut self) -> String {
        if self.record.game.moves().len() < self.record.imposed_moves() + 2 {
            return "You have made no move to take back.".into();
        }
        let [reply, own] = [(); 2].map(|()| self.record.game.undo().expect("there are two moves"));
        format!("Took back {own} and {reply}.\n\n{}", board::draw(&self.record.game))
    }

    fn hint(&self) -> Result<String> {
        let game = &self.record.game;
        let rules = self.record.game.position().rules();
        let champion = self.threads.load(&"champion".parse()?, rules)?;
        let analysis = think(
            &mut *champion.player(rules, Default::default(), &self.stop),
            game,
            &Budget::new(Limit::Nodes(20_000), &self.stop),
        )?;
        let [win, draw, loss] = table::chances(analysis.wdl);
        Ok(format!("Hint: {}. Your chances: win {win}, draw {draw}, loss {loss}.", analysis.best_move))
    }

    fn save(&mut self, path: &Path) -> Result<()> {
        self.files.save(&self.record, path)?;
        let shown = shell::quote(&path.display().to_string());
        print(format!("Saved. Review it: {} analyze --record {shown}", terminal::program()))
    }
}

/// One search by `player`.
pub(crate) fn think(player: &mut dyn Player, game: &Game, budget: &Budget) -> Result<Analysis, PlayerError> {
    player.prepare(game, budget)?;
    player.choose(game, budget, &mut |_| {})
}
