//! One run's ratings, from its own games.

use crate::Metrics;
use uttt_arena::stats::Elo;
use uttt_bot::classic::Classic;
use uttt_bot::player::{Name, Spec};

use crate::rating::pool::{Participant, Pool};

/// The most evaluations of a run in one fit. Older ones keep the rating that they had when they were played.
pub const MAX_FITTED: usize = 200;

/// The bot that stands at 0 for runs that are linked.
pub(crate) const ANCHOR: Classic = Classic::Jardinero;

/// The opponent that stands at 0: Jardinero, or else the strongest classic bot, or else the last.
pub fn anchor<'a>(opponents: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    opponents.into_iter().max_by_key(|name| match name.parse::<Spec>().as_ref().map(Spec::name) {
        Ok(&Name::Classic(classic)) => (classic == ANCHOR, Some(classic as u8)),
        _ => (false, None),
    })
}

/// The games of one run, at one budget for its models.
pub struct Curve {
    pool: Pool,
    simulations: u32,
}

impl Curve {
    /// `simulations` is the budget to rate, and is taken for evaluations that recorded none.
    pub fn new(history: &[Metrics], simulations: u32) -> Curve {
        let mut pool = Pool::default();
        let model = |generation, simulations| Participant::Generation { run: 0, generation, simulations };
        pool.add_history(history, MAX_FITTED, simulations, model);
        Curve { pool, simulations }
    }

    fn model(&self, generation: u32) -> Participant {
        Participant::Generation { run: 0, generation, simulations: self.simulations }
    }

    /// Whether two fixed opponents have played each other.
    pub fn have_met(&self, first: &str, second: &str) -> bool {
        self.pool.have_met(&Participant::Opponent(first.into()), &Participant::Opponent(second.into()))
    }

    /// The lead of `generation` over the fixed opponent `anchor`, if games link the two.
    pub fn rating(&self, generation: u32, anchor: &str) -> Option<Elo> {
        self.pool.ratings(&Participant::Opponent(anchor.into())).remove(&self.model(generation))
    }

    /// Each generation's lead over the generation `base`, for those that games link to it.
    pub fn leads_over(&self, base: u32) -> impl Fn(u32) -> Option<Elo> + '_ {
        let ratings = self.pool.ratings(&self.model(base));
        move |generation| ratings.get(&self.model(generation)).copied()
    }
}
