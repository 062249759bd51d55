//! `uttt.Game`.

use pyo3::prelude::*;
use uttt_bot::packages::{RulesChoice, join};
use uttt_bot::{Move, Side};

use crate::{read_rules, refusal};

#[derive(FromPyObject)]
enum Moves {
    #[pyo3(annotation = "str")]
    Text(String),
    #[pyo3(annotation = "Sequence[str]")]
    List(Vec<String>),
}

/// A move by its name, or by its action's number.
#[derive(FromPyObject)]
pub(crate) enum Square {
    #[pyo3(annotation = "str")]
    Name(String),
    #[pyo3(annotation = "int")]
    Action(i128),
}

impl Square {
    pub(crate) fn mv(self) -> PyResult<Move> {
        match self {
            Square::Name(name) => name.parse().map_err(refusal),
            Square::Action(action) => usize::try_from(action)
                .ok()
                .and_then(Move::of_square)
                .ok_or_else(|| refusal(format!("an action is from 0 to 80, not {action}"))),
        }
    }
}

fn letter(side: Side) -> String {
    side.to_string().to_lowercase()
}

/// A game of Ultimate Tic-Tac-Toe. `moves` are played from `position`, or from the empty board.
///
/// With no `rules`, they are "codingame" for moves in that arena's form, and else "standard".
#[pyclass(module = "uttt", eq, from_py_object)]
#[derive(Clone, PartialEq)]
pub(crate) struct Game(pub(crate) uttt_bot::Game);

#[pymethods]
impl Game {
    #[new]
    #[pyo3(signature = (rules = None, moves = Moves::Text(String::new()), position = None))]
    fn new(rules: Option<&str>, moves: Moves, position: Option<&str>) -> PyResult<Game> {
        let moves = match moves {
            Moves::Text(text) => text,
            Moves::List(list) => join(list),
        };
        RulesChoice::new(read_rules(rules)?, []).read_game(position, &moves).map(Game).map_err(refusal)
    }

    /// The squares that may be played; none once the game is over.
    fn legal_moves(&self) -> Vec<String> {
        self.0.position().legal_moves().map(|mv| mv.to_string()).collect()
    }

    /// Plays a square such as "e5", or the action with that number. An illegal one raises ValueError, and changes nothing.
    fn play(&mut self, square: Square) -> PyResult<()> {
        let mv = square.mv()?;
        self.0.play(mv).map_err(|reason| refusal(format!("{mv} is illegal: {reason}")))
    }

    /// Takes back the last move, and returns it.
    fn undo(&mut self) -> PyResult<String> {
        self.0.undo().map(|mv| mv.to_string()).ok_or_else(|| refusal("there is no move to take back"))
    }

    /// A game that goes its own way from here.
    fn copy(&self) -> Game {
        self.clone()
    }

    /// "standard" or "codingame".
    #[getter]
    fn rules(&self) -> String {
        self.0.position().rules().to_string()
    }

    /// The moves so far.
    #[getter]
    fn moves(&self) -> Vec<String> {
        self.0.moves().iter().map(Move::to_string).collect()
    }

    /// The side to move: "x" or "o".
    #[getter]
    fn turn(&self) -> String {
        letter(self.0.position().side_to_move())
    }

    /// None while the game goes on; then "x", "o" or "draw".
    #[getter]
    fn outcome(&self) -> Option<String> {
        self.0.position().outcome().map(|outcome| outcome.to_string())
    }

    /// The position as text, which the commands and `Game(position=...)` take.
    #[getter]
    fn position(&self) -> String {
        self.0.position().to_string()
    }

    /// Whose mark is on each of the 81 squares, row by row.
    #[getter]
    fn squares(&self) -> Vec<Option<String>> {
        Move::row_by_row().map(|square| self.0.position().mark(square).map(letter)).collect()
    }

    /// The outcome of each of the nine boards, row by row.
    #[getter]
    fn boards(&self) -> Vec<Option<String>> {
        (0..9)
            .map(|board| self.0.position().board_outcome(board).map(|outcome| outcome.to_string()))
            .collect()
    }

    fn __getnewargs__(&self) -> (String, String, Option<String>) {
        let start = self.0.start();
        (self.rules(), self.0.notation(), (start.ply() > 0).then(|| start.to_string()))
    }

    pub(crate) fn __repr__(&self) -> String {
        let (rules, moves, start) = self.__getnewargs__();
        let start = start.map_or(String::new(), |start| format!(", position='{start}'"));
        format!("Game(rules='{rules}', moves='{moves}'{start})")
    }
}
