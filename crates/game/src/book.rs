//! An opening book: the move to play in each of some positions.
//!
//! This file is portable: it follows the rules in `crates/codingame/src/lib.rs`.

use std::collections::HashMap;
use std::fmt;

use crate::{Game, Move, Position, Rules, Symmetry};
use uttt_files::text;

/// Lines from the empty board, each of which ends with the move to play. A line also holds for its seven images.
#[derive(Clone, Debug, Default)]
pub struct Book {
    rules: Rules,
    lines: Vec<Vec<Move>>,
    /// By a position's key.
    moves: HashMap<u64, Move>,
}

impl Book {
    /// An empty book for games under `rules`. It answers no others.
    pub fn new(rules: Rules) -> Book {
        Book { rules, lines: Vec::new(), moves: HashMap::new() }
    }

    /// Reads a line of moves from each line of `text`.
    pub fn from_text(rules: Rules, text: &str) -> Result<Book, String> {
        let mut book = Book::new(rules);
        for (number, line) in text::lines(text) {
            let moves = line.split('#').next().unwrap_or(line);
            book.add(Game::parse(rules, moves).map_err(|fault| format!("line {number}: {fault}"))?.moves());
        }
        Ok(book)
    }

    /// The rules of the games that it is for.
    pub fn rules(&self) -> Rules {
        self.rules
    }

    /// Adds a line of legal moves. Of two that answer one position, the first holds.
    pub fn add(&mut self, line: &[Move]) {
        let Some((&answer, before)) = line.split_last() else { return };
        let position = before.iter().fold(Position::new(self.rules), |position, &mv| position.play(mv));
        if self.answer(&position).is_none() {
            self.moves.insert(position.key(), answer);
            self.lines.push(line.to_vec());
        }
    }

    /// Its lines, in the order of their adding.
    pub fn lines(&self) -> &[Vec<Move>] {
        &self.lines
    }

    /// The move to play in `position`, if it is in the book.
    pub fn answer(&self, position: &Position) -> Option<Move> {
        Symmetry::ALL.iter().find_map(|symmetry| {
            let image = *self.moves.get(&symmetry.position(position).key())?;
            position.legal_moves().find(|&mv| symmetry.square(mv) == image)
        })
    }
}

impl fmt::Display for Book {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.lines.iter().try_for_each(|line| writeln!(f, "{}", text::join(line)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_answers_its_own_position_and_each_image_of_it() {
        let book =
            Book::from_text(Rules::Standard, "# A title\n\nE5\ne5, e4, d2 # good\ne5 d5 a4\n").unwrap();
        let answer = |moves| book.answer(Game::parse(Rules::Standard, moves).unwrap().position());
        assert_eq!(answer(""), "e5".parse().ok());
        assert_eq!(answer("e5 e4"), "d2".parse().ok());
        assert!(["d8", "f8"].map(|mv| mv.parse().ok()).contains(&answer("e5 e6")));
        assert_eq!([answer("e5"), answer("e5 d4")], [None; 2]);
        assert_eq!(book.to_string(), "e5\ne5 e4 d2\n");
    }

    #[test]
    fn an_illegal_line_is_named() {
        assert!(Book::from_text(Rules::Standard, "e5\n\ne5 a1").unwrap_err().starts_with("line 3: move 2"));
    }
}
