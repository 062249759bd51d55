//! Finding and loading the bots on offer. A request picks one by its id, which is only ever looked up in their list.

use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};
use uttt_bot::player::{BotKind, BuiltInBot, Parts, SearchOptions, load_book};
use uttt_files::text::excerpt;
use uttt_game::{Move, Position, Rules};
use uttt_network::{Model, load_model};
use uttt_search::{Analysis, Budget, Clock, Limit, Stop};
use web_time::Instant;

use crate::offers::{Source, built_in};
use crate::{Offer, Refusal, Table, frame, limits};

/// The longest text of a limit and options after an id.
const MAX_PARTS: usize = 400;
/// The most models of runs that stay loaded.
const CACHED_MODELS: usize = 16;
/// The champion's search behind the advantage bar. It takes about a millisecond.
const ADVANTAGE_SEARCH: Limit = Limit::Nodes(200);

/// A bot that is loaded. It keeps nothing from one move to the next, so an idle game costs no memory.
#[derive(Clone)]
pub struct Opponent {
    kind: BotKind,
    pub(crate) limit: Limit,
}

impl Opponent {
    fn new(kind: BotKind, parts: &Parts) -> Result<Opponent, Refusal> {
        let kind = parts.apply(kind).map_err(Refusal::bad)?;
        kind.check_book(false).map_err(Refusal::internal)?;
        Ok(Opponent { limit: parts.limit.unwrap_or(kind.default_limit()), kind })
    }

    /// `model`, with the text of a limit and options that have been accepted before.
    pub fn from_model(model: &Model, parts: &str) -> Result<Opponent, Refusal> {
        let parts = parts.strip_prefix('@').map(str::parse).transpose().map_err(Refusal::internal)?;
        Opponent::new(BotKind::from_model(model), &parts.unwrap_or_default())
    }

    /// Its analysis, or `None` if the game is over.
    pub(crate) fn analyze(&self, position: &Position, budget: &Budget, seed: u64) -> Option<Analysis> {
        BuiltInBot::new(self.kind.clone(), seed).search(position, budget, &mut |_| {})
    }

    /// Its move at `table`, and the time that its search took.
    pub fn choose(&self, table: &Table, seed: u64, stop: &Stop) -> Result<(Move, Duration), Refusal> {
        let mut varied = self.clone();
        varied.kind.face_person();
        let start = Instant::now();
        let own_clock = (table.clock.zip(table.time_left(table.turn(), start)))
            .map(|(clock, left)| Clock { left, increment: clock.increment });
        let budget = Budget { clocks: own_clock.map(|clock| [clock; 2]), ..limits::budget(self.limit, stop) };
        let analysis = varied.analyze(table.game.position(), &budget, seed);
        Ok((analysis.ok_or_else(|| Refusal::conflict("the game is over"))?.best_move, start.elapsed()))
    }
}

type Cache = Vec<((PathBuf, Option<SystemTime>), BotKind)>;

/// Every bot on offer.
pub struct Opponents {
    fixed: Vec<Offer>,
    /// Lists the offers that come and go.
    passing: Box<dyn Fn() -> Vec<Offer> + Send + Sync>,
    max_threads: usize,
    cache: Mutex<Cache>,
}

impl Opponents {
    /// The champion's levels and the classic bots. A search may use up to `max_threads` threads.
    pub fn new(max_threads: usize) -> Opponents {
        Opponents { fixed: built_in(), passing: Box::new(Vec::new), max_threads, cache: Mutex::default() }
    }

    /// The id for a user's model, which is never that of a built-in bot.
    pub fn model_id(name: &str, parts: &Parts) -> String {
        let prefix = if built_in().iter().any(|offer| offer.id == name) { "./" } else { "" };
        format!("{prefix}{name}{parts}")
    }

    /// Adds an offer, whose id must be new.
    pub fn add(&mut self, offer: Offer) {
        self.fixed.push(offer);
    }

    /// Also offers whatever `list` gives at the time.
    pub fn follow(&mut self, list: impl Fn() -> Vec<Offer> + Send + Sync + 'static) {
        self.passing = Box::new(list);
    }

    /// Refuses parts that a model does not take, or that cannot be kept to.
    pub fn check_model(&self, parts: &Parts) -> Result<(), String> {
        self.check(&Source::Champion, parts)
    }

    fn check(&self, source: &Source, parts: &Parts) -> Result<(), String> {
        parts.limit.map(limits::check).transpose()?;
        let kind =
            if let Source::Ready(kind) = source { kind.clone() } else { BotKind::champion(Rules::Standard) };
        let kind = parts.apply(kind).map_err(|fault| fault.to_string())?;
        if kind.threads() > self.max_threads {
            return Err(format!("a search here may have {} threads at most", self.max_threads));
        }
        if kind.options().is_some_and(|options| options.memory > SearchOptions::DEFAULT_MEMORY) {
            return Err(format!("a search here may have {} MiB at most", SearchOptions::DEFAULT_MEMORY));
        }
        Ok(())
    }

    /// The answer that lists every bot on offer now.
    pub fn list(&self) -> Value {
        let mut offers = [self.fixed.clone(), (self.passing)()].concat();
        offers.retain(|offer| !offer.is_withdrawn);
        json!({ "opponents": offers })
    }

    fn listed(&self, id: &str) -> Option<Offer> {
        let fixed = self.fixed.iter().find(|offer| offer.id == id).cloned();
        fixed.or_else(|| (self.passing)().into_iter().find(|offer| offer.id == id))
    }

    /// The offer with this id. A limit and options may follow the id, as they follow a player's name.
    pub(crate) fn find(&self, id: &str) -> Result<Offer, Refusal> {
        if let Some(offer) = self.listed(id) {
            return Ok(offer);
        }
        let unknown = || Refusal::bad(format!("this server offers no opponent {}", excerpt(id)));
        let (base, tail) =
            id.rsplit_once('@').filter(|(_, tail)| tail.len() <= MAX_PARTS).ok_or_else(unknown)?;
        let mut offer = self.listed(base).ok_or_else(unknown)?;
        let asked: Parts = tail.parse().map_err(Refusal::bad)?;
        offer.id = format!("{base}{asked}");
        offer.name = format!("{} {asked}", offer.name);
        offer.parts.limit = asked.limit.or(offer.parts.limit);
        offer.parts.options.extend(asked.options);
        self.check(&offer.source, &offer.parts).map_err(Refusal::bad)?;
        Ok(offer)
    }

    /// The chances that X wins, of a draw, and that O wins.
    pub fn advantage(&self, position: &Position) -> [f32; 3] {
        let analysis = self.judge(position, &Budget::new(ADVANTAGE_SEARCH, &Stop::default()));
        frame::chances(position, analysis.and_then(|analysis| analysis.wdl))
    }

    /// The champion's analysis, or `None` if the game is over.
    pub(crate) fn judge(&self, position: &Position, budget: &Budget) -> Option<Analysis> {
        BuiltInBot::new(BotKind::champion(position.rules()), 0).search(position, budget, &mut |_| {})
    }

    /// The bot with this id, for a game under `rules`.
    pub fn load(&self, id: &str, rules: Rules) -> Result<Opponent, Refusal> {
        let offer = self.find(id)?;
        let kind = match offer.source {
            Source::Ready(kind) => kind,
            Source::Champion => BotKind::champion(rules),
            Source::File(path) => self.load_file(path)?,
        };
        Opponent::new(kind, &offer.parts)
    }

    fn load_file(&self, path: PathBuf) -> Result<BotKind, Refusal> {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let key = (path, modified);
        let cache = || self.cache.lock().expect("no holder panics");
        if let Some((_, kind)) = cache().iter().find(|(known, _)| *known == key) {
            return Ok(kind.clone());
        }
        let model = load_model(&key.0).map_err(Refusal::internal)?;
        let kind = BotKind::with_book(&model, load_book(&key.0, &model));
        let mut cache = cache();
        cache.insert(0, (key, kind.clone()));
        cache.truncate(CACHED_MODELS);
        Ok(kind)
    }
}
