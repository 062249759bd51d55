//! A position as the numbers of `uttt export --format npz`, with the squares row by row.

use crate::{Move, MoveSet, Position, Rules, Side};

impl Side {
    /// 1 for X, and 2 for O.
    pub fn number(self) -> i8 {
        1 + self.index() as i8
    }

    fn of_number(number: f64) -> Option<Side> {
        [Side::X, Side::O].into_iter().find(|side| number == f64::from(side.number()))
    }
}

impl Move {
    /// The move on the square with this number, from 0 to 80.
    pub fn of_square(square: usize) -> Option<Move> {
        Move::at(square / 9, square % 9)
    }
}

impl Position {
    /// The [number](Side::number) of the mark on each square, or 0.
    pub fn squares(&self) -> [i8; 81] {
        let mut squares = [0; 81];
        for (square, mv) in squares.iter_mut().zip(Move::row_by_row()) {
            *square = self.mark(mv).map_or(0, Side::number);
        }
        squares
    }

    /// Whether each square may be played.
    pub fn legal_squares(&self) -> [bool; 81] {
        self.legal_moves().by_square(std::iter::repeat(true))
    }

    /// The unfinished position in a row of the arrays `squares`, `side` and `legal`. The first and the last have 81 numbers.
    pub fn from_arrays(rules: Rules, squares: &[f64], side: f64, legal: &[f64]) -> Result<Position, String> {
        if !squares.iter().all(|&mark| mark == 0.0 || Side::of_number(mark).is_some()) {
            return Err("`squares` must hold only 0, 1 and 2".into());
        }
        let mark = |square: Move| Side::of_number(squares[square.square()]);
        let side = Side::of_number(side).ok_or("`side` must be 1 or 2")?;
        let legal: MoveSet = Move::row_by_row().filter(|mv| legal[mv.square()] != 0.0).collect();
        let first = legal.min().ok_or("`legal` has no move")?;
        let forced = legal.into_iter().all(|mv| mv.board() == first.board()).then(|| first.board());
        let position = Position::from_marks(rules, mark, side, forced).map_err(|fault| fault.to_string())?;
        if position.legal_moves() == legal {
            Ok(position)
        } else {
            Err("`legal` is not the position's legal moves".into())
        }
    }

    /// Whether [`Position::from_arrays`] would give this position, which is quicker to ask.
    pub fn has_arrays(&self, squares: &[f64], side: f64, legal: &[f64]) -> bool {
        squares == self.squares().map(f64::from)
            && side == f64::from(self.side_to_move().number())
            && legal == self.legal_squares().map(f64::from)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn a_position_survives_its_arrays() {
        for position in Rng::new(1).positions(Rules::Codingame).take(2000) {
            let squares = position.squares().map(f64::from);
            let side = position.side_to_move().number().into();
            let legal = position.legal_squares().map(f64::from);
            assert_eq!(Position::from_arrays(Rules::Codingame, &squares, side, &legal), Ok(position));
            assert!(position.has_arrays(&squares, side, &legal));
            assert!(!position.has_arrays(&squares, 3.0 - side, &legal));
        }
    }
}
