//! The bots that the server offers. A request picks one by its id, which is only ever looked up in this list.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use uttt_analysis::{Analysis, Budget, Candidate, Limit};
use uttt_classic::Classic;
use uttt_game::text::excerpt;
use uttt_game::{Move, Position, Rng, Rules, Verdict};
use uttt_network::{Model, load_model};
use uttt_player::{Bot, BotKind, Parts, SearchOptions, Spec, load_book};
use uttt_rating::short_names;
use uttt_run::RunDir;

use crate::refusal::Refusal;
use crate::{WebError, searches};

/// The champion's levels: a name, a limit, and a temperature at which moves are drawn from the bare policy.
const LEVELS: [(&str, Limit, f32); 8] = [
    ("beginner", Limit::Nodes(1), 6.0),
    ("novice", Limit::Nodes(1), 3.0),
    ("casual", Limit::Nodes(1), 1.8),
    ("keen", Limit::Nodes(1), 1.0),
    ("strong", Limit::Nodes(8), 0.0),
    ("expert", Limit::Nodes(100), 0.0),
    ("master", Limit::Nodes(3000), 0.0),
    ("full strength", Limit::Time(Duration::from_secs(1)), 0.0),
];
const CLASSICS: [(Classic, &str, &str); 4] = [
    (Classic::Randy, "Randy", "plays at random"),
    (Classic::Greedy, "Greedy", "takes any board it can"),
    (Classic::Jardinerito, "Jardinerito", "looks five moves ahead"),
    (Classic::Jardinero, "Jardinero", "looks eight moves ahead"),
];
/// A search is repeatable, so for this many moves it picks among those that are nearly as good as its best.
const VARIED_MOVES: usize = 6;
/// How much expected score such a move may give up.
const VARIED_LOSS: f32 = 0.02;
/// The longest text of a limit and options after an id.
const MAX_PARTS: usize = 400;
/// The most models of runs that stay loaded.
const CACHED_MODELS: usize = 16;

#[derive(Clone)]
enum Source {
    Ready(BotKind),
    Champion,
    /// A file of a run, which a trainer may replace or delete.
    File(PathBuf),
}

/// A bot on offer.
#[derive(Clone, Serialize)]
pub(crate) struct Offer {
    pub(crate) id: String,
    pub(crate) name: String,
    about: String,
    group: String,
    #[serde(skip)]
    source: Source,
    #[serde(skip)]
    pub(crate) parts: Parts,
    #[serde(skip)]
    temperature: f32,
}

impl Offer {
    fn new(id: String, name: String, group: &str, source: Source, parts: Parts) -> Offer {
        Offer { id, name, about: String::new(), group: group.into(), source, parts, temperature: 0.0 }
    }

    /// Its model as it is now, if that is a file which may not last.
    pub(crate) fn passing_model(&self) -> Result<Option<Model>, Refusal> {
        let Source::File(path) = &self.source else { return Ok(None) };
        load_model(path).map(Some).map_err(Refusal::internal)
    }
}

/// A bot that is loaded. It keeps nothing from one move to the next, so an idle game costs no memory.
#[derive(Clone)]
pub(crate) struct Opponent {
    kind: BotKind,
    pub(crate) limit: Limit,
    temperature: f32,
}

impl Opponent {
    fn new(kind: BotKind, parts: &Parts, temperature: f32) -> Result<Opponent, Refusal> {
        let limit = parts.limit.unwrap_or(kind.default_limit());
        Ok(Opponent { kind: parts.apply(kind).map_err(Refusal::bad)?, limit, temperature })
    }

    /// `model`, with the text of a limit and options that the server has accepted before.
    pub(crate) fn from_model(model: &Model, parts: &str) -> Result<Opponent, Refusal> {
        let parts = parts.strip_prefix('@').map(str::parse).transpose().map_err(Refusal::internal)?;
        Opponent::new(BotKind::from_model(model), &parts.unwrap_or_default(), 0.0)
    }

    /// Its analysis, or `None` if the game is over. A weak level's `best_move` is the move that it draws.
    pub(crate) fn analyze(&self, position: &Position, budget: &Budget, rng: &mut Rng) -> Option<Analysis> {
        let mut analysis =
            Bot::new(self.kind.clone(), rng.next_u64()).search(position, budget, &mut |_| {})?;
        if self.temperature > 0.0 {
            let weight = |each: &Candidate| each.prior.unwrap_or(0.0).powf(self.temperature.recip());
            analysis.best_move = draw(&analysis, weight, rng);
        }
        Some(analysis)
    }

    /// Its move in a game, or `None` if that is over.
    pub(crate) fn choose(&self, position: &Position, budget: &Budget, rng: &mut Rng) -> Option<Move> {
        let analysis = self.analyze(position, budget, rng)?;
        let least = analysis.wdl.map_or(0.0, |wdl| wdl.score()) - VARIED_LOSS;
        let is_sound = |each: &Candidate| {
            each.proof != Some(Verdict::Loss) && each.wdl.is_some_and(|wdl| wdl.score() >= least)
        };
        let weight = |each: &Candidate| if is_sound(each) { each.visits.unwrap_or(0) as f32 } else { 0.0 };
        Some(if position.ply() < VARIED_MOVES { draw(&analysis, weight, rng) } else { analysis.best_move })
    }
}

/// A candidate, drawn by its weight; the best move if none has any.
fn draw(analysis: &Analysis, weight: impl Fn(&Candidate) -> f32, rng: &mut Rng) -> Move {
    let mut left = rng.unit() * analysis.candidates.iter().map(&weight).sum::<f32>();
    let drawn = analysis.candidates.iter().find(|each| {
        left -= weight(each);
        left < 0.0
    });
    drawn.map_or(analysis.best_move, |each| each.line[0])
}

type Cache = Vec<((PathBuf, Option<SystemTime>), BotKind)>;

pub(crate) struct Opponents {
    fixed: Vec<Offer>,
    /// Each run's id, directory and parts.
    runs: Vec<(String, RunDir, Parts)>,
    /// For the standard rules, and for CodinGame's.
    champions: [BotKind; 2],
    max_threads: usize,
    cache: Mutex<Cache>,
}

fn built_in() -> Vec<Offer> {
    let levels = (1..).zip(LEVELS).map(|(level, (about, limit, temperature))| {
        let id = if level == LEVELS.len() { "champion".into() } else { format!("champion-{level}") };
        let offer = Offer::new(
            id,
            format!("Champion level {level}"),
            "The champion",
            Source::Champion,
            Parts { limit: Some(limit), ..Parts::default() },
        );
        Offer { about: about.into(), temperature, ..offer }
    });
    let classics = CLASSICS.map(|(classic, name, about)| {
        let source = Source::Ready(BotKind::Classic(classic));
        Offer {
            about: about.into(),
            ..Offer::new(classic.name().into(), name.into(), "Classic bots", source, Parts::default())
        }
    });
    levels.chain(classics).collect()
}

impl Opponents {
    /// A search may use up to `max_threads` threads.
    pub(crate) fn new(models: &[Spec], max_threads: usize) -> Result<Opponents, WebError> {
        let unsuitable =
            "name runs, checkpoints or model files; the classic bots and the champion are always offered";
        let paths: Option<Vec<PathBuf>> = models.iter().map(|spec| spec.path().map(PathBuf::from)).collect();
        let paths = paths.ok_or_else(|| WebError::Unsuitable(unsuitable.into()))?;
        let champions = [Rules::Standard, Rules::Codingame].map(BotKind::champion);
        let mut opponents = Opponents {
            fixed: built_in(),
            runs: Vec::new(),
            champions,
            max_threads,
            cache: Mutex::default(),
        };
        let taken: Vec<String> = opponents.fixed.iter().map(|offer| offer.id.clone()).collect();
        let mut ids = HashSet::new();
        for ((spec, path), name) in models.iter().zip(&paths).zip(short_names(&paths)) {
            let parts = spec.parts().clone();
            opponents.check(&Source::Champion, &parts).map_err(WebError::Unsuitable)?;
            let prefix = if taken.contains(&name) { "./" } else { "" };
            let id = format!("{prefix}{name}{parts}");
            if !ids.insert(id.clone()) {
                continue;
            }
            if !path.exists() {
                return Err(WebError::Missing(path.clone()));
            }
            if path.is_dir() {
                opponents.runs.push((id, RunDir::new(path), parts));
            } else {
                let model = spec.model(Rules::Standard)?;
                let source = Source::Ready(BotKind::with_book(&model, spec.book(&model)?));
                opponents.fixed.push(Offer::new(id.clone(), id, "Your models", source, parts));
            }
        }
        Ok(opponents)
    }

    /// Refuses parts that the bot does not take, or that the server cannot keep to.
    fn check(&self, source: &Source, parts: &Parts) -> Result<(), String> {
        parts.limit.map(searches::check).transpose()?;
        let kind =
            if let Source::Ready(kind) = source { kind.clone() } else { self.champion(Rules::Standard) };
        let kind = parts.apply(kind).map_err(|fault| fault.to_string())?;
        if kind.threads() > self.max_threads {
            return Err(format!("a search here may have {} threads at most", self.max_threads));
        }
        if kind.options().is_some_and(|options| options.memory > SearchOptions::DEFAULT_MEMORY) {
            return Err(format!("a search here may have {} MiB at most", SearchOptions::DEFAULT_MEMORY));
        }
        Ok(())
    }

    /// Every bot on offer now. A run adds its best model and each checkpoint that it has at this moment.
    pub(crate) fn offers(&self) -> Vec<Offer> {
        let mut offers = self.fixed.clone();
        for (id, dir, parts) in &self.runs {
            let group = format!("Run {id}");
            let offer = |id, name, path| Offer::new(id, name, &group, Source::File(path), parts.clone());
            offers.extend(dir.best().is_file().then(|| offer(id.clone(), format!("{id}, best"), dir.best())));
            offers.extend(dir.checkpoints().into_iter().rev().map(|generation| {
                offer(
                    format!("{id}:{generation}"),
                    format!("{id}, generation {generation}"),
                    dir.checkpoint(generation),
                )
            }));
        }
        offers
    }

    fn listed(&self, id: &str) -> Option<Offer> {
        let fixed = self.fixed.iter().find(|offer| offer.id == id).cloned();
        fixed.or_else(|| self.offers().into_iter().find(|offer| offer.id == id))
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

    fn champion(&self, rules: Rules) -> BotKind {
        self.champions[usize::from(rules == Rules::Codingame)].clone()
    }

    /// The champion's analysis, or `None` if the game is over.
    pub(crate) fn judge(&self, position: &Position, budget: &Budget) -> Option<Analysis> {
        Bot::new(self.champion(position.rules()), 0).search(position, budget, &mut |_| {})
    }

    pub(crate) fn load(&self, id: &str, rules: Rules) -> Result<Opponent, Refusal> {
        let offer = self.find(id)?;
        let kind = match offer.source {
            Source::Ready(kind) => kind,
            Source::Champion => self.champion(rules),
            Source::File(path) => self.load_file(path)?,
        };
        Opponent::new(kind, &offer.parts, offer.temperature)
    }

    fn load_file(&self, path: PathBuf) -> Result<BotKind, Refusal> {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let key = (path, modified);
        let cache = || self.cache.lock().expect("no holder panics");
        if let Some((_, kind)) = cache().iter().find(|(known, _)| *known == key) {
            return Ok(kind.clone());
        }
        let model = load_model(&key.0).map_err(Refusal::internal)?;
        let kind = BotKind::with_book(&model, load_book(&key.0, model.rules()).map_err(Refusal::internal)?);
        let mut cache = cache();
        cache.insert(0, (key, kind.clone()));
        cache.truncate(CACHED_MODELS);
        Ok(kind)
    }
}

/// Random numbers that differ from game to game.
pub(crate) fn fresh_rng() -> Result<Rng, Refusal> {
    getrandom::u64().map(Rng::new).map_err(Refusal::internal)
}
