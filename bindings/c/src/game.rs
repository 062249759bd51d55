//! The rules.

use std::ffi::{CString, c_char};
use std::mem::MaybeUninit;
use std::ptr;
use std::sync::LazyLock;

use uttt_bot::packages::RulesChoice;
use uttt_bot::{Game, Move, Outcome, Side};

use crate::errors::{Failure, attempt, c_text, given, text};

/// A game: its rules, its start and its moves.
pub struct UtttGame(pub(crate) Game);

/// Who has a square or the turn, or how a board or the game has ended.
#[repr(u8)]
#[derive(Clone, Copy)]
pub enum UtttMark {
    /// Nobody, or not yet.
    None,
    /// X, who moves first.
    X,
    /// O.
    O,
    /// A draw.
    Draw,
}

impl From<Option<Outcome>> for UtttMark {
    fn from(outcome: Option<Outcome>) -> UtttMark {
        match outcome {
            None => UtttMark::None,
            Some(Outcome::Win(Side::X)) => UtttMark::X,
            Some(Outcome::Win(Side::O)) => UtttMark::O,
            Some(Outcome::Draw) => UtttMark::Draw,
        }
    }
}

/// How a game stands. Squares and boards go row by row.
#[repr(C)]
pub struct UtttState {
    /// The side to move.
    pub turn: UtttMark,
    /// How the game has ended.
    pub outcome: UtttMark,
    /// The mark on each square.
    pub squares: [UtttMark; 81],
    /// How each board has ended.
    pub boards: [UtttMark; 9],
    /// Whether each square may be played.
    pub legal: [bool; 81],
    /// The moves so far.
    pub moves: UtttLine,
}

/// Moves in order.
#[repr(C)]
pub struct UtttLine {
    /// Their number.
    pub length: u8,
    /// The first `length` of these.
    pub squares: [u8; 81],
}

impl From<&[Move]> for UtttLine {
    fn from(moves: &[Move]) -> UtttLine {
        let squares = std::array::from_fn(|place| moves.get(place).map_or(0, |mv| mv.square() as u8));
        UtttLine { length: moves.len() as u8, squares }
    }
}

fn square_move(square: i32) -> Result<Move, Failure> {
    let mv = usize::try_from(square).ok().and_then(Move::of_square);
    mv.ok_or_else(|| format!("a square is from 0 to 80, not {square}").into())
}

/// A square's name, such as "e5". The text lasts for good.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_square_name(square: i32) -> *const c_char {
    static NAMES: LazyLock<Vec<CString>> =
        LazyLock::new(|| Move::row_by_row().map(|mv| c_text(&mv.to_string())).collect());
    attempt(|| Ok(NAMES[square_move(square)?.square()].as_ptr())).unwrap_or(ptr::null())
}

/// The square of this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uttt_square_by_name(name: *const c_char) -> i32 {
    // Safety: the header asks for text that ends with a zero.
    attempt(|| Ok(given(unsafe { text(name) }?, "name")?.parse::<Move>()?.square() as i32)).unwrap_or(-1)
}

/// A game under "standard" or "codingame" `rules`, after `moves` such as "e5 d4" from `position`.
///
/// Each may be NULL: for the rules that the moves imply or else the standard ones, for no moves, and for the empty board.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uttt_game_new(
    rules: *const c_char,
    moves: *const c_char,
    position: *const c_char,
) -> Option<Box<UtttGame>> {
    attempt(|| {
        // Safety: the header asks for text that ends with a zero.
        let [rules, moves, position] = [rules, moves, position].map(|start| unsafe { text(start) });
        let choice = RulesChoice::new(rules?.map(str::parse).transpose()?, []);
        Ok(Box::new(UtttGame(choice.read_game(position?, moves?.unwrap_or_default())?)))
    })
}

/// A game that goes its own way from here.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_game_copy(game: Option<&UtttGame>) -> Option<Box<UtttGame>> {
    attempt(|| Ok(Box::new(UtttGame(given(game, "game")?.0.clone()))))
}

/// Frees a game.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_game_free(game: Option<Box<UtttGame>>) {
    drop(game);
}

/// Plays a square. An illegal one fails, and changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_game_play(game: Option<&mut UtttGame>, square: i32) -> bool {
    let played = attempt(|| {
        let mv = square_move(square)?;
        Ok(given(game, "game")?.0.play(mv).map_err(|reason| format!("{mv} is illegal: {reason}"))?)
    });
    played.is_some()
}

/// Takes back the last move, and returns its square.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_game_undo(game: Option<&mut UtttGame>) -> i32 {
    let undone = attempt(|| Ok(given(game, "game")?.0.undo().ok_or("there is no move to take back")?));
    undone.map_or(-1, |mv| mv.square() as i32)
}

/// Fills `state`.
#[unsafe(no_mangle)]
pub extern "C" fn uttt_game_state(
    game: Option<&UtttGame>,
    state: Option<&mut MaybeUninit<UtttState>>,
) -> bool {
    let filled = attempt(|| {
        let game = &given(game, "game")?.0;
        let position = game.position();
        given(state, "state")?.write(UtttState {
            turn: Some(Outcome::Win(position.side_to_move())).into(),
            outcome: position.outcome().into(),
            squares: position.squares().map(|mark| [UtttMark::None, UtttMark::X, UtttMark::O][mark as usize]),
            boards: std::array::from_fn(|board| position.board_outcome(board).into()),
            legal: position.legal_squares(),
            moves: game.moves().into(),
        });
        Ok(())
    });
    filled.is_some()
}
