//! `uttt engine`.

use anyhow::Result;
use uttt_arena::protocol::{ProtocolError, codingame, ugi};
use uttt_bot::player::{Name, OptionError, Player, PlayerError, PlayerOption, Spec};
use uttt_game::{Game, Rules};
use uttt_search::{Analysis, Budget, Limit, Report};

use crate::args::{self, RulesArg, SearchThreadsArg, TimeoutArgs, usage};
use crate::{signals, terminal};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Protocol {
    /// The Universal Game Interface. The player's limit serves for a `go` that states none
    Ugi,
    /// CodinGame's turn-by-turn protocol, for one game
    Codingame,
}

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The player
    player: Spec,
    /// The protocol to speak
    #[arg(long, value_enum, default_value = "ugi", ignore_case = true)]
    protocol: Protocol,
    /// Decides the player's random choices
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    rules: RulesArg,
    #[command(flatten)]
    threads: SearchThreadsArg,
    #[command(flatten)]
    timeouts: TimeoutArgs,
}

/// A name such as `champion` stands for a model for each rule set, and UGI can change the rules at any time.
struct ByRules {
    rules: Rules,
    /// The player for `rules`, and the one for the others.
    players: [Box<dyn Player>; 2],
}

impl Player for ByRules {
    fn new_game(&mut self, seed: u64) -> Result<(), PlayerError> {
        self.players.iter_mut().try_for_each(|player| player.new_game(seed))
    }

    fn choose(&mut self, game: &Game, budget: &Budget, report: Report<'_>) -> Result<Analysis, PlayerError> {
        self.players[usize::from(game.position().rules() != self.rules)].choose(game, budget, report)
    }

    fn options(&self) -> Vec<PlayerOption> {
        self.players[0].options()
    }

    fn set_option(&mut self, key: &str, value: &str) -> Result<(), OptionError> {
        self.players.iter_mut().try_for_each(|player| player.set_option(key, value))
    }
}

pub(crate) fn run(args: Args) -> Result<()> {
    let protocols_rules = (args.protocol == Protocol::Codingame).then_some(Rules::Codingame);
    let rules = args.rules.choice([&args.player]).decide(protocols_rules);
    let stop = signals::stop()?;
    let contestant = args.threads.load(&args.player, rules)?;
    if args.protocol == Protocol::Codingame && matches!(contestant.limit, Limit::Clock(_)) {
        return Err(usage("CodinGame's protocol has no clock; give a time for each move, such as @90ms"));
    }
    // Under UGI, any `go` may bring a time.
    if let Some(kind) =
        contestant.kind().filter(|_| args.protocol == Protocol::Ugi && contestant.limit.is_repeatable())
    {
        kind.check_book(true)?.iter().for_each(terminal::warn);
    }
    let mut player = args::start(&contestant, rules, &args.timeouts, args.seed, &stop)?;
    if args.protocol == Protocol::Ugi && *args.player.name() == Name::Champion {
        let other_rules = if rules == Rules::Standard { Rules::Codingame } else { Rules::Standard };
        let sibling = args.threads.load(&args.player, other_rules)?;
        let other = args::start(&sibling, other_rules, &args.timeouts, args.seed, &stop)?;
        player = Box::new(ByRules { rules, players: [player, other] });
    }
    let input = terminal::input(&stop);
    let output = std::io::stdout();
    let limit = contestant.limit;
    let budget = Budget::new(limit, &stop);
    let result = match args.protocol {
        Protocol::Ugi => {
            let name = format!("uttt {} {}", env!("CARGO_PKG_VERSION"), contestant.name);
            ugi::serve(&mut *player, ugi::Setup { name, rules, limit, seed: args.seed, stop }, input, output)
        }
        Protocol::Codingame => codingame::serve(&mut *player, rules, &budget, input, output),
    };
    result.map_err(|error| {
        if let ProtocolError::Io(fault) = error { fault.into() } else { anyhow::anyhow!("{error}") }
    })
}
