//! The bots that the server offers. A request picks one by its id, which is only ever looked up in this list.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use serde::Serialize;
use uttt_arena::{Champions, Spec, SpecError};
use uttt_engine::{Analysis, Bot, BotKind, Budget, Candidate, Classic, Limit, Network};
use uttt_game::text::excerpt;
use uttt_game::{Move, Position, Rng, Rules, Verdict};
use uttt_run::{RunDir, load_model};

use crate::refusal::Refusal;
use crate::{WebError, searches, short_names};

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
    limit: Option<Limit>,
    #[serde(skip)]
    temperature: f32,
}

impl Offer {
    fn new(id: String, name: String, group: &str, source: Source, limit: Option<Limit>) -> Offer {
        Offer { id, name, about: String::new(), group: group.into(), source, limit, temperature: 0.0 }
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
    /// Each run's id, directory and limit.
    runs: Vec<(String, RunDir, Option<Limit>)>,
    /// For the standard rules, and for CodinGame's.
    champions: [BotKind; 2],
    cache: Mutex<Cache>,
}

fn ready(model: &uttt_engine::Model) -> BotKind {
    BotKind::Network(Arc::new(Network::new(model)))
}

fn built_in() -> Vec<Offer> {
    let levels = (1..).zip(LEVELS).map(|(level, (about, limit, temperature))| {
        let id = if level == LEVELS.len() { "champion".into() } else { format!("champion-{level}") };
        let offer =
            Offer::new(id, format!("Champion level {level}"), "The champion", Source::Champion, Some(limit));
        Offer { about: about.into(), temperature, ..offer }
    });
    let classics = CLASSICS.map(|(classic, name, about)| {
        let source = Source::Ready(BotKind::Classic(classic));
        Offer {
            about: about.into(),
            ..Offer::new(classic.name().into(), name.into(), "Classic bots", source, None)
        }
    });
    levels.chain(classics).collect()
}

impl Opponents {
    pub(crate) fn new(models: &[Spec], champions: &Champions) -> Result<Opponents, WebError> {
        let unsuitable =
            "name runs, checkpoints or model files; the classic bots and the champion are always offered";
        let paths: Option<Vec<PathBuf>> = models.iter().map(|spec| spec.path().map(PathBuf::from)).collect();
        let paths = paths.ok_or_else(|| WebError::Unsuitable(unsuitable.into()))?;
        let mut fixed = built_in();
        let mut runs = Vec::<(String, _, _)>::new();
        let taken: Vec<String> = fixed.iter().map(|offer| offer.id.clone()).collect();
        for ((spec, path), name) in models.iter().zip(&paths).zip(short_names(&paths)) {
            let limit = spec.limit().map(searches::check).transpose().map_err(WebError::Unsuitable)?;
            let prefix = if taken.contains(&name) { "./" } else { "" };
            let id = format!("{prefix}{name}{}", limit.map_or(String::new(), |limit| format!("@{limit}")));
            if fixed
                .iter()
                .map(|offer| &offer.id)
                .chain(runs.iter().map(|(id, ..)| id))
                .any(|known| *known == id)
            {
                continue;
            }
            if !path.exists() {
                return Err(WebError::Missing(path.clone()));
            }
            if path.is_dir() {
                runs.push((id, RunDir::new(path), limit));
            } else {
                let source = Source::Ready(ready(&spec.model(Rules::Standard, champions)?));
                fixed.push(Offer::new(id.clone(), id, "Your models", source, limit));
            }
        }
        let champion = |rules| champions.load(rules).map(|model| ready(&model)).map_err(SpecError::from);
        let champions = [champion(Rules::Standard)?, champion(Rules::Codingame)?];
        Ok(Opponents { fixed, runs, champions, cache: Mutex::default() })
    }

    /// Every bot on offer now. A run adds its best model and each checkpoint that it has at this moment.
    pub(crate) fn offers(&self) -> Vec<Offer> {
        let mut offers = self.fixed.clone();
        for (id, dir, limit) in &self.runs {
            let group = format!("Run {id}");
            let offer = |id, name, path| Offer::new(id, name, &group, Source::File(path), *limit);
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

    pub(crate) fn find(&self, id: &str) -> Result<Offer, Refusal> {
        let is_it = |offer: &Offer| offer.id == id;
        let found = self
            .fixed
            .iter()
            .find(|offer| is_it(offer))
            .cloned()
            .or_else(|| self.offers().into_iter().find(is_it));
        found.ok_or_else(|| Refusal::bad(format!("this server offers no opponent {}", excerpt(id))))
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
        Ok(Opponent {
            limit: offer.limit.unwrap_or(kind.default_limit()),
            kind,
            temperature: offer.temperature,
        })
    }

    fn load_file(&self, path: PathBuf) -> Result<BotKind, Refusal> {
        let modified = path.metadata().and_then(|file| file.modified()).ok();
        let key = (path, modified);
        let mut cache = self.cache.lock().expect("loading does not panic");
        if let Some((_, kind)) = cache.iter().find(|(known, _)| *known == key) {
            return Ok(kind.clone());
        }
        let kind = ready(&load_model(&key.0).map_err(Refusal::internal)?);
        cache.insert(0, (key, kind.clone()));
        cache.truncate(CACHED_MODELS);
        Ok(kind)
    }
}

/// Random numbers that differ from game to game.
pub(crate) fn fresh_rng() -> Result<Rng, Refusal> {
    getrandom::u64().map(Rng::new).map_err(Refusal::internal)
}
