//! The bots on offer.

use std::path::PathBuf;

use serde::Serialize;
use uttt_bot::classic::Classic;
use uttt_bot::player::{BotKind, Level, Parts};
use uttt_game::Rules;
use uttt_network::{Model, Network, load_model};

use crate::Refusal;

/// Each level's lead over Randy. These and the classic bots' are from "The levels" in `docs/measurements.md`.
const LEVEL_ELOS: [u32; 12] = [190, 390, 530, 690, 870, 1040, 1180, 1330, 1470, 1620, 1740, 1990];
const CLASSICS: [(Classic, &str, &str, u32); 4] = [
    (Classic::Randy, "Randy", "plays at random", 0),
    (Classic::Greedy, "Greedy", "takes any board it can", 410),
    (Classic::Jardinerito, "Jardinerito", "looks five moves ahead", 1010),
    (Classic::Jardinero, "Jardinero", "looks eight moves ahead", 1280),
];

#[derive(Clone)]
pub(crate) enum Source {
    Ready(BotKind),
    Champion,
    /// A file of a run, which a trainer may replace or delete.
    File(PathBuf),
}

/// A bot on offer.
#[derive(Clone, Serialize)]
pub struct Offer {
    pub(crate) id: String,
    pub(crate) name: String,
    about: String,
    group: String,
    /// Its lead over Randy, if that is measured.
    elo: Option<u32>,
    /// The rules that its model was trained for. The champion and the classic bots have both rule sets.
    rules: Option<Rules>,
    /// Whether it is kept only for the games that have begun against it.
    #[serde(skip)]
    pub(crate) is_withdrawn: bool,
    #[serde(skip)]
    pub(crate) source: Source,
    #[serde(skip)]
    pub(crate) parts: Parts,
}

impl Offer {
    pub(crate) fn new(id: String, name: String, group: &str, source: Source, parts: Parts) -> Offer {
        let rules =
            if let Source::Ready(kind) = &source { kind.network().and_then(Network::rules) } else { None };
        let group = group.into();
        Offer { id, name, about: String::new(), group, elo: None, rules, is_withdrawn: false, source, parts }
    }

    /// A user's model.
    pub fn of_model(id: String, name: String, kind: BotKind, parts: Parts) -> Offer {
        Offer::new(id, name, "Your models", Source::Ready(kind), parts)
    }

    /// The model that is at `path` when it is asked for.
    pub fn of_file(
        id: String,
        name: String,
        group: &str,
        path: PathBuf,
        rules: Option<Rules>,
        parts: Parts,
    ) -> Offer {
        Offer { rules, ..Offer::new(id, name, group, Source::File(path), parts) }
    }

    fn of_champion(id: String, name: String, about: &str, parts: &str) -> Offer {
        let parts = parts.parse().expect("our own parts are sound");
        Offer { about: about.into(), ..Offer::new(id, name, "The champion", Source::Champion, parts) }
    }

    /// Its model's rules, as a file itself states them.
    pub(crate) fn own_rules(&self) -> Result<Option<Rules>, Refusal> {
        Ok(self.passing_model()?.map(|model| model.rules()).or(self.rules))
    }

    /// Its model as it is now, if that is a file which may not last.
    pub(crate) fn passing_model(&self) -> Result<Option<Model>, Refusal> {
        let Source::File(path) = &self.source else { return Ok(None) };
        load_model(path).map(Some).map_err(Refusal::internal)
    }
}

/// The champion's levels, and the classic bots.
pub(crate) fn built_in() -> Vec<Offer> {
    let levels = Level::NUMBERS.filter_map(Level::new).zip(LEVEL_ELOS).map(|(level, elo)| {
        let name = format!("Champion level {}", level.number());
        let parts = format!("level={}", level.number());
        let offer = if level == Level::FULL {
            Offer::of_champion("champion".into(), name, level.name(), "1s")
        } else {
            Offer::of_champion(format!("champion@{parts}"), name, level.name(), &parts)
        };
        Offer { elo: Some(elo), ..offer }
    });
    let classics = CLASSICS.map(|(classic, name, about, elo)| {
        let source = Source::Ready(BotKind::Classic(classic));
        Offer {
            about: about.into(),
            elo: Some(elo),
            ..Offer::new(classic.name().into(), name.into(), "Classic bots", source, Parts::default())
        }
    });
    levels.chain(classics).collect()
}
