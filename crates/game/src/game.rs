//! A game as a starting position and the moves made from it.

use crate::{IllegalMove, Move, MoveSet, ParseMoveError, Position, Rules, movetext, other_readings};
use uttt_files::text::join;

/// A sequence of legal moves, finished or not.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Game {
    start: Position,
    moves: Vec<Move>,
    position: Position,
}

/// The first fault in a list of moves.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MovesError {
    /// The word for the move of this number is not a move.
    #[error("move {0}: {1}")]
    Unreadable(usize, ParseMoveError),
    /// The move of this number is against the rules.
    #[error("move {0}: {1} is illegal: {2}")]
    Illegal(usize, Move, IllegalMove),
    /// The moves have this fault, but make a game in another notation. The text names that, and spells the game out.
    #[error("{0}; {1}")]
    OtherNotation(Box<MovesError>, String),
}

/// Reads one or more moves that are each legal in `position`.
pub fn parse_choices(position: &Position, text: &str) -> Result<MoveSet, String> {
    let legal = |mv: Result<Move, ParseMoveError>| {
        let mv = mv.map_err(|fault| fault.to_string())?;
        position.try_play(mv).map(|_| mv).map_err(|reason| format!("{mv} is illegal: {reason}"))
    };
    let moves: MoveSet = movetext::parse(text).into_iter().map(legal).collect::<Result<_, _>>()?;
    if moves.is_empty() { Err("name one or more moves, such as e5 d4".into()) } else { Ok(moves) }
}

impl Game {
    /// A game on the empty board.
    pub fn new(rules: Rules) -> Game {
        Game::from_position(Position::new(rules))
    }

    /// A game that begins at `start`.
    pub fn from_position(start: Position) -> Game {
        Game { start, moves: Vec::new(), position: start }
    }

    /// Reads moves from the empty board, in either case, with spaces, commas or line ends between them.
    ///
    /// They may also be numbered as in PGN, be pairs of a row and a column as on CodinGame, or be a link from uttt.ai.
    pub fn parse(rules: Rules, moves: &str) -> Result<Game, MovesError> {
        Game::new(rules).with_moves(moves)
    }

    /// Continues the game with moves written as for [`Game::parse`].
    pub fn with_moves(self, moves: &str) -> Result<Game, MovesError> {
        let position = self.position;
        self.with_parsed(movetext::parse(moves)).map_err(|fault| {
            match other_readings::hint(&position, moves) {
                Some(hint) => MovesError::OtherNotation(Box::new(fault), hint),
                None => fault,
            }
        })
    }

    /// The same game under `rules`, which change no legal move.
    #[doc(hidden)]
    #[must_use]
    pub fn with_rules(self, rules: Rules) -> Game {
        Game {
            start: Position { rules, ..self.start },
            position: Position { rules, ..self.position },
            ..self
        }
    }

    fn with_parsed(mut self, moves: movetext::Moves) -> Result<Game, MovesError> {
        for mv in moves {
            let number = self.moves.len() + 1;
            let mv = mv.map_err(|fault| MovesError::Unreadable(number, fault))?;
            self.play(mv).map_err(|fault| MovesError::Illegal(number, mv, fault))?;
        }
        Ok(self)
    }

    /// Makes a move, or says why it is not allowed.
    pub fn play(&mut self, mv: Move) -> Result<(), IllegalMove> {
        self.position = self.position.try_play(mv)?;
        self.moves.push(mv);
        Ok(())
    }

    /// Takes back the last move, if there is one, and returns it.
    pub fn undo(&mut self) -> Option<Move> {
        let (before, mv) = self.steps().last()?;
        self.position = before;
        self.moves.pop();
        Some(mv)
    }

    /// The position before the first move.
    pub fn start(&self) -> &Position {
        &self.start
    }

    /// The position after the last move.
    pub fn position(&self) -> &Position {
        &self.position
    }

    /// The moves so far.
    pub fn moves(&self) -> &[Move] {
        &self.moves
    }

    /// The moves so far, as [`Game::parse`] reads them.
    pub fn notation(&self) -> String {
        join(&self.moves)
    }

    /// The start, and the position after each move.
    pub fn positions(&self) -> impl Iterator<Item = Position> + '_ {
        self.steps().map(|(position, _)| position).chain([self.position])
    }

    /// Each move, with the position in which it was made.
    pub fn steps(&self) -> impl Iterator<Item = (Position, Move)> + '_ {
        self.moves.iter().scan(self.start, |position, &mv| {
            let after = position.play(mv);
            Some((std::mem::replace(position, after), mv))
        })
    }
}
