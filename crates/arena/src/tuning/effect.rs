//! Whether a constant can change a player's games at all. Tuning one that cannot would only report noise.

use uttt_bot::player::BuiltInBot;
use uttt_game::{Position, Rng};
use uttt_search::Limit;

use crate::tuning::{Parameter, Tuning};

/// The most simulations of a trial search. A time is taken to allow as many.
const MAX_SIMULATIONS: u64 = 4000;
/// A constant that shows in none of this many searches has no effect worth tuning.
const MAX_SEARCHES: u64 = 2000;
/// The simulations of all those searches together: a few seconds.
const ALL_SIMULATIONS: u64 = 1_000_000;

impl Tuning {
    /// Why `parameter` cannot change this player's games, if it cannot.
    pub fn obstacle(&self, parameter: &Parameter) -> Option<&'static str> {
        match parameter.constant.name {
            "virtual_loss" => {
                (self.kind.threads() == 1).then_some("it needs several threads, as with threads=2")
            }
            "clock_base" | "clock_doubt" => {
                (!matches!(self.limit, Limit::Clock(_))).then_some("it needs a clock, such as @2s+20ms")
            }
            _ => (!self.shows_in_a_search(parameter))
                .then_some("a step up and a step down give the same searches"),
        }
    }

    /// Whether a step up and a step down ever differ, in games that the player plays against itself.
    fn shows_in_a_search(&self, parameter: &Parameter) -> bool {
        let (limit, simulations) = match self.limit {
            Limit::Nodes(nodes @ ..MAX_SIMULATIONS) => (self.limit, nodes),
            Limit::Depth(_) => (self.limit, MAX_SIMULATIONS),
            _ => (Limit::Nodes(MAX_SIMULATIONS), MAX_SIMULATIONS),
        };
        // One constant may switch another on, so the others stand a step up.
        let others = Vec::from_iter(self.parameters.iter().map(|each| each.moved(1.0)));
        let [mut up, mut down] = [1.0, -1.0].map(|steps| {
            let mut kind = self.kind_with(&[&others[..], &[parameter.moved(steps)]].concat());
            kind.set_option(uttt_bot::player::THREADS, "1").expect("one thread is allowed");
            BuiltInBot::new(kind, self.seed)
        });
        let mut openings = Rng::new(self.seed).positions(self.rules).filter(|position| position.ply() == 4);
        let mut position: Option<Position> = None;
        (0..MAX_SEARCHES.min(ALL_SIMULATIONS / simulations)).any(|_| {
            let now = position
                .filter(|position| !position.is_over())
                .or_else(|| openings.next())
                .expect("they never end");
            let found = up.analyze(&now, limit);
            position = found.as_ref().map(|found| now.play(found.best_move));
            found != down.analyze(&now, limit)
        })
    }
}
