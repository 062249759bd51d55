//! Positions as one line of text: our own form, and those of ultimattt and uttt.ai.

use std::fmt;

use crate::setup::{self, board_name};
use crate::{Move, Outcome, Position, PositionError, Rules, Side};
use uttt_files::text::excerpt;

impl Position {
    /// Reads a position in our own form, ultimattt's or uttt.ai's, and refuses an impossible one.
    ///
    /// Our own form is nine rows from the top, with a digit for each run of empty squares;
    /// the side to move; and the forced board, or `-` for a free choice.
    ///
    /// ```
    /// use uttt_game::{Game, Position, Rules};
    ///
    /// let position = Position::parse(Rules::Standard, "9/9/9/5x3/9/9/9/9/9 o 2")?;
    /// assert_eq!(&position, Game::parse(Rules::Standard, "f4")?.position());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn parse(rules: Rules, text: &str) -> Result<Position, PositionError> {
        let text = text
            .trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '"'))
            .to_ascii_lowercase();
        let packed: String = text.split_whitespace().collect();
        if text.contains(';') {
            ultimattt(rules, &packed)
        } else if text.contains('/') {
            own(rules, &text)
        } else if !packed.is_empty() && packed.bytes().all(|byte| byte.is_ascii_digit()) {
            uttt_ai(rules, packed.as_bytes())
        } else {
            unreadable(format!(
                "{} is not like `9/9/9/5x3/9/9/9/9/9 o 2`, nor in ultimattt's or uttt.ai's form",
                excerpt(&text)
            ))
        }
    }
}

impl fmt::Display for Position {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for row in 0..9 {
            let mut empty = 0;
            for square in (0..9).filter_map(|column| Move::at(row, column)) {
                let Some(side) = self.mark(square) else {
                    empty += 1;
                    continue;
                };
                if empty > 0 {
                    write!(f, "{}", std::mem::take(&mut empty))?;
                }
                write!(f, "{}", letter(side))?;
            }
            if empty > 0 {
                write!(f, "{empty}")?;
            }
            f.write_str(if row < 8 { "/" } else { " " })?;
        }
        let forced = self.forced_board().map_or("-".to_owned(), |board| board.to_string());
        write!(f, "{} {forced}", letter(self.side))
    }
}

fn letter(side: Side) -> char {
    ['x', 'o'][side.index()]
}

fn unreadable<T>(reason: impl Into<String>) -> Result<T, PositionError> {
    Err(PositionError::Unreadable(reason.into()))
}

fn side_to_move(text: &str) -> Result<Side, PositionError> {
    match text {
        "x" => Ok(Side::X),
        "o" => Ok(Side::O),
        _ => unreadable(format!("the side to move is {}, not x or o", excerpt(text))),
    }
}

/// Reads nine groups of nine squares joined by `/`. `locate` turns a group and an offset into a square.
fn marks(
    text: &str,
    group_name: &str,
    locate: fn(usize, usize) -> Option<Move>,
) -> Result<[u128; 2], PositionError> {
    let groups: Vec<&str> = text.split('/').collect();
    if groups.len() != 9 {
        return unreadable(format!("there are {} {group_name}s, not 9", groups.len()));
    }
    let mut marks = [0; 2];
    for (number, group) in groups.into_iter().enumerate() {
        let mut offset = 0;
        for symbol in group.chars() {
            match (symbol, locate(number, offset)) {
                ('x' | 'o', Some(square)) => marks[usize::from(symbol == 'o')] |= 1 << square.index(),
                ('x' | 'o' | '.' | '1'..='9', _) => {}
                _ => return unreadable(format!("the {group_name} {} holds {symbol:?}", excerpt(group))),
            }
            offset += symbol.to_digit(10).unwrap_or(1) as usize;
        }
        if offset != 9 {
            return unreadable(format!("the {group_name} {} has {offset} squares, not 9", excerpt(group)));
        }
    }
    Ok(marks)
}

fn own(rules: Rules, text: &str) -> Result<Position, PositionError> {
    let joined = text.split('/').map(str::trim).collect::<Vec<_>>().join("/");
    let [rows, side, forced] = joined.split_whitespace().collect::<Vec<_>>()[..] else {
        return unreadable("expected three parts: the rows, the side to move, and the forced board or `-`");
    };
    let side = side_to_move(side)?;
    let read = |locate: fn(usize, usize) -> Option<Move>, first_board: usize| {
        let forced = match forced.parse::<usize>().map(|board| board.checked_sub(first_board)) {
            Ok(Some(board @ 0..=8)) => Some(board),
            _ if forced == "-" => None,
            _ => return unreadable(format!("the forced board is {}, not 0 to 8 or `-`", excerpt(forced))),
        };
        setup::build(rules, marks(rows, "row", locate)?, side, forced)
    };
    read(Move::at, 0).map_err(|fault| {
        // Other programs write the same shape with other meanings. A mistyped position may fit one too, so none is taken unasked.
        let readings = [
            ("board by board", read(Move::in_board, 0)),
            ("board by board, with the boards numbered from 1", read(Move::in_board, 1)),
            ("with the boards numbered from 1", read(Move::at, 1)),
        ];
        readings.into_iter().fold(fault, |fault, (notation, position)| match position {
            Ok(position) => fault.with_hint(&format!("if it is written {notation}, give it as `{position}`")),
            Err(_) => fault,
        })
    })
}

fn ultimattt(rules: Rules, text: &str) -> Result<Position, PositionError> {
    let [side, states, boards] = text.split(';').collect::<Vec<_>>()[..] else {
        return unreadable("expected three parts joined by `;`: the side, the board states and the boards");
    };
    if states.len() != 9 || !states.chars().all(|state| ".xo#@".contains(state)) {
        return unreadable(format!("the board states {} are not nine of `.XO#@`", excerpt(states)));
    }
    if states.matches('@').count() > 1 {
        return Err(PositionError::Impossible("more than one board is forced".into()));
    }
    let marks = marks(boards, "board", Move::in_board)?;
    let position = setup::build(rules, marks, side_to_move(side)?, states.find('@'))?;
    check_states(&position, states.chars().map(|state| ".xo#".find(state).unwrap_or(0)))?;
    Ok(position)
}

fn uttt_ai(rules: Rules, text: &[u8]) -> Result<Position, PositionError> {
    let digits: Vec<usize> = text.iter().map(|byte| usize::from(byte - b'0')).collect();
    if digits.len() != 93 {
        return unreadable(format!("uttt.ai's form has 93 digits, not {}", digits.len()));
    }
    let allowed = |index: usize| match index {
        0..81 => 0..=2,
        90 => 1..=2,
        91 => 0..=9,
        _ => 0..=3,
    };
    if let Some(index) = (0..93).find(|&index| !allowed(index).contains(&digits[index])) {
        let (least, most) = allowed(index).into_inner();
        return unreadable(format!("digit {} is {}, not {least} to {most}", index + 1, digits[index]));
    }
    let marks =
        [1, 2].map(|owner| (0..81).fold(0, |bits, index| bits | u128::from(digits[index] == owner) << index));
    let side = [Side::X, Side::O][digits[90] - 1];
    let position = setup::build(rules, marks, side, Some(digits[91]).filter(|&board| board < 9))?;
    check_states(&position, digits[81..90].iter().copied())?;
    // That program knows the standard rules only.
    if state_number(Position { rules: Rules::Standard, ..position }.outcome()) != digits[92] {
        return Err(PositionError::Impossible("the stated result does not follow from the boards".into()));
    }
    Ok(position)
}

fn state_number(outcome: Option<Outcome>) -> usize {
    match outcome {
        None => 0,
        Some(Outcome::Win(side)) => 1 + side.index(),
        Some(Outcome::Draw) => 3,
    }
}

/// Checks stated board states (0 open, 1 X's, 2 O's, 3 drawn) against the marks.
fn check_states(position: &Position, stated: impl Iterator<Item = usize>) -> Result<(), PositionError> {
    const NAMES: [&str; 4] = ["open", "won by X", "won by O", "drawn"];
    for (board, stated) in stated.enumerate() {
        let actual = state_number(position.board_outcome(board));
        if stated != actual {
            let name = board_name(board);
            let stated = NAMES[stated];
            let actual = NAMES[actual];
            return Err(PositionError::Impossible(format!(
                "{name} is given as {stated}, but its cells make it {actual}"
            )));
        }
    }
    Ok(())
}
