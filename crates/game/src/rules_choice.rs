//! The one place where a game's rules are decided.

use std::fmt;

use crate::{Game, Outcome, Position, Rules, movetext};

/// What a user and the players say of the rules.
///
/// The user's choice holds, then the input's own rules, then those that the players agree on, and then the standard ones.
///
/// ```
/// use uttt_game::{Rules, RulesChoice};
///
/// let choice = RulesChoice::new(None, [Rules::Codingame]);
/// assert_eq!(choice.decide(None), Rules::Codingame);
/// assert_eq!(choice.decide(Some(Rules::Standard)), Rules::Standard);
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct RulesChoice {
    asked: Option<Rules>,
    agreed: Option<Rules>,
}

impl From<Rules> for RulesChoice {
    /// The choice of a user who has asked for `rules`.
    fn from(rules: Rules) -> RulesChoice {
        RulesChoice::new(Some(rules), [])
    }
}

impl RulesChoice {
    /// `players` has the rules of each player that was made for one rule set.
    pub fn new(asked: Option<Rules>, players: impl IntoIterator<Item = Rules>) -> RulesChoice {
        let mut players = players.into_iter();
        let agreed = players.next().filter(|&first| players.all(|rules| rules == first));
        RulesChoice { asked, agreed }
    }

    /// The rules for an input that states `own`.
    pub fn decide(self, own: Option<Rules>) -> Rules {
        self.asked.or(own).or(self.agreed).unwrap_or_default()
    }

    /// Reads a game from the text of its start, if that is not the empty board, and of its moves.
    pub fn read_game(self, start: Option<&str>, moves: &str) -> Result<Game, String> {
        let start =
            start.map_or(Ok(Position::new(Rules::Standard)), |text| Position::parse(Rules::Standard, text));
        let game = Game::from_position(start.map_err(|fault| fault.to_string())?).with_moves(moves);
        self.apply(game.map_err(|fault| fault.to_string())?, movetext::implied_rules(moves))
    }

    /// `game` under the rules that are decided. If its result depends on them and nothing says which they are, that is an error.
    pub(crate) fn apply(self, game: Game, own: Option<Rules>) -> Result<Game, String> {
        match (self.asked.or(own).or(self.agreed), game.position().tie_break()) {
            (None, Some(Outcome::Win(side))) => Err(format!(
                "under standard rules this game is drawn, and under codingame rules {side} wins on boards; \
                 choose the rules, as with `--rules codingame` or `rules=\"standard\"`"
            )),
            _ => Ok(game.with_rules(self.decide(own))),
        }
    }
}

/// A model that is asked about a game under other rules than its own. Its chances, and some of its moves, are then wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RulesClash {
    /// The model's rules.
    pub trained_for: Rules,
    /// The game's rules.
    pub playing: Rules,
}

impl RulesClash {
    /// The clash, if the two differ.
    pub fn between(trained_for: Rules, playing: Rules) -> Option<RulesClash> {
        (trained_for != playing).then_some(RulesClash { trained_for, playing })
    }
}

impl fmt::Display for RulesClash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "the model was trained for {} rules, and is playing {} rules",
            self.trained_for, self.playing
        )
    }
}
