//! A player that gives the targets of games that others have played.

use serde::{Deserialize, Serialize};
use uttt_bot::classic::Classic;
use uttt_bot::player::{BotKind, BuiltInBot, Name, Parts, Spec};
use uttt_game::{Move, Position, Rules, RulesClash, Verdict};
use uttt_network::Model;
use uttt_search::{Analysis, Budget, Limit, Stop};

use crate::{Step, TrainingGame};

/// The prior counts as this many visits in a policy target, so a search of few simulations still teaches it.
const PRIOR_VISITS: f32 = 4.0;

/// What a teacher is made from. It names no file, so another machine can make the same one.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) enum Recipe {
    /// A classic bot's name, and the parts that follow it.
    Classic(String, String),
    /// A model's file, and the parts that follow its name.
    Model(Vec<u8>, String),
}

/// A built-in player whose analyses depend on the game alone.
pub struct Teacher {
    pub(crate) recipe: Recipe,
    kind: BotKind,
    /// A model with none searches as long as self-play does.
    limit: Option<Limit>,
}

impl Teacher {
    /// The teacher that `player` names, or why it cannot be one.
    pub fn load(player: &Spec, rules: Rules) -> Result<Teacher, String> {
        let parts = player.parts().to_string();
        Teacher::new(match player.name() {
            Name::Classic(classic) => Recipe::Classic(classic.name().into(), parts),
            Name::Champion | Name::Path(_) => {
                Recipe::Model(player.model(rules).map_err(|fault| fault.to_string())?.to_bytes(), parts)
            }
            Name::Ugi(_) | Name::Codingame(_) => {
                return Err("an outside engine cannot teach, since its answers need not repeat; \
                            let it play a gauntlet, and give the records to --data"
                    .into());
            }
        })
    }

    pub(crate) fn new(recipe: Recipe) -> Result<Teacher, String> {
        let (kind, parts) = match &recipe {
            Recipe::Classic(name, parts) => {
                let classic = Classic::ALL.into_iter().find(|classic| classic.name() == name);
                (BotKind::Classic(classic.ok_or("there is no such classic bot")?), parts)
            }
            Recipe::Model(bytes, parts) => {
                (BotKind::from_model(&Model::from_bytes(bytes).map_err(|fault| fault.to_string())?), parts)
            }
        };
        let parts = Parts::after_name(parts).map_err(|fault| fault.to_string())?;
        let kind = parts.apply(kind).map_err(|fault| fault.to_string())?;
        let limit = parts.limit.or(kind.network().is_none().then(|| kind.default_limit()));
        if limit.is_some_and(|limit| !limit.is_repeatable()) || kind.threads() > 1 {
            return Err(
                "a teacher must answer alike each time, so give it nodes, as in @200, and one thread".into(),
            );
        }
        if kind.options().is_some_and(|options| !options.plays_its_best() || options.book == Some(true)) {
            return Err(
                "a teacher's search gives the targets, so it takes no level, temperature, variety or book"
                    .into(),
            );
        }
        let first =
            BuiltInBot::new(kind.clone(), 0).analyze(&Position::new(Rules::Standard), Limit::Depth(1));
        if first.is_none_or(|analysis| analysis.wdl.is_none()) {
            return Err("it estimates no chances, so it cannot teach".into());
        }
        Ok(Teacher { recipe, kind, limit })
    }

    /// A number that changes with its model, if it has one.
    pub fn fingerprint(&self) -> Option<u32> {
        self.kind.network().map(|network| network.fingerprint())
    }

    /// The clash, if its model was trained for other rules than these.
    pub fn clash(&self, rules: Rules) -> Option<RulesClash> {
        self.kind.network()?.rules_clash(rules)
    }

    /// `game` with this teacher's targets. It calls `between_moves` before each search. `None` if `stop` came first.
    pub(crate) fn label(
        &self,
        game: &TrainingGame,
        simulations: u32,
        stop: &Stop,
        between_moves: &dyn Fn(),
    ) -> Option<TrainingGame> {
        let mut bot = BuiltInBot::new(self.kind.clone(), 0);
        let budget = Budget::new(self.limit.unwrap_or(Limit::Nodes(simulations.into())), stop);
        let label = |(position, step): (Position, &Step)| {
            between_moves();
            let analysis = bot.search(&position, &budget, &mut |_| {}).filter(|_| !stop.is_raised())?;
            Some(taught_step(&position, step.mv, &analysis))
        };
        let steps = game.positions().map(label).collect::<Option<_>>()?;
        Some(TrainingGame { opening: game.opening.clone(), steps, result: game.result, is_taught: true })
    }
}

/// The policy target is the share of the visits, among the moves that are not proven worse than another.
fn taught_step(position: &Position, played: Move, analysis: &Analysis) -> Step {
    let candidate = |mv: Move| analysis.candidates.iter().find(|each| each.line[0] == mv);
    let weight = |mv: Move| {
        let each = candidate(mv)?;
        let prior = PRIOR_VISITS * each.prior.unwrap_or(0.0);
        match analysis.proof {
            // A search ends at its proof, so the visits until then say little.
            Some(value) => (value == Verdict::Loss || each.proof == Some(value)).then_some(prior),
            None => (each.proof != Some(Verdict::Loss)).then(|| prior + each.visits.unwrap_or(0) as f32),
        }
    };
    let mut policy = Vec::from_iter(position.legal_moves().map(|mv| weight(mv).unwrap_or(0.0)));
    if policy.iter().sum::<f32>() < 1e-6 {
        policy = position.legal_moves().map(|mv| f32::from(mv == analysis.best_move)).collect();
    }
    let scores = Vec::from_iter(position.legal_moves().map(|mv| Some(candidate(mv)?.wdl?.score())));
    let wdl = analysis.proof.map(Into::into).or(analysis.wdl).unwrap_or(Verdict::Draw.into());
    Step::new(played, wdl, &policy, &scores)
}

#[cfg(test)]
mod tests {
    use uttt_bot::player::champion_network;
    use uttt_game::{Game, Record, Rng};

    use super::*;
    use crate::policy_target;

    fn teacher(player: &str) -> Result<Teacher, String> {
        Teacher::load(&player.parse().unwrap(), Rules::Standard)
    }

    fn labelled(player: &str, seed: u64) -> TrainingGame {
        let mut rng = Rng::new(seed);
        let mut game = Game::new(Rules::Standard);
        while let Some(mv) = rng.legal_move(game.position()) {
            game.play(mv).unwrap();
        }
        let game = TrainingGame::from_record(&Record::new(game));
        let taught = teacher(player).unwrap().label(&game, 16, &Stop::default(), &|| {}).unwrap();
        assert!(taught.is_sound() && taught.moves().eq(game.moves()));
        taught
    }

    #[test]
    fn with_one_simulation_the_targets_are_the_networks_own_whoever_won() {
        let game = labelled("champion@1", 1);
        let mut evaluator = champion_network(Rules::Standard).evaluator();
        for ((position, step), wdl) in game.positions().zip(game.value_targets(1.0)).take(20) {
            let prediction = evaluator.predict(&position);
            assert_eq!(wdl, prediction.wdl);
            assert!(policy_target(&step.weights).zip(prediction.policy()).all(|(a, b)| (a - b).abs() < 0.01));
        }
    }

    #[test]
    fn every_kind_of_teacher_sees_a_win_in_one_for_either_side() {
        for player in ["champion@1", "champion", "jardinerito"] {
            let mut sides = Vec::new();
            for game in (0..10).map(|seed| labelled(player, seed)) {
                for (position, step) in game.positions().filter(|(each, _)| each.winning_move().is_some()) {
                    sides.push(position.side_to_move());
                    assert!(step.wdl.win > 0.95, "{player}");
                }
            }
            assert!(sides.iter().any(|side| *side != sides[0]));
        }
    }

    #[test]
    fn a_player_whose_labels_would_not_repeat_or_have_no_value_is_refused() {
        for (player, message) in [
            ("champion@5ms", "give it nodes"),
            ("champion@threads=2", "one thread"),
            ("champion@level=3", "no level"),
            ("champion@book=on", "or book"),
            ("randy", "no chances"),
            ("ugi:bot", "outside engine"),
        ] {
            assert!(teacher(player).err().unwrap().contains(message), "{player}");
        }
    }
}
